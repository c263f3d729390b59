//! The annotation by which a runtime keeps its own names for the values that riskgate reads.

use std::fmt;

use serde_json::Value;

use super::field::Field;
use super::names::KEYS;
use super::values_json::stated_by_key;
use crate::text::{nearest, quoted};

/// Kubernetes' limit on a ConfigMap's key.
const MAX_NAME_BYTES: usize = 253;

/// Such as `highRiskThreshold=ALERT_THRESHOLD,modelVersion=MODEL`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys {
    names: Box<[(Field, Box<str>)]>,
    /// What is wrong with the first pair that cannot be read. The others still count.
    mistake: Option<Box<str>>,
}

impl Keys {
    pub fn parse(text: &str) -> Self {
        let mut names = Vec::<(Field, Box<str>)>::new();
        let mut mistake = None;
        for pair in text.split(',').filter(|pair| !pair.trim().is_empty()) {
            match parse_pair(pair) {
                Ok((field, _)) if names.iter().any(|(known, _)| *known == field) => {
                    mistake.get_or_insert(format!("{} is named twice", field.names().key));
                }
                Ok((field, name)) => names.push((field, name.into())),
                Err(why) => {
                    mistake.get_or_insert(why);
                }
            }
        }
        Self {
            names: names.into(),
            mistake: mistake.map(Box::from),
        }
    }

    /// Those that a Deployment or a ConfigMap names.
    pub fn of(object: &Value) -> Self {
        let text = object["metadata"]["annotations"][KEYS].as_str();
        Self::parse(text.unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.mistake.is_none()
    }

    pub fn mistake(&self) -> Option<&str> {
        self.mistake.as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Field, &str)> {
        self.names.iter().map(|(field, name)| (*field, &**name))
    }

    pub fn name_of(&self, field: Field) -> Option<&str> {
        self.iter()
            .find_map(|(named, name)| (named == field).then_some(name))
    }

    /// The key under which a ConfigMap with this annotation states `field`.
    pub fn key_of(&self, field: Field) -> &str {
        self.name_of(field).unwrap_or(field.names().key)
    }

    /// Roughly the bytes that this holds on the heap.
    pub(super) fn weight(&self) -> usize {
        let names = (self.names.iter()).map(|pair| size_of_val(pair) + pair.1.len());
        names.sum::<usize>() + self.mistake().map_or(0, str::len)
    }
}

fn parse_pair(pair: &str) -> Result<(Field, &str), String> {
    let pair = pair.trim();
    let Some((key, name)) = pair.split_once('=') else {
        return Err(format!("{} is not FIELD=NAME", quoted(pair)));
    };
    let (key, name) = (key.trim(), name.trim());
    let Some(field) = stated_by_key(key) else {
        let keys = || Field::stated().map(|field| field.names().key);
        let advice = match nearest(key, keys()) {
            Some(key) => format!("did you mean {key}?"),
            None => format!("before the = goes {}", Vec::from_iter(keys()).join(", ")),
        };
        return Err(format!("{} names no field; {advice}", quoted(pair)));
    };
    let is_a_name = (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_graphic() && c != '=');
    if !is_a_name {
        return Err(format!(
            "{} does not end in one name; put commas between the pairs",
            quoted(pair)
        ));
    }
    Ok((field, name))
}

impl<'a> FromIterator<(Field, &'a str)> for Keys {
    fn from_iter<I: IntoIterator<Item = (Field, &'a str)>>(pairs: I) -> Self {
        Self {
            names: (pairs.into_iter())
                .map(|(field, name)| (field, name.into()))
                .collect(),
            mistake: None,
        }
    }
}

impl fmt::Display for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = (self.iter()).map(|(field, name)| format!("{}={name}", field.names().key));
        f.write_str(&Vec::from_iter(pairs).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_line_breaks_and_a_last_comma_change_nothing() {
        let keys = Keys::parse(" highRiskThreshold = ALERT_THRESHOLD,\n modelVersion=model.id,\n");
        assert_eq!(keys.mistake(), None);
        assert_eq!(
            keys.to_string(),
            "highRiskThreshold=ALERT_THRESHOLD,modelVersion=model.id"
        );
    }

    #[test]
    fn a_pair_that_cannot_be_read_is_named_and_the_others_count() {
        for (pair, mistake) in [
            ("MODEL", r#""MODEL" is not FIELD=NAME"#),
            ("modelversion=M", "did you mean modelVersion?"),
            ("M=modelVersion", "before the = goes modelVersion, policyV"),
            ("imageTag=TAG", "names no field"),
            ("modelVersion=", "does not end in one name"),
            ("modelVersion=M policyVersion=P", "put commas between"),
            ("siteId=OTHER", "siteId is named twice"),
        ] {
            let keys = Keys::parse(&format!("siteId=SITE,{pair}"));
            assert!(keys.mistake().unwrap().contains(mistake), "{keys:?}");
            assert_eq!(keys.to_string(), "siteId=SITE");
        }
    }
}
