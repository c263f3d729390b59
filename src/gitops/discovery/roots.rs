//! Where rendering starts: at the manifests and folders given, or at every stored manifest that no other renders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;

use super::forest::{Explorer, Forest, Scope};
use super::independent::independent;
use super::overlays::Overlays;
use crate::files;
use crate::git::{Repository, join};
use crate::gitops::model::{Definition, Kind, Object};
use crate::gitops::plan::Revision;
use crate::gitops::plan::kustomize::file_in;
use crate::gitops::render::Renderer;

/// What `--root` names.
#[derive(Default)]
pub struct Roots {
    /// Files and folders in the repository, which are read at each revision.
    inside: Vec<String>,
    outside: Vec<Definition>,
}

impl Roots {
    /// A relative path is looked for from the current folder, then from the top of the repository.
    pub fn new(paths: &[PathBuf], repository: Option<&Repository>) -> Result<Self> {
        let mut roots = Self::default();
        for path in paths {
            if let Some(inside) = repository.and_then(|repository| path_inside(path, repository)) {
                roots.inside.push(inside);
                continue;
            }
            let name = files::name(path);
            ensure!(
                !path.is_dir(),
                "--root {name} is a folder, so it must be in the repository that is rendered"
            );
            let found = definitions(&Object::read(files::read(path)?)?);
            ensure!(
                !found.is_empty(),
                "--root {name} holds no Application, ApplicationSet or Flux Kustomization"
            );
            roots.outside.extend(found);
        }
        Ok(roots)
    }

    pub fn are_given(&self) -> bool {
        !self.inside.is_empty() || !self.outside.is_empty()
    }

    /// Fails if a root is in none of the `revisions`. One that is in only some was added or removed.
    pub fn verify(&self, revisions: &[&Revision<'_>]) -> Result<()> {
        for path in &self.inside {
            let mut is_found = false;
            for revision in revisions {
                is_found |= !read_inside(path, revision)?.is_empty();
            }
            ensure!(
                is_found,
                "--root {path} does not exist, is ignored by git, or is neither a kustomization, a chart nor a file or folder with an Application, ApplicationSet or Flux Kustomization"
            );
        }
        Ok(())
    }

    /// The roots that were given. Those in the repository need its `revision`.
    pub fn given(&self, revision: Option<&Revision<'_>>) -> Result<Vec<Definition>> {
        let mut found = self.outside.clone();
        if let Some(revision) = revision {
            for path in &self.inside {
                found.extend(read_inside(path, revision)?);
            }
        }
        Ok(found)
    }

    /// The paths of `--root` that `revision` does not have.
    pub fn absent_from(&self, revision: &Revision<'_>) -> impl Iterator<Item = &String> {
        let snapshot = &revision.snapshot;
        self.inside
            .iter()
            .filter(|path| !snapshot.is_file(path) && !snapshot.is_folder(path))
    }

    /// Every application that the roots lead to. Fails if there is none.
    pub fn discover(
        &self,
        revision: &Revision<'_>,
        renderer: &Renderer,
        scope: Scope<'_>,
    ) -> Result<Forest> {
        let explorer = Explorer {
            revision,
            renderer,
            scope,
        };
        let forest = explorer.grow(&self.find(explorer)?)?;
        if forest.apps.is_empty() {
            return Err(none_found());
        }
        Ok(forest)
    }

    /// The definitions to start from, with none that another of them renders.
    pub fn find(&self, explorer: Explorer<'_>) -> Result<Vec<Definition>> {
        let revision = explorer.revision;
        if self.are_given() {
            return roots_among(self.given(Some(revision))?, explorer);
        }
        let overlays = Overlays::of(&revision.snapshot);
        let (mut releases, candidates): (Vec<_>, Vec<_>) = stored_definitions(revision)
            .into_iter()
            .partition(|definition| definition.kind == Kind::HelmRelease);
        let mut roots = roots_among(candidates, explorer)?;
        roots.par_iter_mut().for_each(|root| {
            if let Some(overlay) = overlays.patching(root, explorer)
                && !reads_its_own_file(root, explorer)
            {
                root.patched_by = Some(overlay.to_owned());
            }
        });

        // A HelmRelease that a kustomization lists is usually incomplete without it, so it is never a root.
        releases.retain(|release| {
            explorer.follows(release.kind)
                && !release
                    .object
                    .file()
                    .is_some_and(|file| overlays.is_listed(file))
        });
        if !releases.is_empty() {
            let forest = explorer.grow(&roots)?;
            let read = forest.manifests();
            releases.retain(|release| {
                !release
                    .object
                    .file()
                    .is_some_and(|file| read.contains(file))
            });
            roots.extend(releases);
        }
        Ok(roots)
    }
}

fn path_inside(path: &Path, repository: &Repository) -> Option<String> {
    if path == Path::new("-") {
        return None;
    }
    let path = if path.exists() {
        path.to_owned()
    } else {
        repository.root.join(path)
    };
    if path.is_dir() {
        let inside = path.canonicalize().ok()?;
        return Some(
            inside
                .strip_prefix(&repository.root)
                .ok()?
                .to_str()?
                .to_owned(),
        );
    }
    repository.relative(&path)
}

fn read_inside(path: &str, revision: &Revision<'_>) -> Result<Vec<Definition>> {
    let snapshot = &revision.snapshot;
    if snapshot.is_file(path) {
        return Ok(definitions(&Object::read(snapshot.source(path)?)?));
    }
    let holds_a_definition = || {
        let stored = stored_definitions(revision);
        let mut files = stored.iter().filter_map(|stored| stored.object.file());
        files.any(|file| Path::new(file).starts_with(path))
    };
    if file_in(snapshot, path).is_some()
        || snapshot.is_file(&join(path, "Chart.yaml")?)
        || holds_a_definition()
    {
        return Ok(vec![Definition::folder(path)]);
    }
    Ok(Vec::new())
}

fn roots_among(mut candidates: Vec<Definition>, explorer: Explorer<'_>) -> Result<Vec<Definition>> {
    candidates.retain(|candidate| explorer.follows(candidate.kind));
    let stored = &explorer.revision.stored;
    let stored: HashSet<_> = stored
        .iter()
        .filter_map(|object| Some((object.file()?, object.kind(), object.name())))
        .collect();
    let candidates: Vec<_> = candidates
        .into_par_iter()
        .map(|candidate| as_it_renders_itself(candidate, &stored, explorer))
        .collect();
    independent(&candidates, explorer)
}

/// A root that manages itself ends up with the spec that it renders, as when Flux's bootstrap is patched.
///
/// `stored` has the file, kind and name of each stored object, which spares rendering those that cannot be their own parent.
fn as_it_renders_itself(
    mut root: Definition,
    stored: &HashSet<(&str, &str, &str)>,
    explorer: Explorer<'_>,
) -> Definition {
    let plan = explorer.plan_alone(&root);
    if !plan
        .manifests()
        .any(|file| stored.contains(&(file, root.kind.name(), &root.key.name)))
    {
        return root;
    }
    let rendered = explorer.renderer.render(&root, &plan.jobs);
    let itself = rendered
        .resources
        .values()
        .filter_map(|resource| Definition::of(&resource.object, root.destination()))
        .find(|made| made.identity() == root.identity() && made.spec() != root.spec());
    if let Some(itself) = itself {
        let written = itself
            .object
            .written
            .clone()
            .or_else(|| root.object.written.clone());
        root.object = Arc::new(Object {
            json: itself.object.json.clone(),
            written,
        });
    }
    root
}

fn reads_its_own_file(root: &Definition, explorer: Explorer<'_>) -> bool {
    explorer
        .plan_alone(root)
        .manifests()
        .any(|read| Some(read) == root.object.file())
}

fn definitions(objects: &[Arc<Object>]) -> Vec<Definition> {
    objects
        .iter()
        .filter_map(|object| Definition::of(object, None))
        .collect()
}

/// Every whole definition that is stored as plain YAML or JSON.
pub fn stored_definitions(revision: &Revision<'_>) -> Vec<Definition> {
    let mut found = definitions(&revision.stored);
    found.retain(Definition::is_whole);
    found
}

pub fn none_found() -> anyhow::Error {
    anyhow!(
        "found no Argo CD Application or ApplicationSet and no Flux Kustomization stored as plain YAML; if the root is a kustomization or a chart, or is not in git, give it with --root"
    )
}
