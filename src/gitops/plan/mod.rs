//! Argo CD's and Flux's rules, which turn a definition into jobs.

mod argo;
mod catalog;
mod chart;
mod flux;
mod folder;
mod installation;
pub mod kustomize;
mod matching_files;
mod planner;
mod revision;
mod schema;
mod settings;

pub use catalog::{Catalog, Need, NothingRendered};
pub use installation::Package;
pub use planner::Plan;
pub use revision::{Revision, unreadable_warning};
pub use settings::{ClusterFile, KustomizeOptions, Settings};

use crate::gitops::model::{Definition, Kind};
use crate::gitops::render::Renderer;
use crate::gitops::stop::not_rendered;
use planner::Planner;

impl Plan {
    pub fn of(
        definition: &Definition,
        catalog: &dyn Catalog,
        revision: &Revision<'_>,
        renderer: &Renderer,
    ) -> Self {
        let mut planner = Planner::new(definition, catalog, revision, renderer);
        if let Some(overlay) = &definition.patched_by {
            planner.add(|_| {
                not_rendered!("it is a base that the overlay {overlay} patches, so it is no root; give --root with each overlay that is applied")
            });
            return planner.finish();
        }
        match definition.kind {
            Kind::Application => argo::plan_application(definition, &mut planner),
            Kind::ApplicationSet => argo::plan_set(definition, &mut planner),
            Kind::Kustomization => planner.add(|planner| flux::plan_kustomization(definition, planner)),
            Kind::HelmRelease => planner.add(|planner| flux::plan_release(definition, planner)),
            Kind::Folder => planner.add(|planner| folder::plan(&definition.key.name, planner)),
            Kind::ResourceSet | Kind::FluxInstance => planner.add(|_| {
                not_rendered!("what Flux Operator makes of a {} is not rendered; give what it makes with --root", definition.kind)
            }),
        }
        planner.finish()
    }
}
