//! The server under faults.

mod alerts;
mod controller;
mod costly_policy;
mod dashboard;
mod deletes;
mod history;
mod http2;
mod log;
mod metrics;
mod policy_resource;
mod prometheus;
mod reload;
mod runtime_agreement;
mod runtime_guard;
