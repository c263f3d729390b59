//! Learns the secrets of the applications that a report covers, before any of it is written.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::keys::{self, Secrecy};
use super::{DISTINCTIVE, SecretPaths, Secrets};
use crate::gitops::discovery::App;
use crate::gitops::model::{Fields, Object, parse, scalars, with_go_escapes};
use crate::gitops::provenance::Layers;
use crate::gitops::render::{Job, Rendered};
use crate::manifest::Source;
use crate::text::go_float;

/// A shorter secret is masked where it is known to stand, but not searched for elsewhere.
const SEARCHABLE: usize = 4;
/// Messages clip a value, so the start of a long secret must be known by itself.
const CLIPPED: usize = 48;

#[derive(Default)]
pub struct Collector {
    spellings: BTreeSet<String>,
    lines: HashSet<String>,
    /// The strings of several lines that have been searched. Most are the same on both sides.
    searched: HashSet<String>,
}

impl Collector {
    /// Takes one application as it is on each side. What is a secret on either is one on both.
    pub fn add_application(&mut self, sides: &[(&App, Option<&Rendered>)]) -> SecretPaths {
        let mut secret_texts = Vec::new();
        let mut sources = Vec::new();
        for &(app, rendered) in sides {
            for resource in rendered
                .iter()
                .flat_map(|rendered| rendered.resources.values())
            {
                self.add_value(&resource.object.json);
                secret_texts.extend(payloads(&resource.object.json));
            }
            self.add_value(&app.definition.object.json);
            for job in &app.plan.jobs {
                self.add_inputs(job);
            }
            sources.extend(Layers::of(app));
        }
        for layers in &sources {
            secret_texts.extend_from_slice(&layers.release.from_secrets);
            for document in layers.documents() {
                self.add_value(document);
            }
        }

        let settings: Vec<_> = sources.iter().flat_map(Layers::settings).collect();
        let mut paths = SecretPaths::new();
        for (path, value) in &settings {
            if scalars(value)
                .iter()
                .any(|scalar| appears_in(scalar, &secret_texts))
            {
                paths.insert(path.clone());
            }
        }
        // What such a value overrode was meant for the same Secret.
        for (path, value) in &settings {
            if paths.contains(path) {
                for scalar in scalars(value) {
                    self.add(&scalar.as_text());
                }
            }
        }
        paths
    }

    pub fn add_value(&mut self, value: &Value) {
        self.walk(value, Secrecy::Open, true);
    }

    pub fn finish(self) -> Secrets {
        let searcher =
            AhoCorasick::new(self.spellings).expect("inputs are far below the searcher's limits");
        Secrets {
            searcher,
            lines: self.lines,
        }
    }

    /// A build that fails has no output to learn from, and kustomize's errors quote whole objects.
    fn add_inputs(&mut self, job: &Job) {
        let Job::Kustomize(build) = job else { return };
        for file in build.files.values() {
            let objects = Source::decode(&file.origin, &file.content).and_then(Object::read);
            for object in objects.iter().flatten() {
                self.add_value(&object.json);
            }
        }
        if let Some(substitution) = &build.substitution {
            self.add_value(&json!(substitution.variables));
            // A build for which these cannot be worked out substitutes nothing.
            let made = substitution
                .made_of_secrets(build.inputs())
                .unwrap_or_default();
            for value in substitution.secret_values().chain(made) {
                self.add(&value);
            }
        }
    }

    /// `look_inside` says whether to parse a string of several lines as YAML, which is done only one level deep.
    fn walk(&mut self, value: &Value, secrecy: Secrecy, look_inside: bool) {
        match value {
            Value::Array(items) => {
                for (item, secrecy) in secrecy.of_items(items) {
                    self.walk(item, secrecy, look_inside);
                }
            }
            Value::Object(fields) => {
                for payload in payloads(value) {
                    self.add(&payload);
                }
                for (key, field) in fields {
                    self.walk(field, secrecy.enter(key, value), look_inside);
                }
            }
            scalar if is_worth_searching_for(scalar, secrecy) => self.add(&scalar.as_text()),
            Value::String(text) => {
                // A parent passes its children's values as one long string.
                let may_be_yaml = look_inside && text.contains('\n');
                if may_be_yaml && !self.searched.insert(text.clone()) {
                    return;
                }
                for range in keys::in_text(text) {
                    self.add(&text[range]);
                }
                if may_be_yaml && let Ok(inner) = parse("", text.as_bytes()) {
                    self.walk(&inner, Secrecy::Open, false);
                }
            }
            _ => {}
        }
    }

    /// Adds a secret, and the other forms in which it may be printed.
    fn add(&mut self, secret: &str) {
        if secret.trim().len() < SEARCHABLE || ["true", "false", "null"].contains(&secret) {
            return;
        }
        let start = secret[..secret.floor_char_boundary(CLIPPED)].to_owned();
        self.spellings.extend(
            spellings(secret)
                .into_iter()
                .chain([start, BASE64_STANDARD.encode(secret)]),
        );
        for line in secret
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SEARCHABLE)
        {
            if line.len() >= 2 * DISTINCTIVE {
                self.spellings.insert(line.to_owned());
            } else {
                self.lines.insert(line.to_owned());
            }
        }
    }
}

/// A short value that is merely somewhere under a secret-like key is masked there, but is too common to mask everywhere.
fn is_worth_searching_for(scalar: &Value, secrecy: Secrecy) -> bool {
    secrecy.hides(scalar) && (secrecy != Secrecy::Beneath || scalar.as_text().len() >= DISTINCTIVE)
}

/// Whether a value is in the content of some Secret, in any spelling. A very short one counts only if it is all of it.
fn appears_in(scalar: &Value, secret_texts: &[String]) -> bool {
    let text = scalar.as_text();
    if scalar.is_boolean() || text.is_empty() || secret_texts.is_empty() {
        return false;
    }
    if text.len() < SEARCHABLE {
        return secret_texts.contains(&text);
    }
    let is_in_one = |spelling: &String| secret_texts.iter().any(|secret| secret.contains(spelling));
    spellings(&text).iter().any(is_in_one)
}

/// A value as it is, and as Helm writes it into JSON, YAML or a URL.
fn spellings(text: &str) -> Vec<String> {
    const QUERY: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    let text = text.trim();
    let quoted = Value::from(text).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let mut all = vec![
        text.to_owned(),
        text.replace('\'', "''"),
        json.to_owned(),
        with_go_escapes(json),
        utf8_percent_encode(text, QUERY)
            .to_string()
            .replace("%20", "+"),
    ];
    // Helm reads every number as a float, and prints a large one as 8.7654321e+07.
    if let Ok(number @ 1_000_000..) = text.parse::<u64>() {
        all.push(go_float(number as f64));
    }
    all.retain(|spelling| !spelling.is_empty());
    all.dedup();
    all
}

/// The content of a Secret, decoded.
fn payloads(object: &Value) -> Vec<String> {
    if object["kind"] != "Secret" {
        return Vec::new();
    }
    let decoded = object["data"]
        .entries()
        .filter_map(|(_, value)| BASE64_STANDARD.decode(value.as_text().trim()).ok());
    let as_written = object["data"]
        .entries()
        .chain(object["stringData"].entries())
        .map(|(_, value)| value.as_text());
    decoded
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .chain(as_written)
        .collect()
}
