//! Reads the fleet from files, from what a repository renders, or from clusters.

mod record;
mod verification;

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow, ensure};
use rayon::prelude::*;

use crate::cluster::{
    Cluster, await_look, followed_policy, list_monitors, policies_in_force, read_runtimes,
};
use crate::files::{self, Manifests};
use crate::fleet::{ControllerLook, Inventory, ListedMonitor, Readings, Runtimes};
use crate::monitor::{Monitor, ObjectKey};
use crate::policy::Policy;
use crate::unseen::{Cause, Unseen};

pub use verification::Verification;

/// The monitors under `paths`, with the runtimes that were exported to `observed`.
pub fn read_files(paths: &[PathBuf], observed: &[PathBuf], namespace: &str) -> Readings {
    let (monitors, unseen) = read_monitors(paths, namespace);
    let sources = paths.iter().map(|path| files::name(path)).collect();
    with_exports(monitors, sources, unseen, observed, namespace)
}

/// The monitors under `paths`, and what may keep them from being all.
pub fn read_monitors(paths: &[PathBuf], namespace: &str) -> (Vec<ListedMonitor>, Vec<Unseen>) {
    // A file's text and documents take more memory than its monitors, so they go at once.
    let manifests = Manifests::read(paths, namespace, |file| {
        let (unseen, name) = (Vec::from_iter(file.unseen()), file.defined_in.name.clone());
        let listed = |monitor| ListedMonitor {
            monitor,
            defined_in: Some(name.clone()),
        };
        (Vec::from_iter(file.into_monitors().map(listed)), unseen)
    });
    let mut monitors = Vec::with_capacity(manifests.files.len());
    let mut unseen = manifests.unseen;
    for (its_monitors, its_unseen) in manifests.files {
        monitors.extend(its_monitors);
        unseen.extend(its_unseen);
    }
    (monitors, unseen)
}

/// Monitors that are in no cluster, with the runtimes that were exported to `observed`.
pub fn with_exports(
    monitors: Vec<ListedMonitor>,
    mut sources: Vec<String>,
    mut unseen: Vec<Unseen>,
    observed: &[PathBuf],
    namespace: &str,
) -> Readings {
    let mut runtimes = Runtimes::default();
    unseen.extend(files::read_exports(observed, |object| {
        runtimes.exports.add(object, namespace)
    }));
    sources.extend(
        observed
            .iter()
            .map(|path| format!("exports {}", files::name(path))),
    );
    let runtimes = (!observed.is_empty()).then_some(runtimes);
    Readings {
        inventories: vec![Inventory {
            monitors,
            runtimes,
            ..Inventory::default()
        }],
        sources,
        unseen,
    }
}

/// Clusters that are ready to be read, as often as wanted.
pub struct Clusters {
    pub contexts: Vec<Context>,
    /// The controller's.
    pub lease: ObjectKey,
}

pub struct Context {
    /// `None` is the current one.
    pub name: Option<String>,
    /// `None` is all of them.
    pub namespace: Option<String>,
    pub cluster: Result<Cluster>,
}

impl Context {
    /// What reports call it.
    fn label(&self) -> String {
        let context = match &self.name {
            Some(name) => format!("context {name}"),
            None => "the current context".to_owned(),
        };
        match &self.namespace {
            Some(namespace) => format!("namespace {namespace} of {context}"),
            None => context,
        }
    }

    fn unseen(&self, cause: Cause, error: &Error) -> Unseen {
        cause.of(self.label(), format_args!("{error:#}"))
    }

    fn monitors(&self) -> Result<(&Cluster, Vec<Monitor>), Unseen> {
        let unreadable = |error: &Error| self.unseen(Cause::Unreadable, error);
        let cluster = self.cluster.as_ref().map_err(unreadable)?;
        let monitors = cluster.wait(list_monitors(&cluster.api, self.namespace.as_deref()));
        Ok((cluster, monitors.map_err(|error| unreadable(&error))?))
    }
}

impl Clusters {
    /// The first that can be used, or else why none can.
    pub fn first(&self) -> Result<&Cluster> {
        let connections = || self.contexts.iter().map(|context| context.cluster.as_ref());
        connections().find_map(Result::ok).ok_or_else(|| {
            let errors = connections().filter_map(Result::err);
            anyhow!(Vec::from_iter(errors.map(|error| format!("{error:#}"))).join("\n"))
        })
    }

    /// The one policy that is in force in all of them. A cluster that cannot tell its own counts as unreadable.
    pub fn policy_in_force(&mut self) -> Result<Policy> {
        let mut found: Option<(String, Policy)> = None;
        for context in &mut self.contexts {
            let Ok(cluster) = &context.cluster else {
                continue;
            };
            match (cluster.wait(followed_policy(&cluster.api)), &found) {
                (Err(error), _) => context.cluster = Err(error),
                (Ok(policy), None) => found = Some((context.label(), policy)),
                (Ok(policy), Some((first, theirs))) => ensure!(
                    policy.id() == theirs.id(),
                    "{first} and {} have different policies in force; choose one with --policy",
                    context.label()
                ),
            }
        }
        self.first()?;
        let (_, policy) = found.expect("a cluster that can still be used has told its policy");
        Ok(policy)
    }

    /// A status counts only if it is read after the controller is seen to find it current, which takes a few seconds. That is
    /// waited for where a version URL needs it.
    pub fn read(&self) -> Readings {
        let mut readings = Readings::default();
        let outcomes: Vec<_> = self
            .contexts
            .par_iter()
            .map(|context| self.read_one(context))
            .collect();
        for (context, outcome) in self.contexts.iter().zip(outcomes) {
            readings.sources.push(context.label());
            match outcome {
                Ok((inventory, unseen)) => {
                    readings.inventories.push(inventory);
                    readings.unseen.extend(unseen);
                }
                Err(unseen) => readings.unseen.push(unseen),
            }
        }
        readings
    }

    fn read_one(&self, context: &Context) -> Result<(Inventory, Option<Unseen>), Unseen> {
        let (cluster, mut monitors) = context.monitors()?;
        let mut runtimes = Runtimes::default();
        let outcome = cluster.wait(read_runtimes(
            &cluster.api,
            context.namespace.as_deref(),
            &monitors,
            &mut runtimes.exports,
        ));
        if runtimes.has_version_urls() {
            runtimes.controller = Some(self.await_look(cluster));
            (_, monitors) = context.monitors()?;
        }
        let in_force = cluster.wait(policies_in_force(&cluster.api));
        let listed = |monitor| ListedMonitor {
            monitor,
            defined_in: None,
        };
        let inventory = Inventory {
            source: context.label(),
            cluster: context.name.clone(),
            monitors: monitors.into_iter().map(listed).collect(),
            runtimes: Some(runtimes),
            policies_in_force: Some(in_force.map_err(|error| format!("{error:#}"))),
        };
        Ok((
            inventory,
            outcome
                .err()
                .map(|error| context.unseen(Cause::NotObserved, &error)),
        ))
    }

    fn await_look(&self, cluster: &Cluster) -> ControllerLook {
        let look = cluster.wait(await_look(&cluster.api, &self.lease));
        ControllerLook(look.map_err(|error| format!("{error:#}")))
    }
}
