//! Text that kustomize takes for a date unless it is in quotes.

use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::{Node, Source};
use crate::policy::load::Part;
use crate::schema::Violation;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}$").expect("the pattern is a constant")
});

pub(super) fn lint(source: &Source, document: &Node) -> Vec<Violation> {
    let json = document.to_json();
    let mut found = Vec::new();
    let mut pending = vec![Part::root(&json).get("spec")];
    while let Some(part) = pending.pop() {
        let written = document.locate(&part.path);
        if DATE.is_match(&source.text()[written.start()..written.end()]) && part.text().is_some() {
            found.push(part.mistake(
                "kustomize would add a time to this, and so change the policy; put it in quotes",
            ));
        }
        pending.extend(part.items());
        // The loader takes the time off a day of expiry again.
        pending.extend(
            part.keys()
                .filter(|key| *key != "expires")
                .map(|key| part.get(key)),
        );
    }
    found
}
