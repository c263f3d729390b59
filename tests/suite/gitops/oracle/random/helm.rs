//! An Application of a chart, with values in every layer.

use super::*;
use crate::gitops::oracle::tables::{VALUES_TEMPLATE, argo_application, chart};

impl Maker {
    pub(super) fn values(&self, from: &str) -> Value {
        let scalar = || {
            self.pick(&[
                json!(from),
                json!(from),
                json!(null),
                json!(1000000),
                json!(0.82),
                json!([from]),
                json!(false),
            ])
        };
        let mut values = self.some_of(json!({"a": scalar(), "m": {"x": scalar(), "z": from}, "sub": {"a": from}, "global": {"g": from}}));
        values["last"] = format!("{from} {EDITABLE}").into();
        values
    }

    pub(super) fn helm(&self) -> Value {
        let dependency = |version: &str, alias: Option<&str>| json!({"name": "sub", "version": self.pick(&[version, "*", version]), "alias": alias, "repository": "file://../sub"});
        let dependencies = self.pick(&[
            json!([]),
            json!([dependency("1.2.0", None)]),
            json!([
                dependency("1.x", Some("one")),
                dependency("^1.1", Some("two"))
            ]),
        ]);
        for (name, dependencies) in [("top", dependencies), ("sub", json!([]))] {
            self.write(
                &format!("{name}/Chart.yaml"),
                chart(name, "1.2.0", dependencies),
            );
            self.write(
                &format!("{name}/values.yaml"),
                json!({"a": name, "m": {"x": 1, "y": EDITABLE}}),
            );
            self.write(&format!("{name}/templates/v.yaml"), VALUES_TEMPLATE);
        }
        let mut named = self.several(7, || self.any_path("v", &["yaml", "yaml", "yml"]));
        for path in &mut named {
            self.write(path, self.values(path));
            *path = format!("{}{path}", self.pick(&["/", "../"]));
        }
        let globs = [
            "../v/**/*.yaml",
            "/v/**/*.y*ml",
            "/v/*.yaml",
            "/v/*/*.yaml",
            "/v/**/site-?.{yaml,yml}",
            "/v/[ab].yaml",
            "absent.yaml",
        ];
        let value_file = || {
            if self.one_in(2) {
                self.pick(&globs).to_owned()
            } else {
                self.pick(&named)
            }
        };
        let parameter = |name: &str| {
            let value = self.pick(&[
                "1",
                "010",
                "a,b",
                r"a\,b",
                "{a,b}",
                "null",
                "true",
                "$ARGOCD_APP_NAME",
                "${ARGOCD_APP_NAMESPACE}$$",
                "$none.",
            ]);
            json!({"name": name, "value": value, "forceString": self.one_in(3)})
        };
        let extras = self.some_of(json!({
            "values": self.values("values").to_string(), "valuesObject": self.values("valuesObject"),
            "parameters": [parameter("a"), parameter("p.q"), parameter("a")], "releaseName": "named", "namespace": "other",
        }));
        let helm = patched(
            json!({"valueFiles": self.several(3, value_file), "ignoreMissingValueFiles": !self.one_in(6)}),
            extras,
        );
        let mut application = argo_application(json!({"path": "top", "helm": helm}));

        let namespace = self.pick(&["argocd", "team"]);
        application["metadata"]["namespace"] = namespace.into();
        let name = application["metadata"]["name"].as_str().unwrap();
        for suffix in [
            String::new(),
            format!("-{name}"),
            format!("-{namespace}_{name}"),
        ] {
            if self.one_in(4) {
                let parameters =
                    json!([{"name": "a", "value": format!("override{suffix} {EDITABLE}")}]);
                self.write(
                    &format!("top/.argocd-source{suffix}.yaml"),
                    json!({"helm": {"parameters": parameters}}),
                );
            }
        }
        application
    }
}
