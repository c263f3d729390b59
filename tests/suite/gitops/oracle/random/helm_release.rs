//! A HelmRelease whose values come from ConfigMaps, as wholes and by `targetPath`.

use super::*;
use crate::gitops::oracle::tables::{VALUES_TEMPLATE, chart};

impl Maker {
    /// `name` keeps its objects apart from those of other releases in the cluster.
    pub(super) fn helm_release(&self, name: &str) -> Value {
        self.write("chart/Chart.yaml", chart("chart", "1.0.0", json!([])));
        let defaults = json!({"a": "chart", "m": {"x": 1, "y": 2}});
        self.write("chart/values.yaml", defaults);
        self.write("chart/templates/v.yaml", VALUES_TEMPLATE);
        self.write("sync.yaml", kustomization("values", json!({})));

        let mut references = self.several(4, || json!({"kind": "ConfigMap"}));
        for (index, reference) in references.iter_mut().enumerate() {
            let map_name = format!("{name}-{index}");
            let text = if self.one_in(2) {
                reference["targetPath"] = self.pick(TARGET_PATHS).into();
                self.pick(TARGET_VALUES).to_owned()
            } else {
                let documents = self.several(2, || self.values(&map_name).to_string());
                self.pick(&["", "---\n", "\u{feff}# A note\r\n---\r\n"])
                    .to_owned()
                    + &documents.join("\n---\n")
            };
            let key = self.pick(&["values.yaml", "other"]);
            reference["name"] = map_name.clone().into();
            reference["valuesKey"] = key.into();
            let metadata = json!({"name": map_name, "namespace": "default"});
            let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: text}});
            self.write(&format!("values/{index}.yaml"), object);
        }
        let source = json!({"kind": "GitRepository", "name": "flux-system"});
        let chart = json!({"chart": "chart", "reconcileStrategy": "Revision", "sourceRef": source});
        let spec = patched(
            json!({"interval": "1m", "chart": {"spec": chart}, "valuesFrom": references}),
            self.some_of(json!({"values": self.values("inline")})),
        );
        let metadata = json!({"name": name, "namespace": "default"});
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec})
    }
}

const TARGET_PATHS: &[&str] = &["a", "m.x", "p.q", "p.r", r"p.q\.r", "list[0]", "list[1].k"];
const TARGET_VALUES: &[&str] = &[
    EDITABLE, EDITABLE, "1", "010", "0.82", "true", "null", "'1'", "\"true\"", "{a,b}", r"a\,b",
    "a,b", "a=b", "a\n",
];
