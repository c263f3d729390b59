mod argo;
mod blind_spots;
mod cases;
mod chart_server;
mod example;
mod failures;
mod flux;
mod helm_lifecycle;
mod helm_release;
mod interrupt;
mod kept;
mod oracle;
mod secrets;
mod settings;
mod shapes;
mod summary;
mod tree;
mod values;

use crate::support::*;

const CHART: &str = "apiVersion: v2\nname: chart\nversion: 1.0.0\n";
/// Renders all the values, so that any change to them is a change to the output.
const ECHO: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {{ toJson .Values }} }";

fn application_set(spec: Value) -> String {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "set", "namespace": "argocd"}, "spec": spec}).to_string()
}

/// An ApplicationSet's template.
fn template(name: &str, source: Value) -> Value {
    patched(
        serde_json::from_str(&application(name, source)).unwrap(),
        json!({"apiVersion": null, "kind": null}),
    )
}

/// A Flux Kustomization with no namespace of its own.
fn kustomization(name: &str, spec: Value) -> String {
    let spec = patched(
        json!({"path": name, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}),
        spec,
    );
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": name}, "spec": spec}).to_string()
}

fn config_map(name: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  key: {value}\n")
}

/// The JSON of a diff against `main`.
struct Diff(Value);

#[track_caller]
fn diff(folder: &Folder, flags: &str, code: i32) -> Diff {
    Diff(
        folder
            .riskgate(&format!("diff --base main -o json {flags}"))
            .exits(code)
            .json(),
    )
}

impl Diff {
    /// `name status` for each application that is not unchanged.
    fn affected(&self) -> Vec<String> {
        let applications = &self.0["applications"];
        let all = each(applications, "name")
            .into_iter()
            .zip(each(applications, "status"));
        all.filter(|(_, status)| *status != "unchanged")
            .map(|(name, status)| format!("{name} {status}"))
            .collect()
    }

    #[track_caller]
    fn app(&self, name: &str) -> &Value {
        self.0["applications"]
            .as_array()
            .unwrap()
            .iter()
            .find(|app| app["name"] == name)
            .unwrap_or_else(|| panic!("no {name} in {:#}", self.0))
    }

    /// The added and removed lines of an application, without their indentation.
    #[track_caller]
    fn lines(&self, name: &str) -> Vec<String> {
        let lines = each(&self.app(name)["resources"], "diff")
            .into_iter()
            .flat_map(str::lines)
            .filter(|line| line.starts_with(['+', '-']));
        lines
            .map(|line| format!("{}{}", &line[..1], line[1..].trim()))
            .collect()
    }

    #[track_caller]
    fn has_line(&self, name: &str, line: &str) {
        assert!(
            self.lines(name).iter().any(|own| own == line),
            "{line} is not in {:#}",
            self.app(name)
        );
    }

    #[track_caller]
    fn has_reason(&self, name: &str, status: &str, cause: &str) {
        let app = self.app(name);
        assert_eq!(app["status"], status, "{app:#}");
        let reason = app["reason"].as_str().unwrap_or("none");
        assert!(
            reason.contains(cause),
            "the reason of {name} lacks {cause:?}: {reason}"
        );
    }
}
