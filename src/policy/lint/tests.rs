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
