//! An application that has been found.

use std::sync::Arc;

use crate::gitops::model::{Definition, Object};
use crate::gitops::plan::{Package, Plan};
use crate::gitops::render::{Job, Rendered, Resource, ResourceKey};
use crate::gitops::stop::Stop;

/// Other applications are named by their index in the forest.
pub struct App {
    pub definition: Definition,
    pub parent: Option<usize>,
    pub root: usize,
    pub plan: Plan,
    /// `None` if it was not worth rendering.
    pub rendered: Option<Rendered>,
    /// Applications that it renders but that were reached before it: itself, an ancestor, or another's child.
    pub also_renders: Vec<usize>,
}

impl App {
    /// One that is still to be planned.
    pub(super) fn new(definition: Definition, parent: Option<usize>, root: usize) -> Self {
        Self {
            definition,
            parent,
            root,
            plan: Plan::default(),
            rendered: None,
            also_renders: Vec::new(),
        }
    }

    /// Nothing, if it was not rendered.
    pub fn resources(&self) -> impl Iterator<Item = (&ResourceKey, &Resource)> {
        self.rendered
            .iter()
            .flat_map(|rendered| &rendered.resources)
    }

    /// For a HelmRelease whose chart Flux keeps until its version changes.
    pub fn package(&self) -> Option<&Package> {
        self.plan.installation.as_ref()?.package.as_ref()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.resources().map(|(_, resource)| &resource.object)
    }

    /// Whether its whole output is known.
    pub fn is_rendered(&self) -> bool {
        self.rendered
            .as_ref()
            .is_some_and(|rendered| rendered.stop.is_none())
    }

    /// Why some of its output is not known. A source that cannot be rendered is known without rendering the rest.
    pub fn stop(&self) -> Option<&Stop> {
        if let Some(rendered) = &self.rendered {
            return rendered.stop.as_ref();
        }
        let stops = self.plan.jobs.iter().filter_map(|job| match &**job {
            Job::Stopped(stop, _) => Some(stop),
            _ => None,
        });
        stops.max()
    }
}

/// The application at `index`, its parent, and so on up.
pub(super) fn lineage(apps: &[App], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), |&index| apps[index].parent)
}

/// The file of the root above the application at `index`, then the names on the way down.
pub(super) fn address(apps: &[App], index: usize) -> String {
    let name = |index: usize| apps[index].definition.key.name.as_str();
    let mut parts: Vec<_> = lineage(apps, index).map(name).collect();
    parts.extend(apps[apps[index].root].definition.object.file());
    parts.reverse();
    parts.join("/")
}
