//! A real API server that a test has to itself.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};

use rustix::process::Signal;

use super::control_plane::ControlPlane;
use super::*;

pub const MONITORS: &str = "/apis/samd.tirosh.ai/v1alpha1/namespaces/default/riskmonitors";
pub const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const EVENTS: &str = "/api/v1/namespaces/default/events";
pub const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub struct Cluster {
    /// `None` for a cluster that something else runs.
    control_plane: Option<ControlPlane>,
    pub folder: Folder,
    pub port: u16,
    /// Where the webhook's Service leads.
    pub service: Relay,
}

/// An unused port below the range that the system hands out, so that no other test's connection
/// can take it before it is bound.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let candidate =
        || 10_000 + (std::process::id() % 100) as u16 * 200 + NEXT.fetch_add(1, Ordering::Relaxed);
    std::iter::repeat_with(candidate)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.service.cut();
        if let Some(control_plane) = self.control_plane.take()
            && !std::thread::panicking()
        {
            control_plane.give_back();
        }
    }
}

impl Cluster {
    pub fn start() -> Self {
        let control_plane = ControlPlane::take();
        let mut cluster = Self::at(&control_plane.folder.path(""), control_plane.port);
        cluster.control_plane = Some(control_plane);
        // An API server that is used again hears only a moment later that the last test's webhooks are gone.
        eventually("no webhook is called", || {
            let path = format!("{DEPLOYMENTS}?dryRun=All");
            cluster
                .request("POST", &path, &deployment("probe", "v1"))
                .status
                == 201
        });
        cluster
    }

    /// The API server on `port`, whose administrator's credentials are in `state`.
    pub fn at(state: &Path, port: u16) -> Self {
        let folder = Folder::new();
        for file in [
            "kubeconfig",
            "token",
            "ca.crt",
            "ca.key",
            "server.crt",
            "server.key",
        ] {
            std::fs::copy(state.join(file), folder.path(file)).unwrap();
        }
        Self {
            control_plane: None,
            folder,
            port,
            service: Relay::new(),
        }
    }

    /// A line of JSON for each request since the test began.
    pub fn audit_log(&self) -> String {
        self.control_plane.as_ref().unwrap().audit_log()
    }

    /// Kills it, and waits until the next serves monitors.
    pub fn restart_the_api_server(&self) {
        self.control_plane
            .as_ref()
            .unwrap()
            .restart_the_api_server();
        eventually("monitors are served", || {
            self.request("GET", MONITORS, &Value::Null).status == 200
        });
    }

    /// With the CRDs that a controller needs, and no webhook.
    pub fn with_crd() -> Self {
        let cluster = Self::start();
        cluster
            .kubectl("apply -f -")
            .feed(
                ["crd", "crd --record"]
                    .map(|crd| riskgate(crd).run().stdout)
                    .join("---\n"),
            )
            .exits(0);
        cluster.await_crds();
        cluster
    }

    pub fn await_crds(&self) {
        eventually("the CRDs are established", || {
            self.kubectl("wait --for=condition=Established crd --all")
                .run()
                .code
                == 0
        });
    }

    /// A program that finds this cluster as its administrator.
    pub fn tool(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.folder.command(program, arguments);
        command
            .env("KUBECONFIG", self.folder.path("kubeconfig"))
            .env("HOME", self.folder.path(""));
        command
    }

    pub fn kubectl(&self, arguments: &str) -> Command {
        self.tool("kubectl", arguments)
    }

    pub fn apply(&self, flags: &str, object: &Value) -> Ran {
        self.kubectl(&format!("apply -f - {flags}"))
            .feed(object.to_string())
    }

    pub fn request(&self, method: &str, path: &str, body: &Value) -> Response {
        self.request_with("", method, path, body)
    }

    pub fn request_as(&self, user: &str, method: &str, path: &str, body: &Value) -> Response {
        self.request_with(&format!("Impersonate-User: {user}\r\n"), method, path, body)
    }

    fn request_with(&self, headers: &str, method: &str, path: &str, body: &Value) -> Response {
        let content_type = if method == "PATCH" {
            "merge-patch+json"
        } else {
            "json"
        };
        let headers = format!(
            "{headers}Authorization: Bearer {}\r\nContent-Type: application/{content_type}\r\n",
            self.folder.read("token").trim()
        );
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        // Version 1.0 keeps the reply in one piece.
        let request = head(&format!("{method} {path} HTTP/1.0"), &headers, body.len()) + &body;
        exchange(
            &mut tls(self.port, "127.0.0.1", &self.folder.read("ca.crt")).unwrap(),
            &request,
        )
        .unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path, &Value::Null).json()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, patch: Value) -> Value {
        self.request("PATCH", path, &patch).json()
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.request("POST", collection, object).json()
    }

    /// Creates a Deployment, and writes its status as no controller runs to do so.
    pub fn run_workload(&self, deployment: &Value) {
        self.create(DEPLOYMENTS, deployment);
        self.patch(
            &format!(
                "{DEPLOYMENTS}/{}/status",
                deployment["metadata"]["name"].as_str().unwrap()
            ),
            json!({"status": deployment["status"]}),
        );
    }

    /// Changes the image of a Deployment that [`deployment`] made.
    pub fn set_image(&self, name: &str, tag: &str) {
        let template = deployment(name, tag)["spec"]["template"].take();
        self.patch(
            &format!("{DEPLOYMENTS}/{name}"),
            json!({"spec": {"template": template}}),
        );
    }

    /// Runs Kubernetes' own controllers that `flags` choose, until the result is dropped.
    pub fn run_controller_manager(&self, flags: &str) -> Daemon {
        let flags = format!("--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false {flags}");
        let mut manager = self.tool("kube-controller-manager", &flags);
        Daemon(manager.stderr(Stdio::null()).spawn().unwrap(), Signal::KILL)
    }

    /// Adds a ValidatingAdmissionPolicy whose failed `validations` become warnings, for the requests that `rule` matches.
    pub fn warn_by_admission_policy(&self, name: &str, rule: Value, validations: Value) {
        let api = "/apis/admissionregistration.k8s.io/v1";
        let policy =
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
        let binding = json!({"policyName": name, "validationActions": ["Warn"]});
        for (resource, spec) in [
            ("validatingadmissionpolicies", policy),
            ("validatingadmissionpolicybindings", binding),
        ] {
            self.create(
                &format!("{api}/{resource}"),
                &json!({"metadata": {"name": name}, "spec": spec}),
            );
        }
    }

    /// Adds to its kubeconfig a context that reaches the `other` cluster on `port`, as that one's administrator.
    pub fn add_context(&self, name: &str, other: &Self, port: u16) {
        let (authority, token) = (other.folder.path("ca.crt"), other.folder.read("token"));
        for arguments in [
            format!(
                "set-cluster {name} --server https://127.0.0.1:{port} --certificate-authority {}",
                authority.display()
            ),
            format!("set-credentials {name} --token {token}"),
            format!("set-context {name} --cluster {name} --user {name}"),
        ] {
            self.kubectl(&format!("config {arguments}")).run().exits(0);
        }
    }

    /// Whether RBAC lets `user` do `action`, which is a verb and a resource as for `kubectl auth can-i`.
    pub fn allows(&self, user: &str, action: &str) -> bool {
        let ran = self
            .kubectl(&format!("auth can-i {action} --as {user}"))
            .run();
        match ran.stdout.split_whitespace().next() {
            Some("yes") => true,
            Some("no") => false,
            _ => panic!("kubectl gave no answer: {ran:?}"),
        }
    }

    pub fn status(&self, monitor: &str) -> Value {
        self.get(&format!("{MONITORS}/{monitor}"))["status"].take()
    }

    /// Waits for Ready's reason to be `reason`, and returns the status.
    #[track_caller]
    pub fn await_reason(&self, monitor: &str, reason: &str) -> Value {
        until(&format!("{monitor} is {reason}"), || {
            Some(self.status(monitor)).filter(|status| status["conditions"][0]["reason"] == reason)
        })
    }

    /// The webhook's warnings on a dry run of creating `object`, or the refusal.
    pub fn dry_run(&self, object: &Value) -> Result<String, String> {
        let response = self.request("POST", &format!("{MONITORS}?dryRun=All"), object);
        if response.status == 201 {
            Ok(response.headers("warning").join("\n"))
        } else {
            Err(response.body)
        }
    }

    /// Starts a controller that acts as the administrator, for a cluster without the chart.
    pub fn start_controller(&self, more_flags: &str) -> Server {
        let flags = format!("serve --demo --live --controller --shutdown-delay 0 {more_flags}");
        Server::start(&mut self.tool(BINARY, &flags))
    }
}
