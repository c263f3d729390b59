//! One source of an Application: its files, its override files and its build environment.

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::git::{Snapshot, join};
use crate::gitops::model::argo::{Directory, Helm, Kustomize, Source, WrittenSource};
use crate::gitops::model::{Definition, Fields, typed, with_usual_case};
use crate::gitops::plan::chart;
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::Pull;
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::manifest::merge_patch;

/// `$$`, `${NAME}` or `$NAME`, as Go's `os.Expand` has them.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:\{([^}]*)\}|([0-9*#$@!?-]|[A-Za-z_][A-Za-z0-9_]*))")
        .expect("the pattern is valid")
});

/// A source whose files have been found.
pub struct OpenSource<'a> {
    pub application: &'a Definition,
    /// With the override files in its folder applied.
    pub source: Source,
    pub snapshot: Arc<Snapshot>,
    /// Without links.
    pub folder: String,
    /// What Argo CD calls the application: `NAMESPACE_NAME` if it is outside Argo CD's own namespace.
    instance_name: String,
    commit: &'a str,
}

impl<'a> OpenSource<'a> {
    pub fn open<'p: 'a>(
        application: &'a Definition,
        written: &WrittenSource<'_>,
        planner: &mut Planner<'p>,
    ) -> Result<Self> {
        let place = written.field.to_string();
        let source: Source = typed(written.json, &place)?;
        let (snapshot, folder) = locate(&source, planner)?;
        let instance_name = instance_name(application, written, &snapshot, &folder, planner)?;

        let mut json = without_empty_blocks(written.json.clone(), &source);
        for name in [
            ".argocd-source.yaml".to_owned(),
            format!(".argocd-source-{instance_name}.yaml"),
        ] {
            let path = join(&folder, &name)?;
            if snapshot.is_file(&path) {
                let overrides = overrides(planner.read_json(&snapshot, &path)?, &path)?;
                json = with_usual_case(merge_patch(json, overrides), &path)?;
            }
        }
        Ok(Self {
            application,
            source: typed(&json, &format!("{place} with its override files"))?,
            snapshot,
            folder,
            instance_name,
            commit: &planner.revision.checkout.commit,
        })
    }

    /// Argo CD's walk of a folder does not enter a link, even at its start.
    pub fn refuse_linked_folder(&self) -> Result<()> {
        let path = &self.source.path;
        if self.snapshot.is_link(path) {
            not_rendered!(
                "its path {path} is a symbolic link, in which Argo CD may find nothing; name {}",
                self.folder
            );
        }
        Ok(())
    }

    /// Replaces the `$ARGOCD_APP_…` variables. An unknown one is empty, and `$$` is a dollar sign.
    pub fn expand(&self, text: &str) -> String {
        let replace = |found: &Captures<'_>| {
            let (_, [name]) = found.extract();
            self.variable(name)
        };
        VARIABLE.replace_all(text, replace).into_owned()
    }

    fn variable(&self, name: &str) -> String {
        let short_commit = |length| self.commit.chars().take(length).collect();
        match name {
            "$" => "$".to_owned(),
            "ARGOCD_APP_NAME" => self.instance_name.clone(),
            "ARGOCD_APP_NAMESPACE" => self.application.destination().unwrap_or("").to_owned(),
            "ARGOCD_APP_PROJECT_NAME" => self.application.spec()["project"].as_text(),
            "ARGOCD_APP_REVISION" => self.commit.to_owned(),
            "ARGOCD_APP_REVISION_SHORT" => short_commit(7),
            "ARGOCD_APP_REVISION_SHORT_8" => short_commit(8),
            "ARGOCD_APP_SOURCE_REPO_URL" => self.source.repo_url.clone(),
            "ARGOCD_APP_SOURCE_PATH" => self.source.path.clone(),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.source.target_revision.clone(),
            _ => String::new(),
        }
    }
}

/// The files of the source's repository or chart, and its folder among them.
fn locate(source: &Source, planner: &mut Planner<'_>) -> Result<(Arc<Snapshot>, String)> {
    let Source {
        repo_url,
        target_revision,
        path,
        chart: chart_name,
        ..
    } = source;
    if repo_url.is_empty() {
        fail!("it has no source with a repoURL");
    }
    if !chart_name.is_empty() {
        let pull = Pull {
            repository: repo_url.clone(),
            name: chart_name.clone(),
            version: target_revision.clone(),
            plain_http: false,
        };
        let files = chart::download(&pull, planner)?.files.into_values();
        let snapshot = Snapshot::of_files(files.map(|file| (file.origin, file.content)));
        return Ok((Arc::new(snapshot), chart_name.clone()));
    }
    let snapshot = planner.repository(repo_url, target_revision)?;
    if path.starts_with('/') {
        fail!("its path {path} is absolute, which Argo CD refuses");
    }
    let folder = snapshot.resolve(path)?;
    if !snapshot.is_folder(&folder) {
        fail!("its path {path} does not exist");
    }
    planner.note_links(&snapshot, path);
    Ok((snapshot, folder))
}

fn instance_name(
    application: &Definition,
    written: &WrittenSource<'_>,
    snapshot: &Snapshot,
    folder: &str,
    planner: &mut Planner<'_>,
) -> Result<String> {
    let (namespace, name) = (&application.key.namespace, &application.key.name);
    let qualified = format!("{namespace}_{name}");
    let has_override_file = |name: &str| {
        join(folder, &format!(".argocd-source-{name}.yaml"))
            .is_ok_and(|path| snapshot.is_file(&path))
    };
    let is_outside = match &planner.settings.argocd_namespace {
        Some(own) => own != namespace,
        None if namespace == "argocd" => false,
        None if has_override_file(&qualified) => true,
        None => {
            if has_override_file(name) || written.json.to_string().contains("ARGOCD_APP_NAME") {
                planner.warn(format!("this assumes that Argo CD runs in the namespace {namespace}; give --argocd-namespace to be sure"));
            }
            false
        }
    };
    Ok(if is_outside { qualified } else { name.clone() })
}

/// Argo CD drops a block that holds only defaults, except that of a plugin.
fn without_empty_blocks(mut json: Value, source: &Source) -> Value {
    let blocks = [
        ("helm", source.helm == Some(Helm::default())),
        ("kustomize", source.kustomize == Some(Kustomize::default())),
        (
            "directory",
            source.directory == Some(Directory::default()) && !json["directory"].is_set(),
        ),
    ];
    for (name, is_empty) in blocks {
        if is_empty {
            json[name] = Value::Null;
        }
    }
    json
}

/// What an override file may change. It cannot move the source.
fn overrides(document: Value, path: &str) -> Result<Value> {
    let Value::Object(mut fields) = document else {
        fail!("{path} is not a mapping");
    };
    let fixed = ["repourl", "path", "chart", "targetrevision"];
    fields.retain(|name, _| !fixed.contains(&&*name.to_lowercase()));
    Ok(fields.into())
}
