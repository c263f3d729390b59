//! Objects that leave an application's output and stay in the cluster, since Helm, Argo CD or Flux is told to keep them.

use serde_json::Value;

use super::pairing::Pair;
use crate::gitops::model::flux::{has_switch, switch};
use crate::gitops::model::{Fields, Kind, Object};

const HELM_POLICY: &str = "helm.sh/resource-policy";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// The setting that keeps `object`, which the application of `pair` deployed at the base.
pub(super) fn kept_by<'a>(
    mut object: &'a Object,
    mut pair: &'a Pair<'a>,
    pairs: &'a [Pair<'a>],
) -> Option<String> {
    // An application that is itself kept deletes nothing. Parents from the two sides can form a loop.
    for _ in pairs {
        if let Some(setting) = own_setting(object, pair) {
            return Some(setting);
        }
        if pair.head.is_some() {
            break;
        }
        (object, pair) = (&pair.definition.object, &pairs[pair.parent?]);
    }
    None
}

fn own_setting(object: &Object, pair: &Pair<'_>) -> Option<String> {
    let (metadata, spec) = (&object.json["metadata"], pair.definition.spec());
    let annotations = &metadata["annotations"];
    let is_deleted = pair.head.is_none();
    let helm_keeps = annotations[HELM_POLICY]
        .as_text()
        .trim()
        .eq_ignore_ascii_case("keep");
    let setting = match pair.definition.kind {
        Kind::HelmRelease | Kind::Folder if helm_keeps => "helm.sh/resource-policy: keep",
        Kind::Application if is_deleted && helm_keeps => "helm.sh/resource-policy: keep",
        Kind::Application => {
            let option = if is_deleted {
                "Delete=false"
            } else {
                "Prune=false"
            };
            let options = annotations[SYNC_OPTIONS].as_text();
            let is_set = options.split(',').any(|own| own.trim() == option);
            return is_set.then(|| format!("{SYNC_OPTIONS}: {option}"));
        }
        Kind::ApplicationSet
            if spec["syncPolicy"]["preserveResourcesOnDeletion"] == true
                && !metadata["finalizers"].is_set() =>
        {
            "preserveResourcesOnDeletion"
        }
        Kind::HelmRelease | Kind::Kustomization if is_deleted && spec["suspend"] == true => {
            "suspend: true"
        }
        Kind::Kustomization => return flux_setting(&object.json, spec, is_deleted),
        _ => return None,
    };
    Some(setting.to_owned())
}

fn flux_setting(object: &Value, spec: &Value, is_deleted: bool) -> Option<String> {
    let is_disabled = |name: &&str| has_switch(object, name, "disabled");
    if let Some(name) = ["prune", "reconcile"].into_iter().find(is_disabled) {
        return Some(format!("{}: disabled", switch(name)));
    }
    match spec["deletionPolicy"].text().filter(|_| is_deleted) {
        Some("Orphan") => Some("deletionPolicy: Orphan".to_owned()),
        Some("Delete" | "WaitForTermination") => None,
        _ => (spec["prune"] == false).then(|| "prune: false".to_owned()),
    }
}
