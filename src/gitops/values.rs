//! The values of one application, found by its name.

use anyhow::anyhow;

use crate::gitops::discovery::{App, Forest, Roots, Scope};
use crate::gitops::model::Kind;
use crate::gitops::plan::Revision;
use crate::gitops::provenance::{Layers, Leaf};
use crate::gitops::render::Renderer;
use crate::gitops::secrets::Collector;
use crate::gitops::stop::Stop;
use crate::text::{escape, listed, nearest, shown};

pub struct AppValues {
    /// The leaves of each Helm source, with secrets masked.
    pub sources: Vec<Vec<Leaf>>,
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    /// The application is there, and broken.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

/// `wanted` is a name, `namespace/name`, or the end of an address such as `prod/root.yaml/root/api`.
pub fn values_of(
    wanted: &str,
    roots: &Roots,
    revision: &Revision<'_>,
    renderer: &Renderer,
) -> Result<AppValues, LookupError> {
    let forest = roots.discover(revision, renderer, Scope::Discovery)?;
    let app = find(wanted, &forest)?;
    let key = &app.definition.key;

    let rendered = renderer.render(&app.definition, &app.plan.jobs);
    let mut collector = Collector::default();
    let secret_paths = collector.add_application(&[(app, Some(&rendered))]);
    let secrets = collector.finish();
    let explain = |stop: Stop| {
        let reason = secrets.mask(&stop.to_string());
        match stop {
            Stop::Failed(_) => LookupError::Failed(format!("{key} fails to render: {reason}")),
            Stop::NotRendered(_) | Stop::MissingTool(_) => {
                anyhow!("{key} is not rendered: {reason}").into()
            }
        }
    };

    let helm_sources = Layers::of(app);
    if helm_sources.is_empty() {
        return Err(match rendered.stop {
            Some(stop) => explain(stop),
            None => anyhow!("{key} has no Helm source, so it has no values").into(),
        });
    }
    let mut sources = Vec::new();
    for layers in &helm_sources {
        let mut leaves = layers.leaves(renderer).map_err(explain)?;
        for leaf in &mut leaves {
            secrets.mask_leaf(leaf, &secret_paths);
        }
        sources.push(leaves);
    }

    let mut warnings = app.plan.warnings.clone();
    if let Some(stop) = &rendered.stop {
        warnings.push(format!(
            "it does not render in full, so a value that would reach a Secret is masked only if its key is secret-like: {stop}"
        ));
    }
    let warnings = warnings
        .iter()
        .map(|warning| secrets.mask(warning))
        .collect();
    Ok(AppValues { sources, warnings })
}

fn find<'a>(wanted: &str, forest: &'a Forest) -> anyhow::Result<&'a App> {
    let name = wanted.rsplit('/').next().unwrap_or(wanted);
    let is_meant = |&index: &usize| {
        let key = &forest.apps[index].definition.key;
        let address = || format!("/{}", forest.address(index));
        key.name == name
            && (key.to_string() == wanted || address().ends_with(&format!("/{wanted}")))
    };
    let mut found: Vec<_> = (0..forest.apps.len()).filter(is_meant).collect();

    // A parent often has the name of its child, and only the child has values.
    let has_values = |&index: &usize| {
        let app = &forest.apps[index];
        app.definition.kind == Kind::HelmRelease || !Layers::of(app).is_empty()
    };
    if found.iter().any(has_values) {
        found.retain(|&index| {
            matches!(
                forest.apps[index].definition.kind,
                Kind::Application | Kind::HelmRelease | Kind::Folder
            )
        });
    }
    match found[..] {
        [only] => Ok(&forest.apps[only]),
        [] => Err(not_found(wanted, name, forest)),
        _ => Err(ambiguous(wanted, &found, forest)),
    }
}

fn not_found(wanted: &str, name: &str, forest: &Forest) -> anyhow::Error {
    let names = forest
        .apps
        .iter()
        .map(|app| app.definition.key.name.as_str());
    let mut hint = match nearest(name, names.clone()) {
        Some(similar) => format!("did you mean {}?", shown(similar)),
        None => format!("there are {}", listed(names)),
    };
    let unrendered: Vec<_> = forest
        .apps
        .iter()
        .filter(|app| app.stop().is_some())
        .map(|app| &app.definition.key.name)
        .collect();
    if !unrendered.is_empty() {
        let names = listed(unrendered);
        hint += &format!(" (these could not be rendered, and may lead to it: {names})");
    }
    anyhow!("there is no application {}; {hint}", shown(wanted))
}

fn ambiguous(wanted: &str, candidates: &[usize], forest: &Forest) -> anyhow::Error {
    let mut message = format!("{} is ambiguous; name one of these:", shown(wanted));
    for &index in candidates {
        let address = forest.address(index);
        let key = forest.apps[index].definition.key.to_string();
        message += &format!("\n  {} ({})", escape(&address), escape(&key));
    }
    anyhow!(message)
}
