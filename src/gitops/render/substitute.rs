//! Flux's `postBuild` variables, which are replaced in the text of the build's output.

use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::UTF_8;

use crate::git::File;
use crate::gitops::envsubst::{Expander, SubstitutionError};
use crate::gitops::model::parse;
use crate::gitops::stop::{Result, Stop};
use crate::process::Output;
use crate::text::listed;

/// With the value `disabled`, this label or annotation exempts an object.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Substitution {
    /// A value is `None` if it is encrypted.
    pub variables: BTreeMap<String, Option<String>>,
    /// A ConfigMap or Secret in the cluster may define any other variable.
    pub is_open_ended: bool,
    /// The names of those from `--var` that may stand for the content of a Secret.
    pub secrets: BTreeSet<String>,
}

impl Substitution {
    pub fn apply(&self, Output { stdout, mut stderr }: Output) -> Result<Output> {
        let mut substituted = String::new();
        let mut unresolved = BTreeSet::new();
        let mut expander = Expander::new(|name: &str| {
            let value = self.value_of(name);
            if value.is_none() {
                unresolved.insert(name.to_owned());
            }
            value
        });
        for document in String::from_utf8_lossy(&stdout).split_inclusive("\n---\n") {
            if is_exempt(document)? {
                substituted += document;
                continue;
            }
            substituted += &expander.expand(document)?;
        }
        if !unresolved.is_empty() {
            stderr += &format!(
                "\nthese variables stay unresolved: {}; give --var to set them",
                listed(unresolved)
            );
        }
        Ok(Output {
            stdout: substituted.into(),
            stderr,
        })
    }

    /// Whether only the cluster knows what `text`, from the output, will be.
    pub fn leaves_unresolved(&self, text: &str) -> bool {
        let has_unknowns = self.is_open_ended || self.variables.values().any(Option::is_none);
        has_unknowns && text.contains("${")
    }

    pub fn secret_values(&self) -> impl Iterator<Item = String> {
        self.secrets.iter().filter_map(|name| self.value_of(name))
    }

    /// What the expressions in `files` make of each secret, as `${TOKEN:0:9}` does.
    pub fn made_of_secrets<'a>(
        &self,
        files: impl Iterator<Item = &'a File>,
    ) -> Result<BTreeSet<String>> {
        let mut expander = Expander::new(|name: &str| self.value_of(name));
        let mut values = BTreeSet::new();
        for file in files.filter(|_| !self.secrets.is_empty()) {
            let (text, ..) = UTF_8.decode(&file.content);
            for name in &self.secrets {
                values.extend(expander.values_from(name, &text)?);
            }
        }
        Ok(values)
    }

    /// To Flux, a variable that is not set is empty.
    fn value_of(&self, name: &str) -> Option<String> {
        match self.variables.get(name) {
            Some(value) => value.clone(),
            None if self.is_open_ended => None,
            None => Some(String::new()),
        }
    }
}

impl From<SubstitutionError> for Stop {
    fn from(error: SubstitutionError) -> Self {
        Self::Failed(format!("variable substitution failed: {error}"))
    }
}

fn is_exempt(document: &str) -> Result<bool> {
    if !document.contains(SWITCH) {
        return Ok(false);
    }
    let metadata = &parse("the output", document.as_bytes())?["metadata"];
    Ok(metadata["labels"][SWITCH] == "disabled" || metadata["annotations"][SWITCH] == "disabled")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `a` set to 1. Returns the text and the warning.
    fn substituted(text: &str, is_open_ended: bool) -> (String, String) {
        let variables = [("a".to_owned(), Some("1".to_owned()))].into();
        let input = Output {
            stdout: text.into(),
            stderr: String::new(),
        };
        let output = Substitution {
            variables,
            is_open_ended,
            secrets: BTreeSet::new(),
        }
        .apply(input)
        .unwrap();
        (
            String::from_utf8(output.stdout).unwrap(),
            output.stderr.trim().to_owned(),
        )
    }

    #[test]
    fn a_variable_that_only_the_cluster_knows_stays_and_is_reported() {
        let text = "${a} ${a:=x} ${b:=y} ${b}. $${a} $a ${a/1/2} ${a/1/${b}}";
        assert_eq!(
            substituted(text, false),
            ("1 1 y . ${a} $a 2 ".into(), String::new())
        );
        assert_eq!(
            substituted(text, true),
            (
                "1 1 ${b:=y} ${b}. ${a} $a 2 ${a/1/${b}}".into(),
                "these variables stay unresolved: b; give --var to set them".into()
            )
        );
    }

    #[test]
    fn what_an_expression_makes_of_a_secret_is_one_too() {
        let variables = [("s", "Abcdef"), ("s2", "Open"), ("empty", "")];
        let substitution = Substitution {
            variables: BTreeMap::from(
                variables.map(|(name, value)| (name.into(), Some(value.into()))),
            ),
            is_open_ended: false,
            secrets: ["s".into()].into(),
        };
        let text = "\u{feff}${s^^} ${s2^^} ${empty:-${s,,}} ${s:${empty:-${empty:-2}}} ${s";
        let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        for content in [text.as_bytes(), &utf16] {
            let values = substitution
                .made_of_secrets([File::new("f", content)].iter())
                .unwrap();
            assert_eq!(Vec::from_iter(values), ["ABCDEF", "abcdef", "cdef"]);
        }
    }

    #[test]
    fn an_object_can_opt_out() {
        let exempt = format!("metadata: {{annotations: {{{SWITCH}: disabled}}}}\nv: ${{a}}\n---\n");
        let (text, _) = substituted(&format!("{exempt}v: ${{a}}\n"), false);
        assert_eq!(text, format!("{exempt}v: 1\n"));
    }
}
