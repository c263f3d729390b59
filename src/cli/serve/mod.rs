//! `riskgate serve`: turns its flags into the server's `Config`.

mod args;
mod demo;

use anyhow::{Result, bail, ensure};

pub use args::Args;

use super::{Exit, inputs};
use crate::cluster::{
    Access, CacheLimits, CertificateSpec, Lifetime, ManagedCertificate, ProbeTiming,
};
use crate::server::{
    self, CertificateSource, Config, ControllerConfig, LiveConfig, ObservedSource, PolicySource,
};
use args::{ObserveFlags, TlsFlags};

pub fn run(args: Args) -> Result<Exit> {
    let outcome = serve(args);
    let stderr_is_read = crate::log::stderr_queue().drain();
    match outcome {
        Ok(()) => Ok(Exit::Passed),
        Err(error) if stderr_is_read => Err(error),
        // Printing the error would hang.
        Err(_) => Ok(Exit::CouldNotCheck),
    }
}

fn serve(args: Args) -> Result<()> {
    let observed = observed_source(&args.observe, args.demo)?;
    let (certificate, demo_authority) = match certificate_source(&args.tls) {
        Some(source) => (source, None),
        None if args.demo => {
            let files = demo::write_certificates(args.listen.ip())?;
            let source = CertificateSource::Files {
                certificate: files.certificate,
                key: files.key,
            };
            (source, Some(files.authority))
        }
        None => bail!(
            "the webhook needs a certificate: give --tls-cert and --tls-key, or --tls-secret, or try --demo"
        ),
    };
    let policy = match (args.policy, args.policy_resource) {
        (Some(file), _) => PolicySource::File(file),
        (None, Some(name)) => PolicySource::Resource {
            name,
            stale_after: args.observe.stale_after,
        },
        (None, None) if args.demo => PolicySource::Fixed(Box::new(demo::policy()?)),
        (None, None) => {
            bail!("the webhook needs a policy: give --policy-resource or --policy, or try --demo")
        }
    };
    let config = Config {
        listen: args.listen,
        admin_listen: args.admin_listen,
        monitor_metrics: !args.no_monitor_metrics,
        shutdown_delay: args.shutdown_delay,
        policy,
        trust_content: args.trust_content,
        certificate,
        client_ca_file: args.tls.client_ca,
        observed,
        access: Access {
            namespace: args.namespace,
            retries: false,
            ..args.cluster.access()
        },
    };
    server::run(config, |address| {
        if args.demo {
            demo::print_sample_request(address, demo_authority.as_deref())?;
        }
        Ok(())
    })
}

/// `None` if the flags name no certificate. Clap has already refused half of a pair of flags.
fn certificate_source(flags: &TlsFlags) -> Option<CertificateSource> {
    if let (Some(certificate), Some(key)) = (&flags.tls_cert, &flags.tls_key) {
        return Some(CertificateSource::Files {
            certificate: certificate.clone(),
            key: key.clone(),
        });
    }
    Some(CertificateSource::Secret(ManagedCertificate {
        secret: flags.tls_secret.clone()?,
        webhook_configuration: flags.webhook_configuration.clone()?,
        spec: CertificateSpec {
            names: flags.tls_name.clone(),
            lifetime: Lifetime(flags.tls_lifetime),
        },
    }))
}

fn observed_source(flags: &ObserveFlags, demo: bool) -> Result<ObservedSource> {
    if flags.live {
        ensure!(
            flags.observed.is_empty(),
            "--live and --observed exclude each other"
        );
        return Ok(ObservedSource::Live(live_config(flags)));
    }
    ensure!(!flags.controller, "--controller needs --live");
    ensure!(
        flags.watch_namespace.is_empty(),
        "--watch-namespace needs --live"
    );

    let (exports, errors) = inputs::observed(&flags.observed, "default");
    inputs::refuse(&errors)?;
    Ok(match exports {
        Some(exports) => ObservedSource::Exports(exports),
        None if demo => ObservedSource::Exports(demo::observed()),
        None => ObservedSource::Nothing,
    })
}

fn live_config(flags: &ObserveFlags) -> LiveConfig {
    LiveConfig {
        namespaces: flags.watch_namespace.clone(),
        limits: CacheLimits {
            bytes: usize::from(flags.cache_limit) << 20,
            stale_after: flags.stale_after,
        },
        allowed_hosts: flags.readiness_allow.clone(),
        probe_timing: ProbeTiming {
            interval: flags.probe_interval,
            settle: flags.rollout_settle,
        },
        controller: flags.controller.then(|| ControllerConfig {
            lease: flags.lease.clone(),
            lease_duration: flags.lease_duration,
            cluster_name: flags.cluster_name.clone(),
        }),
    }
}
