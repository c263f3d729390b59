//! `riskgate policy validate` and `riskgate policy test`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::options::Clock;
use super::{Exit, inputs, output, policy_approve, policy_diff};
use crate::check::{CaseFile, CaseOutcome};
use crate::files::{self, InputFile};
use crate::manifest::FileError;
use crate::monitor::{Finding, KIND, Severity};
use crate::policy::{InvalidPolicy, Policy, Succession};
use crate::report::text;
use crate::text::counted;
use crate::unseen::{Cause, Unseen};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report every mistake in a policy, and what is legal but probably not meant
    Validate {
        /// The policy, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        clock: Clock,
    },
    /// Run files of edits, each with the verdict that it should get
    Test {
        /// Case files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The policy to test. Default: the one that each case file names, else RISKGATE_POLICY
        #[arg(long, value_name = "FILE")]
        policy: Option<PathBuf>,
        #[command(flatten)]
        clock: Clock,
    },
    /// Say in words what changed between two policies, and which monitors that affects
    Diff(Box<policy_diff::Args>),
    /// Show what a policy changes, and sign it with an SSH key
    Approve(Box<policy_approve::Args>),
}

pub fn run(command: &Command) -> Result<Exit> {
    match command {
        Command::Validate { file, clock } => validate(file, clock.now()),
        Command::Test {
            paths,
            policy,
            clock,
        } => test(paths, policy.as_deref(), clock.now()),
        Command::Diff(args) => policy_diff::run(args),
        Command::Approve(args) => policy_approve::run(args),
    }
}

fn validate(file: &Path, now: Timestamp) -> Result<Exit> {
    let source = files::read(file)?;
    let policy = Policy::load(&source)?;
    let warnings = policy.lint(&source, now)?;
    let lines: String = warnings
        .iter()
        .map(|warning| text::problem(Severity::Warning, warning))
        .collect();
    let (id, count) = (policy.id(), counted(warnings.len(), "warning"));
    output::print(&format!(
        "{lines}Policy {} is valid, with {count}. Its digest is {}.\n{}",
        id.name,
        id.digest,
        approvals(&policy, now)
    ))
    .map(|()| Exit::Passed)
}

/// For a policy with approvers: what they sign, who has, and who has yet to.
fn approvals(policy: &Policy, now: Timestamp) -> String {
    if policy.approvers().is_none() {
        return String::new();
    }
    let mut text = format!(
        "Its content, which approvers sign, is {}.\n",
        policy.content()
    );
    for approval in Succession::after(None, now).counted(policy) {
        text += &format!("It is {approval}\n");
    }
    text + &missing_approvals(policy, now)
}

/// A draft is no mistake, so this changes no exit code.
fn missing_approvals(policy: &Policy, now: Timestamp) -> String {
    let findings = Succession::after(None, now).judge(policy).err();
    let line = |finding: &Finding| format!("Not approved yet: {}.\n", finding.problem);
    findings.iter().flatten().map(line).collect()
}

fn test(paths: &[PathBuf], policy: Option<&Path>, now: Timestamp) -> Result<Exit> {
    let chosen = policy
        .map(|path| inputs::policy(Some(path), None))
        .transpose()?;
    let found = files::search(paths, KIND);
    let mut unseen = found.unseen;
    let mut out = String::new();
    let mut cases = 0;
    let mut failed = 0;
    let mut drafts = BTreeSet::new();
    for input in &found.files {
        let outcomes = match test_file(input, chosen.as_ref(), now, &mut drafts) {
            Ok(outcomes) => outcomes,
            Err(InvalidPolicy(mistakes)) => {
                unseen.extend(mistakes.into_iter().map(Unseen::from));
                continue;
            }
        };
        for outcome in outcomes {
            out += &text::case(&files::name(&input.path), &outcome);
            cases += 1;
            failed += usize::from(outcome.mismatch.is_some());
        }
    }
    if cases == 0 && unseen.is_empty() {
        unseen.push(Cause::NothingFound.of(files::name(&paths[0]), "found no cases"));
    }
    out.extend(drafts);
    out += &text::unseen(&unseen);
    output::print(&format!(
        "{out}Ran {}: {failed} failed.\n",
        counted(cases, "case")
    ))?;
    Ok(Exit::of(failed > 0, &unseen))
}

/// Adds to `drafts` whose approval each policy lacks.
fn test_file(
    input: &InputFile,
    chosen: Option<&Policy>,
    now: Timestamp,
    drafts: &mut BTreeSet<String>,
) -> Result<Vec<CaseOutcome>, InvalidPolicy> {
    let mut outcomes = Vec::new();
    for file in CaseFile::read(&input.read()?, input.was_named()).map_err(InvalidPolicy)? {
        let policy = match chosen {
            Some(chosen) => chosen,
            None => &Policy::load(&files::read(&policy_of(&file, input)?)?)?,
        };
        drafts.insert(missing_approvals(policy, now));
        outcomes.extend(file.run(policy, now));
    }
    Ok(outcomes)
}

fn policy_of(file: &CaseFile, input: &InputFile) -> Result<PathBuf, FileError> {
    if let Some(path) = &file.policy {
        return Ok(input.path.with_file_name("").join(path));
    }
    let advice = "there is no policy to test; name its file under `policy`, or give --policy FILE";
    std::env::var_os("RISKGATE_POLICY")
        .map(PathBuf::from)
        .ok_or_else(|| FileError::new(files::name(&input.path), advice))
}
