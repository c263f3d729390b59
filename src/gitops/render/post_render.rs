//! What Flux does with Helm's output before it applies it.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::kustomize::Build;
use super::tools::Tools;
use crate::git::File;
use crate::gitops::model::flux::{KustomizePostRenderer, PostRenderStrategy};
use crate::gitops::model::{Fields, parse};
use crate::gitops::stop::{Result, not_rendered};
use crate::manifest::{DataLoss, Node, Source, to_yaml};
use crate::monitor::GROUP;

const HOOK: &str = "helm.sh/hook";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PostRendering {
    pub renderers: Vec<KustomizePostRenderer>,
    /// Without one, Flux 2.8 keeps hooks from post renderers, and later versions do not.
    pub strategy: Option<PostRenderStrategy>,
}

impl PostRendering {
    /// Hooks come first, so that an object which stays counts over its twin among them.
    pub fn apply(&self, manifests: &str, tools: &Tools) -> Result<String> {
        let (mut hooks, mut others) = (String::new(), String::new());
        for document in manifests.split_inclusive("\n---\n") {
            let list = if is_a_hook(document)? {
                &mut hooks
            } else {
                &mut others
            };
            list.extend([document, "\n---\n"]);
        }
        if hooks.contains(GROUP) {
            self.refuse_a_doubtful_hook(&hooks, &others)?;
        }
        let parts = match self.strategy {
            None | Some(PostRenderStrategy::NoHooks) => [hooks, self.pass(others, tools)?],
            Some(PostRenderStrategy::Separate) => {
                [self.pass(hooks, tools)?, self.pass(others, tools)?]
            }
            Some(PostRenderStrategy::Combined) => return self.pass(hooks + &others, tools),
        };
        Ok(parts.join("\n---\n"))
    }

    /// For `hooks` among which is a monitor or a marked object, which must be judged as it is applied.
    fn refuse_a_doubtful_hook(&self, hooks: &str, others: &str) -> Result<()> {
        if self.strategy.is_none() && !self.renderers.is_empty() {
            not_rendered!(
                "a monitor or a runtime is a Helm hook, and only some versions of Flux give those to post renderers; set spec.postRenderStrategy"
            );
        }
        let read = |text: &str| Source::new("the output", text).objects(DataLoss::Imitate);
        let others = HashSet::<_>::from_iter(read(others)?.iter().filter_map(identity));
        let has_a_twin = |hook: &Node| {
            hook.to_json().to_string().contains(GROUP)
                && identity(hook).is_some_and(|id| others.contains(&id))
        };
        if read(hooks)?.iter().any(has_a_twin) {
            not_rendered!("a monitor or a runtime is rendered twice, once as a Helm hook");
        }
        Ok(())
    }

    /// Flux labels every release with kustomize, so that runs here too wherever it might refuse the manifests.
    fn pass(&self, mut manifests: String, tools: &Tools) -> Result<String> {
        if self.renderers.is_empty() && has_a_repetition(&manifests) {
            kustomize(&manifests, &KustomizePostRenderer::default(), tools)
                .map_err(|stop| stop.within("Flux passes each release through kustomize"))?;
        }
        for renderer in &self.renderers {
            manifests = kustomize(&manifests, renderer, tools)
                .map_err(|stop| stop.within("its post renderer"))?;
        }
        Ok(manifests)
    }
}

fn is_a_hook(document: &str) -> Result<bool> {
    Ok(document.contains(HOOK)
        && parse("the output", document.as_bytes())?["metadata"]["annotations"][HOOK].is_set())
}

/// Whether a key or an object is there twice, which Helm lets pass.
fn has_a_repetition(manifests: &str) -> bool {
    let Ok(objects) = Source::new("the output", manifests).objects(DataLoss::Refuse) else {
        return true;
    };
    let mut seen = HashSet::new();
    !objects
        .iter()
        .filter_map(identity)
        .all(|id| seen.insert(id))
}

/// `None` for a CRD, since Flux applies those of a chart's `crds/` by themselves.
fn identity(object: &Node) -> Option<[String; 4]> {
    let (kind, metadata) = (object.text("kind")?, object.get("metadata")?);
    let parts = [
        object.text("apiVersion"),
        Some(kind),
        metadata.text("namespace"),
        metadata.text("name"),
    ];
    (kind != "CustomResourceDefinition")
        .then(|| parts.map(|part| part.unwrap_or_default().to_owned()))
}

fn kustomize(manifests: &str, renderer: &KustomizePostRenderer, tools: &Tools) -> Result<String> {
    let kustomization: Value =
        json!({"resources": ["helm.yaml"], "patches": renderer.patches, "images": renderer.images});
    let files = [
        ("kustomization.yaml", &*to_yaml(&kustomization)),
        ("helm.yaml", manifests),
    ];
    let build = Build {
        generated: (files.map(|(name, text)| (name.to_owned(), File::new(name, text)))).into(),
        ..Build::default()
    };
    Ok(String::from_utf8_lossy(&build.run(tools)?.stdout).into_owned())
}
