//! An Application's `helm` block, as a release.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::capabilities;
use super::source::OpenSource;
use crate::git::{Snapshot, join};
use crate::gitops::model::argo::{Helm, Source, WrittenSource, sources};
use crate::gitops::model::{Definition, typed};
use crate::gitops::plan::chart::{self, Builder};
use crate::gitops::plan::matching_files;
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::{Job, Release, Tools, ValuesInput};
use crate::gitops::repository::without_credentials;
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::manifest::to_yaml;

/// A path in a repository, which may be another source's.
struct Location {
    snapshot: Arc<Snapshot>,
    path: String,
}

impl Location {
    /// The same for two names of one file.
    fn identity(&self) -> Result<(*const Snapshot, String)> {
        Ok((
            Arc::as_ptr(&self.snapshot),
            self.snapshot.resolve(&self.path)?,
        ))
    }
}

pub fn plan(open: &OpenSource<'_>, helm: &Helm, planner: &mut Planner<'_>) -> Result<Job> {
    let mut inputs = value_files(open, helm, planner)?;
    // `valuesObject` replaces `values`. The two are never merged.
    let inline = match &helm.values_object {
        Some(object) => to_yaml(&object.clone().into()),
        None => helm.values.clone(),
    };
    if !inline.is_empty() {
        inputs.push(ValuesInput::Inline(inline.as_bytes().into()));
    }
    inputs.extend(parameters(open, helm));
    for parameter in &helm.file_parameters {
        let name = parameter.name.clone();
        // Helm would take the text after `=` or `,` for the path of a file to read.
        if name.contains(['=', ',']) {
            fail!("the file parameter {name} has = or , in its name");
        }
        let Location { snapshot, path } = locate(open, &parameter.path, planner)?;
        let content = planner.read(&snapshot, &path)?.content;
        inputs.push(ValuesInput::FileParameter { name, content });
    }
    let chart = chart::load(&open.snapshot, &open.folder, Builder::ArgoCd, planner)?;
    let flags = flags(open.application, helm, &planner.renderer.tools)?;
    Ok(Job::Helm(Release {
        chart,
        inputs,
        flags,
        ..Release::default()
    }))
}

/// Of two with one name the last counts, and strings win over the rest.
fn parameters(open: &OpenSource<'_>, helm: &Helm) -> impl Iterator<Item = ValuesInput> {
    let mut by_name = BTreeMap::new();
    for parameter in &helm.parameters {
        let value = escape_commas(&open.expand(&parameter.value));
        by_name.insert((parameter.force_string, parameter.name.clone()), value);
    }
    by_name
        .into_iter()
        .map(|((is_string, name), value)| ValuesInput::Parameter {
            name,
            value,
            is_string,
        })
}

/// Escapes each comma once, so that `--set` does not split the value. A list in braces is left alone.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        value.to_owned()
    } else {
        value.replace("\\,", ",").replace(',', "\\,")
    }
}

fn flags(application: &Definition, helm: &Helm, tools: &Tools) -> Result<Vec<String>> {
    let name = non_empty(&helm.release_name).unwrap_or(&application.key.name);
    let namespace = non_empty(&helm.namespace)
        .or(application.destination())
        .unwrap_or("default");
    let mut flags = Release::name_flags(name, namespace)?;
    let capabilities =
        capabilities::of_source(&helm.kube_version, &helm.api_versions, &tools.capabilities)?;
    flags.extend(capabilities.flags("--"));
    if !helm.skip_crds {
        flags.push("--include-crds".into());
    }
    if helm.skip_tests {
        flags.push("--skip-tests".into());
    }
    if helm.skip_schema_validation {
        flags.push("--skip-schema-validation".into());
    }
    Ok(flags)
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn value_files(
    open: &OpenSource<'_>,
    helm: &Helm,
    planner: &mut Planner<'_>,
) -> Result<Vec<ValuesInput>> {
    let is_url = |entry: &str| entry.contains("://");
    let is_glob = |path: &str| path.contains(['*', '?', '[']);

    // A file that is also named outright takes that position, not a glob's.
    let mut named_outright = HashSet::new();
    for entry in helm.value_files.iter().filter(|entry| !is_url(entry)) {
        named_outright.insert(locate(open, entry, planner)?.identity()?);
    }

    let mut inputs = Vec::new();
    let mut seen = HashSet::new();
    for entry in &helm.value_files {
        if is_url(entry) {
            inputs.push(remote_file(&open.expand(entry), &planner.renderer.tools)?);
            continue;
        }
        let location = locate(open, entry, planner)?;
        let Location { snapshot, path } = &location;
        let mut found = Vec::new();
        if is_glob(path) {
            found = matching_files::expand(snapshot, path)?;
        } else if snapshot.is_file(path) || snapshot.is_folder(path) {
            found.push(path.clone());
        }
        if found.is_empty() && !helm.ignore_missing_value_files {
            fail!("the values file {path} does not exist");
        }
        for file in found {
            if snapshot.is_folder(&file) {
                fail!("the values file {file} is a folder");
            }
            // Argo CD resolves links in a name, but not in what a glob matches.
            let identity = if is_glob(path) {
                (Arc::as_ptr(snapshot), file.clone())
            } else {
                location.identity()?
            };
            let comes_elsewhere = is_glob(path) && named_outright.contains(&identity);
            if !comes_elsewhere && seen.insert(identity) {
                inputs.push(ValuesInput::File(planner.read(snapshot, &file)?));
            }
        }
    }
    Ok(inputs)
}

fn remote_file(url: &str, tools: &Tools) -> Result<ValuesInput> {
    let shown = without_credentials(url);
    if !url.starts_with("https://") && !url.starts_with("http://") {
        not_rendered!("the values file {shown} needs a Helm plugin");
    }
    if !tools.fetch {
        not_rendered!("the values file {shown} is remote; give --fetch to download it");
    }
    Ok(ValuesInput::Url(url.to_owned()))
}

/// Where a file that the `helm` block names is.
fn locate(open: &OpenSource<'_>, entry: &str, planner: &mut Planner<'_>) -> Result<Location> {
    if let Some(Location { snapshot, path }) = in_ref_source(open.application, entry, planner)? {
        return Ok(Location {
            snapshot,
            path: join("", &open.expand(&path))?,
        });
    }
    let path = open.expand(entry);
    let folder = if path.starts_with('/') {
        ""
    } else {
        &open.folder
    };
    Ok(Location {
        snapshot: open.snapshot.clone(),
        path: join(folder, &path)?,
    })
}

/// For `$name/path`, the repository of the source with that `ref`, and the path from its top.
fn in_ref_source(
    application: &Definition,
    entry: &str,
    planner: &mut Planner<'_>,
) -> Result<Option<Location>> {
    let Some((name, path)) = entry
        .strip_prefix('$')
        .and_then(|rest| rest.split_once('/'))
    else {
        return Ok(None);
    };
    for written in sources(application.spec()) {
        let source: Source = typed(written.json, &written.field.to_string())?;
        if source.ref_name != name {
            continue;
        }
        if !source.chart.is_empty() {
            fail!("its source ${name}: a chart cannot lend files");
        }
        let snapshot = planner
            .repository(&source.repo_url, &source.target_revision)
            .map_err(|stop| stop.within(format!("its source ${name}")))?;
        return Ok(Some(Location {
            snapshot,
            path: path.to_owned(),
        }));
    }
    Ok(None)
}

/// Takes this repository's value files for inputs of a source that will not be rendered, so that a change to one shows.
pub fn note_value_files(
    application: &Definition,
    written: &WrittenSource<'_>,
    planner: &mut Planner<'_>,
) {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{?ARGOCD_APP_[A-Z0-9_]+\}?").expect("the pattern is valid")
    });
    let Ok(Source {
        helm: Some(helm),
        chart,
        repo_url,
        path: folder,
        ..
    }) = typed(written.json, "")
    else {
        return;
    };
    let is_local = chart.is_empty() && planner.revision.checkout.is_at(&repo_url);
    let own_files = planner.revision.snapshot.clone();
    for entry in &helm.value_files {
        let entry = VARIABLE.replace_all(entry, "*");
        match in_ref_source(application, &entry, planner) {
            Ok(Some(Location { snapshot, path })) => planner.note_matching(&snapshot, "", &path),
            Ok(None) if is_local && entry.starts_with('/') => {
                planner.note_matching(&own_files, "", &entry)
            }
            Ok(None) if is_local => planner.note_matching(&own_files, &folder, &entry),
            _ => {}
        }
    }
}
