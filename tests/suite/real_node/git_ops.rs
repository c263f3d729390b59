//! Argo CD's application controller, which listens on every address and so runs only in the node's own network.

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use rustix::process::Signal;

use super::node::Node;
use crate::support::*;

/// Runs until the result is dropped. It knows the node as the cluster `node`.
pub fn start_argo_cd(node: &Node) -> Daemon {
    // The script lets Argo CD reach nothing but loopback.
    let kubeconfig = node.folder.read("kubeconfig");
    let on_loopback = Regex::new(r"https://[0-9.:]+")
        .unwrap()
        .replace(&kubeconfig, format!("https://127.0.0.1:{}", node.port));
    node.folder.write("kubeconfig", &*on_loopback);
    node.folder.write("argocd/.keep", "");
    let mut script = node.tool(&project("scripts/argocd.sh"), "argocd");
    script.args([(); 7].map(|()| free_port().to_string()));
    let mut argo_cd = Daemon(script.spawn().unwrap(), Signal::TERM);
    eventually("Argo CD is ready", || {
        assert!(!argo_cd.has_ended(), "Argo CD has exited");
        node.folder.path("argocd/ready").exists()
    });
    add_destination(node, "node", node);
    argo_cd
}

pub fn add_destination(node: &Node, name: &str, cluster: &Cluster) {
    let config = json!({
        "bearerToken": cluster.folder.read("token").trim(),
        "tlsClientConfig": {"caData": BASE64_STANDARD.encode(cluster.folder.read("ca.crt"))},
    });
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": name, "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
        "stringData": {"name": name, "server": format!("https://127.0.0.1:{}", cluster.port), "config": config.to_string()},
    });
    node.apply("", &secret).exits(0);
}

/// Creates the Application of an `example`, with each of `patches` laid over it.
pub fn add_application(node: &Node, example: &str, patches: impl IntoIterator<Item = Value>) {
    let example = node
        .kubectl("create --dry-run=client -n argocd -o json -f -")
        .feed(example)
        .exits(0)
        .json();
    node.apply("", &patches.into_iter().fold(example, patched))
        .exits(0);
}

pub fn path_of_application(name: &str) -> String {
    format!("/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/{name}")
}

/// Leaves the node as the next scenario's Argo CD expects it. That makes its CRDs and namespaces anew.
pub fn delete_namespaces(node: &Node, more: &str) {
    node.kubectl(&format!("delete namespace argocd team {more} --timeout 2m"))
        .run();
}
