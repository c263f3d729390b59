//! The command line: one file for each subcommand, with its arguments, wiring and exit code.

mod alerts;
mod audit;
mod check;

mod contexts;
mod diff;
mod exposure;
mod fleet;
#[cfg(test)]
mod generated;
mod help;
mod history;
mod init;
mod inputs;
mod logging;
mod options;
mod output;
mod past;
mod policy;
mod policy_approve;
mod policy_diff;
mod pull_request;
mod reconcile;
mod record;
#[cfg(test)]
mod reference;
mod repository;
mod serve;
mod soak;
mod sources;
mod tree;
mod values;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::manifest::to_yaml;
use crate::monitor::custom_resource_definition;
use crate::policy::policy_resource_definition;
use crate::record::record_resource_definition;
use crate::unseen::Exit;

/// Says whether an edit to a RiskMonitor is allowed, and what it will do.
#[derive(Parser)]
#[command(
    name = "riskgate",
    version,
    after_help = "Exit codes: 0 passed, 1 denied or failed, 2 could not check."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each request to a cluster and each program run, with credentials masked
    #[arg(short, long, global = true, value_name = "LEVEL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", overrides_with = "verbose")]
    verbose: Option<u8>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a policy and monitors for the sites that already run
    Init(init::Args),
    /// Run the admission webhook, and optionally the controller
    Serve(serve::Args),
    /// Give the webhook's verdict on manifests, without a cluster
    Check(check::Args),
    /// Show what a change does to the rendered Argo CD and Flux applications, and judge their monitors
    Diff(diff::Args),
    /// Show an application's Helm values, each with the layer that set it
    Values(values::Args),
    /// Check that applications form a managed tree
    Tree(tree::Args),
    /// Judge the monitors that are already in a cluster
    Audit(audit::Args),
    /// List what every site desires and runs
    Fleet(fleet::Args),
    /// Say whether any site still desires or runs a recalled version
    Exposure(exposure::Args),
    /// Show what each site ran in the past
    History(history::Args),
    /// Compare each site's alerts with the rate in its release's validation
    Alerts(alerts::Args),
    /// Export or verify the record of what ran where
    #[command(subcommand)]
    Record(record::Command),
    /// Validate, test, compare or approve threshold policies
    #[command(subcommand)]
    Policy(policy::Command),
    /// Print the status that one monitor would get
    Reconcile(reconcile::Args),
    /// Print the CustomResourceDefinition of RiskMonitor
    Crd {
        /// Print that of ThresholdPolicy instead
        #[arg(long)]
        policy: bool,
        /// Print that of RiskRecord instead
        #[arg(long, conflicts_with = "policy")]
        record: bool,
    },
    /// Print completions for a shell
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let program = std::env::args_os().next().unwrap_or_default();
    let is_plugin = Path::new(&program)
        .file_stem()
        .is_some_and(|name| name == "kubectl-riskgate");
    let mut definition = help::grouped_by_task(Cli::command()).bin_name(if is_plugin {
        "kubectl riskgate"
    } else {
        "riskgate"
    });
    let cli = Cli::from_arg_matches(&definition.get_matches_mut())
        .unwrap_or_else(|error| error.format(&mut definition).exit());
    logging::init(
        matches!(cli.command, Command::Serve(_)),
        cli.verbose.is_some_and(|level| level > 0),
    );
    let exit = run(cli.command).unwrap_or_else(|error| {
        output::print_error_chain(&error);
        Exit::CouldNotCheck
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Init(args) => init::run(&args),
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Values(args) => values::run(&args),
        Command::Tree(args) => tree::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Fleet(args) => fleet::run(&args),
        Command::Exposure(args) => exposure::run(&args),
        Command::History(args) => history::run(&args),
        Command::Alerts(args) => alerts::run(&args),
        Command::Record(command) => record::run(&command),
        Command::Policy(command) => policy::run(&command),
        Command::Reconcile(args) => reconcile::run(&args),
        Command::Crd { policy, record } => {
            let definition = if policy {
                policy_resource_definition()
            } else if record {
                record_resource_definition()
            } else {
                custom_resource_definition()
            };
            output::print(&to_yaml(&definition)).map(|()| Exit::Passed)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "riskgate", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
        }
    }
}
