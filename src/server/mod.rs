//! The running process of `riskgate serve`: starts the tasks that a [`Config`] asks for, supervises
//! them, and stops them on a signal.

mod certificate;
mod config;
mod listen;
mod live;

mod metrics;
mod policy;
mod process;
mod reload;
mod reload_metrics;
mod site_metrics;
mod supervisor;

pub use config::{
    CertificateSource, Config, ControllerConfig, LiveConfig, ObservedSource, PolicySource,
};

pub use process::run;
