//! What `--demo` supplies in place of a cluster.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cli::output;
use crate::cluster::{CertificateSpec, Lifetime, Material};
use crate::manifest::{Source, merge_patch};
use crate::monitor::{Exports, GROUP, KIND, VERSION};
use crate::policy::Policy;
use crate::text::shell_quoted;

const FOLDER: &str = "certs";
const LIFETIME: Lifetime = Lifetime(Duration::from_hours(30 * 24));
/// The last is the Service that the chart makes, so that a local API server can call the demo too.
const NAMES: [&str; 4] = ["localhost", "127.0.0.1", "::1", "riskgate.riskgate.svc"];

fn sample() -> Value {
    serde_json::from_str(include_str!("../../../examples/risk-monitor.demo.json"))
        .expect("the sample is JSON")
}

pub fn policy() -> Result<Policy> {
    tracing::warn!("the demo's policy has placeholder numbers, which are not clinical guidance");
    let text = include_str!("../../../examples/demo-policy.yaml");
    Ok(Policy::load(&Source::new("demo", text))?)
}

pub fn observed() -> Exports {
    let mut exports = Exports::default();
    exports
        .add(sample(), "default")
        .expect("the sample has a whole runtimeState");
    exports
}

/// Where the demo keeps its certificates.
pub struct CertificateFiles {
    pub authority: PathBuf,
    authority_key: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// Makes a CA and a certificate for `listen`. Those of an earlier run stay while they are good.
pub fn write_certificates(listen: IpAddr) -> Result<CertificateFiles> {
    let folder = Path::new(FOLDER);
    let files = CertificateFiles {
        authority: folder.join("demo-ca.crt"),
        authority_key: folder.join("demo-ca.key"),
        certificate: folder.join("demo-tls.crt"),
        key: folder.join("demo-tls.key"),
    };
    // A file that cannot be read counts as empty, and is made again.
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let stored = Material {
        authorities: read(&files.authority),
        authority_key: read(&files.authority_key),
        certificate: read(&files.certificate),
        key: read(&files.key),
    };

    let mut names = NAMES.map(String::from).to_vec();
    if !listen.is_unspecified() && !names.contains(&listen.to_string()) {
        names.push(listen.to_string());
    }
    let spec = CertificateSpec {
        names,
        lifetime: LIFETIME,
    };
    if let Some(renewed) = spec.renew(&stored, Timestamp::now())? {
        write(&files.authority, &renewed.authorities)?;
        write(&files.authority_key, &renewed.authority_key)?;
        write(&files.certificate, &renewed.certificate)?;
        write(&files.key, &renewed.key)?;
    }
    Ok(files)
}

/// Writes the sample as an AdmissionReview, and prints the command that sends it.
pub fn print_sample_request(mut address: SocketAddr, authority: Option<&Path>) -> Result<()> {
    let review = json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "demo",
            "kind": {"group": GROUP, "version": VERSION, "kind": KIND},
            "namespace": "default",
            "operation": "CREATE",
            "userInfo": {"username": "demo"},
            "object": merge_patch(sample(), json!({"runtimeState": null})),
        },
    });
    let review_file = Path::new(FOLDER).join("demo-review.json");
    write(&review_file, &format!("{review:#}\n"))?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let trust = match authority {
        Some(path) => format!(" --cacert {}", shell_word("", path)?),
        None => String::new(),
    };
    let data = shell_word("@", &review_file)?;
    output::print(&format!(
        "riskgate is serving. In another terminal, try:\n\ncurl -sS --noproxy '*'{trust} -H 'Content-Type: application/json' --data {data} 'https://{address}/validate'\n\n"
    ))
}

/// An absolute path as one word of a shell command.
fn shell_word(prefix: &str, path: &Path) -> Result<String> {
    let path = std::path::absolute(path)?.display().to_string();
    Ok(shell_quoted(&format!("{prefix}{path}")))
}

fn write(path: &Path, content: &str) -> Result<()> {
    let attempt = || {
        // In someone else's repository, nothing else would keep the keys out of a commit.
        if fs::create_dir(FOLDER).is_ok() {
            fs::write(Path::new(FOLDER).join(".gitignore"), "*\n")?;
        }
        OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(path)?
            .write_all(content.as_bytes())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
