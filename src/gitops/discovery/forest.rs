//! Applications, and those that they render, to any depth.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::app::{App, address, lineage};
use super::catalog::{Index, View};
use super::recursion::Recursion;
use crate::git::join;
use crate::gitops::model::flux::sources_in;
use crate::gitops::model::{Definition, Fields, Kind, Object, Stage};
use crate::gitops::plan::{Catalog, Need, NothingRendered, Plan, Revision};
use crate::gitops::render::{Job, Rendered, Renderer, Resource};
use crate::monitor::ObjectKey;

const MAX_APPLICATIONS: usize = 100_000;

pub struct Forest {
    /// The roots come first, and parents come before their children.
    pub apps: Vec<App>,
}

impl Forest {
    /// The file of the root above an application, then the names on the way down. It tells apart those of one name.
    pub fn address(&self, index: usize) -> String {
        address(&self.apps, index)
    }

    /// The paths of the files whose objects end up in some application's output, or shape those that do.
    pub fn manifests(&self) -> HashSet<&str> {
        self.apps
            .iter()
            .flat_map(|app| app.plan.manifests())
            .collect()
    }
}

/// The stages of HelmReleases, by address and key. One that is not among them is upgraded.
pub type Stages = HashMap<(String, ObjectKey), Stage>;

/// Which applications to follow, and which of them to render.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Follows the kinds that are in trees, and renders them all.
    Tree,
    /// Follows every kind, and renders them all.
    Everything,
    /// Follows every kind, and renders those whose output may matter to other applications.
    Discovery,
    /// The same, and also renders those that have one of these lists of jobs.
    DiscoveryAnd(&'a HashSet<Vec<Arc<Job>>>),
}

/// Finds applications at one revision.
#[derive(Clone, Copy)]
pub struct Explorer<'a> {
    pub revision: &'a Revision<'a>,
    pub renderer: &'a Renderer,
    pub scope: Scope<'a>,
}

impl Explorer<'_> {
    /// Plans and renders in rounds, with the applications of each round in parallel.
    ///
    /// An application that names an object which nothing has rendered yet waits, for as long as others make progress.
    pub fn grow(self, roots: &[Definition]) -> Result<Forest> {
        self.grow_with(roots, &Stages::new())
    }

    pub fn grow_with(self, roots: &[Definition], stages: &Stages) -> Result<Forest> {
        let mut growth = Growth::new(self, roots, stages);
        loop {
            if !growth.unplanned.is_empty() {
                growth.plan_new()?;
            } else if growth.waiting.is_empty() {
                return Ok(Forest { apps: growth.apps });
            } else {
                growth.serve_waiting()?;
            }
        }
    }

    pub fn follows(self, kind: Kind) -> bool {
        kind.is_in_trees() || !matches!(self.scope, Scope::Tree)
    }

    /// The plan of an application as if there were no other.
    pub fn plan_alone(self, definition: &Definition) -> Plan {
        Plan::of(definition, &NothingRendered, self.revision, self.renderer)
    }

    fn wants(self, plan: &Plan) -> bool {
        match self.scope {
            Scope::Tree | Scope::Everything => true,
            Scope::DiscoveryAnd(differing) if differing.contains(&plan.jobs) => true,
            Scope::Discovery | Scope::DiscoveryAnd(_) => {
                plan.jobs.iter().any(|job| job.may_affect_others())
            }
        }
    }
}

/// A forest while it grows. Applications are named by their index.
struct Growth<'a> {
    explorer: Explorer<'a>,
    stages: &'a Stages,
    apps: Vec<App>,
    index: Index,
    recursion: Recursion,
    /// The applications of each root, kind and key.
    by_name: HashMap<(usize, Kind, ObjectKey), Vec<usize>>,
    /// The stored HelmReleases and their patches, by name.
    stored: HashMap<&'a str, Vec<&'a Arc<Object>>>,
    unplanned: Vec<usize>,
    /// Those whose plan has a need.
    waiting: Vec<usize>,
}

impl<'a> Growth<'a> {
    fn new(explorer: Explorer<'a>, roots: &[Definition], stages: &'a Stages) -> Self {
        let mut growth = Self {
            explorer,
            stages,
            apps: Vec::new(),
            index: Index::default(),
            recursion: Recursion::default(),
            by_name: HashMap::new(),
            stored: HashMap::new(),
            unplanned: Vec::new(),
            waiting: Vec::new(),
        };
        for object in &explorer.revision.stored {
            if object.kind() == Kind::HelmRelease.name() {
                growth.stored.entry(object.name()).or_default().push(object);
            }
        }
        for (index, root) in roots.iter().enumerate() {
            growth.push(App::new(root.clone(), None, index));
        }
        growth
    }

    fn push(&mut self, app: App) {
        let name = (app.root, app.definition.kind, app.definition.key.clone());
        let (index, key) = (self.apps.len(), app.definition.key.clone());
        self.by_name.entry(name).or_default().push(index);
        self.unplanned.push(index);
        self.apps.push(app);
        if let Some(stage) = self.stages.get(&(address(&self.apps, index), key)) {
            self.apps[index].definition.stage = stage.clone();
        }
    }

    fn view(&self, viewer: usize, sees_other_roots: bool) -> View<'_> {
        View {
            index: &self.index,
            apps: &self.apps,
            viewer,
            sees_other_roots,
        }
    }

    fn plan(&mut self, indexes: &[usize], sees_other_roots: bool) {
        let Explorer {
            revision, renderer, ..
        } = self.explorer;
        let plan = |&index: &usize| {
            Plan::of(
                &self.apps[index].definition,
                &self.view(index, sees_other_roots),
                revision,
                renderer,
            )
        };
        let plans: Vec<_> = indexes.par_iter().map(plan).collect();
        for (&index, plan) in indexes.iter().zip(plans) {
            self.apps[index].plan = plan;
        }
    }

    fn plan_new(&mut self) -> Result<()> {
        let new = std::mem::take(&mut self.unplanned);
        self.plan(&new, false);
        let (ready, waiting): (Vec<_>, Vec<_>) = new
            .into_iter()
            .partition(|&index| self.apps[index].plan.needs.is_empty());
        self.waiting.extend(waiting);
        self.render_wanted(ready)
    }

    /// Takes one step for the waiting applications, when no other has anything left to do.
    fn serve_waiting(&mut self) -> Result<()> {
        let (served, waiting): (Vec<_>, Vec<_>) = self
            .waiting
            .iter()
            .partition(|&&index| self.has_a_need_met(index));
        if !served.is_empty() {
            (self.unplanned, self.waiting) = (served, waiting);
            return Ok(());
        }
        let suppliers = self.possible_suppliers();
        if !suppliers.is_empty() {
            return self.render(&suppliers);
        }
        // Some have to do without. Those that lack least go first, since they may yet supply the others.
        let urgency = |&index: &usize| {
            let App {
                definition, plan, ..
            } = &self.apps[index];
            (definition.kind == Kind::HelmRelease, plan.needs.len())
        };
        let first = self.waiting.iter().map(urgency).min();
        let (going, waiting): (Vec<_>, Vec<_>) = self
            .waiting
            .iter()
            .partition(|index| Some(urgency(index)) == first);
        self.waiting = waiting;
        self.plan(&going, true);
        self.render_wanted(going)
    }

    fn has_a_need_met(&self, index: usize) -> bool {
        self.apps[index].plan.needs.iter().any(|need| match need {
            Need::Object(reference) => self.view(index, false).find(reference).is_some(),
            Need::Clusters => false,
        })
    }

    /// Any Kustomization may render a ConfigMap or a Secret. So when one is needed, those that were skipped are rendered.
    fn possible_suppliers(&self) -> Vec<usize> {
        let mut needs = self
            .waiting
            .iter()
            .flat_map(|&index| &self.apps[index].plan.needs);
        if !needs.any(|need| matches!(need, Need::Object(reference) if reference.is_to_data())) {
            return Vec::new();
        }
        let waiting: HashSet<_> = self.waiting.iter().collect();
        let was_skipped = |index: &usize| {
            let app = &self.apps[*index];
            matches!(app.definition.kind, Kind::Kustomization | Kind::Folder)
                && app.rendered.is_none()
                && app.stop().is_none()
                && !waiting.contains(index)
        };
        (0..self.apps.len()).filter(was_skipped).collect()
    }

    fn render_wanted(&mut self, indexes: Vec<usize>) -> Result<()> {
        let wanted: Vec<_> = indexes
            .into_par_iter()
            .filter(|&index| self.explorer.wants(&self.apps[index].plan))
            .collect();
        self.render(&wanted)
    }

    fn render(&mut self, indexes: &[usize]) -> Result<()> {
        let renderer = self.explorer.renderer;
        renderer.run_ahead(
            indexes
                .iter()
                .flat_map(|&index| &self.apps[index].plan.jobs),
        );
        let render = |&index: &usize| {
            renderer.render(&self.apps[index].definition, &self.apps[index].plan.jobs)
        };
        let outputs: Vec<Rendered> = indexes.par_iter().map(render).collect();
        for (&index, mut rendered) in indexes.iter().zip(outputs) {
            leave_to_flux(&self.apps[index].definition, &mut rendered);
            self.apps[index].rendered = Some(rendered);
            self.index.add(index, &self.apps[index]);
            self.add_children(index)?;
        }
        ensure!(
            self.apps.len() <= MAX_APPLICATIONS,
            "there are more than the limit of {MAX_APPLICATIONS} applications"
        );
        Ok(())
    }

    fn add_children(&mut self, parent: usize) -> Result<()> {
        let app = &self.apps[parent];
        let root = app.root;
        let files = LazyCell::new(|| HashSet::<_>::from_iter(app.plan.manifests()));
        let children: Vec<_> = app
            .resources()
            .filter_map(|(_, resource)| self.child(resource, app, |file| files.contains(file)))
            .collect();
        if !children.is_empty() {
            self.recursion.check(&self.apps, parent)?;
        }
        for child in children {
            let same_name = self.by_name.get(&(root, child.kind, child.key.clone()));
            let already_found = same_name.into_iter().flatten().copied().find(|&other| {
                self.apps[other].definition.object.json == child.object.json
                    || lineage(&self.apps, parent).any(|ancestor| ancestor == other)
            });
            match already_found {
                Some(other) => self.apps[parent].also_renders.push(other),
                None => self.push(App::new(child, Some(parent), root)),
            }
        }
        Ok(())
    }

    /// `is_read` says whether the parent's output is made from a file.
    fn child(
        &self,
        resource: &Resource,
        parent: &App,
        is_read: impl Fn(&str) -> bool,
    ) -> Option<Definition> {
        let mut child = Definition::of(&resource.object, parent.definition.destination())?;
        if !self.explorer.follows(child.kind) {
            return None;
        }
        child.has_unresolved_variables = resource.job.leaves_unresolved(&child.spec().to_string());
        if child.kind == Kind::HelmRelease {
            let same_name = self
                .stored
                .get(child.key.name.as_str())
                .into_iter()
                .flatten();
            let forms = same_name.filter(|object| object.file().is_some_and(&is_read));
            child.made_from = forms.map(|&object| object.clone()).collect();
        }
        Some(child)
    }
}

/// A folder that holds the Kustomization which builds it is only a bootstrap. That Kustomization has patches and
/// variables of its own, so the folder keeps just it and its sources, and leaves the other objects to it.
fn leave_to_flux(definition: &Definition, rendered: &mut Rendered) {
    let builds_the_folder = |object: &Object| {
        Kind::of(object.group(), object.kind()) == Some(Kind::Kustomization)
            && join("", &object.json["spec"]["path"].as_text())
                .is_ok_and(|path| path == definition.key.name)
    };
    if definition.kind == Kind::Folder
        && rendered
            .resources
            .values()
            .any(|resource| builds_the_folder(&resource.object))
    {
        rendered.resources.retain(|_, resource| {
            builds_the_folder(&resource.object) || !sources_in(&resource.object).is_empty()
        });
    }
}
