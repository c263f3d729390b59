//! Where remote charts come from.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};

use super::*;

/// A Helm repository and an OCI registry in one, with versions 1.0.0 and 2.0.0 of a chart.
pub struct ChartServer {
    pub address: String,
    requests: Arc<AtomicUsize>,
    /// The digest of the manifest of version 2.0.0.
    pub digest: String,
}

impl ChartServer {
    pub fn start() -> Self {
        const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
        let digest_of = |bytes: &[u8]| format!("sha256:{:x}", Sha256::digest(bytes));
        let folder = Folder::with(&[
            ("chart/Chart.yaml", CHART),
            (
                "chart/templates/c.yaml",
                &config_map("c", "v{{ .Chart.Version }}"),
            ),
        ]);
        let mut paths = std::collections::HashMap::new();
        let mut digest = String::new();
        for version in ["1.0.0", "2.0.0"] {
            folder
                .command("helm", &format!("package chart --version {version}"))
                .run()
                .exits(0);
            let archive = std::fs::read(folder.path(&format!("chart-{version}.tgz"))).unwrap();
            let config = json!({"apiVersion": "v2", "name": "chart", "version": version})
                .to_string()
                .into_bytes();
            let describe = |kind: &str, bytes: &[u8]| json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest_of(bytes), "size": bytes.len()});
            let layers = [describe("chart.content.v1.tar+gzip", &archive)];
            let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": describe("config.v1+json", &config), "layers": layers});
            let manifest = manifest.to_string().into_bytes();
            digest = digest_of(&manifest);
            paths.insert(
                format!("/v2/charts/chart/manifests/{version}"),
                manifest.clone(),
            );
            paths.insert(format!("/v2/charts/chart/manifests/{digest}"), manifest);
            paths.insert(
                format!("/v2/charts/chart/blobs/{}", digest_of(&config)),
                config,
            );
            paths.insert(
                format!("/v2/charts/chart/blobs/{}", digest_of(&archive)),
                archive.clone(),
            );
            paths.insert(format!("/chart-{version}.tgz"), archive);
        }
        folder.command("helm", "repo index .").run().exits(0);
        paths.insert(
            "/index.yaml".to_owned(),
            folder.read("index.yaml").into_bytes(),
        );

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            requests: Arc::default(),
            digest,
        };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                requests.fetch_add(1, Ordering::Relaxed);
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let Some([method, path, _]) = head
                    .first()
                    .and_then(|line| <[&str; 3]>::try_from(Vec::from_iter(line.split(' '))).ok())
                else {
                    continue;
                };
                let (status, body) = paths
                    .get(path)
                    .map_or(("404 Not Found", &[][..]), |body| ("200 OK", body));
                let (length, digest) = (body.len(), digest_of(body));
                let head = format!(
                    "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Type: {MANIFEST}\r\nContent-Length: {length}\r\nDocker-Content-Digest: {digest}\r\n\r\n"
                );
                let _ = stream.write_all(
                    &[head.as_bytes(), if method == "HEAD" { &[] } else { body }].concat(),
                );
            }
        });
        server
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}
