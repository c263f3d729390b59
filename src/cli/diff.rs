//! `riskgate diff`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ArgAction;
use clap::builder::RangedU64ValueParser;

use super::options::Clock;
use super::pull_request::{GateFlags, policy_path};
use super::repository::{RepositoryFlags, Workspace};
use super::{Exit, inputs, output};

use crate::check::BasePolicy;
use crate::files::{self, BaseBranch};
use crate::gitops::diff::{Change, ChangedFiles, Comparison, Diff, Ignore, NotDeployed, Unjudged};
use crate::policy::Policy;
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
    /// Applications that hold no monitor, by NAME or NAMESPACE/NAME, so that they may stay unrendered; repeatable
    #[arg(long, value_name = "GLOB")]
    unjudged: Vec<Unjudged>,
    /// Exit 2 if part of the change may be in what was not rendered or not read
    #[arg(
        long,
        value_name = "BOOL",
        action = ArgAction::Set,
        default_value_t = true,
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true"
    )]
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
        diff.denied() + diff.policies.len() + diff.count(Change::Failed) > 0,
        &diff.unseen,
    ))
}

fn compare(args: &Args) -> Result<Diff> {
    let mut policy = inputs::policy(args.policy.as_deref(), None)?;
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
    let policy_path = policy_path(repository, args.policy.as_deref());
    let mut changed_files = ChangedFiles {
        paths: head.differing(base, candidates),
        policy: (policy_path.as_ref())
            .map(|path| head.paths_behind(path))
            .unwrap_or_default(),
        not_deployed: &args.not_deployed,
    };
    let mut policy_file = None;
    if let (Some(path), Some(flag)) = (&policy_path, &args.policy) {
        let mut source = files::read(flag)?;
        // What is checked out need not be the head, and it is the head's policy that would be merged.
        if head_commit.is_some() && changed_files.include_the_policy() {
            source = head.snapshot.source(path)?;
            policy = Policy::load(&source)?;
        }
        let branch = BaseBranch {
            repository,
            revision: &args.base,
            merge_base: &base_commit,
            at_merge_base: &base.snapshot,
        };
        policy_file = branch.policy_file(path, source, &policy)?;
    }
    if let Some(BasePolicy::Renamed { from, .. }) = policy_file.as_ref().map(|file| &file.at_base) {
        changed_files.policy.push(from.clone());
    }
    let gate = args.gate.gate(&policy, policy_file, args.clock.now());
    let comparison = Comparison {
        base,
        head,
        changed_files,
        roots,
        renderer,
        gate: &gate,
        ignores: &args.ignore,
        unjudged: &args.unjudged,
        strict: args.strict,
    };
    let diff = comparison.run()?;
    if diff.verdicts().next().is_some() {
        inputs::require(&policy)?;
    }
    Ok(diff)
}
