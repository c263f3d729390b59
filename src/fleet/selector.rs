//! A label selector, as `kubectl get -l` takes it.

use std::sync::LazyLock;

use kube::core::{Expression, Selector};
use regex::Regex;

use crate::text::quoted;

/// One requirement, up to the comma after it.
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u) ^ \s* (?:
            ! \s* (?<absent>[\w./-]+)
          | (?<key>[\w./-]+) (?:
                \s* (?<comparison>==|=|!=) \s* (?<value>[\w.-]*)
              | \s+ (?<membership>in|notin) \s* \( (?<values>[\w.,\s-]*) \)
            )?
        ) \s* (?:,|$)",
    )
    .expect("the pattern is valid")
});

pub fn parse_selector(text: &str) -> Result<Selector, String> {
    let mut requirements = Vec::new();
    let mut rest = text;
    while !rest.trim().is_empty() {
        let found = REQUIREMENT.captures(rest).ok_or_else(|| {
            format!("cannot read {}; expected KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY", quoted(rest))
        })?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let key = part("key").unwrap_or_default().to_owned();
        let list = part("value").or(part("values")).unwrap_or_default();
        let values = list.split(',').map(|value| value.trim().into()).collect();
        requirements.push(
            match (part("absent"), part("comparison").or(part("membership"))) {
                (Some(key), _) => Expression::DoesNotExist(key.to_owned()),
                (None, None) => Expression::Exists(key),
                (None, Some("!=" | "notin")) => Expression::NotIn(key, values),
                (None, Some(_)) => Expression::In(key, values),
            },
        );
        rest = &rest[found[0].len()..];
    }
    Ok(requirements.into_iter().collect())
}
