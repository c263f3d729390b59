//! What a valid policy would change, as the warnings of `/validate/policy`.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::cluster::Cache;
use crate::monitor::{Monitor, Observer, RuleId, Severity};
use crate::policy::{Operation, Policy, PolicyDiff, Request};
use crate::text::counted;
use crate::verdict::{judge, try_policies};

/// Leaves room in a warning's 256 characters for the policy's name in front.
const LINE_CHARS: usize = 200;

/// Each change that may admit an edit which `old` refuses, and each to what a validation measured.
pub(super) fn loosened(
    old: &Policy,
    new: &Policy,
    cache: Option<&Cache>,
    now: Timestamp,
) -> Vec<String> {
    let mut diff = PolicyDiff::between(old, new);
    diff.changes
        .retain(|change| change.effect.may_admit_more() || change.is_of_an_operating_point());
    if !diff.changes.is_empty()
        && let Some(cache) = cache
        && let Some(monitors) = cache.monitors()
    {
        // With these, each line says how many sites it is about.
        let observed = monitors
            .iter()
            .map(|(_, monitor)| (&**monitor, cache.observe(&monitor.target()).ok()));
        try_policies(&mut diff, [old, new], observed, now);
    }
    diff.changes.iter().map(ToString::to_string).collect()
}

/// For each rule, the sites whose stored monitors break it under `new` and not under `old`.
pub(super) fn newly_broken(
    old: Option<&Policy>,
    new: &Policy,
    cache: Option<&Cache>,
    now: Timestamp,
) -> Vec<String> {
    let Some((cache, monitors)) = cache.and_then(|cache| Some((cache, cache.monitors()?))) else {
        return vec!["the stored monitors were not checked against it, as this server has no current view of them".into()];
    };
    let mut lines = Vec::new();
    if !cache.has_every_monitor() || !cache.watches_all_namespaces() {
        lines.push("only the monitors that this server watches were checked against it".into());
    }
    let mut sites_by_rule = BTreeMap::<RuleId, Vec<String>>::new();
    for (key, monitor) in &monitors {
        let before = old
            .map(|old| broken_rules(monitor, old, cache, now))
            .unwrap_or_default();
        for (rule, is_denied) in broken_rules(monitor, new, cache, now) {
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
    lines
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
