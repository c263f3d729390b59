//! One overlay, as an Argo CD Application or a Flux Kustomization builds it.

use super::*;
use crate::gitops::oracle::tables::{argo_application, flux_kustomization};

impl Maker {
    /// A base with a Deployment, a component, and perhaps a kustomization in `k`.
    fn overlay(&self, has_kustomization: bool) {
        let template = json!({"metadata": {"labels": {"app": "api"}}, "spec": {"containers": [{"name": "c", "image": "reg.example/api:1"}]}});
        let spec = json!({"selector": {"matchLabels": {"app": "api"}}, "template": template});
        let metadata = json!({"name": "api", "annotations": {"note": EDITABLE}});
        self.write("k/base/d.yaml", json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
        self.write("k/base/kustomization.yaml", "resources: [d.yaml]");
        self.write(
            "k/base/unlisted.yaml",
            self.config_map("unlisted", "k/base"),
        );
        self.write(
            "c/kustomization.yaml",
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [c.yaml]}",
        );
        self.write("c/c.yaml", self.config_map("component", "c"));
        if has_kustomization {
            self.write("k/g.env", format!("key={EDITABLE}"));
            let fields = self.some_of(json!({
                "namePrefix": "own-", "namespace": "own", "commonLabels": {"team": "own"}, "commonAnnotations": {"team": "own"},
                "labels": [{"pairs": {"tier": "own"}}], "images": [{"name": "reg.example/api", "newName": "mirror/api", "newTag": "2"}],
                "replicas": [{"name": "api", "count": 2}], "components": ["../c"], "configMapGenerator": [{"name": "g", "envs": ["g.env"]}],
            }));
            self.write(
                "k/kustomization.yaml",
                patched(json!({"resources": ["base"]}), fields),
            );
        }
    }

    fn patch(&self) -> Value {
        json!({"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"})
    }

    pub(super) fn kustomize(&self) -> Value {
        self.overlay(true);
        let image = || {
            self.pick(&[
                "mirror/api:3",
                "reg.example/api:4",
                "reg.example/api=other/api",
                "reg.example/api=*:5",
                "mirror/api@sha256:ab",
            ])
        };
        let block = self.some_of(json!({
            "namePrefix": "p-", "nameSuffix": "-s", "namespace": "moved", "images": self.several(2, image),
            "replicas": [{"name": "api", "count": self.pick(&[json!(7), json!("8")])}],
            "commonLabels": {self.pick(&["team", "tier", "new"]): "$ARGOCD_APP_NAME"}, "forceCommonLabels": true,
            "labelWithoutSelector": true, "labelIncludeTemplates": self.one_in(2),
            "commonAnnotations": {self.pick(&["team", "new"]): "a:$ARGOCD_APP_NAMESPACE"}, "forceCommonAnnotations": true, "commonAnnotationsEnvsubst": true,
            "patches": [self.patch()], "components": [self.pick(&["../c", "../c", "../absent"])], "ignoreMissingComponents": true,
        }));
        argo_application(json!({"path": "k", "kustomize": block}))
    }

    pub(super) fn flux(&self) -> Value {
        self.overlay(self.one_in(2));
        for index in 0..4 {
            let path = self.any_path("k", &["yaml", "yml", "json"]);
            let mut object = self.config_map(&format!("m{index}"), &path);
            object["data"]["text"] = self
                .pick(&[
                    "${a}",
                    "${u:=0.82}",
                    "x${u}",
                    "$${a}",
                    "${a/b/${n}} ${a:1:2}",
                    "${n}",
                ])
                .into();
            if self.one_in(4) {
                object["metadata"][self.pick(&["labels", "annotations"])] =
                    json!({"kustomize.toolkit.fluxcd.io/substitute": "disabled"});
            }
            self.write(&path, object);
        }
        let image = self.pick(&[
            json!({"name": "reg.example/api", "newTag": "9"}),
            json!({"name": "reg.example/api", "newName": "other/api"}),
            json!({"name": "mirror/api", "newTag": "3"}),
        ]);
        let mut spec = self.some_of(json!({
            "targetNamespace": "ward", "namePrefix": "p-", "nameSuffix": "-s", "patches": [self.patch()], "images": [image],
            "components": [self.pick(&["../c", "../c", "../absent"])], "ignoreMissingComponents": true,
            "commonMetadata": {"labels": {"team": "flux"}, "annotations": {"team": "flux"}},
        }));
        if !self.one_in(3) {
            spec["postBuild"] =
                json!({"substitute": {"a": "abbc", "n": self.pick(&["1", "on", "two\nlines"])}});
        }
        flux_kustomization(spec)
    }
}
