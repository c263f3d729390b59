//! An Application of plain manifests, chosen by globs.

use super::*;
use crate::gitops::oracle::tables::argo_application;

impl Maker {
    pub(super) fn directory(&self) -> Value {
        for _ in 0..8 {
            let path = self.any_path("d", &["yaml", "yaml", "yml", "json", "txt"]);
            let object = self.config_map(self.pick(&["p", "q", "r", "s", "t"]), &path);
            match self.rng.borrow_mut().u32(..24) {
                _ if path.ends_with("json") => self.write(&path, object),
                0 => self.write(&path, format!("# +argocd:skip-file-rendering\n{object}")),
                1 => self.write(&path, "replicas: 3"),
                2 => self.write(&path, format!("# notes\n{object}\n---\nstray: true")),
                3 => self.write(
                    &path,
                    json!({"apiVersion": "v1", "kind": "List", "items": [object]}),
                ),
                _ => self.write(&path, object),
            }
        }
        self.write("o/x.yaml", self.config_map("linked", "o/x.yaml"));
        self.write(
            self.pick(&["d/link.yaml", "d/link"]),
            self.pick(&["-> ../o/x.yaml", "-> ../o", "-> absent"]),
        );
        let globs = [
            "*.yaml",
            "**/*.yaml",
            "a/*",
            "a/**",
            "{a,b}.*",
            "{a/*,*.json}",
            "site-?.y*ml",
            "*site-[12].*",
            "[!a]*",
            "[a-b]*",
            "[a-bA-Z]*",
            "./a.yaml",
            "*/*/*",
            "**",
            "a",
            "{a.yaml",
            "[",
            "*.{yaml,yml}",
        ];
        let filters =
            self.some_of(json!({"include": self.pick(&globs), "exclude": self.pick(&globs)}));
        let directory = patched(json!({"recurse": !self.one_in(5)}), filters);
        argo_application(json!({"path": self.pick(&["d", "./d", "d/"]), "directory": directory}))
    }
}
