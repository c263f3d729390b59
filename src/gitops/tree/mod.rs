//! Whether a set of applications is one managed tree, and on what evidence.

mod evidence;
mod input;
mod problems;
mod references;
mod repository;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Serialize;

pub use input::Input;

use crate::gitops::model::Kind;

use crate::schema::vocabulary;
use crate::unseen::Unseen;

vocabulary! {
    /// Why an object counts as another's member, from the strongest reason to the weakest.
    Evidence {
        Rendered = "rendered",
        Inventory = "inventory",
        Claim = "claim",
        DependsOn = "depends-on",
        Recurse = "recurse",
    }
}

vocabulary! {
    /// An object's place in the tree.
    Role {
        Root = "root",
        Member = "member",
        Unproven = "unproven",
    }
}

vocabulary! {
    /// A way in which the input is no managed tree.
    ProblemKind {
        MissingRoot = "missing-root",
        DanglingDependency = "dangling-dependency",
        Cycle = "cycle",
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Tree {
    pub passed: bool,
    /// Some membership rests only on `recurse`.
    pub assumed: bool,
    pub nodes: Vec<Node>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<String>,
    #[serde(rename = "errors")]
    pub unseen: Vec<Unseen>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub role: Role,
    pub parent: Option<String>,
    #[serde(skip)]
    pub parent_index: Option<usize>,
    pub evidence: Option<Evidence>,
    /// For a root that shares its name with another: the file that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The RiskMonitors that it deploys.
    pub monitors: Vec<String>,
    /// Why its output is not known, if there was a repository to render it from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_rendered: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub object: String,
    pub problem: ProblemKind,
    /// Whether this is known to be wrong. Otherwise the input only fails to confirm that it is right.
    pub certain: bool,
    pub message: String,
}

impl Input {
    /// If `strict`, neither `depends-on` nor `recurse` makes a member. `unseen` is what the input lacks.
    pub fn examine(self, strict: bool, mut unseen: Vec<Unseen>) -> Tree {
        let links = evidence::link(&self, strict);
        let (problems, roles) = problems::find(&self, &links);
        // A member without a role is left out, so a node's index is not its member's.
        let mut node_indexes = Vec::new();
        let mut count = 0;
        for role in &roles {
            node_indexes.push(count);
            count += usize::from(role.is_some());
        }

        let mut nodes = Vec::new();
        let mut strays = Vec::new();
        let parents: HashSet<_> = links
            .iter()
            .filter_map(|link| Some(link.parent?.0))
            .collect();
        for (index, role) in roles.into_iter().enumerate() {
            match role {
                Some(role) => {
                    // A problem fails the check whatever is missing.
                    if problems.is_empty() {
                        unseen.extend(
                            self.members[index]
                                .unseen(role == Role::Root, parents.contains(&index)),
                        );
                    }
                    nodes.push(self.node(index, role, links[index].parent, &node_indexes))
                }
                None => strays.push(repository::stray_warning(&self.members[index].definition)),
            }
        }

        let mut warnings = Vec::new();
        for Node {
            namespace,
            name,
            not_rendered,
            ..
        } in &nodes
        {
            if let Some(reason) = not_rendered {
                warnings.push(format!("{namespace}/{name} was not rendered, so whatever it manages is missing here: {reason}"));
            }
        }
        warnings.extend(strays);
        warnings.extend(self.warnings);
        unseen.extend(self.unseen);
        // Each cluster of a repository may have the same gap.
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        Tree {
            passed: problems.is_empty() && unseen.is_empty(),
            unseen,
            assumed: nodes
                .iter()
                .any(|node| node.evidence == Some(Evidence::Recurse)),
            nodes,
            problems,
            warnings,
        }
    }

    fn node(
        &self,
        index: usize,
        role: Role,
        parent: Option<(usize, Evidence)>,
        node_indexes: &[usize],
    ) -> Node {
        let member = &self.members[index];
        let definition = &member.definition;
        let (parent, evidence) = parent.unzip();
        let needs_its_file =
            parent.is_none() && self.with_key(definition.kind, &definition.key).len() > 1;
        Node {
            kind: definition.kind,
            namespace: definition.key.namespace.clone(),
            name: definition.key.name.clone(),
            role,
            parent: parent.map(|parent| self.members[parent].definition.key.to_string()),
            parent_index: parent.map(|parent| node_indexes[parent]),
            evidence,
            file: if needs_its_file {
                definition.object.file().map(str::to_owned)
            } else {
                None
            },
            monitors: member.monitors.iter().cloned().collect(),
            not_rendered: member.not_rendered.clone(),
        }
    }
}
