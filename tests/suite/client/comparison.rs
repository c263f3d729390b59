//! Runs kubectl and riskgate with the same files and environment, against one real API server.
//!
//! Hardly anyone may list monitors there. The refusal says who asked, and in which namespace, so it shows what each
//! program made of its settings.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Weak};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use regex::Regex;

use crate::support::*;

pub const KIM: &str = "system:serviceaccount:default:kim";
pub const LEE: &str = "system:serviceaccount:default:lee";

/// The API server, and credentials for it. Only the group `auditors` may list monitors.
pub struct Site {
    pub cluster: Cluster,
    pub kim_token: String,
    pub lee_token: String,
}

impl Site {
    /// No test changes the site, so those that run at the same time share one.
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Site>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock();
        running.upgrade().unwrap_or_else(|| {
            let site = Arc::new(Self::start());
            *running = Arc::downgrade(&site);
            site
        })
    }

    fn start() -> Self {
        let cluster = Cluster::with_crd();
        let kubectl = |arguments: &str| cluster.kubectl(arguments).run().exits(0).stdout;
        kubectl("create clusterrole auditor --verb=list --resource=riskmonitors.samd.tirosh.ai");
        kubectl("create clusterrolebinding auditor --clusterrole=auditor --group=auditors");
        let [kim_token, lee_token] = ["kim", "lee"].map(|name| {
            kubectl(&format!("create serviceaccount {name}"));
            kubectl(&format!("create token {name}")).trim().to_owned()
        });

        let openssl = |arguments: &str| cluster.tool("openssl", arguments).run().exits(0);
        // This key file starts with an EC PARAMETERS block, as many do.
        openssl("ecparam -name prime256v1 -genkey -out park.key");
        openssl(
            "req -x509 -key park.key -subj /CN=park -CA ca.crt -CAkey ca.key -out park.crt -addext basicConstraints=CA:FALSE",
        );
        // As Kubernetes guides long had it, which before OpenSSL 3.2 gives an X.509 version 1 certificate.
        openssl("req -newkey rsa:2048 -nodes -subj /CN=choi -keyout choi.key -out choi.csr");
        openssl("x509 -req -in choi.csr -CA ca.crt -CAkey ca.key -out choi.crt");
        Self {
            cluster,
            kim_token,
            lee_token,
        }
    }

    pub fn file(&self, name: &str) -> String {
        self.cluster.folder.read(name)
    }

    pub fn base64(&self, name: &str) -> String {
        BASE64_STANDARD.encode(self.file(name))
    }

    pub fn admin_token(&self) -> String {
        self.file("token").trim().to_owned()
    }

    /// A kubeconfig for `user`, with `cluster` laid over the settings that reach the site.
    pub fn kubeconfig(&self, cluster: Value, user: Value) -> Value {
        let reachable = json!({
            "server": format!("https://127.0.0.1:{}", self.cluster.port),
            "certificate-authority-data": self.base64("ca.crt"),
        });
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "site",
            "contexts": [{"name": "site", "context": {"cluster": "site", "user": "me"}}],
            "clusters": [{"name": "site", "cluster": patched(reachable, cluster)}],
            "users": [{"name": "me", "user": user}],
        })
    }

    /// A case whose `KUBECONFIG` is `kube/config`, which is not in the working folder. It has no files yet.
    pub fn case(&self, name: &str) -> Case<'_> {
        Case {
            site: self,
            name: name.to_owned(),
            files: Vec::new(),
            environment: vec![("KUBECONFIG".into(), "kube/config".into())],
            flags: String::new(),
        }
    }

    pub fn with_user(&self, name: &str, user: Value) -> Case<'_> {
        self.case(name)
            .file("kube/config", self.kubeconfig(json!({}), user).to_string())
    }

    /// The user is kim.
    pub fn with_cluster(&self, name: &str, cluster: Value) -> Case<'_> {
        let kubeconfig = self.kubeconfig(cluster, json!({"token": self.kim_token}));
        self.case(name).file("kube/config", kubeconfig.to_string())
    }
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Listed,
    Forbidden {
        user: String,
        namespace: String,
    },
    Unauthorized,
    /// The settings were refused, or the API server was not reached.
    Failed,
}

impl Outcome {
    fn of(ran: &Ran) -> Self {
        let forbidden = Regex::new(r#"User "([^"]+)" cannot list .* in the namespace "([^"]+)""#);
        if ran.code == 0 {
            Self::Listed
        } else if let Some(found) = forbidden
            .unwrap()
            .captures(&(ran.stdout.clone() + &ran.stderr))
        {
            asks_in(&found[1], &found[2])
        } else if ran.mentions("You must be logged in") || ran.mentions("401 Unauthorized") {
            Self::Unauthorized
        } else {
            Self::Failed
        }
    }
}

pub fn asks_as(user: &str) -> Outcome {
    asks_in(user, "default")
}

pub fn asks_in(user: &str, namespace: &str) -> Outcome {
    Outcome::Forbidden {
        user: user.to_owned(),
        namespace: namespace.to_owned(),
    }
}

pub struct Case<'a> {
    site: &'a Site,
    pub name: String,
    files: Vec<(String, Vec<u8>)>,
    environment: Vec<(String, String)>,
    flags: String,
}

/// One program's run, and the folder as it left it.
pub struct Attempt {
    pub ran: Ran,
    pub folder: Folder,
}

impl Case<'_> {
    pub fn file(mut self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.push((name.into(), content.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn flags(mut self, flags: &str) -> Self {
        self.flags = flags.into();
        self
    }

    #[track_caller]
    pub fn kubectl_gives(&self, expected: &Outcome) -> Attempt {
        self.attempt("kubectl", "get riskmonitors", expected)
    }

    #[track_caller]
    pub fn riskgate_gives(&self, expected: &Outcome) -> Attempt {
        self.attempt(BINARY, "audit --allow-empty", expected)
    }

    /// Returns riskgate's run.
    #[track_caller]
    pub fn both_give(&self, expected: Outcome) -> Ran {
        self.kubectl_gives(&expected);
        self.riskgate_gives(&expected).ran
    }

    #[track_caller]
    pub fn both_fail(&self, riskgate_says: &str) -> Ran {
        self.both_give(Outcome::Failed).exits(2).says(riskgate_says)
    }

    #[track_caller]
    fn attempt(&self, program: &str, arguments: &str, expected: &Outcome) -> Attempt {
        let folder = Folder::new();
        for (name, content) in &self.files {
            let path = folder.write(name, content);
            let mode = if content.starts_with(b"#!") {
                0o700
            } else {
                0o600
            };
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
        }
        let ran = folder
            .command(program, &format!("{arguments} {}", self.flags))
            .env("HOME", folder.path(""))
            .env("KUBECACHEDIR", self.site.cluster.folder.path("cache"))
            .envs(self.environment.clone())
            .feed("");
        let outcome = Outcome::of(&ran);
        assert_eq!(
            &outcome, expected,
            "{}: {program} printed\n{}{}",
            self.name, ran.stdout, ran.stderr
        );
        Attempt { ran, folder }
    }
}
