//! Objects that tests start from.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PKCS_ECDSA_P256_SHA256,
};
use serde_json::{Value, json};

/// The remote of every scratch repository.
pub const URL: &str = "https://git.example/hospital/cd.git";

/// A monitor that the demo's policy admits. Its threshold is on line 12.
pub const MONITOR: &str = "\
apiVersion: samd.tirosh.ai/v1alpha1
kind: RiskMonitor
metadata:
  name: m
spec:
  siteId: seoul-01
  rolloutChannel: staging
  desiredModelVersion: model-1
  desiredImageTag: v1
  desiredPolicyVersion: policy-1
  desiredPreprocessingVersion: prep-1
  highRiskThreshold: 0.8
";

pub fn with_threshold(threshold: &str) -> String {
    MONITOR.replace("0.8", threshold)
}

/// A policy with only the channel `staging`.
pub fn policy(name: &str, max: f64) -> String {
    format!(
        "metadata: {{name: {name}}}\nspec:\n  channels:\n    staging:\n      threshold: {{max: {max}}}\n"
    )
}

pub fn patched(mut base: Value, patch: Value) -> Value {
    match (&mut base, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            for (key, value) in patch {
                let merged = patched(fields.remove(&key).unwrap_or_default(), value);
                fields.extend((!merged.is_null()).then_some((key, merged)));
            }
            base
        }
        (_, patch) => patch,
    }
}

/// [`MONITOR`] under another name, with `spec` laid over it.
pub fn monitor(name: &str, spec: Value) -> Value {
    let base = json!({
        "siteId": "seoul-01", "rolloutChannel": "staging", "desiredModelVersion": "model-1", "desiredImageTag": "v1",
        "desiredPolicyVersion": "policy-1", "desiredPreprocessingVersion": "prep-1", "highRiskThreshold": 0.8,
    });
    json!({"apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "RiskMonitor", "metadata": {"name": name}, "spec": patched(base, spec)})
}

/// A monitor on the example policies' release R-12 in prod, with `spec` laid over it.
pub fn prod_monitor(name: &str, spec: Value) -> Value {
    let base = json!({
        "rolloutChannel": "prod",
        "desiredModelVersion": "risk-24h-1.4.0",
        "desiredImageTag": "1.4.2",
        "desiredPolicyVersion": "policy-0.3.0",
        "desiredPreprocessingVersion": "preprocessor-0.1.0",
    });
    monitor(name, patched(base, spec))
}

pub fn annotated(object: Value, key: &str, value: &str) -> Value {
    patched(
        object,
        json!({"metadata": {"annotations": {format!("samd.tirosh.ai/{key}"): value}}}),
    )
}

/// An available Deployment that the monitor of the same name is in sync with, if `tag` is `v1`.
pub fn deployment(name: &str, tag: &str) -> Value {
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "api", "image": format!("risk:{tag}")}]},
        }},
        "status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1},
    });
    let claims = [
        ("model-version", "model-1"),
        ("policy-version", "policy-1"),
        ("preprocessing-version", "prep-1"),
    ];
    claims.into_iter().fold(deployment, |object, (key, value)| {
        annotated(object, key, value)
    })
}

/// A [`deployment`] that states the threshold too.
pub fn confirming_deployment(name: &str, tag: &str) -> Value {
    annotated(deployment(name, tag), "high-risk-threshold", "0.8")
}

/// An Application with `source` laid over this repository's URL.
pub fn application(name: &str, source: Value) -> String {
    let spec = json!({"source": patched(json!({"repoURL": URL}), source), "destination": {"namespace": "ward"}});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "argocd"}, "spec": spec}).to_string()
}

/// An Application that deploys the manifests in the folder `path` to the default namespace.
pub fn application_of_folder(path: &str) -> String {
    let in_default = json!({"destination": {"namespace": "default"}});
    with_spec(&application(path, json!({"path": path})), in_default)
}

pub fn with_spec(definition: &str, spec: Value) -> String {
    patched(
        serde_json::from_str(definition).unwrap(),
        json!({"spec": spec}),
    )
    .to_string()
}

/// A kubeconfig with no credentials, for a server that needs none.
pub fn kubeconfig_for(server: &str) -> String {
    json!({
        "current-context": "mock",
        "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
        "clusters": [{"name": "mock", "cluster": {"server": server}}],
    })
    .to_string()
}

pub fn review(object: &Value) -> String {
    let kind = json!({"group": "samd.tirosh.ai", "version": "v1alpha1", "kind": "RiskMonitor"});
    let request = json!({"uid": "u-1", "kind": kind, "namespace": "default", "operation": "CREATE", "userInfo": {"username": "kim"}, "object": object});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
}

/// A CRD that takes any content, in place of one whose operator does not run here.
pub fn stand_in_crd(group: &str, version: &str, kind: &str) -> Value {
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                 "versions": [{"name": version, "served": true, "storage": true, "schema": schema}]},
    })
}

pub struct Authority {
    pub pem: String,
    issuer: Issuer<'static, KeyPair>,
}

pub struct Leaf {
    pub certificate: String,
    pub key: String,
    pub der: Vec<u8>,
}

impl Authority {
    pub fn new() -> Self {
        let (mut params, key) = (
            CertificateParams::default(),
            KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap(),
        );
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, "test CA");
        Self {
            pem: params.self_signed(&key).unwrap().pem(),
            issuer: Issuer::new(params, key),
        }
    }

    pub fn leaf(&self) -> Leaf {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap();
        let params =
            CertificateParams::new(["127.0.0.1", "riskgate.riskgate.svc"].map(String::from))
                .unwrap();
        let signed = params.signed_by(&key, &self.issuer).unwrap();
        Leaf {
            certificate: signed.pem(),
            key: key.serialize_pem(),
            der: signed.der().to_vec(),
        }
    }
}

impl Leaf {
    pub fn files(&self) -> [(&str, &str); 2] {
        [("tls.crt", &self.certificate), ("tls.key", &self.key)]
    }
}
