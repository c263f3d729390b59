//! What a valid policy would change, as the warnings of `/validate/policy`.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::cluster::Cache;
use crate::manifest::Source;
use crate::monitor::{Monitor, Observer, RuleId, Severity};
use crate::policy::{Operation, Policy, PolicyDiff, Request};
use crate::text::counted;
use crate::verdict::{count_sites, judge};

/// Leaves room in a warning's 256 characters for the policy's name in front.
const LINE_CHARS: usize = 200;

/// Well inside the webhook's timeout, so that a costly policy can be replaced.
const TIME_LIMIT: Duration = Duration::from_secs(3);

pub(super) struct Preview {
    pub in_force: Option<Arc<Policy>>,
    pub new: Arc<Policy>,
    /// What `new` was loaded from.
    pub source: Source,
    pub cache: Option<Arc<Cache>>,
    pub now: Timestamp,
}

impl Preview {
    /// From the most important. One monitor alone can outlast the limit, so the work is left to another thread.
    pub fn lines(self) -> Vec<String> {
        let deadline = Instant::now() + TIME_LIMIT;
        let (sender, parts) = mpsc::channel();
        std::thread::spawn(move || self.send_each_part(&sender, deadline));
        let mut lines = Vec::new();
        while let Ok(part) = parts.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            match part {
                Some(part) => lines.extend(part),
                None => return lines,
            }
        }
        let notice = format!(
            "this preview is incomplete, as it was stopped at the limit of {} s; riskgate policy diff has no such limit",
            TIME_LIMIT.as_secs()
        );
        [vec![notice], lines].concat()
    }

    /// Sends `None` after the last. It gives up once nobody waits.
    fn send_each_part(
        &self,
        parts: &mpsc::Sender<Option<Vec<String>>>,
        deadline: Instant,
    ) -> Option<()> {
        let (old, new, cache) = (self.in_force.as_deref(), &*self.new, self.cache.as_deref());
        let send = |lines| parts.send(Some(lines)).ok();
        send(match old {
            Some(old) => loosened(old, new, cache),
            None => vec!["no policy is in force, so there is none to compare it with".into()],
        })?;
        send(newly_broken(old, new, cache, self.now, deadline)?)?;
        send(match new.lint(&self.source, self.now) {
            Ok(lints) => lints.into_iter().map(|lint| lint.message).collect(),
            Err(error) => vec![format!("it could not be linted: {}", error.message)],
        })?;
        parts.send(None).ok()
    }
}

/// Each change that may admit an edit which `old` refuses, and each to what a validation measured.
fn loosened(old: &Policy, new: &Policy, cache: Option<&Cache>) -> Vec<String> {
    let mut diff = PolicyDiff::between(old, new);
    diff.changes
        .retain(|change| change.effect.may_admit_more() || change.is_of_an_operating_point());
    if !diff.changes.is_empty()
        && let Some(cache) = cache
        && let Some(monitors) = cache.monitors()
    {
        let observed = monitors
            .iter()
            .map(|(_, monitor)| (&**monitor, cache.observe(&monitor.target()).ok()));
        count_sites(&mut diff, observed);
    }
    diff.changes.iter().map(ToString::to_string).collect()
}

/// For each rule, the sites whose stored monitors break it under `new` and not under `old`. `None` past the deadline.
fn newly_broken(
    old: Option<&Policy>,
    new: &Policy,
    cache: Option<&Cache>,
    now: Timestamp,
    deadline: Instant,
) -> Option<Vec<String>> {
    let Some((cache, monitors)) = cache.and_then(|cache| Some((cache, cache.monitors()?))) else {
        return Some(vec!["the stored monitors were not checked against it, as this server has no current view of them".into()]);
    };
    let mut lines = Vec::new();
    if !cache.has_every_monitor() || !cache.watches_all_namespaces() {
        lines.push("only the monitors that this server watches were checked against it".into());
    }
    let mut sites_by_rule = BTreeMap::<RuleId, Vec<String>>::new();
    for (key, monitor) in &monitors {
        if Instant::now() > deadline {
            return None;
        }
        let after = broken_rules(monitor, new, cache, now);
        let before = match old {
            Some(old) if !after.is_empty() => broken_rules(monitor, old, cache, now),
            _ => BTreeMap::new(),
        };
        for (rule, is_denied) in after {
            // A rule that was only warned of, as under an exception, is news once it denies.
            let is_news = before
                .get(&rule)
                .is_none_or(|was_denied| is_denied && !was_denied);
            if is_news {
                let site = monitor
                    .desired()
                    .site()
                    .map_or_else(|| key.to_string(), str::to_owned);
                sites_by_rule.entry(rule).or_default().push(site);
            }
        }
    }
    for (rule, sites) in sites_by_rule {
        lines.extend(list_sites(&rule, sites));
    }
    Some(lines)
}

/// Each rule that `monitor` breaks, and whether the policy denies that.
fn broken_rules(
    monitor: &Monitor,
    policy: &Policy,
    cache: &Cache,
    now: Timestamp,
) -> BTreeMap<RuleId, bool> {
    let request = Request::anonymous(Operation::Audit(monitor), now);
    let mut rules = BTreeMap::new();
    for finding in judge(request, policy, Some(cache)).findings {
        *rules.entry(finding.rule).or_default() |= finding.severity == Severity::Error;
    }
    rules
}

/// As many lines as it takes to name every site.
fn list_sites(rule: &RuleId, mut sites: Vec<String>) -> Vec<String> {
    let monitors = counted(sites.len(), "monitor");
    sites.sort();
    sites.dedup();
    let mut lines = Vec::new();
    let mut line = format!("{monitors} would newly break [{rule}], at ");
    let mut separator = "";
    for site in sites {
        if line.len() + site.len() > LINE_CHARS {
            lines.push(std::mem::replace(&mut line, format!("[{rule}] also at ")));
            separator = "";
        }
        line = format!("{line}{separator}{site}");
        separator = ", ";
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_sites_are_all_named_on_lines_that_fit() {
        let sites: Vec<_> = (0..40).map(|number| format!("seoul-{number:02}")).collect();
        let lines = list_sites(&RuleId::SCHEMA, sites);
        assert_eq!(lines.len(), 3, "{lines:#?}");
        assert!(
            lines[0].starts_with("40 monitors would newly break [schema], at seoul-00, seoul-01,"),
            "{lines:#?}"
        );
        assert!(
            lines[2].starts_with("[schema] also at seoul-"),
            "{lines:#?}"
        );
        assert_eq!(lines.concat().matches("seoul-").count(), 40);
    }
}
