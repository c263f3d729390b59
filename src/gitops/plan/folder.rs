//! A root that is a folder, as `kubectl apply -k`, `helm install` or Flux would take it.

use serde_json::{Value, json};

use super::chart::{self, Builder};
use super::flux::scan;
use super::kustomize::{self, file_in};
use super::planner::Planner;
use super::settings::KustomizeOptions;
use crate::git::join;
use crate::gitops::render::{Job, Release};
use crate::gitops::stop::Result;

pub fn plan(folder: &str, planner: &mut Planner<'_>) -> Result<Job> {
    let snapshot = planner.revision.snapshot.clone();
    let has_a_kustomization = file_in(&snapshot, folder).is_some();
    if has_a_kustomization || !snapshot.is_file(&join(folder, "Chart.yaml")?) {
        // It may be the folder of a Flux cluster, and Flux lets a kustomization load any file of the repository.
        let options = KustomizeOptions {
            unrestricted: true,
            ..planner.settings.kustomize_options
        };
        let list_its_files = |kustomization: &mut Value| {
            if !has_a_kustomization {
                *kustomization = json!({"resources": scan(&snapshot, folder)?});
            }
            Ok(())
        };
        return kustomize::plan(&snapshot, folder, options, planner, list_its_files)
            .map(Job::Kustomize);
    }
    let chart = chart::load(&snapshot, folder, Builder::ArgoCd, planner)?;
    let name = chart.metadata("Chart.yaml").name;
    let mut flags = Release::name_flags(&name, "default")?;
    flags.extend(planner.renderer.tools.capabilities.flags("--"));
    flags.push("--include-crds".into());
    Ok(Job::Helm(Release {
        chart,
        flags,
        ..Release::default()
    }))
}
