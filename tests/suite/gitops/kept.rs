//! Monitors that stay as they are in the cluster, whatever happens to them in git.

use super::*;

/// Its rule refuses every delete, so the exit code shows whether one was judged.
const POLICY: &str = "spec: {channels: {staging: {}}, rules: [{id: stays, operations: [delete], expression: 'false', message: it stays}]}";

/// The diff that removes the file `removed`, where `definition` deploys a monitor with `annotations`.
fn removing(removed: &str, definition: &str, annotations: Value) -> Ran {
    let metadata = json!({"metadata": {"namespace": "ward", "annotations": annotations}});
    let monitor = patched(monitor("m", json!({})), metadata).to_string();
    let folder = Folder::repository(&[
        ("policy.yaml", POLICY),
        ("root.yaml", &application("root", json!({"path": "apps"}))),
        ("apps/site.yaml", definition),
        ("apps/c.yaml", &config_map("of-apps", "v")),
        ("site/m.yaml", &monitor),
        ("site/c.yaml", &config_map("of-site", "v")),
    ]);
    folder.git(&format!("rm {removed}"));
    folder.riskgate("diff --base main --policy policy.yaml")
}

const MONITOR_FILE: &str = "site/m.yaml";
const THE_APPLICATION: &str = "-r apps/site.yaml site";

#[test]
#[ignore = "needs kustomize"]
fn a_monitor_that_is_kept_is_not_judged_as_a_delete() {
    let argo = application("site", json!({"path": "site"}));
    let flux = |spec| kustomization("site", patched(json!({"prune": true}), spec));
    let options = |text| json!({"argocd.argoproj.io/sync-options": text});
    let helm = json!({"helm.sh/resource-policy": "keep"});
    let unpruned = json!({"kustomize.toolkit.fluxcd.io/prune": "disabled"});
    let orphan = flux(json!({"deletionPolicy": "Orphan"}));
    for (removed, definition, annotations, setting) in [
        (MONITOR_FILE, &argo, json!({}), None),
        (
            MONITOR_FILE,
            &argo,
            options("Validate=false, Prune=false"),
            Some("argocd.argoproj.io/sync-options: Prune=false"),
        ),
        (MONITOR_FILE, &argo, options("Delete=false"), None),
        (THE_APPLICATION, &argo, options("Prune=false"), None),
        (
            THE_APPLICATION,
            &argo,
            options("Delete=false"),
            Some("argocd.argoproj.io/sync-options: Delete=false"),
        ),
        (MONITOR_FILE, &argo, helm.clone(), None),
        (
            THE_APPLICATION,
            &argo,
            helm,
            Some("helm.sh/resource-policy: keep"),
        ),
        (MONITOR_FILE, &flux(json!({})), json!({}), None),
        (
            MONITOR_FILE,
            &flux(json!({})),
            unpruned,
            Some("kustomize.toolkit.fluxcd.io/prune: disabled"),
        ),
        (
            MONITOR_FILE,
            &flux(json!({"prune": false})),
            json!({}),
            Some("prune: false"),
        ),
        (MONITOR_FILE, &orphan, json!({}), None),
        (
            THE_APPLICATION,
            &orphan,
            json!({}),
            Some("deletionPolicy: Orphan"),
        ),
    ] {
        println!("{removed} of {definition} with {annotations}");
        let ran = removing(removed, definition, annotations);
        match setting {
            Some(setting) => ran
                .exits(0)
                .says(&format!("stays in the cluster because of {setting}")),
            None => ran.exits(1).says("it stays").omits("stays in the cluster"),
        };
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_edit_to_a_monitor_that_flux_leaves_alone_does_not_pass() {
    for (name, value) in [
        ("reconcile", "disabled"),
        ("ssa", "Ignore"),
        ("ssa", "IfNotPresent"),
    ] {
        let folder = Folder::repository(&[
            ("sync.yaml", &kustomization("site", json!({}))),
            ("site/m.yaml", MONITOR),
        ]);
        let switch = format!("kustomize.toolkit.fluxcd.io/{name}: {value}");
        let annotated = format!("  name: m\n  annotations: {{{switch}}}");
        folder.edit("site/m.yaml", "  name: m", &annotated);
        folder.riskgate("diff --base main").exits(0);
        folder.edit("site/m.yaml", "0.8", "0.82");
        folder.riskgate("diff --base main").exits(2).says(&format!(
            "Flux will not deploy the edit to RiskMonitor m, which has {switch}"
        ));
    }
}
