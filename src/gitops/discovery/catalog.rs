//! The sources, ConfigMaps and Secrets that applications have rendered so far, and who can see which.

use std::collections::HashMap;
use std::sync::Arc;

use super::app::{App, lineage};
use crate::gitops::model::Object;
use crate::gitops::model::flux::{Reference, sources_in};
use crate::gitops::plan::Catalog;
use crate::gitops::render::Resource;

#[derive(Default)]
pub struct Index {
    /// By kind and name.
    objects: HashMap<(String, String), Vec<Provided>>,
    cluster_secrets: Vec<Arc<Object>>,
}

struct Provided {
    /// Empty if nothing says which it will get.
    namespace: String,
    /// The application that renders it.
    app: usize,
    resource: Resource,
}

impl Index {
    pub fn add(&mut self, index: usize, app: &App) {
        for (key, resource) in app.resources() {
            let mut provided = sources_in(&resource.object);
            if key.group.is_empty() && matches!(key.kind.as_str(), "ConfigMap" | "Secret") {
                provided.push((&key.kind, &key.name));
            }
            for (kind, name) in provided {
                let provided_here = Provided {
                    namespace: key.namespace.clone(),
                    app: index,
                    resource: resource.clone(),
                };
                self.objects
                    .entry((kind.to_owned(), name.to_owned()))
                    .or_default()
                    .push(provided_here);
            }
            if resource.object.is_cluster_secret() {
                self.cluster_secrets.push(resource.object.clone());
            }
        }
    }
}

/// The index as one application sees it. A repository may serve several clusters, each with objects of the same names.
pub struct View<'a> {
    pub index: &'a Index,
    pub apps: &'a [App],
    pub viewer: usize,
    /// Other roots are looked at only once the viewer's own has nothing more to render.
    pub sees_other_roots: bool,
}

impl View<'_> {
    /// How near the file of another root is to that of the viewer's. `None` if it belongs to another cluster.
    fn nearness(&self, other_root: usize) -> Option<usize> {
        let own = &self.apps[self.apps[self.viewer].root].definition;
        let other = &self.apps[other_root].definition;
        let roots = self.apps.iter().take_while(|app| app.parent.is_none());
        let belongs_elsewhere = own.is_in_another_cluster(other, roots.map(|app| &app.definition));
        (!belongs_elsewhere).then(|| own.object.nearness(&other.object))
    }
}

impl Catalog for View<'_> {
    fn find(&self, reference: &Reference) -> Option<Resource> {
        let named = self
            .index
            .objects
            .get(&(reference.kind.clone(), reference.name.clone()))?;
        let candidates = || {
            named.iter().filter(|provided| {
                provided.namespace.is_empty() || provided.namespace == reference.namespace
            })
        };
        for ancestor in lineage(self.apps, self.viewer) {
            if let Some(provided) = candidates().find(|provided| provided.app == ancestor) {
                return Some(provided.resource.clone());
            }
        }

        let rank = |provided: &Provided| match self.apps[provided.app].root {
            root if root == self.apps[self.viewer].root => Some(usize::MAX),
            root if self.sees_other_roots => self.nearness(root),
            _ => None,
        };
        let best = candidates().filter_map(rank).max()?;
        let mut nearest = candidates()
            .filter(|provided| rank(provided) == Some(best))
            .map(|provided| &provided.resource);
        // If the nearest disagree, it is unknown which the cluster has.
        let first = nearest.next()?;
        let content = |resource: &'_ Resource| {
            ["spec", "data", "stringData"].map(|field| resource.object.json[field].clone())
        };
        nearest
            .all(|other| content(other) == content(first))
            .then(|| first.clone())
    }

    fn cluster_secrets(&self) -> Vec<Arc<Object>> {
        self.index.cluster_secrets.clone()
    }
}
