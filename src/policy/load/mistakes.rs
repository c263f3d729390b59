//! The mistakes in a policy that a JSON Schema cannot find, or cannot put well.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::civil::Date;
use serde::Deserialize;

use super::part::Part;
use crate::manifest::boolean;
use crate::monitor::{DnsLabel, RuleId};
use crate::policy::document::{Range, ReferencePattern, Row};
use crate::policy::rules::check_rule_id;
use crate::schema::{Schema, Violation};
use crate::text::{listed, quoted};

static DNS_LABEL: LazyLock<Schema> = LazyLock::new(Schema::of::<DnsLabel>);

/// The schema would advise putting `recalled: no` in quotes, which recalls the release.
pub(super) fn instead_of_the_schemas(spec: &Part<'_>) -> Vec<Violation> {
    let mut found = Vec::new();
    for release in spec.get("releases").items() {
        let recalled = release.get("recalled");
        if let Some(value) = recalled.value.as_bool() {
            let advice = if value {
                "write that reason"
            } else {
                "to leave the release approved, remove the line"
            };
            found.push(recalled.mistake(format!(
                "is the boolean {value}; expected the reason for a recall; {advice}"
            )));
        }
    }
    for entry in [spec.get("releases").items(), spec.get("recalls").items()].concat() {
        found.extend(lifted_without_a_reason(&entry.get("lifted")));
    }
    found
}

/// `lifted: no` must not end a recall, in quotes or not.
fn lifted_without_a_reason(lifted: &Part<'_>) -> Option<Violation> {
    let is_no_reason = lifted.value.is_boolean()
        || lifted
            .text()
            .is_some_and(|text| boolean(text.trim()).is_some());
    is_no_reason.then(|| {
        lifted.mistake(
            "expected the reason for ending the recall; to keep it in force, remove the line",
        )
    })
}

pub(super) fn beyond_the_schema(spec: &Part<'_>) -> Vec<Violation> {
    let (channels, sites) = (spec.get("channels"), spec.get("sites"));
    let [releases, recalls, rules, exceptions] =
        ["releases", "recalls", "rules", "exceptions"].map(|key| spec.get(key).items());
    let mut found = Vec::new();

    found.extend(impossible_names(&channels));
    found.extend(impossible_names(&sites));
    for channel in channels.values() {
        found.extend(backward_range(&channel));
        found.extend(bad_pattern(&channel.get("changeRefPattern")));
    }
    for site in sites.values() {
        found.extend(backward_range(&site));
        found.extend(undefined("channel", &site.get("channels"), &channels));
    }
    for owner in releases.iter().chain(&rules) {
        found.extend(undefined("channel", &owner.get("channels"), &channels));
        // A policy that lists no sites allows any.
        if spec.has("sites") {
            found.extend(undefined("site", &owner.get("sites"), &sites));
        }
    }
    for release in &releases {
        found.extend(backward_range(release));
        if release.has("lifted") && !release.has("recalled") {
            let message =
                "this release has no `recalled`; put `lifted` beside the recall that it ends";
            found.push(release.get("lifted").mistake(message));
        }
        found.extend(impossible_rows(&release.get("operatingPoints").get("rows")));
    }
    found.extend(recalls.iter().filter_map(recall_of_everything));

    let release_names = releases
        .iter()
        .map(|release| ("release", release.get("name")));
    found.extend(repeated_names(
        release_names.chain(recalls.iter().map(|recall| ("recall", recall.get("name")))),
    ));
    found.extend(repeated_names(
        rules.iter().map(|rule| ("rule", rule.get("id"))),
    ));

    let custom_ids: Vec<_> = rules
        .iter()
        .filter_map(|rule| rule.get("id").text())
        .map(RuleId::custom)
        .collect();
    for exception in &exceptions {
        found.extend(backward_range(exception));
        found.extend(exception_mistakes(exception, &custom_ids));
    }
    found
}

fn impossible_names(mapping: &Part<'_>) -> Vec<Violation> {
    let message = "no monitor can have this name; expected a DNS label, in lower case";
    let impossible = mapping
        .keys()
        .filter(|name| !DNS_LABEL.violations(&(*name).into()).is_empty());
    impossible
        .map(|name| Violation::new(mapping.get(name).path.name_itself(), message))
        .collect()
}

/// Each item of `references` that is no key of `defined`.
fn undefined(kind: &str, references: &Part<'_>, defined: &Part<'_>) -> Vec<Violation> {
    let mut found = Vec::new();
    for reference in references.items() {
        if let Some(name) = reference.text()
            && !defined.has(name)
        {
            found.push(reference.mistake(format!(
                "{kind} {} is not defined; the {kind}s are {}",
                quoted(name),
                listed(defined.keys())
            )));
        }
    }
    found
}

fn repeated_names<'a>(names: impl Iterator<Item = (&'static str, Part<'a>)>) -> Vec<Violation> {
    let mut kinds = HashMap::new();
    let mut found = Vec::new();
    for (kind, name) in names {
        if let Some(text) = name.text()
            && let Some(earlier) = kinds.insert(text, kind)
        {
            let article = if earlier == kind { "an earlier" } else { "a" };
            found.push(name.mistake(format!(
                "{article} {earlier} is also named {}",
                quoted(text)
            )));
        }
    }
    found
}

fn backward_range(owner: &Part<'_>) -> Option<Violation> {
    let threshold = owner.get("threshold");
    let range = Range::deserialize(threshold.value).ok()?;
    let (min, max) = (range.min?, range.max?);
    (min > max).then(|| {
        threshold
            .get("min")
            .mistake(format!("the minimum {min} is above the maximum {max}"))
    })
}

fn bad_pattern(pattern: &Part<'_>) -> Option<Violation> {
    let cause = ReferencePattern::new(pattern.text()?).err()?;
    Some(pattern.mistake(format!("is not a regular expression: {cause}")))
}

fn recall_of_everything(recall: &Part<'_>) -> Option<Violation> {
    if ["modelVersions", "imageTags", "preprocessingVersions"]
        .iter()
        .any(|list| recall.has(list))
    {
        return None;
    }
    Some(recall.mistake("a recall needs modelVersions, imageTags or preprocessingVersions"))
}

/// Rows that no validation can have measured, so that they must have been copied wrongly.
fn impossible_rows(rows: &Part<'_>) -> Vec<Violation> {
    let mut rows: Vec<_> = rows
        .items()
        .into_iter()
        .filter_map(|part| Some((Row::deserialize(part.value).ok()?, part)))
        .collect();
    rows.sort_by(|(a, _), (b, _)| a.threshold.total_cmp(&b.threshold));

    let mut found = Vec::new();
    let mut previous_threshold = None;
    let mut previous_sensitivity = None;
    for (row, part) in rows {
        let threshold = row.threshold;
        if previous_threshold.replace(threshold) == Some(threshold) {
            found.push(
                part.get("threshold")
                    .mistake(format!("an earlier row also has the threshold {threshold}")),
            );
            continue;
        }
        let Some(sensitivity) = row.sensitivity else {
            continue;
        };
        if let Some((lower, there)) = previous_sensitivity.replace((threshold, sensitivity))
            && sensitivity > there
        {
            found.push(part.get("sensitivity").mistake(format!(
                "{sensitivity} is above the {there} at the lower threshold {lower}; sensitivity \
                 cannot rise with the threshold"
            )));
        }
    }
    found
}

fn exception_mistakes(exception: &Part<'_>, custom_ids: &[RuleId]) -> Vec<Violation> {
    let mut found = Vec::new();
    for rule in exception.get("rules").items() {
        let Some(id) = rule.text() else { continue };
        if id == RuleId::SCHEMA.as_str() {
            found.push(rule.mistake("the schema rule cannot be excepted"));
        } else if let Err(message) = check_rule_id(id, custom_ids) {
            found.push(rule.mistake(message));
        }
    }
    let expires = exception.get("expires");
    if let Some(day) = expires.text()
        && day.parse::<Date>().is_err()
    {
        found.push(expires.mistake(format!("{} is not a day of the calendar", quoted(day))));
    }
    if !exception.has("site") && !exception.has("monitor") {
        found.push(exception.mistake("an exception needs a site, a monitor, or both"));
    }
    found
}
