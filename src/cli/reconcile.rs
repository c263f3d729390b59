//! `riskgate reconcile`

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::options::{Clock, namespace};
use super::{Exit, inputs, output};
use crate::check::ManifestFile;
use crate::files;
use crate::monitor::{Observer, Unavailable};

use crate::reconcile::{Context, reconcile};
use crate::report::json;
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    /// A file with one RiskMonitor, or - for standard input
    file: PathBuf,
    /// Exported Deployments, ConfigMaps and Pods; repeatable. Default: the monitor's runtimeState
    #[arg(long, value_name = "PATH")]
    observed: Vec<PathBuf>,
    /// The threshold policy, for its recalls. Default: nothing is recalled
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    policy: Option<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default", value_parser = namespace)]
    namespace: String,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(args.observed.iter().chain([&args.file]).chain(&args.policy))?;
    let policy = inputs::policy(args.policy.as_deref(), None)?;
    let file = ManifestFile::read(files::read(&args.file)?, &args.namespace, true);
    let (observed, unseen) = inputs::observed(&args.observed, &args.namespace);
    inputs::refuse(&Vec::from_iter(file.unseen().chain(unseen)))?;
    let [monitor] = file.monitors().collect::<Vec<_>>()[..] else {
        bail!(
            "{} holds {}; expected one",
            files::name(&args.file),
            counted(file.monitors().count(), "RiskMonitor")
        );
    };

    if !monitor.fits_the_schema() {
        for error in file.schema_errors() {
            output::complain(&error.to_string());
        }
        return Ok(Exit::Failed);
    }
    let observation = match (observed, monitor.runtime_state()) {
        (Some(exports), _) => exports.observe(&monitor.target()),
        (None, Some(fixture)) => fixture.observe(&monitor.target()),
        (None, None) => Err(Unavailable::NoSource),
    };
    let context = Context {
        generation: monitor.generation(),
        previous: monitor.status(),
        policy: &policy,
        now: args.clock.now(),
    };
    output::print(&json::pretty(&reconcile(monitor, &observation, context)))?;
    Ok(Exit::Passed)
}
