//! A policy with approvers is in force only once they have signed it, and a release soaks before it spreads.

mod hardware;
mod oracle;
mod reports;
mod restarts;
mod signing;
mod soak;
mod tutorial;
mod verdicts;

use std::cell::Cell;
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use crate::support::*;

/// A folder of keys, where policies are signed as docs/approvals.md says, with ssh-keygen and no riskgate.
struct Desk {
    folder: Folder,
    /// Each approval is a minute later than the one before, and all are in the past.
    clock: Cell<Timestamp>,
}

impl Desk {
    /// With an Ed25519 key of each name.
    fn new(keys: &[&str]) -> Self {
        let desk = Self {
            folder: Folder::new(),
            clock: Cell::new("2026-01-01T00:00:00Z".parse().unwrap()),
        };
        for name in keys {
            desk.make_a_key(name, "-t ed25519");
        }
        desk
    }

    fn make_a_key(&self, name: &str, kind: &str) {
        let mut keygen = self.keygen(&format!("-q -f {name} {kind} -N"));
        keygen.arg("").run().exits(0);
    }

    fn keygen(&self, arguments: &str) -> Command {
        self.command("ssh-keygen", arguments)
    }

    /// It finds no agent but a test's own.
    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.folder.command(program, arguments);
        command.env("SSH_AUTH_SOCK", self.folder.path("agent"));
        command
    }

    fn public(&self, key: &str) -> String {
        self.folder.read(&format!("{key}.pub")).trim().to_owned()
    }

    /// Unsigned. Each key belongs to the person whose name it has, without any digit at its end.
    fn policy(&self, max: f64, quorum: usize, keys: &[&str]) -> Value {
        let mut spec = json!({"channels": {"staging": {"threshold": {"max": max}}}});
        let mut people = std::collections::BTreeMap::<_, Vec<_>>::new();
        for key in keys {
            people.entry(owner(key)).or_default().push(self.public(key));
        }
        for (name, keys) in people {
            spec["approvers"]["people"][name] = json!({"keys": keys});
            spec["approvers"]["quorum"] = quorum.into();
        }
        json!({"apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "ThresholdPolicy", "metadata": {"name": POLICY_NAME}, "spec": spec})
    }

    /// With an approval by each of `keys`, in place of any that it had.
    fn signed(&self, mut policy: Value, keys: &[&str]) -> Value {
        let approvals = keys
            .iter()
            .map(|key| self.approval(&policy, key, "riskgate-policy"));
        policy["spec"]["approvals"] = approvals.collect();
        policy
    }

    fn approval(&self, policy: &Value, key: &str, namespace: &str) -> Value {
        self.clock
            .set(self.clock.get() + SignedDuration::from_mins(1));
        let mut approval = json!({"by": owner(key), "at": self.clock.get().to_string(), "reason": "CR-60", "content": content(policy)});
        approval["signature"] = self
            .signature(&signed_text(policy, &approval), key, namespace)
            .into();
        approval
    }

    fn signature(&self, text: &str, key: &str, namespace: &str) -> String {
        let mut sign = self.keygen(&format!("-Y sign -n {namespace} -f {key}"));
        let armoured = sign.feed(text).exits(0).stdout;
        armoured
            .lines()
            .filter(|line| !line.starts_with('-'))
            .collect()
    }

    /// Whether ssh-keygen takes `approval` for one that the owner of `key` made.
    fn ssh_keygen_verifies(&self, policy: &Value, approval: &Value, key: &str) -> bool {
        let (by, signature) = (owner(key), approval["signature"].as_str().unwrap());
        self.folder
            .write("signers", format!("{by} {}\n", self.public(key)));
        let armoured =
            format!("-----BEGIN SSH SIGNATURE-----\n{signature}\n-----END SSH SIGNATURE-----\n");
        self.folder.write("signature", armoured);
        let verify = format!("-Y verify -f signers -I {by} -n riskgate-policy -s signature");
        self.keygen(&verify)
            .feed(signed_text(policy, approval))
            .code
            == 0
    }

    fn write(&self, name: &str, policy: &Value) {
        self.folder.write(name, format!("{policy:#}\n"));
    }

    fn read(&self, name: &str) -> Value {
        serde_saphyr::from_str(&self.folder.read(name)).unwrap()
    }

    fn approve(&self, arguments: &str) -> Command {
        self.command(BINARY, &format!("policy approve {arguments}"))
    }

    fn validate(&self, policy: &Value) -> Ran {
        self.write("validated.json", policy);
        self.folder.riskgate("policy validate validated.json")
    }
}

fn owner(key: &str) -> &str {
    key.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn content(policy: &Value) -> String {
    let mut recalls = policy["spec"]["recalls"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    recalls.retain(|recall| recall["lifted"].is_string());
    let recalls = Some(recalls).filter(|lifted| !lifted.is_empty());
    let content = patched(
        policy.clone(),
        json!({"spec": {"approvals": null, "recalls": recalls}}),
    );
    format!("sha256:{:x}", Sha256::digest(content.to_string()))
}

fn signed_text(policy: &Value, approval: &Value) -> String {
    let name = policy["metadata"]["name"].as_str().unwrap();
    let line = |key| format!("{key}: {}\n", approval[key].as_str().unwrap());
    let lines = ["content", "by", "at", "reason"].map(line).concat();
    format!("riskgate policy approval 1\npolicy: {name}\n{lines}")
}

fn with_spec_of(policy: &Value, spec: Value) -> Value {
    patched(policy.clone(), json!({"spec": spec}))
}

/// With one recall, which has `more` fields.
fn recalling(policy: &Value, more: Value) -> Value {
    let recall = json!({"name": "CAPA-1", "reason": "Under-scores", "modelVersions": ["bad"]});
    with_spec_of(policy, json!({"recalls": [patched(recall, more)]}))
}

/// Waits until the status describes the stored spec with this `reason`.
fn status_once(cluster: &Cluster, reason: &str) -> Value {
    until(&format!("the policy's status says {reason}"), || {
        let mut object = cluster.get(POLICY_IN_FORCE);
        let status = object["status"].take();
        let is_current = status["observedGeneration"] == object["metadata"]["generation"];
        (is_current && status["conditions"][0]["reason"] == reason).then_some(status)
    })
}

/// The entries for policies in the cluster's record, once there are `count`.
fn recorded_policies(cluster: &Cluster, count: usize) -> Vec<Value> {
    until("the policy is in the record", || {
        let export = cluster.tool(BINARY, "record export").run().stdout;
        let entries = export.lines().flat_map(serde_json::from_str::<Value>);
        let policies = Vec::from_iter(entries.filter(|entry| entry["message"] == "policy"));
        (policies.len() == count).then_some(policies)
    })
}
