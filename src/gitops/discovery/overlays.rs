//! Which kustomizations build on which files, whether or not any application renders them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::forest::Explorer;
use crate::git::{Snapshot, join, parent};
use crate::gitops::model::{Definition, Fields, parse};
use crate::gitops::plan::kustomize::{is_kustomization, references_of};

/// The fields by which a kustomization can change an object's spec.
const PATCHING_FIELDS: [&str; 7] = [
    "components",
    "patches",
    "patchesjson6902",
    "patchesstrategicmerge",
    "replacements",
    "transformers",
    "vars",
];

#[derive(Default)]
pub struct Overlays<'a> {
    /// For a file or a folder, the folders of the kustomizations that name it.
    listed_by: HashMap<String, Vec<&'a str>>,
    /// The folders of the kustomizations that patch.
    patching: HashSet<&'a str>,
}

impl<'a> Overlays<'a> {
    /// A kustomization that cannot be read lists nothing: it cannot be applied either.
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut overlays = Self::default();
        for path in snapshot.files().filter(|path| is_kustomization(path)) {
            let Some(kustomization) = snapshot
                .read(path)
                .ok()
                .and_then(|content| parse(path, &content).ok())
            else {
                continue;
            };
            let folder = parent(path);
            for reference in references_of(&kustomization) {
                if let Ok(target) =
                    join(folder, reference).and_then(|target| snapshot.resolve(&target))
                {
                    overlays.listed_by.entry(target).or_default().push(folder);
                }
            }
            if kustomization.entries().any(|(field, value)| {
                PATCHING_FIELDS.contains(&&*field.to_lowercase()) && value.is_set()
            }) {
                overlays.patching.insert(folder);
            }
        }
        overlays
    }

    /// Whether any kustomization names this file or folder.
    pub fn is_listed(&self, path: &str) -> bool {
        self.listed_by.contains_key(path)
    }

    /// The folder of an outermost overlay that changes the spec of `root`, or that might and cannot be built.
    pub fn patching(&self, root: &Definition, explorer: Explorer<'_>) -> Option<&'a str> {
        let above = self.above(root.object.file()?);
        if !above.iter().any(|folder| self.patching.contains(folder)) {
            return None;
        }
        let mut outermost = above.into_iter().filter(|folder| !self.is_listed(folder));
        outermost.find(|folder| {
            let overlay = Definition::folder(folder);
            let built = explorer
                .renderer
                .render(&overlay, &explorer.plan_alone(&overlay).jobs);
            let mut definitions = built
                .resources
                .values()
                .filter_map(|resource| Definition::of(&resource.object, None));
            !definitions.any(|built| built.kind == root.kind && built.spec() == root.spec())
        })
    }

    /// The folders of the kustomizations that lead to `file`, directly or through others.
    fn above(&self, file: &str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending = vec![file];
        while let Some(path) = pending.pop() {
            for &folder in self.listed_by.get(path).into_iter().flatten() {
                if found.insert(folder) {
                    pending.push(folder);
                }
            }
        }
        found
    }
}
