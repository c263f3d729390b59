//! A changed file that no rendered application reads is named, and never passes for no change.

use super::*;

/// One application, which renders the folder `m`.
fn rendered() -> Folder {
    Folder::repository(&[
        ("app.yaml", &application("app", json!({"path": "m"}))),
        ("m/c.yaml", &config_map("c", "old")),
    ])
}

/// The same, and an application that is not rendered.
fn partly_rendered() -> Folder {
    let folder = rendered();
    let elsewhere = json!({"repoURL": "https://git.example/vendor/cd", "path": "m"});
    folder.write("vendor.yaml", application("vendor", elsewhere));
    folder.commit();
    folder
}

fn strictly(folder: &Folder, flags: &str) -> Ran {
    folder.riskgate(&format!("diff --base main --strict {flags}"))
}

#[test]
fn an_unread_file_is_named_and_passes_only_if_everything_is_rendered() {
    let folder = rendered();
    folder.write("values/site.yaml", "threshold: 0.99");
    assert_eq!(
        diff(&folder, "--strict", 0).0["unread"],
        json!(["values/site.yaml"])
    );
    strictly(&folder, "")
        .says("1 changed file unread.")
        .omits("No changes");

    let folder = partly_rendered();
    folder.write("values/site.yaml", "threshold: 0.99");
    folder
        .riskgate("diff --base main --strict=false")
        .exits(0)
        .says("| values/site.yaml");
    strictly(&folder, "")
        .exits(2)
        .says("may deploy a changed file that is unread")
        .says("For example: argocd/vendor");
}

#[test]
fn an_unread_monitor_application_or_unreadable_file_always_fails_strict() {
    let latin_1 = [
        b"# caf\xe9\n",
        application("new", json!({"path": "m"})).as_bytes(),
    ]
    .concat();
    let patch = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}";
    for (content, reason) in [
        (MONITOR.as_bytes(), "new.yaml holds a RiskMonitor"),
        (patch.as_bytes(), "new.yaml holds an application"),
        (&latin_1, "new.yaml:1:6: this is not UTF-8"),
        (b"a: [", "new.yaml:1:4: invalid YAML"),
    ] {
        let folder = rendered();
        folder.write("new.yaml", content);
        strictly(&folder, "")
            .exits(2)
            .says(reason)
            .omits("No changes");
    }
}

#[test]
fn a_deleted_monitor_that_nothing_read_fails_strict() {
    let folder = rendered();
    folder.write("by-hand.yaml", MONITOR);
    folder.commit();
    folder.git("rm by-hand.yaml");
    strictly(&folder, "")
        .exits(2)
        .says("by-hand.yaml holds a RiskMonitor");
}

#[test]
fn a_monitor_beside_a_root_in_its_file_is_unread() {
    let folder = rendered();
    folder.write(
        "app.yaml",
        format!("{}\n---\n{MONITOR}", folder.read("app.yaml")),
    );
    strictly(&folder, "")
        .exits(2)
        .says("app.yaml holds a RiskMonitor");
}

#[test]
fn documents_ci_policy_cases_and_what_is_not_deployed_are_left_out() {
    let folder = partly_rendered();
    folder.write("docs/README.md", "text");
    folder.write(".github/workflows/ci.yml", "on: [");
    folder.write(
        "policy-cases/c.yaml",
        "cases: [{name: a, expect: {allowed: true}}]",
    );
    folder.write("drafts/deep/m.yaml", MONITOR);
    folder.write("tools/run.sh", "true");
    strictly(&folder, "--not-deployed drafts/ --not-deployed **/*.sh")
        .exits(0)
        .omits("unread");
    assert_eq!(
        diff(&folder, "--not-deployed *.sh", 2).0["unread"],
        json!(["drafts/deep/m.yaml", "tools/run.sh"])
    );
}

#[test]
fn a_file_that_is_read_through_a_link_or_only_at_the_base_is_not_unread() {
    let folder = rendered();
    folder.write("common/linked.yaml", config_map("linked", "v"));
    folder.link("m/link.yaml", "../common/linked.yaml");
    folder.git("rm m/c.yaml");
    assert_eq!(diff(&folder, "--strict", 0).0["unread"], json!([]));
}

#[test]
fn a_file_that_was_only_touched_is_no_change() {
    let folder = Folder::repository(&[
        ("app.yaml", &application("app", json!({"path": "m"}))),
        ("m/c.yaml", &config_map("c", "v")),
        ("notes.txt", "same"),
    ]);
    std::fs::remove_file(folder.path("notes.txt")).unwrap();
    folder.write("notes.txt", "same");
    strictly(&folder, "")
        .exits(0)
        .says("No changes in 1 application.");
}

#[test]
fn a_file_whose_name_is_not_utf_8_is_not_passed_over() {
    use std::os::unix::ffi::OsStrExt;
    let folder = rendered();
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.yaml");
    std::fs::write(folder.path("m").join(name), with_threshold("0.99")).unwrap();
    strictly(&folder, "")
        .exits(2)
        .says("is not UTF-8; rename it");
    folder.git("checkout -b change");
    folder.commit();
    strictly(&folder, "--head change")
        .exits(1)
        .says("[threshold-range]");
}

#[test]
fn a_file_that_only_a_pinned_application_reads_is_unread() {
    let folder = rendered();
    folder.git("tag v1");
    folder.write(
        "app.yaml",
        application("app", json!({"path": "m", "targetRevision": "v1"})),
    );
    folder.commit();
    folder.edit("m/c.yaml", "old", "new");
    assert_eq!(diff(&folder, "", 0).0["unread"], json!(["m/c.yaml"]));
}

#[test]
fn a_change_to_the_policy_is_never_no_change() {
    let folder = rendered();
    folder.write("policy.yaml", project_file("examples/policy.yaml"));
    folder.commit();
    strictly(&folder, "--policy policy.yaml")
        .exits(0)
        .says("No changes");
    folder.write("policy.yaml", folder.read("policy.yaml") + "# edited\n");
    strictly(&folder, "--policy policy.yaml")
        .says("The policy's file changed, but says the same.")
        .omits("No changes")
        .omits("unread");
}

#[test]
fn a_policy_in_a_cluster_is_refused_with_advice_that_diff_can_take() {
    strictly(&rendered(), "--policy cluster:ours")
        .exits(2)
        .says("save it to a file");
}

#[test]
#[ignore = "needs Helm"]
fn the_fleet_has_the_monitors_of_an_application_whose_kind_a_template_computes() {
    let child = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: {{{{ print \"Application\" }}}}\nmetadata: {{name: child}}\nspec: {}\n",
        json!({"source": {"repoURL": URL, "path": "monitors"}})
    );
    let folder = Folder::repository(&[
        ("chart/Chart.yaml", CHART),
        ("chart/templates/child.yaml", &child),
        ("monitors/m.yaml", MONITOR),
    ]);
    folder
        .riskgate("fleet --repo . --root chart")
        .exits(0)
        .says("1 RiskMonitor at 1 site");
}

#[test]
#[ignore = "needs kustomize"]
fn the_fleet_lists_a_monitor_in_fluxs_bootstrap_folder_once() {
    let folder = Folder::repository(&[
        (
            "cluster/kustomization.yaml",
            "resources: [sync.yaml, m.yaml]",
        ),
        ("cluster/sync.yaml", &kustomization("cluster", json!({}))),
        ("cluster/m.yaml", MONITOR),
    ]);
    folder
        .riskgate("fleet --repo . --root cluster")
        .exits(0)
        .says("1 RiskMonitor at 1 site");
}
