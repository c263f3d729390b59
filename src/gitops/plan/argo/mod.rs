//! How Argo CD renders an Application, and what an ApplicationSet generates.

mod capabilities;
mod directory;
mod helm;
mod kustomize;
mod set;
mod source;

pub use set::plan_set;

use super::kustomize::file_in;
use super::planner::Planner;
use crate::git::join;
use crate::gitops::model::Definition;
use crate::gitops::model::argo::{Directory, Helm, Kustomize, sources};
use crate::gitops::render::Job;
use crate::gitops::stop::{Result, fail, not_rendered};
use source::OpenSource;

/// Adds a job for each source that renders something, in order.
pub fn plan_application(application: &Definition, planner: &mut Planner<'_>) {
    for written in sources(application.spec()) {
        if written.is_only_a_ref() {
            continue;
        }
        planner.add(|planner| {
            let job = OpenSource::open(application, &written, planner).and_then(|open| {
                plan_source(&open, planner)
                    .inspect_err(|_| planner.note_folder(&open.snapshot, &open.folder))
            });
            job.inspect_err(|_| helm::note_value_files(application, &written, planner))
        });
    }
}

fn plan_source(open: &OpenSource<'_>, planner: &mut Planner<'_>) -> Result<Job> {
    let source = &open.source;
    match (
        &source.helm,
        &source.kustomize,
        &source.directory,
        &source.plugin,
    ) {
        (None, None, None, None) => plan_by_content(open, planner),
        (Some(helm), None, None, None) => helm::plan(open, helm, planner),
        (None, Some(kustomize), None, None) => kustomize::plan(open, kustomize, planner),
        (None, None, Some(directory), None) => directory::plan(open, directory, planner),
        (None, None, None, Some(plugin)) => {
            let name = &plugin.name;
            if planner.settings.kustomize_plugins.contains(name) {
                return kustomize::plan(open, &Kustomize::default(), planner);
            }
            if name.is_empty() {
                not_rendered!(
                    "its source needs a config management plugin; if that only runs kustomize, give --plugin =kustomize"
                );
            }
            not_rendered!(
                "its source needs the config management plugin {name}; if that only runs kustomize, give --plugin {name}=kustomize"
            )
        }
        _ => fail!(
            "its source has several types: only one of helm, kustomize, directory and plugin may be given"
        ),
    }
}

/// Without a block that says so, the files in the folder decide the type.
fn plan_by_content(open: &OpenSource<'_>, planner: &mut Planner<'_>) -> Result<Job> {
    open.refuse_linked_folder()?;
    let has_chart = open.snapshot.is_file(&join(&open.folder, "Chart.yaml")?);
    // Argo CD goes through the names in order and the last counts, so a kustomization wins.
    if file_in(&open.snapshot, &open.folder).is_some() {
        kustomize::plan(open, &Kustomize::default(), planner)
    } else if has_chart {
        helm::plan(open, &Helm::default(), planner)
    } else {
        directory::plan(open, &Directory::default(), planner)
    }
}
