//! Text that kustomize takes for a date unless it is in quotes.

use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::{FieldPath, Node, Source, Span};
use crate::schema::Violation;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}$").expect("the pattern is a constant")
});

pub(super) fn lint(source: &Source, document: &Node) -> Vec<Violation> {
    let is_a_date = |span: Span| DATE.is_match(&source.text()[span.start()..span.end()]);
    let spec = document.get("spec").into_iter();
    let why = "kustomize would add a time to this, and so change the policy; put it in quotes";
    spec.flat_map(|spec| spec.strings_where(&is_a_date, &|| FieldPath::of(["spec"])))
        // The loader takes the time off a day of expiry again.
        .filter(|path| !path.to_string().ends_with(".expires"))
        .map(|path| Violation::new(path, why))
        .collect()
}
