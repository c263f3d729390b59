//! The flags of `riskgate serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgGroup;
use clap::builder::BoolishValueParser;

use crate::cli::options::{ClusterFlags, duration, namespace};
use crate::cluster::AllowedHost;
use crate::record::Hash;

#[derive(clap::Args)]
// A later flag wins, so that the chart's extraArgs can override its own.
#[command(args_override_self = true)]
#[command(group(ArgGroup::new("certificate").args(["tls_cert", "tls_secret"])))]
pub struct Args {
    /// Run with no set-up: make a certificate in certs/, take an example policy, observe a sample, and print a request to try
    #[arg(long, env = "RISKGATE_DEMO", value_parser = BoolishValueParser::new())]
    pub demo: bool,
    /// Where to serve the admission routes, over HTTPS
    #[arg(
        long,
        value_name = "ADDR",
        env = "RISKGATE_LISTEN",
        default_value = "127.0.0.1:8443"
    )]
    pub listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics, over HTTP
    #[arg(
        long,
        value_name = "ADDR",
        env = "RISKGATE_ADMIN_LISTEN",
        default_value = "127.0.0.1:9090"
    )]
    pub admin_listen: SocketAddr,
    /// Leave the three series for each monitor out of /metrics
    #[arg(long, env = "RISKGATE_NO_MONITOR_METRICS", value_parser = BoolishValueParser::new())]
    pub no_monitor_metrics: bool,
    /// The threshold policy's file, reloaded when it changes; for a server outside a pod
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    pub policy: Option<PathBuf>,
    /// Take the policy from this ThresholdPolicy in the cluster, and follow its changes
    #[arg(
        long,
        value_name = "NAME",
        env = "RISKGATE_POLICY_RESOURCE",
        conflicts_with = "policy"
    )]
    pub policy_resource: Option<String>,
    /// If the approvers' keys are lost: take the policy with this content unsigned, until another is in force
    #[arg(long, value_name = "DIGEST", env = "RISKGATE_TRUST_CONTENT", value_parser = digest)]
    pub trust_content: Option<String>,
    /// How long to keep answering after SIGTERM before draining
    #[arg(long, value_name = "SECONDS", env = "RISKGATE_SHUTDOWN_DELAY", default_value = "5", value_parser = duration)]
    pub shutdown_delay: Duration,
    /// The server's own namespace, which holds its Lease and Secret. Default: the pod's or the context's
    #[arg(short, long, env = "RISKGATE_NAMESPACE", value_parser = namespace)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub tls: TlsFlags,
    #[command(flatten)]
    pub observe: ObserveFlags,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Certificates")]
pub struct TlsFlags {
    /// The PEM certificate chain, reloaded when it changes
    #[arg(
        long,
        value_name = "FILE",
        env = "RISKGATE_TLS_CERT",
        requires = "tls_key"
    )]
    pub tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(
        long,
        value_name = "FILE",
        env = "RISKGATE_TLS_KEY",
        requires = "tls_cert"
    )]
    pub tls_key: Option<PathBuf>,
    /// PEM CAs that sign client certificates, which makes those mandatory
    #[arg(long, value_name = "FILE", env = "RISKGATE_CLIENT_CA")]
    pub client_ca: Option<PathBuf>,
    /// Manage certificates in this Secret, in the server's own namespace
    #[arg(long, value_name = "NAME", env = "RISKGATE_TLS_SECRET", requires_all = ["tls_name", "webhook_configuration"])]
    pub tls_secret: Option<String>,
    /// A DNS name for the managed certificate; repeatable
    #[arg(
        long,
        value_name = "NAME",
        env = "RISKGATE_TLS_NAME",
        value_delimiter = ',',
        requires = "tls_secret"
    )]
    pub tls_name: Vec<String>,
    /// The ValidatingWebhookConfiguration whose caBundle to keep current
    #[arg(
        long,
        value_name = "NAME",
        env = "RISKGATE_WEBHOOK_CONFIGURATION",
        requires = "tls_secret"
    )]
    pub webhook_configuration: Option<String>,
    /// How long a managed certificate lasts; it is renewed after two thirds of that
    #[arg(long, value_name = "TIME", env = "RISKGATE_TLS_LIFETIME", default_value = "2160h", value_parser = at_least::<6>)]
    pub tls_lifetime: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Observing")]
pub struct ObserveFlags {
    /// Observe exported Deployments, ConfigMaps and Pods, read once; repeatable
    #[arg(long, value_name = "PATH", env = "RISKGATE_OBSERVED")]
    pub observed: Vec<PathBuf>,
    /// Observe the live cluster
    #[arg(long, env = "RISKGATE_LIVE", value_parser = BoolishValueParser::new())]
    pub live: bool,
    /// With --live: observe only this namespace; repeatable
    #[arg(long, value_name = "NS", env = "RISKGATE_WATCH_NAMESPACE", value_delimiter = ',', value_parser = namespace)]
    pub watch_namespace: Vec<String>,
    /// With --live: also write each monitor's status and the record, on the replica that holds the Lease
    #[arg(long, env = "RISKGATE_CONTROLLER", value_parser = BoolishValueParser::new())]
    pub controller: bool,
    /// With --controller: what the record and its reports call this cluster
    #[arg(long, value_name = "NAME", env = "RISKGATE_CLUSTER_NAME", value_parser = cluster_name)]
    pub cluster_name: Option<String>,
    /// The Lease, in the server's own namespace
    #[arg(
        long,
        value_name = "NAME",
        env = "RISKGATE_LEASE",
        default_value = "riskgate"
    )]
    pub lease: String,
    /// How long a Lease holds without being renewed
    #[arg(long, value_name = "SECONDS", env = "RISKGATE_LEASE_DURATION", default_value = "15", value_parser = at_least::<2>)]
    pub lease_duration: Duration,
    /// A host that readiness and version URLs may name, besides their own namespace's Services; repeatable
    #[arg(
        long,
        value_name = "HOST[:PORT]",
        env = "RISKGATE_READINESS_ALLOW",
        value_delimiter = ','
    )]
    pub readiness_allow: Vec<AllowedHost>,
    /// How often to call each readiness and version URL
    #[arg(long, value_name = "SECONDS", env = "RISKGATE_PROBE_INTERVAL", default_value = "10", value_parser = at_least::<1>)]
    pub probe_interval: Duration,
    /// How long after a rollout old pods may still answer those URLs; no answer counts until then
    #[arg(long, value_name = "SECONDS", env = "RISKGATE_ROLLOUT_SETTLE", default_value = "5", value_parser = duration)]
    pub rollout_settle: Duration,
    /// How long the cache may be cut off from the API server before predictions are Unknown, and the policy before clinical changes are refused
    #[arg(long, value_name = "SECONDS", env = "RISKGATE_STALE_AFTER", default_value = "60", value_parser = at_least::<4>)]
    pub stale_after: Duration,
    /// The size of the cached runtimes past which new ones are Unknown; monitors get as much again, and at least 32
    #[arg(long, value_name = "MIB", env = "RISKGATE_CACHE_LIMIT", default_value = "64", value_parser = clap::value_parser!(u16).range(1..))]
    pub cache_limit: u16,
}

fn cluster_name(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() || text.chars().count() > 253 {
        return Err("expected 1 to 253 characters");
    }
    Ok(text.to_owned())
}

fn digest(text: &str) -> Result<String, &'static str> {
    let hash = text.strip_prefix("sha256:").map(str::parse::<Hash>);
    match hash {
        Some(Ok(hash)) => Ok(format!("sha256:{hash}")),
        _ => Err("expected sha256: and 64 digits, as `policy validate` prints a content"),
    }
}

fn at_least<const SECONDS: u64>(text: &str) -> Result<Duration, String> {
    let time = duration(text)?;
    if time.as_secs() < SECONDS {
        return Err(format!("expected at least {SECONDS}s"));
    }
    Ok(time)
}
