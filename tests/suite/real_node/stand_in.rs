//! A site whose runtime is `scripts/e2e/runtime.sh`. Only its version URL says which model it has.

use crate::support::*;

/// A Deployment of `image`, and the Service that its version URL names.
pub fn runtime(name: &str, image: &str) -> [Value; 2] {
    let metadata = json!({"name": name, "labels": {"stand-in": "runtime"}});
    let probe = json!({"httpGet": {"path": "/version", "port": 8080}, "periodSeconds": 1, "timeoutSeconds": 5});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [{"name": "api", "image": image, "readinessProbe": probe}]},
        }},
    });
    let service = json!({
        "apiVersion": "v1", "kind": "Service", "metadata": metadata,
        "spec": {"selector": {"app": name}, "ports": [{"port": 8080}]},
    });
    let url = format!("http://{name}:8080/version");
    [annotated(deployment, "version-url", &url), service]
}

/// It always desires model-2, which only the image tagged `right` serves.
pub fn ward_monitor(name: &str, image_tag: &str, revision: &str) -> Value {
    let spec = json!({
        "siteId": name, "rolloutChannel": "dev", "desiredModelVersion": "model-2", "desiredImageTag": image_tag,
        "sourceRevision": revision,
    });
    monitor(name, spec)
}

/// A monitor and its runtime.
pub fn ward(name: &str, image_tag: &str, revision: &str) -> [Value; 3] {
    let [deployment, service] = runtime(name, &format!("node.test/runtime:{image_tag}"));
    [ward_monitor(name, image_tag, revision), deployment, service]
}
