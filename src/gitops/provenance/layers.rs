//! A release's sources of values, parsed, from the weakest to the strongest.

use std::borrow::Cow;

use serde_json::Value;

use super::parameters;
use crate::git::{Content, File};
use crate::gitops::discovery::App;
use crate::gitops::model::{Definition, Fields, Kind, argo, at, each_leaf, scalars};
use crate::gitops::render::{Chart, Job, Release, ValuesInput};
use crate::manifest::{DataLoss, FieldPath, Node, Source, to_yaml};

/// The keys that lead to a value.
type Keys = Vec<String>;

pub struct Layers<'a> {
    pub release: &'a Release,
    pub(super) application: &'a Definition,
    /// The way to the part of the application that holds its inline values.
    pub(super) block: FieldPath,
    pub(super) chart: Cow<'a, Chart>,
    pub(super) layers: Vec<Layer>,
    /// The values that turn subcharts on and off.
    pub(super) switches: Vec<Keys>,
}

/// A values file, the inline values, or one parameter.
pub(super) struct Layer {
    pub source: LayerSource,
    /// Where its values go among the top chart's. A subchart with several aliases has several places.
    prefixes: Vec<Keys>,
    documents: Vec<Value>,
    /// Its text and the places of its documents, if it is YAML.
    pub parsed: Option<(Source, Vec<Node>)>,
}

pub(super) enum LayerSource {
    /// The path of a `values.yaml` in the chart.
    Defaults(String),
    /// An index into the release's inputs.
    Input(usize),
}

/// The place of one value in one layer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueRef {
    pub(super) layer: usize,
    pub(super) document: usize,
    pub(super) keys: Keys,
}

impl ValueRef {
    pub fn precedence(&self) -> (usize, usize) {
        (self.layer, self.document)
    }
}

impl Layer {
    fn new(source: LayerSource, documents: Vec<Value>) -> Self {
        Self {
            source,
            prefixes: vec![Keys::new()],
            documents,
            parsed: None,
        }
    }

    /// A file that does not parse has no values here. Helm reports it, or its values stay unverified.
    fn parse(source: LayerSource, name: &str, content: &[u8]) -> Self {
        let mut layer = Self::new(source, Vec::new());
        if let Ok(text) = Source::decode(name, content)
            && let Ok(nodes) = text.documents(DataLoss::Imitate)
        {
            layer.documents = nodes.iter().map(Node::to_json).collect();
            layer.parsed = Some((text, nodes));
        }
        layer
    }

    fn of_input(index: usize, input: &ValuesInput) -> Self {
        let source = LayerSource::Input(index);
        match input {
            ValuesInput::File(file) | ValuesInput::Defaults(file) => {
                Self::parse(source, &file.origin, &file.content)
            }
            ValuesInput::Inline(content) => Self::parse(source, "", content),
            ValuesInput::Url(_) => Self::new(source, Vec::new()),
            ValuesInput::Parameter {
                name,
                value,
                is_string,
            } => Self::new(
                source,
                vec![parameters::nest(name, parameters::typed(value, *is_string))],
            ),
            ValuesInput::FileParameter { name, content } => Self::new(
                source,
                vec![parameters::nest(
                    name,
                    String::from_utf8_lossy(content).into(),
                )],
            ),
        }
    }
}

impl<'a> Layers<'a> {
    /// One for each Helm source of `app`.
    pub fn of(app: &'a App) -> Vec<Self> {
        let definition = &app.definition;
        let mut blocks = vec![FieldPath::of(["spec"])];
        if definition.kind == Kind::Application {
            let sources = argo::sources(definition.spec())
                .into_iter()
                .filter(|source| !source.is_only_a_ref());
            blocks = sources.map(|source| source.field.key("helm")).collect();
        }
        let mut all = Vec::new();
        for (block, job) in blocks.into_iter().zip(&app.plan.jobs) {
            if let Job::Helm(release) = &**job {
                all.push(Self::new(release, definition, block));
            }
        }
        all
    }

    fn new(release: &'a Release, application: &'a Definition, block: FieldPath) -> Self {
        let chart = release.chart.unpacked();
        let mut all = Self {
            release,
            application,
            block,
            chart,
            layers: Vec::new(),
            switches: Vec::new(),
        };
        all.add_defaults("", vec![Keys::new()]);
        for (index, input) in release.inputs.iter().enumerate() {
            all.layers.push(Layer::of_input(index, input));
        }
        all
    }

    /// Adds the defaults of the chart whose files are in `folder`, after those of its subcharts.
    fn add_defaults(&mut self, folder: &str, prefixes: Vec<Keys>) {
        let under_each_prefix = |keys: &[&str]| -> Vec<Keys> {
            let keys = owned(keys);
            prefixes
                .iter()
                .map(|prefix| [&prefix[..], &keys].concat())
                .collect()
        };
        let dependencies = self.chart.dependencies(folder);
        for dependency in &dependencies {
            for condition in dependency.condition.split(',') {
                self.switches.extend(under_each_prefix(&Vec::from_iter(
                    condition.trim().split('.'),
                )));
            }
            for tag in &dependency.tags {
                self.switches.extend(under_each_prefix(&["tags", tag]));
                self.switches.push(owned(&["tags", tag]));
            }
        }
        for subchart in self.chart.subcharts(folder) {
            let mut names = Vec::new();
            for dependency in dependencies
                .iter()
                .filter(|dependency| dependency.name == subchart.name)
            {
                names.push(if dependency.alias.is_empty() {
                    &subchart.name
                } else {
                    &dependency.alias
                });
            }
            if names.is_empty() {
                names.push(&subchart.name);
            }
            let places = names
                .into_iter()
                .flat_map(|name| under_each_prefix(&[name]))
                .collect();
            self.add_defaults(&subchart.prefix, places);
        }
        let path = format!("{folder}values.yaml");
        if let Some(file) = self.chart.files.get(&path) {
            let layer = Layer::parse(LayerSource::Defaults(path), &file.origin, &file.content);
            self.layers.push(Layer { prefixes, ..layer });
        }
    }

    /// Every layer's content.
    pub fn documents(&self) -> impl Iterator<Item = &Value> {
        self.layers.iter().flat_map(|layer| &layer.documents)
    }

    /// Every leaf of every layer, under each path that it has among the top chart's values.
    pub fn settings(&self) -> Vec<(Keys, &Value)> {
        let mut settings = Vec::new();
        for (place, value) in self.all_leaves() {
            settings.extend(self.paths(&place).into_iter().map(|path| (path, value)));
        }
        settings
    }

    fn all_leaves(&self) -> Vec<(ValueRef, &Value)> {
        let mut leaves = Vec::new();
        for (layer, Layer { documents, .. }) in self.layers.iter().enumerate() {
            for (document, json) in documents.iter().enumerate() {
                each_leaf(json, &mut |keys, value| {
                    leaves.push((
                        ValueRef {
                            layer,
                            document,
                            keys: owned(keys),
                        },
                        value,
                    ))
                });
            }
        }
        leaves
    }

    /// The paths that a value has among the top chart's.
    pub(super) fn paths(&self, place: &ValueRef) -> Vec<Keys> {
        let prefixes = &self.layers[place.layer].prefixes;
        prefixes
            .iter()
            .map(|prefix| [&prefix[..], &place.keys].concat())
            .collect()
    }

    /// The places that hold anything at `path`, weakest first.
    pub(super) fn places_of(&self, path: &[String]) -> Vec<ValueRef> {
        let mut places = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            for keys in layer
                .prefixes
                .iter()
                .filter_map(|prefix| path.strip_prefix(&prefix[..]))
            {
                for (document, json) in layer.documents.iter().enumerate() {
                    if !keys.is_empty() && at(json, keys).is_some() {
                        places.push(ValueRef {
                            layer: index,
                            document,
                            keys: keys.to_vec(),
                        });
                    }
                }
            }
        }
        places
    }

    pub(super) fn value(&self, place: &ValueRef) -> &Value {
        let document = &self.layers[place.layer].documents[place.document];
        at(document, &place.keys).unwrap_or(&Value::Null)
    }

    /// The release, with each leaf for which `replace` has another value changed to that.
    pub(super) fn rewrite(
        &self,
        mut replace: impl FnMut(&ValueRef, &Value) -> Option<Value>,
    ) -> Release {
        let mut edited: Vec<Option<Vec<Value>>> = vec![None; self.layers.len()];
        for (place, value) in self.all_leaves() {
            if let Some(new) = replace(&place, value) {
                let documents = edited[place.layer]
                    .get_or_insert_with(|| self.layers[place.layer].documents.clone());
                let leaf = place
                    .keys
                    .iter()
                    .fold(&mut documents[place.document], |value, key| &mut value[key]);
                *leaf = new;
            }
        }
        let mut release = Release {
            chart: self.chart.clone().into_owned(),
            ..self.release.clone()
        };
        for (layer, documents) in self.layers.iter().zip(edited) {
            let Some(documents) = documents else { continue };
            match &layer.source {
                LayerSource::Defaults(path) => {
                    release
                        .chart
                        .files
                        .entry(path.clone())
                        .and_modify(|file| file.content = as_yaml(&documents));
                }
                LayerSource::Input(index) => rewrite_input(&mut release.inputs[*index], &documents),
            }
        }
        release
    }
}

fn rewrite_input(input: &mut ValuesInput, documents: &[Value]) {
    let as_parameter = || {
        let escaped = |scalar: &&Value| scalar.as_text().replace('\\', r"\\").replace(',', r"\,");
        Vec::from_iter(scalars(&documents[0]).iter().map(escaped)).join(",")
    };
    match input {
        ValuesInput::File(File { content, .. })
        | ValuesInput::Defaults(File { content, .. })
        | ValuesInput::Inline(content) => {
            *content = as_yaml(documents);
        }
        ValuesInput::Parameter { value, .. } if value.starts_with('{') => {
            *value = format!("{{{}}}", as_parameter())
        }
        ValuesInput::Parameter { value, .. } => *value = as_parameter(),
        ValuesInput::FileParameter { content, .. } => *content = as_parameter().as_bytes().into(),
        ValuesInput::Url(_) => {}
    }
}

fn as_yaml(documents: &[Value]) -> Content {
    Vec::from_iter(documents.iter().map(to_yaml))
        .join("---\n")
        .as_bytes()
        .into()
}

pub(super) fn owned(keys: &[&str]) -> Keys {
    keys.iter().map(|&key| key.to_owned()).collect()
}
