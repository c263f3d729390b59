//! An application's values, each with its origin.

use std::fmt::Write;

use serde::Serialize;

use unicode_width::UnicodeWidthStr;

use super::grid::padded;
use super::style::FAINT;
use crate::gitops::provenance::{LayerKind, Leaf, Origin, Setting};
use crate::gitops::values::AppValues;
use crate::manifest::yaml_scalar;
use crate::text::{clip, escape};

/// Comments line up, but not so far out that one long value pushes them all off the screen.
const MAX_COLUMN: usize = 48;

/// YAML that reads back as the values, with a document for each Helm source.
pub fn text(values: &AppValues) -> String {
    values
        .sources
        .iter()
        .map(|leaves| document(leaves))
        .collect::<Vec<_>>()
        .join("---\n")
}

pub fn json(values: &AppValues) -> String {
    #[derive(Serialize)]
    struct SourcedLeaf<'a> {
        /// Which of the application's Helm sources it belongs to.
        source: usize,
        #[serde(flatten)]
        leaf: &'a Leaf,
        history: &'a [Setting],
    }
    #[derive(Serialize)]
    struct Output<'a> {
        values: Vec<SourcedLeaf<'a>>,
    }
    let sources = values.sources.iter().enumerate();
    let values = sources
        .flat_map(|(source, leaves)| {
            leaves.iter().map(move |leaf| SourcedLeaf {
                source,
                leaf,
                history: &leaf.history,
            })
        })
        .collect();
    super::json::versioned(&Output { values })
}

fn document(leaves: &[Leaf]) -> String {
    if leaves.is_empty() {
        return "{}\n".to_owned();
    }
    let lines = lines(leaves);
    let widths = lines.iter().map(|(line, _)| line.width());
    let width = widths
        .filter(|&width| width <= MAX_COLUMN)
        .max()
        .unwrap_or(0);
    let mut out = String::new();
    for (line, leaf) in lines {
        let _ = match leaf {
            Some(leaf) => writeln!(
                out,
                "{}  {FAINT}# {}{FAINT:#}",
                padded(&line, width),
                escape(&attribution(leaf, false))
            ),
            None => writeln!(out, "{line}"),
        };
    }
    out
}

/// The lines of YAML, each with its leaf unless it only opens a mapping.
fn lines(leaves: &[Leaf]) -> Vec<(String, Option<&Leaf>)> {
    let mut lines = Vec::new();
    let mut previous: &[String] = &[];
    for leaf in leaves {
        let already_open = previous
            .iter()
            .zip(&leaf.keys)
            .take_while(|(old, new)| old == new)
            .count();
        for (depth, key) in leaf.keys.iter().enumerate().skip(already_open) {
            let start = format!(
                "{}{}:",
                "  ".repeat(depth),
                yaml_scalar(&key.as_str().into())
            );
            if depth + 1 == leaf.keys.len() {
                lines.push((format!("{start} {}", yaml_scalar(&leaf.value)), Some(leaf)));
            } else {
                lines.push((start, None));
            }
        }
        previous = &leaf.keys;
    }
    lines
}

/// `prod.yaml (overrides 2 from base.yaml)`.
pub(super) fn attribution(leaf: &Leaf, with_lines: bool) -> String {
    let mut text = describe(&leaf.origin, with_lines);
    if !leaf.verified {
        text += ", unverified";
    }
    if let Some(old) = &leaf.overrides {
        let value = yaml_scalar(&old.value);
        text += &format!(
            " (overrides {} from {})",
            clip(&value, 60),
            describe(&old.origin, with_lines)
        );
    }
    text
}

fn describe(origin: &Origin, with_line: bool) -> String {
    let line = match origin.line {
        Some(line) if with_line => format!(":{line}"),
        _ => String::new(),
    };
    let how = if origin.layer == Some(LayerKind::Inline) {
        "inline values"
    } else {
        "a parameter"
    };
    match (&origin.file, &origin.application) {
        (Some(file), None) => format!("{file}{line}"),
        (Some(file), Some(application)) => format!("{file}{line}, {how} of {application}"),
        (None, Some(application)) => format!("{how} of {application}"),
        (None, None) => "no known layer".to_owned(),
    }
}
