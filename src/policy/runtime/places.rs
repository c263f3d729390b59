//! The site, the channel and the monitor that a runtime's object belongs to, or may belong to.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::RuntimeRequest;
use crate::monitor::{Field, Monitor, ObjectKey, Values};
use crate::policy::Policy;
use crate::policy::matching::UNNAMED;
use crate::policy::rules::runtime::{allows_channel, allows_site};

/// The object must pass at each. At `None`, it passes if it does at any site.
pub(super) fn sites_to_pass_at<'a>(
    policy: &'a Policy,
    request: &'a RuntimeRequest<'_>,
) -> Vec<Option<&'a str>> {
    if let Some(site) = request.monitor.and_then(|monitor| monitor.desired().site()) {
        return vec![Some(site)];
    }
    let of_namespace = match policy.sites_in_namespace(&request.key.namespace) {
        [only] => Some(only.as_str()),
        _ => None,
    };
    match request.stated(Field::SiteId) {
        Some(site) if may_be_at(policy, request, site) => vec![Some(site)],
        // A misspelt or borrowed id must not lift the limits of the site that is really there.
        Some(site) => vec![of_namespace, Some(site)],
        None => vec![of_namespace],
    }
}

/// Each site that an object which names none may be at.
pub(super) fn possible_sites<'a>(policy: &'a Policy, request: &RuntimeRequest<'_>) -> Vec<&'a str> {
    if let Some(sites) = &policy.spec.sites {
        let all = sites.keys().map(String::as_str).collect();
        return allowed_or_all(all, |site| may_be_at(policy, request, site));
    }
    // Any id is a site's. Those that the policy names nowhere are all alike.
    let of_releases = policy.spec.releases.iter();
    let of_releases = of_releases.flat_map(|release| release.sites.as_deref().unwrap_or_default());
    let of_exceptions = policy.exceptions().iter().flat_map(|entry| &entry.site);
    let named = BTreeSet::from_iter(of_releases.chain(of_exceptions).map(String::as_str));
    named.into_iter().chain([UNNAMED]).collect()
}

fn may_be_at(policy: &Policy, request: &RuntimeRequest<'_>, site: &str) -> bool {
    let monitor = Monitor::stand_in(request.key.clone());
    let spec = Values::default().with(Field::SiteId, Some(site));
    allows_site(&request.imagine(policy, &monitor, None, &spec))
}

/// Its monitor, or else one under its own name and under each name that an exception gives in its namespace.
pub(super) fn possible_monitors<'a>(
    policy: &Policy,
    request: &RuntimeRequest<'a>,
) -> Vec<Cow<'a, Monitor>> {
    if let Some(monitor) = request.monitor {
        return vec![Cow::Borrowed(monitor)];
    }
    let mut keys = BTreeSet::from([request.key.clone()]);
    for exception in policy.exceptions() {
        if let Some((namespace, name)) = exception
            .monitor
            .as_deref()
            .and_then(|key| key.split_once('/'))
            && namespace == request.key.namespace
        {
            keys.insert(ObjectKey::new(namespace, name));
        }
    }
    let stand_in = |key| Cow::Owned(Monitor::stand_in(key));
    keys.into_iter().map(stand_in).collect()
}

/// The channel that the object states, if its monitor could move there. Else its monitor's, or else any.
pub(super) fn possible_channels<'a>(
    policy: &'a Policy,
    request: &'a RuntimeRequest<'_>,
    monitor: &'a Monitor,
    site: &str,
) -> Vec<&'a str> {
    let before = request.from.and_then(Values::channel);
    let current = monitor.desired().channel().or(before);
    let is_defined = |channel: &&str| policy.spec.channels.contains_key(*channel);
    let current = current.filter(is_defined);
    let may_move_to = |channel: &str| {
        let at_site = Values::default().with(Field::SiteId, Some(site));
        let [old, new] = [current, Some(channel)].map(|on| at_site.with(Field::RolloutChannel, on));
        let old = current.is_some().then_some(&old);
        allows_channel(&request.imagine(policy, monitor, old, &new))
    };
    let stated = request.stated(Field::RolloutChannel);
    match (stated, current) {
        (Some(stated), _) if Some(stated) == current || may_move_to(stated) => vec![stated],
        // No monitor could be on a misspelt channel, and "any" would lift the limits of the one that is meant.
        (Some(stated), _) if request.monitor.is_none() && !is_defined(&stated) => vec![stated],
        (_, Some(current)) => vec![current],
        (_, None) => {
            let all = policy.spec.channels.keys().map(String::as_str).collect();
            allowed_or_all(all, may_move_to)
        }
    }
}

/// Where none is allowed, the values must still be right at one.
fn allowed_or_all(all: Vec<&str>, is_allowed: impl Fn(&str) -> bool) -> Vec<&str> {
    let allowed = Vec::from_iter(all.iter().copied().filter(|name| is_allowed(name)));
    match (allowed.is_empty(), all.is_empty()) {
        (false, _) => allowed,
        (true, false) => all,
        (true, true) => vec![UNNAMED],
    }
}
