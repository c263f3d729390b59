//! Where values are found, and which Deployments cannot be described.

use super::*;

fn monitor_of(folder: &Folder, namespace: &str) -> Value {
    parse_yaml(&folder.read(&format!("gate/clusters/{namespace}/risk.yaml")))
}

#[test]
fn each_monitor_desires_what_its_container_is_given() {
    let mut objects =
        Vec::from_iter((0..4).flat_map(|number| site(number, &format!("0.8{number}"))));
    let shadow = json!({"env": [{"name": "ALERT_THRESHOLD", "value": "0.84"}]});
    objects.extend([
        settings("site-4", "0.1"),
        unmarked("site-4", patched(importing(&["settings"]), shadow)),
        settings("site-5", "0.85"),
        config_map("site-5", "defaults", json!({"ALERT_THRESHOLD": "0.1"})),
        unmarked("site-5", importing(&["defaults", "settings"])),
        patched(
            unmarked("shop", literals("0.1")),
            json!({"metadata": {"labels": {"app": "shop"}}}),
        ),
    ]);
    let folder = exported(&objects);
    init(&folder, "").exits(0).says("6 monitors for 6 sites");
    for (number, threshold) in [0.8, 0.81, 0.82, 0.83, 0.84, 0.85].into_iter().enumerate() {
        let spec = &monitor_of(&folder, &format!("site-{number}"))["spec"];
        assert_eq!(spec["highRiskThreshold"], threshold, "{number}");
        assert_eq!(spec["desiredModelVersion"], MODEL);
    }
    let policy = parse_yaml(&folder.read("gate/policy.yaml"));
    assert_eq!(
        policy["spec"]["channels"]["prod"]["threshold"],
        json!({"min": 0.8, "max": 0.85})
    );
    assert_passes_as_it_is(&folder);
    folder.command("grep", "-r hunter2 gate").run().exits(1);
}

#[test]
fn an_annotation_that_stands_in_for_a_named_key_is_pointed_out() {
    let marked = annotated(unmarked("ward", literals("0.8")), "policy-version", "p-1");
    init(&exported(&[marked]), "--key policyVersion=RULES")
        .exits(0)
        .says("RULES was not found in ward/risk");
}

#[test]
fn a_site_with_riskgates_own_keys_is_described_beside_the_others() {
    let usual = config_map(
        "usual",
        "settings",
        json!({"modelVersion": MODEL, "highRiskThreshold": "0.7"}),
    );
    let folder = exported(
        &[
            site(0, "0.8"),
            vec![usual, unmarked("usual", importing(&["settings"]))],
        ]
        .concat(),
    );
    init(&folder, "").exits(0).omits("was not found");
    assert_eq!(
        monitor_of(&folder, "usual")["spec"]["highRiskThreshold"],
        0.7
    );
}

#[test]
fn once_annotated_no_edit_takes_the_threshold_from_elsewhere_unnoticed() {
    let folder = exported(&site(0, "0.8"));
    init(&folder, "").exits(0);
    let keys = "modelVersion=MODEL,highRiskThreshold=ALERT_THRESHOLD";
    let script = folder.read("gate/annotations.sh");
    assert_eq!(script.matches(keys).count(), 2, "{script}");
    let named = |object| annotated(object, "keys", keys);
    let (stored, deployment) = (named(settings("site-0", "0.8")), |fields| {
        named(unmarked("site-0", fields))
    });
    let monitor = monitor_of(&folder, "site-0");
    let importer = deployment(importing(&["settings"]));
    folder.write(
        "old.json",
        stream(&[monitor.clone(), stored.clone(), importer.clone()]),
    );
    let unmapped = annotated(settings("site-0", "0.99"), "keys", "modelVersion=MODEL");
    let unknown = "leaves its highRiskThreshold unknown";
    for (new, code, reason) in [
        (
            [stored.clone(), deployment(literals("0.99"))],
            1,
            "0.99 is above the maximum",
        ),
        (
            [stored.clone(), deployment(importing(&["other"]))],
            2,
            unknown,
        ),
        ([unmapped, importer], 2, unknown),
    ] {
        folder.write(
            "new.json",
            stream(&[&new[..], std::slice::from_ref(&monitor)].concat()),
        );
        folder
            .riskgate("check new.json --old old.json --policy gate/policy.yaml")
            .exits(code)
            .says(reason);
    }
}

#[test]
fn a_marked_deployment_keeps_its_site_channel_and_versions() {
    let mut marked = patched(
        unmarked("ward", literals("0.5")),
        json!({"metadata": {"labels": null}}),
    );
    for (key, value) in [
        ("site-id", "lab"),
        ("rollout-channel", "dev"),
        ("preprocessing-version", "p-2"),
    ] {
        marked = annotated(marked, key, value);
    }
    let digest = format!("sha256:{}", "a".repeat(64));
    marked["spec"]["template"]["spec"]["containers"][0]["image"] =
        format!("risk:2.0@{digest}").into();
    let folder = exported(&[marked, unmarked("seoul", literals("0.8"))]);
    init(&folder, "").exits(0);
    let expected = json!({
        "siteId": "lab", "rolloutChannel": "dev", "highRiskThreshold": 0.5, "desiredModelVersion": MODEL,
        "desiredImageTag": digest, "desiredPreprocessingVersion": "p-2", "desiredPolicyVersion": "unversioned",
    });
    assert_eq!(monitor_of(&folder, "ward")["spec"], expected);
    let policy = parse_yaml(&folder.read("gate/policy.yaml"));
    let release = &policy["spec"]["releases"][1];
    assert_eq!(release["imageTags"], json!([format!("2.0@{digest}")]));
    assert_eq!(release["channels"], json!(["dev"]));
    assert_passes_as_it_is(&folder);
}

#[test]
fn of_several_containers_it_is_the_one_with_the_values() {
    let container = |name: &str, fields| {
        patched(
            json!({"name": name, "image": format!("{name}:{name}-1")}),
            fields,
        )
    };
    let with = |proxy| {
        let containers = [container("proxy", proxy), container("api", literals("0.8"))];
        exported(&[with_pod_spec(
            unmarked("seoul", json!({})),
            json!({"containers": containers}),
        )])
    };
    for (folder, flags) in [
        (with(json!({})), ""),
        (with(literals("0.8")), "--container api"),
    ] {
        init(&folder, flags).exits(0).omits("was taken to score");
        let monitor = monitor_of(&folder, "seoul");
        assert_eq!(monitor["spec"]["desiredImageTag"], "api-1");
        assert_eq!(
            monitor["metadata"]["annotations"]["samd.tirosh.ai/runtime-container-name"],
            "api"
        );
    }
    init(&with(literals("0.8")), "")
        .exits(0)
        .says("proxy was taken to score patients in 1 Deployment");
}

#[test]
fn a_deployment_that_cannot_be_described_is_named_and_the_others_are_written() {
    let secret = json!({"env": [{"name": "MODEL", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]});
    let model = || config_map("odd", "model", json!({"MODEL": MODEL}));
    let threshold = config_map("odd", "threshold", json!({"ALERT_THRESHOLD": "0.8"}));
    let odd = |fields| unmarked("odd", fields);
    for (objects, reason) in [
        (
            vec![odd(secret)],
            "its variable MODEL has a valueFrom that is no ConfigMap's key",
        ),
        (
            vec![odd(importing(&["model"])), model()],
            "neither its env nor a ConfigMap that it reads has ALERT_THRESHOLD",
        ),
        (
            vec![odd(importing(&["absent"]))],
            "the ConfigMap absent was not found",
        ),
        (
            vec![
                odd(importing(&["settings", "absent"])),
                settings("odd", "0.8"),
            ],
            "the ConfigMap absent may override its MODEL",
        ),
        (
            vec![odd(importing(&["model", "threshold"])), model(), threshold],
            "a monitor can name only one",
        ),
        (
            vec![odd(literals("80"))],
            "no monitor can desire what it runs: spec.highRiskThreshold",
        ),
        (
            vec![odd(literals("0,8"))],
            "no monitor can desire what it runs: spec.highRiskThreshold",
        ),
        (
            vec![odd(literals("0.8")), odd(literals("0.7"))],
            "given more than once",
        ),
        (
            vec![annotated(odd(literals("0.8")), "model-versoin", "m")],
            "did you mean samd.tirosh.ai/model-version?",
        ),
        (
            vec![annotated(
                odd(literals("0.8")),
                "version-url",
                "http://risk/v",
            )],
            "only its version URL may tell its policyVersion",
        ),
    ] {
        let folder = exported(&[site(0, "0.8"), objects].concat());
        init(&folder, "")
            .exits(2)
            .says("Deployment odd/risk: is left out")
            .says(reason)
            .says("1 monitor for 1 site");
        assert!(!folder.read("gate/annotations.sh").contains("-n odd"));
        assert_passes_as_it_is(&folder);
    }
}
