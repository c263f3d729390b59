//! `riskgate policy approve`

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use super::pull_request::policy_path;
use super::soak::{RecordFlags, Soaks};
use super::{Exit, inputs, output};
use crate::check::{BasePolicy, ChangedBy, PolicyEdit};
use crate::files::{self, Base, Rewritable};
use crate::manifest::{Source, to_yaml};
use crate::policy::{Approval, Policy, PolicyChange, PolicyDiff, SIGNATURE_NAMESPACE, Succession};
use crate::process::SshKey;
use crate::report::policy_change;
use crate::sources::Clusters;
use crate::text::{escape, is_deceptive, shown};

#[derive(clap::Args)]
pub struct Args {
    /// The policy to sign, to which the approval is added
    file: PathBuf,
    /// Your SSH key: the private one, or the public one of a key in your agent
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Why, such as a change request; it is signed too
    #[arg(long, value_name = "TEXT", value_parser = one_line)]
    reason: String,
    /// The policy in force: a file, or with --live cluster:NAME
    #[arg(long, value_name = "FILE")]
    old: Option<PathBuf>,
    /// Take the policy in force from this git revision
    #[arg(long, value_name = "REF", conflicts_with = "old")]
    base: Option<String>,
    /// Sign without asking
    #[arg(short, long)]
    yes: bool,
    /// Sign although a release has not soaked, and add this to the reason
    #[arg(long, value_name = "REASON", value_parser = one_line)]
    before_soak: Option<String>,
    /// Read the record in clusters, for a soak. With no --old or --base, the policy in force too
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    record: RecordFlags,
}

/// How it ended, unless that was by an error.
enum Outcome {
    /// With what to tell the signer.
    Signed(String),
    /// Why has been printed.
    Refused(Exit),
}

pub fn run(args: &Args) -> Result<Exit> {
    let file = Rewritable::open(&args.file)?;
    let exit = match approve(args, &file) {
        Ok(Outcome::Signed(text)) => return output::print(&text).map(|()| Exit::Passed),
        Ok(Outcome::Refused(exit)) => exit,
        Err(error) => {
            output::print_error_chain(&error);
            Exit::CouldNotCheck
        }
    };
    let name = file.source.name();
    output::complain(&format!("nothing was signed, and {name} is as it was"));
    Ok(exit)
}

fn approve(args: &Args, file: &Rewritable) -> Result<Outcome> {
    let reads_stdin = |path: &PathBuf| path.as_os_str() == "-";
    inputs::one_stdin(args.old.iter().chain(&args.record.log))?;
    ensure!(
        args.yes || !args.old.iter().chain(&args.record.log).any(reads_stdin),
        "standard input is for your answer; name a file, or give --yes"
    );
    let new = Policy::load(&file.source)?;
    let mut clusters = args.live.then(|| args.record.connect(None));
    let old = old_policy(args, &new, clusters.as_mut())?;
    ensure!(
        old.is_some() || args.record.log.is_empty(),
        "--log is for a soak, which is that of the policy in force; give --old or --base"
    );
    let key = SshKey(&args.key);
    let fingerprint = key.fingerprint()?;
    let names = names_of(&fingerprint, old.iter().chain([&new]))?;

    let soaks = match &old {
        Some(old) => (args.record).soaks([old, &new], clusters.as_ref(), Timestamp::now()),
        None => Soaks::default(),
    };
    output::print(&what_is_signed(old.as_ref(), &new, &soaks))?;
    let dropped = Vec::from_iter(old.iter().flat_map(|old| new.recalls_dropped_from(old)));
    for finding in &dropped {
        output::complain(&finding.to_string());
    }
    if !dropped.is_empty() {
        return Ok(Outcome::Refused(Exit::Failed));
    }
    let soaked = Exit::of(soaks.are_short(), &soaks.unseen);
    let reason = match (soaked, &args.before_soak) {
        (Exit::Passed, _) => args.reason.clone(),
        (_, Some(why)) => format!("{}; before the soak: {why}", args.reason),
        (exit, None) => {
            output::complain_of(&soaks.unseen);
            output::complain("a soak is not shown to be done; wait, or give --before-soak REASON");
            return Ok(Outcome::Refused(exit));
        }
    };
    if !args.yes && !agrees(&names, &reason)? {
        return Ok(Outcome::Refused(Exit::Failed));
    }

    let at = time_to_sign(old.as_ref())?;
    let succession = Succession::after(old.as_ref(), at);
    let (mut policy, mut source) = (new, Source::new(file.source.name(), file.source.text()));
    for by in &names {
        let approval = sign(&key, &policy, by, at, &reason)?;
        let signer = approval.signer(&policy);
        let mut kept = succession.worth_keeping(&policy);
        kept.retain(|earlier| earlier.by != *by || earlier.signer(&policy) != signer);
        (policy, source) = policy.with_approvals(&source, &kept, &approval)?;
    }
    file.replace(source.text())?;
    Ok(Outcome::Signed(summary(
        source.name(),
        &policy,
        &succession,
    )))
}

fn old_policy(
    args: &Args,
    new: &Policy,
    clusters: Option<&mut Clusters>,
) -> Result<Option<Policy>> {
    match (&args.old, &args.base, clusters) {
        (Some(path), _, clusters) => {
            let cluster = clusters.map(|clusters| clusters.first()).transpose()?;
            inputs::policy(Some(path), cluster).map(Some)
        }
        (None, Some(revision), _) => policy_at(revision, args, new),
        (None, None, clusters) => clusters.map(Clusters::policy_in_force).transpose(),
    }
}

/// `None` if `revision` has no policy yet.
fn policy_at(revision: &str, args: &Args, new: &Policy) -> Result<Option<Policy>> {
    let base = Base::open(revision, std::slice::from_ref(&args.file))?;
    let path = policy_path(&base.repository, Some(&args.file))
        .context("the policy's file is not in the repository; give --old")?;
    let source = files::read(&args.file)?;
    let Some(file) = base.branch(revision).policy_file(&path, source, new)? else {
        return inputs::policy(Some(&args.file), None).map(Some);
    };
    ensure!(
        file.changed_by == ChangedBy::Branch,
        "the base has changed its policy since this branch began; merge it first"
    );
    match file.at_base {
        BasePolicy::Edited(policy)
        | BasePolicy::Renamed { policy, .. }
        | BasePolicy::Copied { policy, .. } => Ok(Some(policy)),
        BasePolicy::Missing { .. } => Ok(None),
        invalid @ BasePolicy::Invalid(_) => bail!("{invalid}; give --old"),
    }
}

/// There are two if the change gives the key's owner another name, and then each quorum needs its own signature.
fn names_of<'a>(
    fingerprint: &str,
    policies: impl Iterator<Item = &'a Policy>,
) -> Result<BTreeSet<String>> {
    let approvers = Vec::from_iter(policies.filter_map(Policy::approvers));
    ensure!(
        !approvers.is_empty(),
        "the policy has no spec.approvers; add them, or if this change removes them, give --old or --base"
    );
    let owners = approvers.iter().filter_map(|all| all.owner_of(fingerprint));
    let names = BTreeSet::from_iter(owners.map(str::to_owned));
    ensure!(
        !names.is_empty(),
        "no approver has the key {fingerprint}; if this change removes it, give --old or --base"
    );
    Ok(names)
}

/// With no old policy it is all of the new, as it was read, so that no comment or alias can hide anything.
fn what_is_signed(old: Option<&Policy>, new: &Policy, soaks: &Soaks) -> String {
    let Some(old) = old else {
        let mut whole = new.to_json().unwrap_or_default();
        if let Some(spec) = whole["spec"].as_object_mut() {
            spec.remove("approvals");
        }
        return format!(
            "With no old policy to compare it with, this is all of it:\n{}",
            to_yaml(&whole)
        );
    };
    let diff = PolicyDiff::between(old, new);
    let texts = diff.changes.iter().filter_map(PolicyChange::exact_texts);
    policy_change::text(&PolicyEdit {
        new: new.id().clone(),
        notes: texts.chain(soaks.notes()).collect(),
        diff: Some(diff),
    })
}

fn agrees(names: &BTreeSet<String>, reason: &str) -> Result<bool> {
    let names = Vec::from_iter(names.iter().map(|name| shown(name))).join(" and ");
    eprint!("Sign this as {names}, with the reason \"{reason}\"? [y/N] ");
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .context("cannot read the answer")?;
    let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if answer.is_empty() {
        eprintln!();
        output::complain("there was no answer; to sign without one, give --yes");
    } else if !agrees {
        output::complain("the answer was not yes");
    }
    Ok(agrees)
}

/// The present second, once that is later than each approval in force.
fn time_to_sign(old: Option<&Policy>) -> Result<Timestamp> {
    let this_second = || Timestamp::from_second(Timestamp::now().as_second());
    let newest = Succession::after(old, Timestamp::now())
        .state
        .newest_approval;
    if Some(this_second()?) <= newest {
        std::thread::sleep(Duration::from_secs(1));
    }
    Ok(this_second()?)
}

fn sign(
    key: &SshKey<'_>,
    policy: &Policy,
    by: &str,
    at: Timestamp,
    reason: &str,
) -> Result<Approval> {
    let mut approval = Approval {
        by: by.to_owned(),
        at: at.to_string(),
        reason: reason.to_owned(),
        content: policy.content().to_owned(),
        signature: String::new(),
    };
    approval.signature = key.sign(SIGNATURE_NAMESPACE, &approval.signed_text(policy))?;
    if let Err(flaw) = approval.signer(policy) {
        bail!("the approval would not count: {flaw}");
    }
    Ok(approval)
}

fn summary(file: &str, signed: &Policy, succession: &Succession<'_>) -> String {
    let mut text = format!("Added your approval to {}.\n", escape(file));
    let missing = succession.missing_from(signed);
    if missing.is_empty() {
        text += match succession.in_force {
            Some(_) => "It has all the approvals that it needs.\n",
            None => {
                "Enough of its own approvers have signed. With no old policy, neither its approvers nor a soak were checked.\n"
            }
        };
    }
    for why in missing {
        text += &format!("Not enough yet: {why}.\n");
    }
    text
}

/// Two of these, and the words between them, fit in one reason.
fn one_line(text: &str) -> Result<String, String> {
    let most = Approval::MAX_REASON_CHARS / 2 - 20;
    if text.trim().is_empty() || text.contains(is_deceptive) || text.chars().count() > most {
        return Err(format!("expected one line of 1 to {most} characters"));
    }
    Ok(text.to_owned())
}
