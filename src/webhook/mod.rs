//! The admission webhook: HTTPS for the API server, plain HTTP for probes and metrics.

mod admin;
mod admission;
mod body;
mod connection;
mod dispatch;
mod metrics;
mod monitor_admission;
mod phase;
mod policy_admission;
mod policy_preview;
mod pool;
mod record;
mod reply;
mod review;
mod routes;
mod runtime_admission;
mod runtime_submission;
mod server;
mod submitted;
#[cfg(test)]
mod tests;
mod tls;
mod unjudged;

pub use admin::AdminSources;
pub use admission::Admission;
pub use metrics::Metrics;
pub use server::Server;
pub use tls::Tls;
