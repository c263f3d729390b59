//! What a server is to do, as plain values. The command line builds one from its flags.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::cluster::{Access, AllowedHost, CacheLimits, ManagedCertificate, ProbeTiming};
use crate::monitor::Exports;
use crate::policy::Policy;

pub struct Config {
    /// Where `/validate` is served, over HTTPS.
    pub listen: SocketAddr,
    /// Where `/healthz`, `/readyz` and `/metrics` are served, over HTTP.
    pub admin_listen: SocketAddr,
    /// Whether `/metrics` has series for each monitor, given a controller.
    pub monitor_metrics: bool,
    /// How long to keep answering after SIGTERM, before draining.
    pub shutdown_delay: Duration,
    pub policy: PolicySource,
    /// The one content of a policy that is taken unsigned.
    pub trust_content: Option<String>,
    pub certificate: CertificateSource,
    /// With this file, clients must show a certificate signed by one of its CAs.
    pub client_ca_file: Option<PathBuf>,
    pub observed: ObservedSource,
    /// How to reach the cluster, if anything above is there.
    pub access: Access,
}

/// Where the policy comes from.
pub enum PolicySource {
    Fixed(Box<Policy>),
    File(PathBuf),
    /// A ThresholdPolicy in the cluster, followed by a watch that may be silent for `stale_after`.
    Resource {
        name: String,
        stale_after: Duration,
    },
}

/// Where the serving certificate comes from.
pub enum CertificateSource {
    Files { certificate: PathBuf, key: PathBuf },
    Secret(ManagedCertificate),
}

/// Where the observed state for predictions comes from.
pub enum ObservedSource {
    /// Nowhere, so there are no predictions.
    Nothing,
    Exports(Exports),
    Live(LiveConfig),
}

/// How to observe a live cluster.
pub struct LiveConfig {
    /// Empty means all namespaces.
    pub namespaces: Vec<String>,
    pub limits: CacheLimits,
    /// Hosts that readiness and version URLs may name, besides their own namespace's Services.
    pub allowed_hosts: Vec<AllowedHost>,
    pub probe_timing: ProbeTiming,
    /// With this, the replica that holds the Lease also writes each monitor's status.
    pub controller: Option<ControllerConfig>,
}

pub struct ControllerConfig {
    /// The name of the Lease, in the server's own namespace.
    pub lease: String,
    pub lease_duration: Duration,
    /// What the record calls the cluster, for people.
    pub cluster_name: Option<String>,
}
