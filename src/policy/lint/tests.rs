use super::*;
use crate::testing::{FULL_POLICY, policy};

fn warnings(text: &str) -> Vec<String> {
    let now = "2030-01-10T00:00:00Z".parse().unwrap();
    let warnings = policy(text).lint(&Source::new("p", text), now).unwrap();
    warnings.iter().map(ToString::to_string).collect()
}

#[test]
fn dead_ranges_open_releases_and_expiry() {
    insta::assert_snapshot!(
        warnings(&FULL_POLICY.replace("{max: 0.86}", "{max: 0.75}")).join("\n")
    );
}

const DOUBTFUL: &str = "\
spec:
  enforcement: warn
  channels:
    dev: {enforcement: audit}
    prod: {threshold: {min: 0.7, max: 0.9}, forbidImageTags: [latest, '*-rc*']}
  sites:
    wide: {channels: [prod], threshold: {min: 0.75, max: 0.95}}
  releases:
    - {name: A, modelVersion: m1, imageTags: [a, b], preprocessingVersions: [p]}
    - {name: B, modelVersion: m1, imageTags: [b], preprocessingVersions: [p], sites: [wide]}
    - {name: C, modelVersion: m1, imageTags: [b, c], preprocessingVersions: [p]}
    - {name: E, modelVersion: m3, recalled: 'no'}
    - {name: '2030-01-01', modelVersion: 2030-01-02, recalled: Bad}
  exceptions:
    - {rules: [protected], site: wide, reason: r, approvedBy: a, expires: 2031-01-10}
    - {rules: [protected], site: wide, reason: r, approvedBy: a, expires: 2031-02-01}
";

#[test]
fn limits_and_recalls_that_do_less_than_they_seem_to() {
    insta::assert_snapshot!(warnings(DOUBTFUL).join("\n"));
}

#[test]
fn a_name_that_kubernetes_would_refuse() {
    let named = |name| {
        warnings(&format!(
            "metadata: {{name: {name}}}\nspec: {{channels: {{dev: {{threshold: {{min: 0.7, max: 0.9}}}}}}}}"
        ))
    };
    assert_eq!(named("ward-2.example"), [""; 0]);
    assert_eq!(
        named("Ward 2"),
        [
            "p:1:18: metadata.name: Kubernetes would refuse this name; use lower-case letters, digits and hyphens"
        ]
    );
}

#[test]
fn a_rule_that_reads_the_monitor_that_is_not_there() {
    let of = |operations: &str, expression: &str| {
        warnings(&format!(
            "spec:\n  channels: {{dev: {{}}}}\n  rules:\n  - {{id: r, message: m, operations: {operations}, expression: \"{expression}\"}}"
        ))
    };
    let all = "[create, update, delete]";
    assert_eq!(
        of(all, "'owner' in object.metadata.labels"),
        [
            "p:4:75: spec.rules[0].expression: reads object, which is null in a delete, so a delete breaks this rule; \
          start it with `object == null ||`, or leave delete out of its operations"
        ]
    );
    let same_site = "object.spec.siteId == oldObject.spec.siteId";
    let [create, delete] = of(all, same_site).try_into().unwrap();
    assert!(
        create.contains("reads oldObject, which is null in a create"),
        "{create}"
    );
    assert!(
        delete.contains("reads object, which is null in a delete"),
        "{delete}"
    );

    assert_eq!(of("[update]", same_site), [""; 0]);
    for guarded in [
        "object == null || 'owner' in object.metadata.labels",
        "oldObject.?spec.?siteId.orValue('') != 'closed'",
        "change.step == 0.0 || oldObject.spec.rolloutChannel != object.spec.rolloutChannel",
    ] {
        assert_eq!(of(all, guarded), [""; 0], "{guarded}");
    }
}
