//! The chart in a test's cluster. No kubelet runs there, so this starts the chart's pod itself.

use std::collections::BTreeMap;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

/// As whom the chart's pods act.
pub const SERVICE_ACCOUNT: &str = "system:serviceaccount:riskgate:riskgate";

/// The chart's values for a test that changes runtimes while no replica can judge that.
pub const UNGUARDED: &str = "--set runtimeGuard.enabled=false";

/// The ThresholdPolicy that the chart's pods follow.
pub const POLICY_NAME: &str = "hospital-at-home";
pub const POLICY_IN_FORCE: &str =
    "/apis/samd.tirosh.ai/v1alpha1/thresholdpolicies/hospital-at-home";

/// The spec of the policy file `text`, as the ThresholdPolicy that the chart's pods follow.
pub fn as_resource(text: &str) -> String {
    let spec = match serde_json::from_str::<Value>(text) {
        Ok(json) => format!("spec: {}", json["spec"]),
        Err(_) => text[text.find("spec:").unwrap()..].to_owned(),
    };
    format!(
        "apiVersion: samd.tirosh.ai/v1alpha1\nkind: ThresholdPolicy\nmetadata: {{name: {POLICY_NAME}}}\n{spec}"
    )
}

impl Cluster {
    /// With the chart installed with `values`, and the demo's policy.
    pub fn with_chart(values: &str) -> Self {
        Self::with_policy(&project_file("examples/demo-policy.yaml"), values)
    }

    /// With the chart installed with `values`, and the policy of the file `text`.
    pub fn with_policy(text: &str, values: &str) -> Self {
        let cluster = Self::start();
        // No pod runs yet, so the policy must be stored before there is a webhook to ask.
        cluster.store_policy(text);
        cluster.connected_to_chart(&format!("--take-ownership --force-conflicts {values}"))
    }

    /// Creates the ThresholdPolicy CRD, and the policy of the file `text`.
    pub fn store_policy(&self, text: &str) {
        self.kubectl("create -f")
            .arg(project("deploy/policy-crd.yaml"))
            .run()
            .exits(0);
        self.await_crds();
        self.kubectl("create -f -").feed(as_resource(text)).exits(0);
    }

    /// Installs the chart with `values`. The API server takes its production path to the webhook.
    pub fn connected_to_chart(self, values: &str) -> Self {
        self.install(values).exits(0);
        self.kubectl("patch service riskgate -n riskgate -p")
            .arg(r#"{"spec": {"type": "ExternalName", "externalName": "127.0.0.1"}}"#)
            .run()
            .exits(0);
        self.await_crds();
        self
    }

    /// With the chart installed to serve the certificate in `volumes`, from a Secret named `own`.
    pub fn with_own_secret(volumes: &Volumes, values: &str) -> Self {
        let authority = volumes.folder.write("ca.crt", &volumes.authority.pem);
        let cluster = Self::with_chart(&format!(
            "--set certificates.mode=secret,certificates.secretName=own --set-file certificates.caBundle={authority} {values}"
        ));
        let files = volumes.folder.path("tls/..data/");
        cluster
            .kubectl("create secret generic own -n riskgate --from-file")
            .arg(files)
            .run()
            .exits(0);
        cluster
    }

    pub fn install(&self, values: &str) -> Ran {
        self.kubectl("apply -f")
            .arg(project("deploy/namespace.yaml"))
            .run()
            .exits(0);
        self.tool(
            "helm",
            &format!(
                "upgrade --install riskgate -n riskgate --set service.port={},policy.resource={POLICY_NAME} {values}",
                self.service.port
            ),
        )
        .arg(project("deploy/chart"))
        .run()
    }

    /// The requests that riskgate's ServiceAccount has made, from the API server's audit log.
    pub fn requests_of_riskgate(&self) -> Vec<Value> {
        let events = self
            .audit_log()
            .lines()
            .flat_map(serde_json::from_str)
            .collect::<Vec<Value>>();
        events
            .into_iter()
            .filter(|event| event["user"]["username"] == SERVICE_ACCOUNT)
            .collect()
    }

    /// Does the kubelet's part: fills the volumes of the chart's pod from their Secrets.
    pub fn sync_volumes(&self) {
        let pod = self.pod();
        let volumes = pod["volumes"].as_array().into_iter().flatten();
        let mount_paths = each(&pod["containers"][0]["volumeMounts"], "mountPath");
        for (volume, mount_path) in volumes.zip(mount_paths) {
            let files = self.files_of(volume);
            let files: Vec<_> = files
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str()))
                .collect();
            self.folder
                .project_volume(mount_path.trim_start_matches('/'), &files);
        }
    }

    /// The name and text of each file in a pod's Secret volume.
    fn files_of(&self, volume: &Value) -> BTreeMap<String, String> {
        let name = volume["secret"]["secretName"].as_str().unwrap();
        let secret = self.get(&format!("/api/v1/namespaces/riskgate/secrets/{name}"));
        let files = secret["data"].as_object().unwrap().iter();
        files
            .map(|(name, base64)| (name.clone(), decode(base64)))
            .collect()
    }

    /// The chart's container, with its own arguments and ServiceAccount, reaching the API server on `api_port`.
    pub fn container(&self, api_port: u16, more_flags: &str) -> Command {
        let pod = self.pod();
        let token = self
            .kubectl(&format!(
                "create token -n riskgate {}",
                pod["serviceAccountName"].as_str().unwrap()
            ))
            .run()
            .exits(0)
            .stdout;
        let kubeconfig = self
            .folder
            .read("kubeconfig")
            .replace(self.folder.read("token").trim(), token.trim());
        let kubeconfig = self.folder.write(
            &format!("kubeconfig-{}", free_port()),
            kubeconfig.replace(&format!(":{}", self.port), &format!(":{api_port}")),
        );
        let arguments: Vec<_> = pod["containers"][0]["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|argument| argument.as_str().unwrap().replace("=/etc/", "=etc/"))
            .collect();
        let mut command = self
            .folder
            .command(BINARY, &format!("{} {more_flags}", arguments.join(" ")));
        command.env("KUBECONFIG", kubeconfig);
        command
    }

    /// Starts a replica, and waits until the API server gets predictions from it.
    pub fn start_replica(&self, more_flags: &str) -> Server {
        self.sync_volumes();
        let server = Server::start(&mut self.container(self.port, more_flags));
        self.route_to(&server);
        server
    }

    pub fn route_to(&self, server: &Server) {
        // As a Service does. The probe below may be answered by another replica, over a connection that is still open.
        eventually("the replica is ready", || {
            server.admin("/readyz").status == 200
        });
        self.service.point_at(server.port);
        eventually("the cache has synced", || {
            server.metric("cache_current") != Some(0.0)
        });
        // Only the webhook refuses an unknown channel.
        let probe = monitor("probe", json!({"rolloutChannel": "none"}));
        eventually("the webhook is called", || {
            self.dry_run(&probe)
                .is_err_and(|refusal| refusal.contains("channel-unknown"))
        });
    }

    /// Asks the webhook to replace the policy in force with that of the file `text`.
    pub fn replace_policy(&self, flags: &str, text: &str) -> Ran {
        self.kubectl(&format!("replace -f - {flags}"))
            .feed(as_resource(text))
    }

    /// The same, and waits until a replica has put it in force.
    pub fn set_policy(&self, text: &str) {
        // kubectl does not try again if the status is written between its read and its write.
        let ran = until("there is no conflict", || {
            Some(self.replace_policy("", text)).filter(|ran| !ran.mentions("Conflict"))
        });
        ran.exits(0);
        self.kubectl(&format!(
            "wait --for=condition=Ready thresholdpolicy/{POLICY_NAME} --timeout=2m"
        ))
        .run()
        .exits(0);
    }

    pub fn ca_bundle(&self) -> String {
        let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/riskgate";
        decode(&self.get(path)["webhooks"][0]["clientConfig"]["caBundle"])
    }

    fn pod(&self) -> Value {
        self.get("/apis/apps/v1/namespaces/riskgate/deployments/riskgate")["spec"]["template"]["spec"].take()
    }
}

pub fn decode(base64: &Value) -> String {
    String::from_utf8(
        BASE64_STANDARD
            .decode(base64.as_str().unwrap_or_default())
            .unwrap(),
    )
    .unwrap()
}
