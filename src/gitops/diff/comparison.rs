//! Runs a comparison: renders both sides, pairs their applications, and describes each pair.

use std::collections::HashSet;

use anyhow::Result;

use rayon::prelude::*;

use super::ignore::Ignore;
use super::judge::{AcrossApps, Judge};
use super::monitors::{self, MonitorChanges};
use super::outcome::{AppDiff, Change, Diff};
use super::pairing::{self, Pair};
use super::runtime::{RenderedEdit, Runtimes};
use super::summary::{EditGroup, Summary};
use super::trace::trace;
use super::unread::ChangedFiles;
use super::unseen::Unjudged;
use super::{policies, releases, resources, status, undeployed, unseen};
use crate::check::{Checked, Gate, PolicyEdit, Removals};
use crate::gitops::discovery::{Explorer, Forest, Roots, Scope, Stages, none_found};
use crate::gitops::plan::{Revision, unreadable_warning};
use crate::gitops::render::Renderer;
use crate::gitops::secrets::{Collector, SecretPaths, Secrets};
use crate::gitops::stop::Stop;
use crate::monitor::{KIND, Monitor};
use crate::text::counted;
use crate::unseen::{Cause, Unseen};
use crate::verdict::Effect;

/// Two revisions, and how to compare them.
pub struct Comparison<'a> {
    pub base: &'a Revision<'a>,
    pub head: &'a Revision<'a>,
    pub changed_files: ChangedFiles<'a>,
    pub roots: &'a Roots,
    pub renderer: &'a Renderer,
    pub gate: &'a Gate<'a>,
    pub ignores: &'a [Ignore],
    pub unjudged: &'a [Unjudged],
    /// Whether it counts as unseen that the change may be in what was not rendered or not read.
    pub strict: bool,
}

impl Comparison<'_> {
    pub fn run(&self) -> Result<Diff> {
        let (base, head) = self.forests()?;
        let pairs = pairing::pair(&base, &head);
        if pairs.is_empty() {
            return Err(none_found());
        }
        let ((secrets, secret_paths), tools) = rayon::join(
            || collect_secrets(&pairs),
            || self.renderer.tools.versions(),
        );
        let mut applications = self.statuses(&pairs);
        let runtimes = Runtimes::new(&pairs, &applications);
        let runtime_edits = runtimes.edits();
        let monitors = monitors::changes_of_all_apps(&pairs, &applications);
        let removed = monitors.iter().flat_map(|changes| &changes.removed);
        let kept = monitors.iter().flat_map(|changes| &changes.kept);
        let removals = Removals::new(
            removed
                .map(|removed| &removed.monitor)
                .chain(kept.map(|(kept, _)| kept)),
        );
        let across_apps = AcrossApps {
            removals,
            head_monitors: &runtimes.head_monitors,
        };
        applications
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, app)| {
                let (monitors, edits) = (&monitors[index], &runtime_edits[index]);
                self.add_details(app, &pairs[index], monitors, edits, &across_apps, &secrets);
                self.excuse(app, &pairs[index]);
                mask(app, &secrets, &secret_paths[index]);
            });
        applications.sort_by_cached_key(|app| {
            (app.name.clone(), app.namespace.clone(), app.address.clone())
        });

        let mut policies = policies::refused(&pairs, self.renderer, self.gate.now);
        self.gate.add_refusal_of_the_policy(&mut policies);
        for checked in &mut policies {
            mask_verdict(checked, &secrets);
        }

        let mut diff = Diff {
            tools,
            policy: self.gate.policy.id().clone(),
            policy_changed: self.changed_files.include_the_policy(),
            policy_change: self.policy_change(&pairs, &secrets),
            policies,
            summary: self.summarize(&monitors, &secrets),
            applications,
            unread: self
                .changed_files
                .unread(&pairs, &self.base.snapshot, &self.head.snapshot),
            warnings: self
                .warnings()
                .iter()
                .map(|warning| secrets.mask(warning))
                .collect(),
            unseen: Vec::new(),
        };
        diff.unseen = self.unseen(&diff, &pairs, &secrets);
        Ok(diff)
    }

    fn statuses(&self, pairs: &[Pair<'_>]) -> Vec<AppDiff> {
        let status = |pair| status::initial_app_diff(pair, pairs, self.head);
        pairs.iter().map(status).collect()
    }

    fn unseen(&self, diff: &Diff, pairs: &[Pair<'_>], secrets: &Secrets) -> Vec<Unseen> {
        let new_roots = Vec::from_iter(self.roots.absent_from(self.base));
        let mut found = unseen::of_verdicts(diff, &new_roots);
        let mut apps = pairs.iter().flat_map(Pair::apps);
        found.extend(apps.find_map(|app| match app.stop() {
            Some(Stop::MissingTool(why)) => {
                Some(Cause::NotRendered.of(app.definition.key.to_string(), secrets.mask(why)))
            }
            _ => None,
        }));
        if self.strict {
            found.extend(unseen::blind_spots(diff));
        }
        found
    }

    /// The base and the head, rendered as far as they lead to more applications or differ from each other.
    fn forests(&self) -> Result<(Forest, Forest)> {
        let renderer = self.renderer;
        let find_roots = |revision| {
            self.roots.find(Explorer {
                revision,
                renderer,
                scope: Scope::Discovery,
            })
        };
        let (base_roots, head_roots) =
            rayon::join(|| find_roots(self.base), || find_roots(self.head));
        let (base_roots, head_roots) = (base_roots?, head_roots?);
        let mut differing = HashSet::new();
        let (mut base_stages, mut head_stages) = (Stages::new(), Stages::new());
        loop {
            let scope = Scope::DiscoveryAnd(&differing);
            let grow = |revision, roots, stages| {
                Explorer {
                    revision,
                    renderer,
                    scope,
                }
                .grow_with(roots, stages)
            };
            let (base, head) = rayon::join(
                || grow(self.base, &base_roots, &base_stages),
                || grow(self.head, &head_roots, &head_stages),
            );
            let (base, head) = (base?, head?);
            let pairs = pairing::pair(&base, &head);
            let at_the_base = |pair: &Pair<'_>| releases::stage_at_the_base(pair, self.base);
            let news = [
                releases::add_stages(
                    &mut base_stages,
                    &base,
                    &pairs,
                    |pair| pair.base,
                    at_the_base,
                ),
                releases::add_stages(
                    &mut head_stages,
                    &head,
                    &pairs,
                    |pair| pair.head,
                    releases::stage_at_the_head,
                ),
            ];
            if news.contains(&true) {
                continue;
            }
            // A change to the policy bears on the monitors of every application, and any may already deploy one that seems new.
            let needs_all =
                self.gate.edits_the_policy() || pairs.iter().any(monitors::gains_a_monitor);
            let jobs_where = |is_needed: &dyn Fn(&Pair<'_>) -> bool| {
                let apps = pairs
                    .iter()
                    .filter(|pair| is_needed(pair))
                    .flat_map(Pair::apps);
                Vec::from_iter(
                    apps.filter(|app| app.rendered.is_none())
                        .map(|app| app.plan.jobs.clone()),
                )
            };
            let mut unrendered = jobs_where(&|pair| pair.inputs_changed || needs_all);
            if unrendered.is_empty()
                && pairs
                    .iter()
                    .flat_map(Pair::apps)
                    .any(|app| app.rendered.is_none())
            {
                let needed = Runtimes::new(&pairs, &self.statuses(&pairs)).needed_to_judge(&pairs);
                unrendered = jobs_where(&|pair| needed[pair.index]);
            }
            if unrendered.is_empty() {
                return Ok((base, head));
            }
            // Their output may hold more applications after all, so the forests are grown again.
            differing.extend(unrendered);
        }
    }

    /// What may have changed without showing in any application.
    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for error in &self.head.unreadable {
            if self
                .base
                .unreadable
                .iter()
                .all(|old| old.file != error.file)
            {
                warnings.push(unreadable_warning(error));
            }
        }
        for path in self.roots.absent_from(self.base) {
            warnings.push(format!(
                "--root {path} is not at the base, so everything under it counts as new, and no limit on a threshold's step was checked"
            ));
        }

        warnings
    }

    /// `--unjudged` is the user's word that an application holds no monitor, so it yields to what the base shows.
    fn excuse(&self, app: &mut AppDiff, pair: &Pair<'_>) {
        if !self.unjudged.iter().any(|glob| glob.excuses(app)) {
            return;
        }
        app.unjudged = monitors::monitors(pair.base).is_empty();
        if !app.unjudged {
            app.warnings.push(format!(
                "it deploys a {KIND} at the base, so --unjudged does not apply to it"
            ));
        }
    }

    /// Adds the objects that differ, the verdicts on monitors, and the values.
    fn add_details(
        &self,
        app: &mut AppDiff,
        pair: &Pair<'_>,
        monitors: &MonitorChanges<'_>,
        runtime_edits: &[RenderedEdit<'_>],
        across_apps: &AcrossApps<'_>,
        secrets: &Secrets,
    ) {
        let is_hidden_at_the_head = pair.head.is_none() && app.status != Change::Removed;
        if !pair.inputs_changed || is_hidden_at_the_head {
            return;
        }
        app.resources = resources::compare(pair, self.ignores, self.renderer, secrets);
        for resource in &app.resources {
            if resource.kind == KIND && resource.status == Change::Removed {
                let (namespace, name) = (&resource.namespace, &resource.name);
                let is_this = |kept: &Monitor| {
                    kept.name() == name && (namespace.is_empty() || kept.namespace() == namespace)
                };
                let fate = match monitors.kept.iter().find(|(kept, _)| is_this(kept)) {
                    Some((_, setting)) => {
                        format!(", which stays in the cluster because of {setting}")
                    }
                    None => String::new(),
                };
                app.warnings.push(format!(
                    "it no longer deploys the {KIND} {namespace}/{name}{fate}"
                ));
            }
        }
        undeployed::add(app, pair, runtime_edits, self.renderer);
        let edits_a_monitor = !monitors.written.is_empty() || !monitors.removed.is_empty();
        // `--ignore` hides a difference from the report, but not from the verdict.
        if app.resources.is_empty()
            && !edits_a_monitor
            && !runtime_edits
                .iter()
                .any(|rendered| rendered.edit.is_judged())
        {
            return;
        }
        if app.status == Change::Unchanged {
            app.status = Change::Changed;
        }
        let traces = trace(pair, self.renderer, &mut app.warnings);
        let judge = Judge {
            gate: self.gate,
            across_apps,
            renderer: self.renderer,
            definition: pair.definition,
            traces: &traces,
        };
        judge.add_verdicts(monitors, runtime_edits, app);
        app.values = traces.into_iter().flat_map(|trace| trace.values).collect();
    }

    /// What the change does to the policy, and to every monitor at the head, changed or not.
    fn policy_change(&self, pairs: &[Pair<'_>], secrets: &Secrets) -> Option<PolicyEdit> {
        let file = self.gate.file.as_ref()?;
        let rendered: Vec<_> = pairs
            .iter()
            .flat_map(|pair| monitors::monitors(pair.head))
            .collect();
        let monitors: Vec<_> = rendered.iter().map(|rendered| &rendered.monitor).collect();
        let mut edit = file.edit(self.gate.policy, &monitors, self.gate.now)?;
        for monitor in edit.diff.iter_mut().flat_map(|diff| &mut diff.monitors) {
            for text in [&mut monitor.namespace, &mut monitor.name]
                .into_iter()
                .chain(&mut monitor.site)
            {
                *text = secrets.mask(text);
            }
        }
        let unseen = pairs
            .iter()
            .filter(|pair| pair.head.is_some_and(|app| app.stop().is_some()))
            .count();
        if unseen > 0 {
            edit.notes.push(format!(
                "the monitors of {} that could not be rendered are not counted",
                counted(unseen, "application")
            ));
        }
        Some(edit)
    }

    fn summarize(&self, monitors: &[MonitorChanges<'_>], secrets: &Secrets) -> Vec<EditGroup> {
        let mut summary = Summary::new(self.gate.policy, secrets);
        for changes in monitors {
            for removed in &changes.removed {
                summary.add_removed(&removed.monitor);
            }
            for written in &changes.written {
                // One whose old version is ambiguous makes its application fail, with the reason.
                if let Ok(old) = &written.old {
                    summary.add_written(old.as_ref(), &written.new.monitor);
                }
            }
        }
        summary.finish()
    }
}

/// The secrets of all the applications, and for each pair the paths of the values that reach a Secret.
fn collect_secrets(pairs: &[Pair<'_>]) -> (Secrets, Vec<SecretPaths>) {
    let mut collector = Collector::default();
    let mut paths = Vec::new();
    for pair in pairs {
        // An application that is neither changed nor rendered puts nothing in the report but an error.
        let sides: Vec<_> = pair
            .apps()
            .filter(|app| pair.inputs_changed || app.rendered.is_some())
            .map(|app| (app, app.rendered.as_ref()))
            .collect();
        paths.push(collector.add_application(&sides));
    }
    (collector.finish(), paths)
}

/// Masks secrets in the values and the messages. Those in objects are masked as they are compared.
fn mask(app: &mut AppDiff, secrets: &Secrets, secret_paths: &SecretPaths) {
    for value in &mut app.values {
        secrets.mask_leaf(&mut value.leaf, secret_paths);
    }
    for message in app.warnings.iter_mut().chain(&mut app.reason) {
        *message = secrets.mask(message);
    }
    for checked in app
        .monitors
        .iter_mut()
        .chain(&mut app.removed)
        .chain(&mut app.runtimes)
    {
        mask_verdict(checked, secrets);
    }
}

fn mask_verdict(checked: &mut Checked, secrets: &Secrets) {
    let verdict = &mut checked.verdict;
    let mut messages = vec![
        &mut verdict.subject.namespace,
        &mut verdict.subject.name,
        &mut checked.namespace,
        &mut checked.name,
    ];
    messages.extend(
        verdict
            .findings
            .iter_mut()
            .map(|finding| &mut finding.problem),
    );
    for effect in &mut verdict.effects {
        if let Effect::Drift { drift, .. } = effect {
            messages.extend([&mut drift.desired, &mut drift.observed]);
        }
    }
    for message in messages {
        *message = secrets.mask(message);
    }
}
