//! The flags by which a command reads several clusters.

use super::options::{ConnectionFlags, namespace};
use crate::cluster::Cluster;
use crate::monitor::ObjectKey;
use crate::sources::{Clusters, Context};

#[derive(clap::Args)]
pub struct ContextFlags {
    #[command(flatten)]
    contexts: Contexts,
    /// With --live: the controller's Lease, which shows that its statuses and its record are current
    #[arg(long, value_name = "NAMESPACE/NAME", default_value = "riskgate/riskgate", value_parser = object_key)]
    lease: ObjectKey,
}

#[derive(clap::Args)]
pub struct Contexts {
    /// For a cluster: the kubeconfig's context to read; repeatable. Default: the current one
    #[arg(long, value_name = "NAME", env = "RISKGATE_CONTEXT")]
    context: Vec<String>,
}

impl ContextFlags {
    pub fn connect(&self, connection: &ConnectionFlags, namespace: Option<&str>) -> Clusters {
        Clusters {
            contexts: self.contexts.connect(connection, namespace),
            lease: self.lease.clone(),
        }
    }
}

impl Contexts {
    /// One after the other, as a credential plugin may ask questions.
    pub fn connect(&self, connection: &ConnectionFlags, namespace: Option<&str>) -> Vec<Context> {
        let connect = |name: Option<&str>| Context {
            name: name.map(str::to_owned),
            namespace: namespace.map(str::to_owned),
            cluster: Cluster::connect(&connection.access(name)),
        };
        self.names().into_iter().map(connect).collect()
    }

    /// The contexts to read, each once, in the order given. `None` is the current one.
    fn names(&self) -> Vec<Option<&str>> {
        let mut names = Vec::new();
        for name in &self.context {
            let name = Some(name.as_str());
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if names.is_empty() {
            names.push(None);
        }
        names
    }
}

fn object_key(text: &str) -> Result<ObjectKey, String> {
    match text.split_once('/') {
        Some((first, name)) if !name.is_empty() => Ok(ObjectKey::new(&namespace(first)?, name)),
        _ => Err("expected NAMESPACE/NAME".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(contexts: &[&str]) -> Contexts {
        Contexts {
            context: contexts.iter().map(ToString::to_string).collect(),
        }
    }

    #[test]
    fn a_context_that_is_named_twice_is_read_once() {
        assert_eq!(flags(&["b", "a", "b"]).names(), [Some("b"), Some("a")]);
    }

    #[test]
    fn with_no_context_named_the_current_one_is_read() {
        assert_eq!(flags(&[]).names(), [None]);
    }
}
