//! Every format of every report names what was not seen.

use super::*;

#[test]
fn a_skipped_monitor_is_in_the_output_itself() {
    let folder = folder(&[
        ("sites/a.json", at_threshold(0.8)),
        ("sites/hidden.json", recalled_monitor("b")),
        ("runtime.json", runtime("m")),
    ]);
    folder.write("sites/.gitignore", "hidden.json");
    let of_verdicts = "text json sarif junit github markdown policyreport";
    let table = [
        ("check", of_verdicts),
        ("audit", of_verdicts),
        ("fleet", "text json csv html"),
        ("exposure CAPA-1", "text json csv"),
    ];
    for (command, formats) in table {
        for format in formats.split(' ') {
            let ran = judge(
                &folder,
                &format!("{command} sites --observed runtime.json -o {format}"),
            )
            .exits(2);
            for part in ["hidden.json", "mentions a RiskMonitor, and was not read"] {
                assert!(
                    ran.stdout.contains(part),
                    "{command} -o {format}: {}",
                    ran.stdout
                );
            }
        }
    }
    let report = judge(&folder, "check sites -o json").json();
    assert_eq!(each(&report["errors"], "cause"), ["skipped"]);
    folder
        .riskgate("policy diff policy.yaml policy.yaml sites")
        .exits(2)
        .says("hidden.json");
}

#[test]
fn a_cluster_that_cannot_be_reached_is_in_the_output_itself() {
    let server = format!("http://127.0.0.1:{}", free_port());
    let kubeconfig = json!({
        "current-context": "ward",
        "contexts": [{"name": "ward", "context": {"cluster": "ward"}}],
        "clusters": [{"name": "ward", "cluster": {"server": server}}],
    });
    let folder = folder(&[("kubeconfig", kubeconfig)]);
    for command in ["audit", "fleet", "exposure"] {
        let ran = judge(
            &folder,
            &format!("{command} --live --kubeconfig kubeconfig -o json"),
        );
        let errors = ran.exits(2).json()["errors"].take();
        assert_eq!(each(&errors, "cause"), ["unreadable"], "{command}");
    }
}

#[test]
fn a_root_that_was_not_rendered_does_not_pass() {
    let folder = Folder::repository(&[(
        "root.json",
        &application(
            "root",
            json!({"repoURL": "https://other.example/cd.git", "path": "apps"}),
        ),
    )]);
    for (flags, why) in [
        ("--repo .", "its source is another repository"),
        ("", "nothing in the input is known to hang from it"),
    ] {
        for format in ["text", "json", "mermaid"] {
            let ran = folder
                .riskgate(&format!("tree --root root.json {flags} -o {format}"))
                .exits(2)
                .omits("Passed");
            assert!(ran.stdout.contains(why), "{ran:?}");
        }
    }
}

#[test]
fn audit_fleet_and_exposure_take_the_same_sources_and_filters() {
    let labelled = patched(
        at_threshold(0.8),
        json!({"metadata": {"labels": {"ward": "icu"}}}),
    );
    let folder = folder(&[
        ("sites/a.json", labelled),
        ("sites/b.json", recalled_monitor("busan")),
        ("runtime.json", runtime("m")),
    ]);
    for (command, list) in [
        ("audit", "results"),
        ("fleet", "monitors"),
        ("exposure", "sites"),
    ] {
        let run = |filter: &str| {
            judge(
                &folder,
                &format!("{command} -f sites --observed runtime.json -o json {filter}"),
            )
        };
        assert_eq!(
            run("-A").json()[list].as_array().unwrap().len(),
            2,
            "{command}"
        );
        for filter in ["--site seoul-01", "-l ward=icu", "--release R-2"] {
            assert_eq!(
                each(&run(filter).exits(0).json()[list], "name"),
                ["m"],
                "{command} {filter}"
            );
        }
        run("--channel stagign")
            .exits(2)
            .says("did you mean staging?");
        run("-n empty -l ward=none")
            .exits(2)
            .says("found no RiskMonitor");
    }
}
