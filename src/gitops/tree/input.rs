//! The objects to examine: those that were given, and those that a repository renders, each once.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::references;
use crate::gitops::discovery::{Explorer, Roots, Scope, none_found};
use crate::gitops::model::{Definition, Kind, Object};
use crate::gitops::plan::Revision;
use crate::gitops::render::Renderer;
use crate::monitor::{KIND, ObjectKey};
use crate::unseen::{Cause, Unseen};

#[derive(Default)]
pub struct Input {
    /// In an order that does not depend on the order in which they were given.
    pub(super) members: Vec<Member>,
    index: HashMap<(Kind, String), Vec<usize>>,
    pub(super) warnings: Vec<String>,
    pub(super) unseen: Vec<Unseen>,
}

pub(super) struct Member {
    pub definition: Definition,
    /// Each form in which it was met. A live export has a status that a render lacks.
    pub forms: Vec<Arc<Object>>,
    /// The members whose output holds it, the first being the one that it was found through.
    pub rendered_by: Vec<usize>,
    /// The top of the rendered tree that it is in, which tells one cluster's objects from another's.
    pub cluster: Option<usize>,
    pub is_given_root: bool,
    /// Its whole output is known, so that decides what it manages.
    pub is_rendered: bool,
    pub not_rendered: Option<String>,
    pub monitors: BTreeSet<String>,
    /// It was only found in the repository, and no one asked about it.
    pub is_incidental: bool,
}

impl Member {
    pub fn new(definition: Definition) -> Self {
        Self {
            forms: vec![definition.object.clone()],
            definition,
            rendered_by: Vec::new(),
            cluster: None,
            is_given_root: false,
            is_rendered: false,
            not_rendered: None,
            monitors: BTreeSet::new(),
            is_incidental: false,
        }
    }

    /// Whether a pass would rest on not knowing its output. What an Application manages hangs from it whatever it is,
    /// but a Kustomization may hold others that depend on something absent.
    pub fn unseen(&self, is_root: bool, has_members: bool) -> Option<Unseen> {
        let why = match &self.not_rendered {
            Some(reason) if is_root || self.definition.kind == Kind::Kustomization => reason,
            None if is_root && !self.is_rendered && !has_members => {
                "nothing in the input is known to hang from it; give --repo"
            }
            _ => return None,
        };
        Some(Cause::NotRendered.of(
            self.definition.key.to_string(),
            format_args!("was not rendered: {why}"),
        ))
    }

    /// Whether its namespace and uid agree with the claim's, as far as both are known.
    fn fits(&self, claim: &references::Claim) -> bool {
        let uids: Vec<_> = self
            .forms
            .iter()
            .filter_map(|form| form.json["metadata"]["uid"].as_str())
            .collect();
        let has_the_uid = claim
            .uid
            .as_deref()
            .is_none_or(|uid| uids.is_empty() || uids.contains(&uid));
        has_the_uid
            && claim
                .namespace
                .as_ref()
                .is_none_or(|namespace| *namespace == self.definition.key.namespace)
    }
}

impl Input {
    /// `given` are the objects of the PATHs, each with the namespace that its folder's build supplies.
    pub fn gather(
        given: &[(Arc<Object>, Option<String>)],
        roots: &Roots,
        repository: Option<(&Revision<'_>, &Renderer)>,
    ) -> Result<Self> {
        let mut definitions: Vec<_> = given
            .iter()
            .filter_map(|(object, namespace)| Definition::of(object, namespace.as_deref()))
            .filter(|definition| definition.kind.is_in_trees())
            .collect();
        definitions.sort_by_cached_key(|definition| {
            (
                definition.kind,
                definition.key.clone(),
                definition.object.json.to_string(),
            )
        });
        let mut given_roots = roots.given(repository.map(|(revision, _)| revision))?;
        given_roots.retain(|root| root.kind.is_in_trees());

        let mut input = Self::default();
        if let Some((revision, renderer)) = repository {
            let explorer = Explorer {
                revision,
                renderer,
                scope: Scope::Tree,
            };
            input.add_rendered(&mut definitions, roots, explorer)?;
        }
        // A patch to a definition must not stand for it.
        definitions.sort_by_key(|definition| !definition.is_whole());
        for definition in definitions {
            input.merge(definition);
        }
        for root in given_roots {
            for index in input.merge(root) {
                input.members[index].is_given_root = true;
            }
        }
        ensure!(!input.members.is_empty(), none_found());
        input.add_live_monitors(given.iter().map(|(object, _)| &**object));
        Ok(input)
    }

    pub(super) fn push(&mut self, member: Member) -> usize {
        self.index
            .entry((member.definition.kind, member.definition.key.name.clone()))
            .or_default()
            .push(self.members.len());
        self.members.push(member);
        self.members.len() - 1
    }

    /// Returns the members that `definition` is a form of.
    fn merge(&mut self, definition: Definition) -> Vec<usize> {
        let mut same = self.with_key(definition.kind, &definition.key);
        if same.is_empty() && definition.object.namespace().is_none() {
            // Without a namespace of its own, it has whichever the build gave it.
            same = self.named(definition.kind, &definition.key.name).to_vec();
            same.retain(|&index| self.members[index].cluster.is_some());
        }
        if same.is_empty() {
            return vec![self.push(Member::new(definition))];
        }
        for &index in &same {
            self.members[index].is_incidental = false;
            self.members[index].forms.push(definition.object.clone());
        }
        same
    }

    pub(super) fn named(&self, kind: Kind, name: &str) -> &[usize] {
        self.index
            .get(&(kind, name.to_owned()))
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn with_key(&self, kind: Kind, key: &ObjectKey) -> Vec<usize> {
        self.named(kind, &key.name)
            .iter()
            .copied()
            .filter(|&index| self.members[index].definition.key == *key)
            .collect()
    }

    fn add_live_monitors<'a>(&mut self, objects: impl Iterator<Item = &'a Object>) {
        for member in &mut self.members {
            for entry in member
                .forms
                .iter()
                .flat_map(|form| references::inventory(&form.json))
            {
                if entry.kind == KIND {
                    member.monitors.insert(entry.key.to_string());
                }
            }
        }
        for monitor in objects.filter(|object| object.kind() == KIND) {
            let key = ObjectKey::new(monitor.namespace().unwrap_or("default"), monitor.name());
            for claim in references::claims(monitor, &key) {
                if let Some(parent) = self.claimed(&claim, &key) {
                    self.members[parent].monitors.insert(key.to_string());
                }
            }
        }
    }

    /// The member that a claim of the object under `key` means. One in the object's own namespace is preferred.
    pub(super) fn claimed(&self, claim: &references::Claim, key: &ObjectKey) -> Option<usize> {
        let named = self.named(claim.kind, &claim.name).iter().copied();
        named
            .filter(|&index| self.members[index].fits(claim))
            .min_by_key(|&index| self.members[index].definition.key.namespace != key.namespace)
    }
}
