//! Changes to the exceptions. They have no names, so they are compared by what they allow.

use std::collections::HashMap;

use super::change::ChangeEffect::{Loosened, Neutral, Tightened};
use super::change::{Comparison, Scope};
use crate::manifest::FieldPath;
use crate::policy::document::Exception;
use crate::text::{escape, listed};

pub(super) fn compare(comparison: &mut Comparison<'_>, old: &[Exception], new: &[Exception]) {
    let path = || FieldPath::of(["spec", "exceptions"]);
    let (in_old, in_new) = (ByScope::new(old), ByScope::new(new));
    let mut replaced = Vec::new();
    for (index, exception) in new.iter().enumerate() {
        if in_old.contains(exception) {
            continue;
        }
        let before = in_old
            .with_scope_of(exception)
            .find(|other| is_for_the_same(other, exception) && !in_new.contains(other));
        replaced.extend(before);

        let is_wider = !old.iter().any(|other| includes(other, exception));
        let is_narrower = before.is_some_and(|before| !includes(exception, before));
        let effect = match (is_wider, is_narrower) {
            (true, _) => Loosened,
            (false, true) => Tightened,
            (false, false) => Neutral,
        };
        let description = match before {
            None => format!("there is a new exception: {}", describe(exception)),
            Some(before) => format!(
                "an exception changes: {}; before, {}",
                describe(exception),
                describe(before)
            ),
        };
        comparison.at(path().index(index), Scope::Nothing).add(
            effect,
            "",
            before,
            exception,
            description,
        );
    }
    for (index, exception) in old.iter().enumerate() {
        if !in_new.contains(exception) && !replaced.iter().any(|other| is_same(other, exception)) {
            let effect = if new.iter().any(|other| includes(other, exception)) {
                Neutral
            } else {
                Tightened
            };
            let description = format!("an exception is removed, by which {}", describe(exception));
            comparison.at(path().index(index), Scope::Nothing).add(
                effect,
                "",
                exception,
                (),
                description,
            );
        }
    }
}

/// Exceptions by their site and monitor.
struct ByScope<'a>(HashMap<(Option<&'a str>, Option<&'a str>), Vec<&'a Exception>>);

impl<'a> ByScope<'a> {
    fn new(exceptions: &'a [Exception]) -> Self {
        let mut by_scope = HashMap::<_, Vec<_>>::new();
        for exception in exceptions {
            by_scope
                .entry(exception.scope())
                .or_default()
                .push(exception);
        }
        Self(by_scope)
    }

    fn with_scope_of(&self, exception: &'a Exception) -> impl Iterator<Item = &'a Exception> {
        self.0
            .get(&exception.scope())
            .into_iter()
            .flatten()
            .copied()
    }

    fn contains(&self, exception: &'a Exception) -> bool {
        self.with_scope_of(exception)
            .any(|other| is_same(other, exception))
    }
}

/// Whether both are for one site, monitor and set of rules.
fn is_for_the_same(a: &Exception, b: &Exception) -> bool {
    a.scope() == b.scope()
        && a.rules.iter().all(|rule| b.rules.contains(rule))
        && b.rules.iter().all(|rule| a.rules.contains(rule))
}

fn is_same(a: &Exception, b: &Exception) -> bool {
    is_for_the_same(a, b)
        && (a.threshold, a.expires, &a.reason, &a.approved_by)
            == (b.threshold, b.expires, &b.reason, &b.approved_by)
}

/// Whether `wider` allows all that `narrower` does, for at least as long.
fn includes(wider: &Exception, narrower: &Exception) -> bool {
    let Exception {
        rules,
        site,
        monitor,
        threshold,
        reason: _,
        approved_by: _,
        expires,
    } = wider;
    let covers_its_thresholds = match (threshold, narrower.threshold) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(wider), Some(narrower)) => {
            // A side that is left out has its usual limit, which may be on either side of a given one.
            let give_the_same_sides = wider.min.is_some() == narrower.min.is_some()
                && wider.max.is_some() == narrower.max.is_some();
            give_the_same_sides && wider.intersect(narrower) == narrower
        }
    };
    (site.is_none() || *site == narrower.site)
        && (monitor.is_none() || *monitor == narrower.monitor)
        && *expires >= narrower.expires
        && covers_its_thresholds
        && narrower.rules.iter().all(|rule| rules.contains(rule))
}

fn describe(exception: &Exception) -> String {
    let subject = match exception.scope() {
        (Some(site), Some(monitor)) => format!("the monitor {monitor} of {site}"),
        (None, Some(monitor)) => format!("the monitor {monitor}"),
        (site, None) => site.unwrap_or_default().to_owned(),
    };
    let within = match exception.threshold {
        None => String::new(),
        Some(range) => format!(" at thresholds of {range}"),
    };
    format!(
        "{subject} may break {}{within} until {} ({}, approved by {})",
        listed(exception.rules.iter().map(|rule| rule.as_str())),
        exception.expires,
        escape(exception.reason.trim()),
        escape(&exception.approved_by)
    )
}
