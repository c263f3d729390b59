//! An ApplicationSet, with each kind of generator.

use super::*;
use crate::gitops::oracle::tables::argo_set;

impl Maker {
    fn parameters(&self, key: &str, is_go: bool) -> Value {
        let nested = || {
            self.pick(&[
                json!({"x": 1234567}),
                json!({"y": null, "x": ""}),
                json!({"z": [1.5, true]}),
            ])
        };
        let mut element =
            json!({"id": self.pick(&["p", "q", "r"]), key: format!("{key} {EDITABLE}")});
        if is_go || key == "file" {
            element["m"] = nested();
        }
        element
    }

    /// A generator, and a template that gives each of its results another name.
    fn generator(&self, kind: &str, is_go: bool) -> (Value, &'static str) {
        let either = |go, flat| if is_go { go } else { flat };
        let rules = |paths: &[&str]| {
            let mut rules = self.several(2, || json!({"path": self.pick(paths)}));
            rules.extend(
                self.one_in(3)
                    .then(|| json!({"path": self.pick(paths), "exclude": true})),
            );
            rules
        };
        match kind {
            "directories" => {
                let paths = [
                    "s/*", "s/*", "s/*/*", "s/**", "*", "s/[a-z]*", "s/[^a]*", "./s/*", "s/a/",
                    "s/{a,Z}", "s/a?b",
                ];
                let values = json!({"v": either("{{ .path.basename }}", "{{path.basename}}")});
                let git = json!({"repoURL": "REPO", "revision": "HEAD", "directories": rules(&paths), "values": values});
                (json!({"git": git}), either("{{ .path.path }}", "{{path}}"))
            }
            "files" => {
                let paths = [
                    "s/*.yaml",
                    "./s/*.yaml",
                    "s/**/*.yaml",
                    "s/a",
                    "s/a/",
                    "*.json",
                    "s/[!a]*",
                    "s/?.*",
                    "s/{a,b}.yaml",
                    "s/../s/*",
                ];
                let git = json!({"repoURL": "REPO", "revision": "HEAD", "files": rules(&paths)});
                (
                    json!({"git": git}),
                    either(
                        "{{ .path.path }}-{{ .path.filename }}",
                        "{{path}}-{{path.filename}}",
                    ),
                )
            }
            "clusters" => {
                let selector = self.pick(&[json!({}), json!({"matchLabels": {"env": "prod"}})]);
                (
                    json!({"clusters": {"selector": selector}}),
                    either("{{ .nameNormalized }}", "{{nameNormalized}}"),
                )
            }
            _ => {
                let element = |id: &str| patched(self.parameters(kind, is_go), json!({"id": id}));
                (
                    json!({"list": {"elements": [element("p"), element(self.pick(&["q", "r"]))]}}),
                    either("{{ .id }}", "{{id}}"),
                )
            }
        }
    }

    pub(super) fn application_set(&self) -> Value {
        let is_go = !self.one_in(3);
        for _ in 0..6 {
            self.write(
                &self.any_path("s", &["yaml", "yaml", "json"]),
                patched(self.parameters("file", is_go), json!({"id": null})),
            );
        }
        let (first, first_name) =
            self.generator(self.pick(&["directories", "files", "files"]), is_go);
        let (second, second_name) = self.generator(self.pick(&["list", "clusters"]), is_go);
        let (mut generator, name) = match self.pick(&["alone", "matrix", "matrix", "merge"]) {
            "matrix" => {
                let generators = self.pick(&[json!([first, second]), json!([second, first])]);
                (
                    json!({"matrix": {"generators": generators}}),
                    format!("{first_name}-{second_name}"),
                )
            }
            "merge" => {
                let [(base, name), (other, _)] =
                    ["list", "other"].map(|kind| self.generator(kind, is_go));
                (
                    json!({"merge": {"mergeKeys": ["id"], "generators": [base, other]}}),
                    name.to_owned(),
                )
            }
            _ => (first, first_name.to_owned()),
        };
        let with_values =
            |values: Value| json!({"spec": {"source": {"helm": {"valuesObject": values}}}});
        if self.one_in(4) {
            let blank = json!({"metadata": {"labels": {"own": "1"}}, "spec": {"project": "", "destination": {"namespace": "own"}, "source": {"repoURL": ""}}});
            let body = generator
                .as_object_mut()
                .unwrap()
                .values_mut()
                .next()
                .unwrap();
            body["template"] = patched(blank, with_values(json!({"own": 1})));
        }
        if self.one_in(4) {
            let requirement = json!({"key": self.pick(&["id", "m.x"]), "operator": self.pick(&["In", "NotIn"]), "values": ["p", "1.234567e+06"]});
            generator["selector"] = json!({"matchExpressions": [requirement]});
        }
        let text = if is_go {
            "{{ . }}"
        } else {
            "{{ file }} {{list}} {{other}} {{m.x}} {{m.y}} {{m.z.0}} {{path[1]}} {{values.v}} {{server}}"
        };
        let mut set = argo_set(is_go, generator, &name, text);
        set["spec"]["template"]["spec"]["source"]["helm"] =
            json!({"valuesObject": {"kept": 1, "dropped": null, "q": {"r": 1}}});
        let patch = self.pick(&[
            json!({"spec": {"project": "other", "destination": {"namespace": "patched"}}}),
            json!({"metadata": {"labels": {"patched": "1"}}}),
            with_values(json!({"kept": 2, "new": {"a": 1}})),
            with_values(json!({"q": {"s": 2}})),
        ]);
        let extras = self.some_of(json!({"templatePatch": patch.to_string(), "syncPolicy": {"preserveResourcesOnDeletion": true}}));
        for (key, value) in extras.as_object().unwrap() {
            set["spec"][key] = value.clone();
        }
        set
    }
}
