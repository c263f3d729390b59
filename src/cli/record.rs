//! `riskgate record export` and `riskgate record verify`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Subcommand};

use super::contexts::Contexts;
use super::options::ConnectionFlags;
use super::{Exit, inputs, output};
use crate::record::{Chain, Checkpoint};
use crate::sources::Verification;
use crate::text::{counted, escape, shown};

#[derive(Subcommand)]
pub enum Command {
    /// Print a cluster's record, one entry to a line
    Export(ExportArgs),
    /// Check that no entry was edited, dropped or moved, and that each approval is genuine, and print the newest checkpoint
    Verify(VerifyArgs),
}

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    contexts: Contexts,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("record").args(["files", "live"]).required(true)))]
pub struct VerifyArgs {
    /// Exports, plain or gzip, or - for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read the record in clusters
    #[arg(long)]
    live: bool,
    /// One that an earlier run printed, which the record must still hold; repeatable
    #[arg(long, value_name = "CLUSTER:SEQ:HASH", value_delimiter = '\n')]
    checkpoint: Vec<Checkpoint>,
    #[command(flatten)]
    contexts: Contexts,
    #[command(flatten)]
    connection: ConnectionFlags,
}

pub fn run(command: &Command) -> Result<Exit> {
    match command {
        Command::Export(args) => export(args),
        Command::Verify(args) => verify(args),
    }
}

/// A broken record is printed all the same, as it is the evidence.
fn export(args: &ExportArgs) -> Result<Exit> {
    let mut verification = Verification::default();
    let mut printed = Ok(());
    for context in args.contexts.connect(&args.connection, None) {
        verification.read_a_cluster(&context, |lines| {
            if printed.is_ok() {
                printed = output::print_with(|stdout| {
                    lines
                        .lines()
                        .try_for_each(|line| writeln!(stdout, "{line}"))
                });
            }
        });
    }
    printed?;
    Ok(conclude(&mut verification))
}

fn verify(args: &VerifyArgs) -> Result<Exit> {
    inputs::one_stdin(&args.files)?;
    let mut verification = Verification::against(&args.checkpoint);
    for path in &args.files {
        verification.read_a_file(path);
    }
    if args.live {
        for context in args.contexts.connect(&args.connection, None) {
            verification.read_a_cluster(&context, |_| {});
        }
    }
    let exit = conclude(&mut verification);
    if exit == Exit::Passed {
        output::print(&summary(&verification, args.checkpoint.len()))?;
    }
    Ok(exit)
}

fn conclude(verification: &mut Verification<'_>) -> Exit {
    verification.finish();
    for fault in &verification.faults {
        output::complain(&fault.to_string());
    }
    output::complain_of(&verification.unseen);
    Exit::of(!verification.faults.is_empty(), &verification.unseen)
}

/// It ends with a line for each record that has only its newest checkpoint.
fn summary(verification: &Verification<'_>, checkpoints: usize) -> String {
    let mut text = String::new();
    for (source, chain, signatures) in &verification.intact {
        let (source, id, last) = (escape(source), shown(chain.cluster()), chain.length() - 1);
        text += &format!("{source}: the record {id} is intact, with the entries 0 to {last}.\n");
        if signatures.verified > 0 {
            let approvals = counted(signatures.verified, "approval");
            text += &format!("Verified the signatures of its policies: {approvals}.\n");
        }
        for remark in &signatures.remarks {
            text += &format!("Note: {remark}.\n");
        }
    }
    if checkpoints == 0 {
        text +=
            "With no --checkpoint, a record that was cut short or written anew would pass too.\n";
    } else {
        text += &format!(
            "It holds the {} that you gave.\n",
            counted(checkpoints, "checkpoint")
        );
    }
    text += "Keep this checkpoint where the cluster's administrators cannot change it:\n";
    let chains = verification.intact.iter().map(|(_, chain, _)| chain);
    for checkpoint in chains.filter_map(Chain::checkpoint) {
        text += &format!("{checkpoint}\n");
    }
    text
}
