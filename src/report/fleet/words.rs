//! Wording that the fleet's formats share.

use jiff::{SignedDuration, Timestamp};

use crate::fleet::{History, PolicyTerm, Progress, Row, SiteTotal};
use crate::monitor::{Field, Reason, RuleId, Unobserved, Values};
use crate::policy::Range;
use crate::text::{counted, two_decimals};

pub const TAKEN_UNSIGNED: &str = "taken unsigned, by --trust-content";

/// A line for each channel, such as `R-13: 10 of 34 prod sites desire it, 8 run it`.
pub fn progress(release: &Progress) -> Vec<String> {
    let note = if release.recalled { " (recalled)" } else { "" };
    let mut lines = Vec::new();
    for channel in &release.channels {
        lines.push(format!(
            "{}{note}: {} of {} {} it, {} {} it",
            release.name,
            channel.desired,
            counted(channel.sites, format_args!("{} site", channel.name)),
            if channel.desired == 1 || channel.sites == 1 {
                "desires"
            } else {
                "desire"
            },
            channel.running,
            if channel.running == 1 { "runs" } else { "run" },
        ));
    }
    lines
}

pub const NO_THRESHOLD: &str = "its threshold is not confirmed, as its runtime states none";

pub fn rules(ids: &[RuleId], separator: &str) -> String {
    let ids: Vec<_> = ids.iter().map(RuleId::as_str).collect();
    ids.join(separator)
}

/// The fields that CSV has a column for, in the published order.
pub const CSV_FIELDS: [Field; 5] = [
    Field::DesiredModelVersion,
    Field::DesiredImageTag,
    Field::DesiredPreprocessingVersion,
    Field::DesiredPolicyVersion,
    Field::HighRiskThreshold,
];

/// One value, as people read it.
pub fn value(values: &Values, field: Field) -> Option<String> {
    match (field, values.threshold()) {
        (Field::HighRiskThreshold, Some(threshold)) => Some(two_decimals(threshold)),
        _ => values.get(field).map(str::to_owned),
    }
}

/// Each value that the runtime states otherwise than desired, as in `model 1.3 instead of 1.4`.
pub fn drifts(row: &Row) -> Vec<String> {
    let mut drifts = Vec::new();
    if let Some(running) = &row.running
        && !row.has_no_pods
    {
        for &field in Field::RECORDED {
            if let (Some(desired), Some(running)) =
                (value(&row.desired, field), value(running, field))
                && desired != running
            {
                drifts.push(format!(
                    "{} {running} instead of {desired}",
                    field.names().for_people
                ));
            }
        }
    }
    drifts
}

pub fn ranges(ranges: &[Range]) -> String {
    if ranges.is_empty() {
        return "none".to_owned();
    }
    Vec::from_iter(ranges.iter().copied().map(range)).join(", or ")
}

pub fn range(range: Range) -> String {
    match (range.min.map(two_decimals), range.max.map(two_decimals)) {
        _ if range.is_empty() => "none".to_owned(),
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("from {min}"),
        (None, Some(max)) => format!("up to {max}"),
        (None, None) => "any".to_owned(),
    }
}

/// Ready's reason, for someone who does not use Kubernetes.
pub fn state(row: &Row) -> &'static str {
    match row.reason {
        _ if row.stopped => "Stopped",
        _ if row.running_recall.is_some() => "Recalled",
        _ if !row.rules.is_empty() => "Breaks policy",
        Reason::InSync if !row.is_confirmed() => "Not confirmed",
        Reason::InSync if !row.exceptions.is_empty() => "By exception",
        Reason::InSync | Reason::Applied | Reason::Healthy | Reason::WorkloadAvailable => {
            "As desired"
        }
        Reason::Recalled => "Recalled",
        Reason::RestartPending => "Needs restart",
        Reason::RuntimeDrift => "Not as desired",
        Reason::ScaledToZero => "Stopping",
        Reason::RuntimeUnhealthy | Reason::HealthCheckFailed => "Not serving",
        Reason::RolloutStalled => "Rollout stuck",
        Reason::RolloutInProgress => "Rolling out",
        Reason::NotReported | Reason::RuntimeStateUnavailable => "Not confirmed",
    }
}

/// In UTC, to the minute.
pub fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

/// In its two largest units, as in `35d 16h`.
pub fn duration(length: SignedDuration) -> String {
    match (length.as_hours(), length.as_mins()) {
        (hours @ 24.., _) => format!("{}d {}h", hours / 24, hours % 24),
        (hours @ 1.., minutes) => format!("{hours}h {}m", minutes % 60),
        (_, minutes) => format!("{minutes}m {}s", length.as_secs() % 60),
    }
}

/// A line for everything that the periods leave open.
pub fn notes(history: &History<'_>) -> impl Iterator<Item = String> {
    let unobserved = history.monitors.iter().flat_map(|monitor| {
        let site = &monitor.timeline.site;
        let gaps = monitor.unobserved.iter();
        gaps.map(move |unobserved| format!("unobserved: {site}: {}", gap(unobserved)))
    });
    let not_recorded = (history.not_recorded.iter())
        .map(|missing| format!("not recorded: {}: {}", missing.site, missing.why));
    let gaps = gap_texts(history)
        .into_iter()
        .map(|gap| format!("gap: {gap}"));
    let skipped = (history.skipped_lines > 0).then(|| {
        let lines = counted(history.skipped_lines, "line");
        format!("skipped: {lines}, damaged or not riskgate's")
    });
    unobserved.chain(not_recorded).chain(gaps).chain(skipped)
}

/// The times before and after a source's reach share one.
pub fn gap_texts<'a>(history: &'a History<'_>) -> Vec<&'a str> {
    let mut texts = Vec::from_iter(history.gaps.iter().map(|gap| gap.text.as_str()));
    texts.dedup();
    texts
}

/// A row for each approval of a policy: the cluster, the policy, since when it was in force, and who signed, when and why.
pub fn approvals(term: &PolicyTerm) -> Vec<[String; 6]> {
    let row = |by: &str, at: &str, reason: &str| {
        let policy = format!("{} {}", term.name, short_digest(&term.digest));
        let (cluster, from) = (term.cluster.as_deref(), minute(term.span.start));
        [cluster.unwrap_or_default(), &policy, &from, by, at, reason].map(str::to_owned)
    };
    let signed = term.approvals.iter().map(|approval| {
        let at = approval.time().map(minute).unwrap_or_default();
        row(&approval.by, &at, &approval.reason)
    });
    let trusted = term.is_trusted.then(|| row("nobody", "", TAKEN_UNSIGNED));
    trusted.into_iter().chain(signed).collect()
}

/// Its first twelve digits, as Docker shows it.
pub fn short_digest(digest: &str) -> &str {
    let digits = digest.split_once(':').map_or(digest, |(_, digits)| digits);
    digits.get(..12).unwrap_or(digits)
}

/// The site, when it was first and last seen on a release, for how long it ran that, and for how long nobody looked.
pub fn total(total: &SiteTotal<'_>) -> [String; 5] {
    let [first, last, ran] = match total.seen {
        Some(seen) => [minute(seen.start), minute(seen.end), duration(total.ran)],
        None => ["not seen".to_owned(), String::new(), String::new()],
    };
    let unobserved = total.unobserved.map_or("all the time".to_owned(), duration);
    [total.site.to_owned(), first, last, ran, unobserved]
}

pub fn gap(
    Unobserved {
        from,
        until,
        reason,
    }: &Unobserved,
) -> String {
    match until {
        Some(until) => format!("{} to {} ({reason})", minute(*from), minute(*until)),
        None => format!("since {} ({reason})", minute(*from)),
    }
}
