//! Keeps secrets out of diffs, values and errors, while still showing that one has changed.

mod collect;
mod keys;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use serde_json::Value;

pub(super) use collect::Collector;

use keys::Secrecy;

use crate::gitops::model::Fields;
use crate::gitops::provenance::Leaf;

const MASK: &str = "<masked>";
/// A secret shorter than this is masked only as a whole word, or it would riddle everything else.
const DISTINCTIVE: usize = 8;
/// A secret of lower-case letters up to this length may be an ordinary word, such as `postgres`.
const LONGEST_WORD: usize = 12;

/// The values of one application that reach a Secret.
pub(super) type SecretPaths = HashSet<Vec<String>>;

pub(super) struct Secrets {
    searcher: AhoCorasick,
    /// The short lines of secrets. In a block of text they stand alone, however it is indented.
    lines: HashSet<String>,
}

/// Numbers the secrets of one diff as they turn up. Unlike a hash, a number tells nothing of its secret.
#[derive(Default)]
pub(super) struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn mask(&mut self, secret: &str) -> String {
        let next = self.0.len() + 1;
        format!(
            "<masked {}>",
            self.0.entry(secret.to_owned()).or_insert(next)
        )
    }
}

impl Secrets {
    /// For a message.
    pub fn mask(&self, text: &str) -> String {
        replace(text, self.find(text), &mut |_| MASK.to_owned())
    }

    pub fn mask_object(&self, object: &Value, numbering: &mut Numbering) -> Value {
        self.mask_value(object, Secrecy::Open, &mut |secret| numbering.mask(secret))
    }

    pub fn mask_leaf(&self, leaf: &mut Leaf, paths: &SecretPaths) {
        let by_key = leaf.keys.iter().fold(Secrecy::Open, |secrecy, key| {
            secrecy.enter(key, &Value::Null)
        });
        let secrecy = if paths.contains(&leaf.keys) {
            Secrecy::Sealed
        } else {
            by_key
        };
        let earlier = leaf
            .history
            .iter_mut()
            .chain(&mut leaf.overrides)
            .map(|setting| &mut setting.value);
        for value in earlier.chain([&mut leaf.value]) {
            *value = self.mask_value(value, secrecy, &mut |_| MASK.to_owned());
        }
    }

    fn mask_value(
        &self,
        value: &Value,
        secrecy: Secrecy,
        mask: &mut dyn FnMut(&str) -> String,
    ) -> Value {
        match value {
            Value::Array(items) => secrecy
                .of_items(items)
                .map(|(item, secrecy)| self.mask_value(item, secrecy, mask))
                .collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key, self.mask_value(field, secrecy.enter(key, value), mask)))
                .collect(),
            _ if secrecy.hides(value) => mask(&value.as_text()).into(),
            _ => {
                let text = value.as_text();
                let ranges = [self.find(&text), keys::in_text(&text)].concat();
                if ranges.is_empty() {
                    value.clone()
                } else {
                    replace(&text, ranges, mask).into()
                }
            }
        }
    }

    /// The places in `text` that hold a known secret.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<_> = self
            .searcher
            .find_overlapping_iter(text)
            .map(|found| found.range())
            .collect();
        found.retain(|range| !is_part_of_something_else(text, range));
        if !text.trim_end_matches('\n').contains('\n') {
            return found;
        }
        let mut line_end = 0;
        for line in text.split_inclusive('\n') {
            line_end += line.len();
            if let Some(secret) = self.lines.get(line.trim()) {
                let start = line_end - line.trim_start().len();
                found.push(start..start + secret.len());
            }
        }
        found
    }
}

/// Whether the text of a secret turns up by chance: a short one inside a word, or an ordinary word inside a name.
fn is_part_of_something_else(text: &str, range: &Range<usize>) -> bool {
    let (before, secret, after) = (
        &text[..range.start],
        &text[range.clone()],
        &text[range.end..],
    );
    let is_in_a_word =
        before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
    if secret.len() > LONGEST_WORD || !secret.chars().all(|c| c.is_ascii_lowercase()) {
        return is_in_a_word && secret.len() < DISTINCTIVE;
    }
    let joiners = ['-', '_', '.', '/'];
    let is_in_a_name = before
        .strip_suffix(joiners)
        .is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
        || after
            .strip_prefix(joiners)
            .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    is_in_a_word || is_in_a_name
}

/// Ranges that overlap become one, so that no part of either secret is left.
fn replace(
    text: &str,
    mut ranges: Vec<Range<usize>>,
    mask: &mut dyn FnMut(&str) -> String,
) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    let mut masked = String::new();
    let mut copied = 0;
    for range in merged {
        masked += &text[copied..range.start];
        masked += &mask(&text[range.clone()]);
        copied = range.end;
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn masked(object: Value) -> Value {
        let mut collector = Collector::default();
        collector.add_value(&object);
        collector
            .finish()
            .mask_object(&object, &mut Numbering::default())
    }

    #[test]
    fn a_secret_is_masked_wherever_it_turns_up() {
        let object = json!({
            "a": {"kind": "Secret", "data": {"k": "aHVudGVyMg=="}, "stringData": {"pin": 12}},
            "b": "user hunter2, not hunter22",
            "c": [{"name": "API_TOKEN", "value": "x"}, {"name": "MODE", "value": "x"}],
            "d": "db:\n  password: ab\n  url: postgres://u:pw@host/db\n",
        });
        let expected = json!({
            "a": {"kind": "Secret", "data": {"k": "<masked 1>"}, "stringData": {"pin": "<masked 2>"}},
            "b": "user <masked 3>, not hunter22",
            "c": [{"name": "API_TOKEN", "value": "<masked 4>"}, {"name": "MODE", "value": "x"}],
            "d": "db:\n  password: <masked 5>\n  url: postgres://u:<masked 6>@host/db\n",
        });
        assert_eq!(masked(object), expected);
    }

    #[test]
    fn a_secret_is_masked_in_any_spelling() {
        let object = json!({
            "a": "password: |\n  first\n  second\nother: first of all\n",
            "b": {"smtpPass": "R&D@ward", "pwd": 87654321},
            "c": [r"R\u0026D@ward", "R%26D%40ward", "8.7654321e+07"],
            "d": "-----BEGIN EC PRIVATE KEY-----\nAA\n-----END EC PRIVATE KEY-----",
        });
        let expected = json!({
            "a": "password: |\n  <masked 1>\n  <masked 2>\nother: first of all\n",
            "b": {"pwd": "<masked 3>", "smtpPass": "<masked 4>"},
            "c": ["<masked 5>", "<masked 6>", "<masked 7>"],
            "d": "-----BEGIN EC PRIVATE KEY-----\n<masked 8>\n-----END EC PRIVATE KEY-----",
        });
        assert_eq!(masked(object), expected);
    }

    #[test]
    fn a_secret_in_a_command_a_header_or_a_url_is_masked() {
        let table = json!([
            [
                ["--password", "hunter2", "--user", "nurse"],
                ["--password", "<masked 1>", "--user", "nurse"]
            ],
            [["-token", 1234], ["-token", "<masked 1>"]],
            [
                "psql -q --db-password 'a b' --port 5432",
                "psql -q --db-password '<masked 1>' --port 5432"
            ],
            [
                "run \\\n --api-key \\\n abc1 -v",
                "run \\\n --api-key \\\n <masked 1> -v"
            ],
            [
                "--header=Authorization: Bearer abc.def.ghi",
                "--header=Authorization: Bearer <masked 1>"
            ],
            [
                "curl -H 'authorization: Token abcd1234' x",
                "curl -H 'authorization: Token <masked 1>' x"
            ],
            [r#"["--password", "a1b2","--token","c3d4"]"#, r#"["--password", "<masked 1>","--token","<masked 2>"]"#],
            ["tool '--password' 'a1b2'", "tool '--password' '<masked 1>'"],
            [{"command": ["tool", "--password"], "args": ["a1b2"]}, {"command": ["tool", "--password"], "args": ["<masked 1>"]}],
            ["curl -s -u admin:a1b2 x", "curl -s -u admin:<masked 1> x"],
            ["Basic dTpwYXNzd29yZA==", "Basic <masked 1>"],
            [
                "https://glpat-abc123@git.example/x.git",
                "https://<masked 1>@git.example/x.git"
            ],
            [
                "https://ghp_0123456789abcdef:x-oauth@git.example",
                "https://<masked 1>:<masked 2>@git.example"
            ],
        ]);
        for row in table.as_array().unwrap() {
            assert_eq!(masked(row[0].clone()), row[1]);
        }
        let open = json!([
            "ssh://git@git.example/x.git",
            "oci://registry.example/a@sha256:ab",
            "a basic monitoring chart",
            r#"["--use-token", "--verbose"]"#,
            "docker run -u 1000:1000",
            "--password-file",
            "/etc/password",
            "--use-token",
            "--verbose",
            "--secret-name",
            "database",
        ]);
        assert_eq!(masked(open.clone()), open);
    }

    #[test]
    fn an_ordinary_word_is_masked_only_where_it_is_a_secret() {
        let object = json!({
        "a": {"password": "postgres"},
        "b": ["postgres-data", "bitnami/postgres", "postgresql", "login postgres.", "db://u:postgres@host"],
        "c": [{"secretKey": "token", "remoteRef": {"key": "k"}}, {"existingSecret": "s", "passwordKey": "admin-password"}],
        "d": {"existingSecret": "s", "secretKey": "wJalr9"},
        });
        let expected = json!({
        "a": {"password": "<masked 1>"},
        "b": ["postgres-data", "bitnami/postgres", "postgresql", "login <masked 1>.", "db://u:<masked 1>@host"],
        "c": object["c"],
        "d": {"existingSecret": "s", "secretKey": "<masked 2>"},
        });
        assert_eq!(masked(object), expected);
    }

    #[test]
    fn a_reference_to_a_secret_is_none() {
        let references = json!({
            "imagePullSecrets": [{"name": "registry"}], "existingSecret": "database", "automountServiceAccountToken": false, "tokenTTL": "10m",
            "env": [{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "database", "key": "password"}}}],
            "volumes": [{"secret": {"secretName": "serving", "defaultMode": 420}}], "highRiskThreshold": 0.85, "proxy_pass": "backend",
        });
        assert_eq!(masked(references.clone()), references);
    }
}
