//! An ApplicationSet's two template languages. Either applies to each string on its own.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, Parser};
use gotmpl::{MissingKey, Template, TemplateError};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::functions::{self, PRINT};
use super::go;
use super::parameters::Parameters;
use crate::gitops::model::argo::ApplicationSetSpec;
use crate::gitops::model::map_scalars;
use crate::gitops::stop::{Result, fail, not_rendered};

const MAX_ITERATIONS: u64 = 100_000;
/// The name of the template that a string is. No `define` can have it.
const MAIN: &str = "\0main";

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("the pattern is valid"));

#[derive(Clone, Copy)]
pub enum Language {
    /// `{{key}}`, left in place if the key is unknown.
    Flat,
    Go(MissingKey),
}

impl Language {
    pub fn of(spec: &ApplicationSetSpec) -> Self {
        if !spec.go_template {
            return Self::Flat;
        }
        Self::Go(match spec.go_template_options.last().map(String::as_str) {
            Some("missingkey=error") => MissingKey::Error,
            Some("missingkey=zero") => MissingKey::ZeroValue,
            _ => MissingKey::Invalid,
        })
    }

    pub fn is_go(self) -> bool {
        matches!(self, Self::Go(_))
    }

    /// Fills in every key and every string. Argo CD drops the fields that are null as it goes.
    pub fn fill(self, template: &Value, parameters: &Parameters) -> Result<Value> {
        match template {
            Value::String(text) => Ok(self.fill_text(text, parameters)?.into()),
            Value::Array(items) => items
                .iter()
                .map(|item| self.fill(item, parameters))
                .collect(),
            Value::Object(fields) => {
                let mut filled = Map::new();
                for (key, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
                    filled.insert(
                        self.fill_text(key, parameters)?,
                        self.fill(field, parameters)?,
                    );
                }
                Ok(filled.into())
            }
            other => Ok(other.clone()),
        }
    }

    pub fn fill_text(self, text: &str, parameters: &Parameters) -> Result<String> {
        match self {
            _ if !text.contains("{{") => Ok(text.to_owned()),
            Self::Flat => Ok(fill_flat(text, parameters)),
            Self::Go(missing_key) => fill_go(text, parameters, missing_key),
        }
    }

    /// Adds a generator's `values`, which are templates that see its other parameters.
    pub fn add_values(
        self,
        values: &BTreeMap<String, Option<String>>,
        parameters: &mut Parameters,
    ) -> Result<()> {
        let mut filled = Map::new();
        for (key, template) in values {
            if let Some(template) = template {
                filled.insert(key.clone(), self.fill_text(template, parameters)?.into());
            }
        }
        if !self.is_go() {
            for (key, value) in filled {
                parameters.set(format!("values.{key}"), value);
            }
        } else if !filled.is_empty() {
            parameters.set("values", filled);
            parameters.string_maps.push(&["values"]);
        }
        Ok(())
    }
}

fn fill_flat(text: &str, parameters: &Parameters) -> String {
    let replace = |found: &Captures<'_>| {
        let value = parameters
            .values
            .get(found[1].trim())
            .and_then(Value::as_str);
        value.unwrap_or(&found[0]).to_owned()
    };
    PLACEHOLDER.replace_all(text, replace).into_owned()
}

fn fill_go(text: &str, parameters: &Parameters, missing_key: MissingKey) -> Result<String> {
    let filled = match execute(text, parameters, missing_key) {
        Ok(filled) => filled,
        Err(TemplateError::UndefinedFunction(name)) => {
            not_rendered!(
                "its template uses the function {name}, which riskgate does not have, or not for these arguments"
            )
        }
        Err(error) => fail!("its template failed: {error}"),
    };
    // In a `map[string]string` the zero value is empty, and in any other it is nil.
    let zero_is_in_doubt =
        matches!(missing_key, MissingKey::ZeroValue) && !parameters.string_maps.is_empty();
    if zero_is_in_doubt && filled.contains("<no value>") {
        not_rendered!(
            "its template reads a missing key under missingkey=zero; give that key a default"
        );
    }
    Ok(filled)
}

fn execute(text: &str, parameters: &Parameters, missing_key: MissingKey) -> gotmpl::Result<String> {
    let data = go::from_json(&parameters.values.clone().into());
    let template = Template::new("")
        .missing_key(missing_key)
        .max_range_iters(MAX_ITERATIONS);
    let mut template = functions::add(template, &data, &parameters.string_maps);
    let (main, definitions) = Parser::new(text, "{{", "}}")?.parse()?;
    let definitions = definitions
        .into_iter()
        .map(|definition| (definition.name.to_string(), definition.body));
    for (name, mut body) in definitions.chain([(MAIN.to_owned(), main)]) {
        print_as_go_does(&mut body);
        template = template.add_parse_tree(&name, body);
    }
    template.execute_template_to_string(MAIN, &data)
}

/// Pipes what each action prints through [`PRINT`], since the template crate prints floats as Rust does.
fn print_as_go_does(list: &mut ListNode) {
    for node in &mut list.nodes {
        match node {
            Node::Action(action) if action.pipe.decl.is_empty() => {
                let args = vec![Expr::Identifier(action.pos, PRINT.into())];
                action.pipe.commands.push(CommandNode {
                    pos: action.pos,
                    args,
                });
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                print_as_go_does(&mut branch.body);
                if let Some(otherwise) = &mut branch.else_body {
                    print_as_go_does(otherwise);
                }
            }
            Node::List(inner) => print_as_go_does(inner),
            _ => {}
        }
    }
}

/// The template with `*` for each placeholder, which makes globs of its paths.
pub fn with_wildcards(template: &Value) -> Value {
    map_scalars(template, &mut |scalar| match scalar {
        Value::String(text) => PLACEHOLDER.replace_all(text, "*").into(),
        other => other.clone(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::gitops::stop::Stop;

    fn parameters() -> Parameters {
        let values = json!({"site": "Seoul_01", "path": {"segments": ["sites", "seoul"]}, "n": 3, "off": false});
        values.as_object().unwrap().clone().into()
    }

    #[test]
    fn the_flat_language_leaves_unknown_keys_in_place() {
        let filled = Language::Flat.fill_text("{{ site }}/{{other}}/{{n}}", &parameters());
        assert_eq!(filled.unwrap(), "Seoul_01/{{other}}/{{n}}");
    }

    #[test]
    fn go_templates_have_the_common_functions() {
        for (template, expected) in [
            (
                "{{ .site | normalize }} {{ index .path.segments 1 | upper }} {{ .n }}",
                "seoul-01 SEOUL 3",
            ),
            (
                r#"{{ .other | default "x" }} {{ .off | ternary "a" "b" }} {{ dig "path" "none" "d" . }}"#,
                "x b d",
            ),
            (
                r#"{{ .site | trimPrefix "Seo" | replace "_" "-" | trunc 4 | quote }} {{ join "+" .path.segments }}"#,
                "\"ul-0\" sites+seoul",
            ),
            (
                r#"{{ if hasKey . "n" }}{{ toJson .path }}{{ end }}{{ splitList "_" .site | last }}"#,
                r#"{"segments":["sites","seoul"]}01"#,
            ),
            (
                "a:{{ toYaml .path | nindent 2 }}",
                "a:\n  segments:\n  - sites\n  - seoul",
            ),
        ] {
            let filled = Language::Go(MissingKey::Invalid).fill_text(template, &parameters());
            assert_eq!(filled.unwrap(), expected, "{template}");
        }
    }

    #[test]
    fn an_unknown_function_is_not_rendered_and_a_missing_key_fails() {
        let stop = |template| {
            Language::Go(MissingKey::Error)
                .fill_text(template, &parameters())
                .unwrap_err()
        };
        assert_eq!(
            stop("{{ sha1sum .site }}"),
            Stop::NotRendered("its template uses the function sha1sum, which riskgate does not have, or not for these arguments".into())
        );
        assert_eq!(
            stop("{{ .other }}"),
            Stop::Failed("its template failed: map has no entry for key: other".into())
        );
    }
}
