//! `riskgate diff`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;

use super::options::Clock;
use super::pull_request::GateFlags;
use super::repository::{RepositoryFlags, Workspace};
use super::{Exit, inputs, output};

use crate::gitops::diff::{Change, ChangedFiles, Comparison, Diff, Ignore, NotDeployed};
use crate::report::{self, comment, json};

#[derive(clap::Args)]
pub struct Args {
    /// The revision that the change will be merged into; its merge base with the head is compared
    #[arg(long, value_name = "REF")]
    base: String,
    /// The revision with the change. Default: the working tree
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// The threshold policy's file; needed once the change edits a monitor or its runtime
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    policy: Option<PathBuf>,
    /// A field to leave out of the diff, with * for any one segment; repeatable
    #[arg(long, value_name = "[KIND:]FIELD.PATH")]
    ignore: Vec<Ignore>,
    /// Files that no application deploys, so that a change to one is no blind spot; repeatable
    #[arg(long, value_name = "GLOB")]
    not_deployed: Vec<NotDeployed>,
    /// Exit 2 if part of the change may be in what was not rendered or not read
    #[arg(long)]
    strict: bool,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// The most that the Markdown may take
    #[arg(long, value_name = "BYTES", default_value_t = 65_536, value_parser = RangedU64ValueParser::<usize>::new().range(comment::MIN_BYTES as u64..))]
    max_bytes: usize,
    /// Also write the Markdown, uncut, to this file
    #[arg(long, value_name = "FILE")]
    full_report: Option<PathBuf>,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    repository: RepositoryFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn run(args: &Args) -> Result<Exit> {
    let diff = compare(args)?;
    output::print(&match args.output {
        Format::Text => report::diff::render(&diff),
        Format::Markdown => comment::render(&diff, args.max_bytes),
        Format::Json => json::versioned(&diff),
    })?;
    // The report goes to a comment or a file, so the job's log would not say why the command failed.
    if !matches!(args.output, Format::Text) {
        output::complain_of(&diff.unseen);
    }
    if let Some(path) = &args.full_report {
        std::fs::write(path, comment::render(&diff, usize::MAX))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Exit::of(
        diff.denied() + diff.count(Change::Failed) > 0,
        &diff.unseen,
    ))
}

fn compare(args: &Args) -> Result<Diff> {
    let policy = inputs::policy(args.policy.as_deref(), None)?;
    let workspace = args.repository.open(Some(&args.base))?;
    let Workspace {
        checkout,
        roots,
        renderer,
        ..
    } = &workspace;
    let repository = &checkout.repository;
    let base_commit = repository.merge_base(&args.base, args.head.as_deref().unwrap_or("HEAD"))?;
    let head_commit = workspace.head_commit(args.head.as_deref())?;
    let (base, head) = rayon::join(
        || workspace.revision(Some(&base_commit)),
        || workspace.revision(head_commit.as_deref()),
    );
    let (base, head) = (&base?, &head?);
    roots.verify(&[base, head])?;

    let candidates = repository.possibly_changed(&base_commit, head_commit.as_deref())?;
    let policy_path = args
        .policy
        .as_deref()
        .and_then(|path| repository.relative(path));
    let changed_files = ChangedFiles {
        paths: head.differing(base, candidates),
        policy: policy_path
            .map(|path| head.paths_behind(&path))
            .unwrap_or_default(),
        not_deployed: &args.not_deployed,
    };
    let at_base = Some((repository, &*base.snapshot));
    let gate = args
        .gate
        .gate(at_base, args.policy.as_deref(), &policy, args.clock.now())?;
    let comparison = Comparison {
        base,
        head,
        changed_files,
        roots,
        renderer,
        gate: &gate,
        ignores: &args.ignore,
        strict: args.strict,
    };
    let diff = comparison.run()?;
    if diff.monitors().next().is_some() {
        inputs::require(&policy)?;
    }
    Ok(diff)
}
