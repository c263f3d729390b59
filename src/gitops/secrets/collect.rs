//! Learns the secrets of the applications that a report covers, before any of it is written.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::keys::{self, Secrecy};
use super::{DISTINCTIVE, SecretPaths, Secrets};
use crate::gitops::fields::{Fields, scalars};
use crate::gitops::forest::App;
use crate::gitops::job::Job;
use crate::gitops::planner::parse;
use crate::gitops::renderer::Rendered;
use crate::gitops::values::Layers;

/// A shorter secret is masked where it is known to stand, but not searched for elsewhere.
const SEARCHABLE: usize = 4;
/// Messages clip a value, so the start of a long secret must be known by itself.
const CLIPPED: usize = 48;

#[derive(Default)]
pub struct Collector(BTreeSet<String>);

impl Collector {
    /// Takes one application as it is on each side. What is a secret on either is one on both.
    pub fn add_application(&mut self, sides: &[(&App, Option<&Rendered>)]) -> SecretPaths {
        let objects = sides
            .iter()
            .flat_map(|(_, rendered)| *rendered)
            .flat_map(|rendered| rendered.resources.values())
            .map(|it| &it.object.json);
        let payloads: Vec<_> = objects.inspect(|object| self.add_value(object)).flat_map(payloads).collect();
        for (app, _) in sides {
            self.add_value(&app.definition.object.json);
            app.plan.jobs.iter().for_each(|job| self.add_inputs(job));
        }

        let layers: Vec<_> = sides.iter().flat_map(|(app, _)| Layers::of(app)).collect();
        layers.iter().flat_map(Layers::documents).for_each(|document| self.add_value(document));
        let settings: Vec<_> = layers.iter().flat_map(Layers::settings).collect();
        let reaches_a_secret = |value: &Value| {
            let text = value.spelt();
            !value.is_boolean()
                && payloads.iter().any(|payload| {
                    if text.len() < SEARCHABLE {
                        !text.is_empty() && *payload == text
                    } else {
                        payload.contains(text.trim())
                    }
                })
        };
        let paths: SecretPaths = settings
            .iter()
            .filter(|(_, value)| scalars(value).into_iter().any(reaches_a_secret))
            .map(|(path, _)| path.clone())
            .collect();
        // What such a value overrode was meant for the same Secret.
        settings
            .iter()
            .filter(|(path, _)| paths.contains(path))
            .flat_map(|(_, value)| scalars(value))
            .for_each(|value| self.add(&value.spelt()));
        paths
    }

    pub fn add_value(&mut self, value: &Value) {
        self.walk(value, Secrecy::Open, true);
    }

    pub fn finish(self) -> Secrets {
        Secrets(AhoCorasick::new(self.0).expect("inputs are far below the searcher's limits"))
    }

    /// A build that fails has no output to learn from, and kustomize's errors quote whole objects.
    fn add_inputs(&mut self, job: &Job) {
        let Job::Kustomize(build) = job else { return };
        for (path, content) in &build.files {
            let documents = crate::manifest::Source::decode(path, content.to_vec())
                .and_then(crate::gitops::definition::Object::read);
            documents.into_iter().flatten().for_each(|object| self.add_value(&object.json));
        }
    }

    fn walk(&mut self, value: &Value, secrecy: Secrecy, look_inside: bool) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, secrecy, look_inside)),
            Value::Object(fields) => {
                payloads(value).iter().for_each(|payload| self.add(payload));
                fields.iter().for_each(|(key, field)| self.walk(field, secrecy.enter(key, value), look_inside));
            }
            _ if secrecy.hides(value) && (secrecy != Secrecy::Beneath || value.spelt().len() >= DISTINCTIVE) => {
                self.add(&value.spelt())
            }
            Value::String(text) => {
                keys::assignments(text).into_iter().for_each(|range| self.add(&text[range]));
                // A parent passes its children's values as one long string.
                if look_inside && text.contains('\n') {
                    parse("", text.as_bytes()).iter().for_each(|inner| self.walk(inner, Secrecy::Open, false));
                }
            }
            _ => {}
        }
    }

    /// With the other forms in which it may be printed.
    fn add(&mut self, secret: &str) {
        if secret.trim().len() < SEARCHABLE || ["true", "false", "null"].contains(&secret) {
            return;
        }
        let quoted = Value::from(secret).to_string();
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= 2 * DISTINCTIVE);
        let forms = [secret.trim(), &quoted[1..quoted.len() - 1], &secret[..secret.floor_char_boundary(CLIPPED)]]
            .into_iter()
            .chain(lines);
        self.0.extend(
            forms.map(str::to_owned).chain([BASE64_STANDARD.encode(secret), secret.trim().replace('\'', "''")]),
        );
    }
}

/// The content of a Secret, decoded.
fn payloads(object: &Value) -> Vec<String> {
    if object["kind"] != "Secret" {
        return Vec::new();
    }
    let decoded = object["data"].entries().filter_map(|(_, value)| BASE64_STANDARD.decode(value.spelt().trim()).ok());
    let as_written = object["data"].entries().chain(object["stringData"].entries()).map(|(_, value)| value.spelt());
    decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain(as_written).collect()
}
