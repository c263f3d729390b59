//! A site or a version that was never seen.

use super::*;

fn at(site: &str) -> [Value; 2] {
    [
        monitor(site, json!({"siteId": site})),
        deployment(site, "v1"),
    ]
}

#[test]
fn a_site_of_the_policy_needs_a_monitor_unless_it_is_inactive_or_filtered_out() {
    let with_busan =
        |settings: &str| format!("{POLICY}  sites: {{seoul: {{}}, busan: {settings}}}\n");
    exposure_of(&with_busan("{}"), &[at("seoul"), at("busan")].concat(), "").exits(0);
    for (settings, flags, code) in [
        ("{}", "", 2),
        ("{}", "--site seoul", 0),
        ("{}", "--site seoul --site busan -n default", 2),
        ("{}", "--channel staging", 2),
        ("{}", "--release R-2", 2),
        ("{}", "-l !wave", 2),
        ("{channels: []}", "--channel staging", 0),
        ("{}", "-n default", 0),
        ("{namespaces: [default]}", "-n default", 2),
        ("{inactive: Opens in May}", "", 0),
    ] {
        let ran = exposure_of(
            &with_busan(settings),
            &at("seoul"),
            &format!("{flags} -o json"),
        );
        let missing = "busan unknown: no monitor of it was read; give its --context, or call it inactive in the policy";
        assert_eq!(states(&ran)[0] == missing, code == 2, "{settings} {flags}");
        ran.exits(code);
    }
    exposure_of(&with_busan("{inactive: Opens in May}"), &at("seoul"), "")
        .says("inactive, by the policy: busan");
    exposure_of(&with_busan("{}"), &at("seoul"), "-n default")
        .says("this says nothing of 1 site of the policy");
}

#[test]
fn deleting_a_monitor_does_not_end_a_recall() {
    // Only its monitor names the ConfigMap in which busan states its model.
    let silent = annotated(deployment("busan", "v1"), "model-version", "");
    let loaded = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "loaded"}, "data": {"modelVersion": "bad"}});
    let mut objects = [&at("seoul")[..], &[silent, loaded]].concat();
    let ran = exposure_of(POLICY, &objects, "-o json").exits(2);
    assert_eq!(
        states(&ran)[0],
        "busan unknown: this Deployment has no monitor, and it does not state its model version"
    );
    objects.push(annotated(
        monitor("busan", json!({})),
        "runtime-configmap-name",
        "loaded",
    ));
    let ran = exposure_of(POLICY, &objects, "-o json").exits(1);
    assert_eq!(
        states(&ran)[0],
        "busan running: its runtime states versions of CAPA-1"
    );
}

#[test]
fn a_recalled_value_that_exists_nowhere_is_taken_for_a_misspelling() {
    let recalling = |lists: &str| policy_with_images().replace("modelVersions: [bad]", lists);
    for (lists, unknown) in [
        ("modelVersions: [bda]", "the model \"bda\""),
        ("modelVersions: [bad, worse]", "the model \"worse\""),
        ("modelVersions: [bad], imageTags: [0]", "the image \"0\""),
        (
            "modelVersions: [bad], preprocessingVersions: [prep-0]",
            "the preprocessing \"prep-0\"",
        ),
    ] {
        exposure_of(&recalling(&lists.replace("[0]", "['0']")), &at("seoul"), "")
            .exits(2)
            .says(&format!(
                "recall CAPA-1: {unknown} is in no release, monitor, runtime or recorded period"
            ));
    }
    exposure_of(
        &recalling("modelVersions: [bad], imageTags: ['team/risk:v0@sha256:ab']"),
        &at("seoul"),
        "",
    )
    .exits(0);

    let period = json!({
        "site": "seoul", "from": "2027-01-01T08:00:00Z", "until": "2027-01-01T09:00:00Z",
        "running": {"modelVersion": "trial"}, "policyDigest": "",
    });
    let [moved, runtime] = at("seoul");
    let moved = patched(
        moved,
        json!({"status": {"action": "none", "history": [period]}}),
    );
    exposure_of(&recalling("modelVersions: [trial]"), &[moved, runtime], "").exits(0);
}
