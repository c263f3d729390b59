//! The objects that make other objects, which reports call applications.

use std::sync::Arc;

use serde_json::{Value, json};

use super::json::Fields;
use super::object::Object;
use crate::gitops::stop::Stop;
use crate::monitor::ObjectKey;
use crate::schema::vocabulary;

vocabulary! {
    /// A kind of object that renders to others. A `Folder` is a kustomization or a chart that was given with `--root`.
    Kind {
        Application = "Application",
        ApplicationSet = "ApplicationSet",
        Kustomization = "Kustomization",
        HelmRelease = "HelmRelease",
        ResourceSet = "ResourceSet",
        FluxInstance = "FluxInstance",
        Folder = "Folder",
    }
}

impl Kind {
    /// Other projects use the same names, kustomize among them, so the group decides too.
    pub fn of(group: &str, kind: &str) -> Option<Self> {
        match (group, kind) {
            ("argoproj.io", "Application") => Some(Self::Application),
            ("argoproj.io", "ApplicationSet") => Some(Self::ApplicationSet),
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("fluxcd.controlplane.io", "ResourceSet") => Some(Self::ResourceSet),
            ("fluxcd.controlplane.io", "FluxInstance") => Some(Self::FluxInstance),
            _ => None,
        }
    }

    /// Whether `riskgate tree` has a place for it.
    pub fn is_in_trees(self) -> bool {
        !matches!(
            self,
            Self::HelmRelease | Self::ResourceSet | Self::FluxInstance
        )
    }

    /// Where its tool is usually installed.
    fn usual_namespace(self) -> &'static str {
        match self {
            Self::Application | Self::ApplicationSet => "argocd",
            _ => "flux-system",
        }
    }
}

/// Where a HelmRelease stands in its life, which only a comparison of two revisions can tell.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stage {
    Install,
    #[default]
    Upgrade,
    /// It is upgraded with its chart as of this commit. An error says why git could not tell which that is.
    PackagedAt(Result<String, String>),
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub key: ObjectKey,
    pub object: Arc<Object>,
    /// The stored manifests and patches that its parent's build made it from.
    pub made_from: Vec<Arc<Object>>,
    /// Its parent left a `${VARIABLE}` in it, whose value only the cluster knows.
    pub has_unresolved_variables: bool,
    /// The folder of an overlay that patches it. As it is stored, it is then not what a cluster has.
    pub patched_by: Option<String>,
    pub stage: Stage,
}

impl Definition {
    /// `namespace` is the one that whatever applies `object` would give it.
    pub fn of(object: &Arc<Object>, namespace: Option<&str>) -> Option<Self> {
        let kind = Kind::of(object.group(), object.kind())?;
        // Without `sync` it only installs Flux.
        if kind == Kind::FluxInstance && !object.json["spec"]["sync"].is_set() {
            return None;
        }
        let namespace = object
            .namespace()
            .or(namespace)
            .unwrap_or(kind.usual_namespace());
        Some(Self::new(
            kind,
            ObjectKey::new(namespace, object.name()),
            object.clone(),
        ))
    }

    /// A kustomization or a chart that is applied by hand. Its key reads `./path`.
    pub fn folder(path: &str) -> Self {
        let object = Object::generated(json!({"spec": {"path": path}}));
        Self::new(Kind::Folder, ObjectKey::new(".", path), object)
    }

    fn new(kind: Kind, key: ObjectKey, object: Arc<Object>) -> Self {
        Self {
            kind,
            key,
            object,
            made_from: Vec::new(),
            has_unresolved_variables: false,
            patched_by: None,
            stage: Stage::default(),
        }
    }

    pub fn identity(&self) -> (Kind, &ObjectKey) {
        (self.kind, &self.key)
    }

    pub fn spec(&self) -> &Value {
        &self.object.json["spec"]
    }

    /// Two roots of one name are two clusters. Each has the roots that are stored nearer to it than to the other.
    pub fn is_in_another_cluster<'a>(
        &self,
        other_root: &Self,
        mut roots: impl Iterator<Item = &'a Self>,
    ) -> bool {
        let nearness = |root: &Self| root.object.nearness(&other_root.object);
        self.identity() == other_root.identity()
            || roots
                .any(|twin| twin.identity() == self.identity() && nearness(twin) > nearness(self))
    }

    /// The namespace of rendered objects that name none.
    pub fn destination(&self) -> Option<&str> {
        let target_namespace = self.spec()["targetNamespace"].text();
        match self.kind {
            Kind::Application => self.spec()["destination"]["namespace"].text(),
            Kind::Kustomization => target_namespace,
            Kind::HelmRelease => target_namespace.or(Some(&self.key.namespace)),
            Kind::ApplicationSet | Kind::ResourceSet | Kind::FluxInstance => {
                Some(&self.key.namespace)
            }
            Kind::Folder => None,
        }
    }

    /// Whether it names something to render. A patch to a definition looks like one but does not,
    /// and nor does a file that a chart fills in with `tpl`.
    pub fn is_whole(&self) -> bool {
        let spec = self.spec();
        let has_any = |fields: &[&str]| fields.iter().any(|field| spec[field].is_set());
        let names_a_source = match self.kind {
            Kind::HelmRelease => {
                spec["chartRef"].is_set() || spec["chart"]["spec"]["sourceRef"].is_set()
            }
            Kind::ResourceSet | Kind::FluxInstance | Kind::Folder => true,
            _ => has_any(&[
                "source",
                "sources",
                "sourceHydrator",
                "generators",
                "sourceRef",
            ]),
        };
        let is_a_template = |source: &Value| {
            ["path", "repoURL"]
                .iter()
                .any(|field| source[field].as_text().contains("{{"))
        };
        names_a_source
            && !spec["sources"]
                .items()
                .chain([&spec["source"], spec])
                .any(is_a_template)
    }

    /// A failure proves nothing while a variable is unresolved, since that may be its cause.
    pub fn qualify(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Failed(reason) if self.has_unresolved_variables => Stop::NotRendered(format!(
                "it holds variables that only the cluster knows (give --var), and without them: {reason}"
            )),
            other => other,
        }
    }
}
