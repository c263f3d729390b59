//! Picks out of a file its RiskMonitors, misspelt ones too, its Deployments and ConfigMaps, and its policies.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::defined_in::DefinedIn;
use super::outline::Outline;
use super::overrides::Override;
use super::patches;
use super::policy_objects::PolicyObject;
use super::runtime_parts::RuntimePart;
use crate::manifest::{DataLoss, FileError, Node, Source};
use crate::monitor::Monitor;
use crate::text::shown;
use crate::unseen::{Cause, Unseen};

pub struct ManifestFile {
    pub(super) source: Source,
    pub defined_in: DefinedIn,
    /// Each monitor, with the document that knows where its fields were written.
    pub(super) found: Vec<(Node, Monitor)>,
    pub(super) runtime_parts: Vec<(Node, RuntimePart)>,
    pub(super) policies: Vec<(Node, PolicyObject)>,
    pub(super) overrides: Vec<Override>,
    /// Documents that are no monitors.
    pub(super) skipped: usize,
    pub errors: Vec<FileError>,
    /// Where a document that is skipped patches or embeds a monitor.
    unrendered: Vec<FileError>,
}

impl ManifestFile {
    /// If `strict`, a document that is no Kubernetes object is an error, as it is to kubectl.
    /// Otherwise it is skipped, since a folder also holds values files and the like.
    pub fn read(source: Source, default_namespace: &str, strict: bool) -> Self {
        let mut file = Self::parse(source, default_namespace, DataLoss::Refuse, strict);
        if file.found.len() > 1 {
            file.refuse_duplicates();
        }
        file
    }

    /// What kubectl made of a file that was applied earlier, whatever it lost in doing so.
    pub fn as_applied(source: Source, default_namespace: &str) -> Self {
        Self::parse(source, default_namespace, DataLoss::Imitate, false)
    }

    pub fn unreadable(error: FileError) -> Self {
        Self {
            source: Source::new(&error.file, ""),
            defined_in: DefinedIn::default(),
            found: Vec::new(),
            runtime_parts: Vec::new(),
            policies: Vec::new(),
            overrides: Vec::new(),
            skipped: 0,
            errors: vec![error],
            unrendered: Vec::new(),
        }
    }

    /// Sets the path by which this file is matched with its other version.
    pub fn paired_as(mut self, path: Option<String>) -> Self {
        for (_, part) in &mut self.runtime_parts {
            part.defined_in.path.clone_from(&path);
        }
        for (_, policy) in &mut self.policies {
            policy.path.clone_from(&path);
        }
        self.defined_in.path = path;
        self
    }

    pub fn monitors(&self) -> impl Iterator<Item = &Monitor> {
        self.found.iter().map(|(_, monitor)| monitor)
    }

    pub fn into_monitors(self) -> impl Iterator<Item = Monitor> {
        self.found.into_iter().map(|(_, monitor)| monitor)
    }

    /// What may keep [`Self::monitors`] from being all that this file deploys.
    pub fn unseen(&self) -> impl Iterator<Item = Unseen> {
        let unrendered = self.unrendered.iter().filter(|_| self.errors.is_empty());
        let unrendered = unrendered.map(|error| Cause::NotRendered.at(error.clone()));
        self.errors
            .iter()
            .cloned()
            .map(Unseen::from)
            .chain(unrendered)
    }

    /// Each way in which one of its monitors does not fit the schema.
    pub fn schema_errors(&self) -> impl Iterator<Item = FileError> {
        self.found.iter().flat_map(|(node, monitor)| {
            monitor.violations().map(|violation| {
                self.source
                    .field_error(node, &violation.field, &violation.message)
            })
        })
    }

    pub fn runtime_parts(&self) -> impl Iterator<Item = &RuntimePart> {
        self.runtime_parts.iter().map(|(_, part)| part)
    }

    pub fn policies(&self) -> impl Iterator<Item = &PolicyObject> {
        self.policies.iter().map(|(_, policy)| policy)
    }

    pub fn forget_policies(&mut self) {
        self.policies.clear();
    }

    fn parse(source: Source, default_namespace: &str, loss: DataLoss, strict: bool) -> Self {
        let name = source.name().to_owned();
        let mut file = Self {
            source,
            defined_in: DefinedIn {
                path: Some(name.clone()),
                name,
                ..DefinedIn::default()
            },
            found: Vec::new(),
            runtime_parts: Vec::new(),
            policies: Vec::new(),
            overrides: Vec::new(),
            skipped: 0,
            errors: Vec::new(),
            unrendered: Vec::new(),
        };
        match file.source.objects(loss) {
            Ok(nodes) => {
                // Most files have one monitor, and an unreserved list would take room for four.
                file.found.reserve_exact(1);
                let may_patch = LazyCell::new(|| {
                    loss == DataLoss::Refuse && patches::may_be_about_a_monitor(file.source.text())
                });
                let others = nodes.iter().filter(|node| !is_monitor(node) && *may_patch);
                let unrendered = others.filter_map(|node| unrendered_monitor(&file.source, node));
                file.unrendered = unrendered.collect();
                for node in nodes {
                    file.add(node, default_namespace, strict);
                }
            }
            Err(error) => file.errors.push(error),
        }
        file
    }

    fn add(&mut self, node: Node, default_namespace: &str, strict: bool) {
        if is_monitor(&node) {
            let monitor = Monitor::from_manifest(node.to_json(), default_namespace);
            self.found.push((node, monitor));
        } else if node
            .items()
            .is_some_and(|items| items.iter().any(is_monitor))
        {
            self.refuse(
                &node,
                "kubectl does not read a bare list; separate the objects with `---`",
            );
        } else if strict && node.text("kind").is_none() {
            self.refuse(
                &node,
                "this document is no Kubernetes object: it has no kind",
            );
        } else {
            self.skipped += 1;
            self.overrides.extend(Override::find(&self.source, &node));
            self.add_other(node, default_namespace);
        }
    }

    /// Only a document of a kind that is judged is converted to JSON.
    fn add_other(&mut self, node: Node, default_namespace: &str) {
        let (api_version, kind) = (node.text("apiVersion"), node.text("kind"));
        if PolicyObject::is_one(api_version, kind) {
            let policy = PolicyObject {
                path: self.defined_in.path.clone(),
                json: node.to_json(),
            };
            self.policies.push((node, policy));
        } else if RuntimePart::kind_of(api_version, kind).is_some()
            && let Some(part) =
                RuntimePart::read(&node.to_json(), default_namespace, &self.defined_in)
        {
            self.runtime_parts.push((node, part));
        }
    }

    fn refuse(&mut self, node: &Node, message: &str) {
        self.errors
            .push(self.source.error_at(node.span.start(), message));
    }

    fn refuse_duplicates(&mut self) {
        let mut lines = HashMap::new();
        for (node, monitor) in &self.found {
            // The schema rule reports a missing name.
            if monitor.name().is_empty() {
                continue;
            }
            let start = node.span.start();
            if let Some(earlier) = lines.insert(monitor.key(), self.source.line_number(start)) {
                let message = format!(
                    "{} is defined twice (also on line {earlier}); the later would silently win",
                    shown(&monitor.key().to_string())
                );
                self.errors.push(self.source.error_at(start, message));
            }
        }
    }
}

fn is_monitor(node: &Node) -> bool {
    Outline::from(node).resembles_a_monitor()
}

fn unrendered_monitor(source: &Source, document: &Node) -> Option<FileError> {
    let (field, what_it_does) = patches::find(&document.to_json())?;
    Some(source.error_at(
        document.locate(&field).start(),
        format_args!("this {what_it_does}, and is not rendered here; use `riskgate diff`, give the rendered text, or list the file in .riskgateignore"),
    ))
}
