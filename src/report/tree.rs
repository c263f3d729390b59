//! A tree of applications, drawn in text or in Mermaid.

use std::fmt::Write;

use super::style::{BAD, CAUTION, FAINT, GOOD};
use super::text;
use crate::gitops::tree::{Evidence, Node, Role, Tree};
use crate::monitor::Severity;
use crate::text::{counted, escape};

/// Levels that are indented. Beyond them a long chain would take space by the square of its length.
const MAX_INDENT: usize = 20;

pub fn text(tree: &Tree) -> String {
    let mut out = draw(&tree.nodes);
    out.push('\n');
    for warning in &tree.warnings {
        out += &text::problem(Severity::Warning, &escape(warning));
    }
    for problem in &tree.problems {
        let label = if problem.certain {
            "wrong"
        } else {
            "unconfirmed"
        };
        let _ = writeln!(
            out,
            "{BAD}{label}[{}]{BAD:#}: {}: {}",
            problem.problem,
            escape(&problem.object),
            problem.message
        );
    }
    out += &text::unseen(&tree.unseen);

    let count =
        |wanted: &dyn Fn(&Node) -> bool| tree.nodes.iter().filter(|node| wanted(node)).count();
    let shape = format!(
        "{} and {}",
        counted(count(&|node| node.role == Role::Root), "root"),
        counted(count(&|node| node.role == Role::Member), "member")
    );
    let _ = match (tree.passed, tree.assumed) {
        (false, _) if tree.problems.is_empty() => writeln!(
            out,
            "{BAD}Could not check: {shape}, and part of the tree was not seen.{BAD:#}"
        ),
        (false, _) => writeln!(
            out,
            "{BAD}Failed: {}, among {}.{BAD:#}",
            counted(tree.problems.len(), "problem"),
            counted(tree.nodes.len(), "object")
        ),
        (true, true) => writeln!(
            out,
            "{CAUTION}Passed as assumed: {shape}, of which {} only by recurse. Give --repo to prove it.{CAUTION:#}",
            count(&|node| node.evidence == Some(Evidence::Recurse))
        ),
        (true, false) => writeln!(out, "{GOOD}Passed: {shape}.{GOOD:#}"),
    };
    out
}

/// A node that is still to be drawn.
struct Line {
    node: usize,
    depth: usize,
    /// The vertical lines of the levels above.
    prefix: String,
    is_last_child: bool,
}

/// It keeps a stack of its own, as a chain may be thousands deep.
fn draw(nodes: &[Node]) -> String {
    let mut children = vec![Vec::new(); nodes.len()];
    let mut pending = Vec::new();
    for (index, node) in nodes.iter().enumerate().rev() {
        match node.parent_index {
            Some(parent) if node.role == Role::Member => children[parent].push(index),
            _ => pending.push(Line {
                node: index,
                depth: 0,
                prefix: String::new(),
                is_last_child: false,
            }),
        }
    }

    let mut out = String::new();
    while let Some(Line {
        node: index,
        depth,
        mut prefix,
        is_last_child,
    }) = pending.pop()
    {
        let node = &nodes[index];
        let (branch, continuation) = match (depth, is_last_child) {
            (0, _) => ("", ""),
            (_, true) => ("└── ", "    "),
            (_, false) => ("├── ", "│   "),
        };
        let _ = writeln!(
            out,
            "{prefix}{branch}{} {FAINT}({}){FAINT:#}",
            escape(&name(node)),
            escape(&notes(node, depth))
        );

        if depth < MAX_INDENT {
            prefix += continuation;
        }
        for (position, monitor) in node.monitors.iter().enumerate() {
            let is_last = position + 1 == node.monitors.len() && children[index].is_empty();
            let branch = if is_last { "└──" } else { "├──" };
            let _ = writeln!(out, "{prefix}{branch} RiskMonitor {}", escape(monitor));
        }
        // The children are in reverse, so that the first comes off the stack first.
        for (position, &child) in children[index].iter().enumerate() {
            pending.push(Line {
                node: child,
                depth: depth + 1,
                prefix: prefix.clone(),
                is_last_child: position == 0,
            });
        }
    }
    out
}

/// What stands in brackets after a node's name.
fn notes(node: &Node, depth: usize) -> String {
    let mut notes = match node.evidence {
        Some(evidence) if node.role == Role::Member => evidence.to_string(),
        _ => node.role.to_string(),
    };
    if node.evidence == Some(Evidence::Recurse) {
        notes += ", assumed";
    }
    if node.not_rendered.is_some() {
        notes += ", its own output unknown";
    }
    if let Some(file) = &node.file {
        notes += &format!(", in {file}");
    }
    if let Some(parent) = &node.parent
        && depth > MAX_INDENT
    {
        notes += &format!(", under {parent}");
    }
    notes
}

fn name(node: &Node) -> String {
    format!("{} {}/{}", node.kind, node.namespace, node.name)
}

pub fn mermaid(tree: &Tree) -> String {
    let mut out = "flowchart TD\n".to_owned();
    let faulty: std::collections::HashSet<_> = tree
        .problems
        .iter()
        .map(|problem| problem.object.as_str())
        .collect();
    for (index, node) in tree.nodes.iter().enumerate() {
        let class = if faulty.contains(&*format!("{}/{}", node.namespace, node.name)) {
            ":::problem"
        } else {
            ""
        };
        let _ = writeln!(out, "  n{index}[\"{}\"]{class}", label(&name(node)));
        if let Some((parent, evidence)) = node.parent_index.zip(node.evidence) {
            let _ = writeln!(
                out,
                "  n{parent} {}|{evidence}| n{index}",
                if evidence <= Evidence::Claim {
                    "-->"
                } else {
                    "-.->"
                }
            );
        }
        for (position, monitor) in node.monitors.iter().enumerate() {
            let _ = writeln!(
                out,
                "  n{index} --- n{index}m{position}([\"RiskMonitor {}\"])",
                label(monitor)
            );
        }
    }
    for (index, unseen) in tree.unseen.iter().enumerate() {
        let _ = writeln!(
            out,
            "  u{index}[\"Not seen: {}\"]:::problem",
            label(&unseen.to_string())
        );
    }
    if !faulty.is_empty() || !tree.unseen.is_empty() {
        out += "  classDef problem stroke:#d00,stroke-width:3px\n";
    }
    out
}

/// Mermaid's own entities, for anything that could end a label or start markup.
fn label(text: &str) -> String {
    let entity = |c: char| {
        if c.is_alphanumeric() || " ./-".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    escape(text).chars().map(entity).collect()
}
