//! The flags by which a command reads several clusters.

use super::options::{ConnectionFlags, namespace};
use crate::cluster::Cluster;
use crate::monitor::ObjectKey;
use crate::sources::{Clusters, Context};

#[derive(clap::Args)]
pub struct ContextFlags {
    /// With --live: the kubeconfig's context to read; repeatable. Default: the current one
    #[arg(long, value_name = "NAME", env = "RISKGATE_CONTEXT")]
    context: Vec<String>,
    /// With --live: the controller's Lease, which shows that its statuses are current
    #[arg(long, value_name = "NAMESPACE/NAME", default_value = "riskgate/riskgate", value_parser = object_key)]
    lease: ObjectKey,
}

impl ContextFlags {
    /// One after the other, as a credential plugin may ask questions.
    pub fn connect(&self, connection: &ConnectionFlags, namespace: Option<&str>) -> Clusters {
        let connect = |name: Option<&str>| Context {
            name: name.map(str::to_owned),
            namespace: namespace.map(str::to_owned),
            cluster: Cluster::connect(&connection.access(name)),
        };
        Clusters {
            contexts: self.names().into_iter().map(connect).collect(),
            lease: self.lease.clone(),
        }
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

    fn flags(contexts: &[&str]) -> ContextFlags {
        ContextFlags {
            context: contexts.iter().map(ToString::to_string).collect(),
            lease: ObjectKey::default(),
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
