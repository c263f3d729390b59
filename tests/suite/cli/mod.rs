mod base;
mod check;
mod formats;
mod policy;
mod reconcile;
mod serve;
mod serve_under_stress;
