//! Keeps the policy in force equal to its source.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::reload::Reloader;
use super::reload_metrics::{ReloadMetrics, Reloadable};
use super::supervisor::Supervisor;
use crate::cluster::{Controller, PolicyFollower, PolicyInForce, Refused};
use crate::files;
use crate::manifest::Source;
use crate::policy::Policy;

/// Loads the policy, and starts reloading it whenever `file` changes.
pub(super) fn follow_file(
    file: PathBuf,
    in_force: PolicyInForce,
    reloads: &ReloadMetrics,
    supervisor: &mut Supervisor,
) -> Result<()> {
    let name = files::name(&file);
    let slot = in_force.clone();
    let load = move |contents: &[Vec<u8>]| {
        let policy = Policy::load(&Source::decode(&name, &contents.concat())?)?;
        slot.offer(policy.into()).context(name.clone())
    };
    let reloader = match Reloader::load(Reloadable::Policy, vec![file.clone()], load.clone()) {
        Err(error) if error.is::<Refused>() && in_force.keep_the_last_good() => {
            Reloader::new(Reloadable::Policy, vec![file], load)
        }
        loaded => loaded?,
    };
    reloader.spawn(reloads, supervisor);
    Ok(())
}

/// Starts watching a ThresholdPolicy.
pub(super) fn follow_resource(
    follower: Arc<PolicyFollower>,
    controller: Option<Arc<Controller>>,
    reloads: &ReloadMetrics,
    supervisor: &mut Supervisor,
) {
    let reloads = reloads.clone();
    supervisor.spawn("watch of the ThresholdPolicy", async move {
        let report = |outcome: &Result<()>| reloads.record(Reloadable::Policy, outcome);
        let is_leader = || {
            controller
                .as_ref()
                .is_some_and(|controller| controller.elector().is_leader())
        };
        follower.run(report, is_leader).await;
    });
}
