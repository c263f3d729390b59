//! The targets of `fuzz/` for Argo CD's, Flux's and Helm's small languages.

use std::hint::black_box;

use gotmpl::MissingKey;
use serde_json::{Map, json};

use super::diff::Ignore;
use super::envsubst::Expander;
use super::glob::{Dialect, Glob};
use super::provenance::parameters;
use super::template::{Language, Parameters, Syntax};
use super::{KustomizeOptions, SourceArgument};

pub fn template(text: &str) {
    let values = [
        ("a".to_owned(), json!("Seoul_01")),
        ("b".to_owned(), json!([1.5, "서울", null, {"c": true}])),
        ("values".to_owned(), json!({"d": "e"})),
    ];
    let mut parameters = Parameters::from(Map::from_iter(values));
    parameters.string_maps.push(&["values"]);
    for syntax in [Syntax::Flat, Syntax::Go(MissingKey::Invalid)] {
        black_box(Language::new(syntax).fill_text(text, &parameters).is_ok());
    }
}

pub fn envsubst(text: &str) {
    let mut expander = Expander::new(|name: &str| match name {
        "a" => Some("서울/Ward-1.yaml".to_owned()),
        "b" => Some(String::new()),
        "c" => Some("-2".to_owned()),
        _ => None,
    });
    black_box((
        expander.expand(text).is_ok(),
        expander.values_from("a", text).is_ok(),
    ));
}

/// A glob, a tab, and a path.
pub fn glob(input: &str) {
    let (pattern, path) = input.split_once('\t').unwrap_or((input, ""));
    for dialect in [
        Dialect::Gobwas,
        Dialect::GoPath,
        Dialect::Pathspec,
        Dialect::Doublestar,
        Dialect::Envsubst,
    ] {
        black_box(Glob::new(pattern, dialect).matches(path));
    }
}

pub(crate) fn gitops_value(text: &str) {
    black_box(text.parse::<KustomizeOptions>().is_ok());
    black_box(text.parse::<SourceArgument>().is_ok());
    black_box(text.parse::<Ignore>().is_ok());
    black_box(parameters::nest(text, parameters::typed(text, false)));
}
