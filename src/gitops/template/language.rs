//! Fills in a template. Either language applies to each string on its own.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use gotmpl::parse::Parser;
use gotmpl::{MissingKey, Template, TemplateError};
use regex::Regex;
use serde_json::{Map, Value};

use super::budget::{Budget, TooCostly, cost_of_field, cost_of_json};
use super::parameters::Parameters;
use super::rewrite::rewrite;
use super::{functions, go};
use crate::gitops::model::argo::ApplicationSetSpec;
use crate::gitops::model::map_scalars;
use crate::gitops::stop::{Result, Stop, fail, not_rendered};

/// In one string. The template crate limits every other kind of nesting.
const MAX_ELSE_IFS: usize = 150;
/// The name of the template that a string is. No `define` can have it.
const MAIN: &str = "\0main";

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("the pattern is valid"));
static ELSE_IF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"else\s*(if|with)").expect("the pattern is valid"));

#[derive(Clone, Copy)]
pub enum Syntax {
    /// `{{key}}`, left in place if the key is unknown.
    Flat,
    Go(MissingKey),
}

/// The language of one ApplicationSet, with what that set has cost so far.
pub struct Language {
    syntax: Syntax,
    budget: Arc<Budget>,
}

impl Language {
    pub fn of(spec: &ApplicationSetSpec) -> Self {
        Self::new(match spec.go_template_options.last().map(String::as_str) {
            _ if !spec.go_template => Syntax::Flat,
            Some("missingkey=error") => Syntax::Go(MissingKey::Error),
            Some("missingkey=zero") => Syntax::Go(MissingKey::ZeroValue),
            _ => Syntax::Go(MissingKey::Invalid),
        })
    }

    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            budget: Arc::default(),
        }
    }

    pub fn is_go(&self) -> bool {
        matches!(self.syntax, Syntax::Go(_))
    }

    /// Fills in every key and every string. Argo CD drops the fields that are null as it goes.
    pub fn fill(&self, template: &Value, parameters: &Parameters) -> Result<Value> {
        self.filler(parameters).fill(template)
    }

    pub fn fill_text(&self, text: &str, parameters: &Parameters) -> Result<String> {
        self.filler(parameters).fill_text(text)
    }

    /// Adds a generator's `values`, which are templates that see its other parameters.
    pub fn add_values(
        &self,
        values: &BTreeMap<String, Option<String>>,
        parameters: &mut Parameters,
    ) -> Result<()> {
        let filler = self.filler(parameters);
        let mut filled = Map::new();
        for (key, template) in values {
            if let Some(template) = template {
                filled.insert(key.clone(), filler.fill_text(template)?.into());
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

    /// Pays for a set of parameters that a generator yields.
    pub fn pay_for(&self, parameters: &Parameters) -> Result<()> {
        let fields = parameters.values.iter().map(cost_of_field);
        Ok(self.budget.pay(1 + fields.sum::<usize>())?)
    }

    /// Pays for a copy of a template or a generator.
    pub fn pay_for_a_copy(&self, value: &Value) -> Result<()> {
        Ok(self.budget.pay(cost_of_json(value))?)
    }

    fn filler<'a>(&'a self, parameters: &'a Parameters) -> Filler<'a> {
        Filler {
            language: self,
            parameters,
            data: OnceCell::new(),
        }
    }
}

/// Fills in any number of strings with one set of parameters.
struct Filler<'a> {
    language: &'a Language,
    parameters: &'a Parameters,
    /// The parameters as Go has them.
    data: OnceCell<gotmpl::Value>,
}

impl Filler<'_> {
    fn fill(&self, template: &Value) -> Result<Value> {
        match template {
            Value::String(text) => Ok(self.fill_text(text)?.into()),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => {
                let mut filled = Map::new();
                for (key, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
                    filled.insert(self.fill_text(key)?, self.fill(field)?);
                }
                Ok(filled.into())
            }
            other => Ok(other.clone()),
        }
    }

    fn fill_text(&self, text: &str) -> Result<String> {
        self.language.budget.pay_for_text(text.len())?;
        let filled = match self.language.syntax {
            _ if !text.contains("{{") => return Ok(text.to_owned()),
            Syntax::Flat => self.fill_flat(text)?,
            Syntax::Go(missing_key) => self.fill_go(text, missing_key)?,
        };
        self.language.budget.pay_for_text(filled.len())?;
        Ok(filled)
    }

    fn fill_flat(&self, text: &str) -> Result<String> {
        let (mut filled, mut copied) = (String::new(), 0);
        for found in PLACEHOLDER.captures_iter(text) {
            let value = self.parameters.values.get(found[1].trim());
            if let Some(value) = value.and_then(Value::as_str) {
                self.language.budget.pay_for_text(value.len())?;
                filled.extend([&text[copied..found.get_match().start()], value]);
                copied = found.get_match().end();
            }
        }
        Ok(filled + &text[copied..])
    }

    fn fill_go(&self, text: &str, missing_key: MissingKey) -> Result<String> {
        if ELSE_IF.find_iter(text).nth(MAX_ELSE_IFS).is_some() {
            not_rendered!(
                "its template has more than the limit of {MAX_ELSE_IFS} `else if` in one string"
            );
        }
        // To parse text takes far longer than to copy it, and includes what never runs.
        self.language.budget.pay(text.len())?;
        let filled = match self.execute(text, missing_key) {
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
            matches!(missing_key, MissingKey::ZeroValue) && !self.parameters.string_maps.is_empty();
        if zero_is_in_doubt && filled.contains("<no value>") {
            not_rendered!(
                "its template reads a missing key under missingkey=zero; give that key a default"
            );
        }
        Ok(filled)
    }

    fn execute(&self, text: &str, missing_key: MissingKey) -> gotmpl::Result<String> {
        let Parameters {
            values,
            string_maps,
        } = self.parameters;
        let data = (self.data).get_or_init(|| go::from_json(&values.clone().into()));
        let template = Template::new("").missing_key(missing_key);
        let mut template = functions::add(template, data, string_maps, &self.language.budget);
        let (main, definitions) = Parser::new(text, "{{", "}}")?.parse()?;
        let definitions = definitions
            .into_iter()
            .map(|definition| (definition.name.to_string(), definition.body));
        for (name, mut body) in definitions.chain([(MAIN.to_owned(), main)]) {
            rewrite(&mut body);
            template = template.add_parse_tree(&name, body);
        }
        template.execute_template_to_string(MAIN, data)
    }
}

impl From<TooCostly> for Stop {
    fn from(error: TooCostly) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The template with `*` for each placeholder, which makes globs of its paths.
pub fn with_wildcards(template: &Value) -> Value {
    map_scalars(template, &mut |scalar| match scalar {
        Value::String(text) => PLACEHOLDER.replace_all(text, "*").into(),
        other => other.clone(),
    })
}
