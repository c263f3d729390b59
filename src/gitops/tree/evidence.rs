//! Gives each member the parent for which another object in the input has the strongest evidence.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::input::Member;
use super::{Evidence, Input, references};
use crate::gitops::model::Kind;
use crate::monitor::ObjectKey;

/// How one member relates to the others, which are named by their index.
#[derive(Default)]
pub(super) struct Link {
    pub parent: Option<(usize, Evidence)>,
    pub has_members: bool,
    /// A parent that it claims and that is not in the input.
    pub absent_parent: Option<references::Claim>,
    /// A supposed parent that was rendered, and whose output does not hold it.
    pub disowned_by: Option<usize>,
    /// Evidence that `--strict` turned down.
    pub too_weak: Option<(usize, Evidence)>,
    pub dependencies: Vec<usize>,
    /// Dependencies that are not in the input.
    pub dangling: Vec<ObjectKey>,
}

impl Link {
    /// A parent is guessed only for a member of which nothing else is known.
    fn may_be_guessed(&self, member: &Member) -> bool {
        self.parent.is_none()
            && self.absent_parent.is_none()
            && self.disowned_by.is_none()
            && !member.is_given_root
    }
}

/// A link for each member. If `strict`, a guess is noted but makes no parent.
pub(super) fn link(input: &Input, strict: bool) -> Vec<Link> {
    let listed_by = inventories(input);
    let mut links: Vec<_> = listed_by
        .iter()
        .enumerate()
        .map(|(index, listed_by)| stated(input, index, listed_by))
        .collect();
    for index in 0..links.len() {
        if let Some((parent, _)) = links[index].parent {
            links[parent].has_members = true;
        }
    }

    let guess = |links: &mut [Link], index: usize, parent: usize, evidence| {
        if strict {
            links[index].too_weak = Some((parent, evidence));
        } else {
            links[index].parent = Some((parent, evidence));
            links[parent].has_members = true;
        }
    };
    for (index, member) in input.members.iter().enumerate() {
        if links[index].may_be_guessed(member)
            && let Some(&first) = links[index].dependencies.first()
        {
            guess(&mut links, index, first, Evidence::DependsOn);
        }
    }
    for (index, parent) in parents_by_recurse(input, &links) {
        guess(&mut links, index, parent, Evidence::Recurse);
    }
    links
}

/// For each member, the members whose live inventory lists it.
fn inventories(input: &Input) -> Vec<Vec<usize>> {
    let mut listed_by = vec![Vec::new(); input.members.len()];
    for (parent, member) in input.members.iter().enumerate() {
        for entry in member
            .forms
            .iter()
            .flat_map(|form| references::inventory(&form.json))
        {
            let Some(kind) = Kind::of(entry.group, entry.kind) else {
                continue;
            };
            for child in input.with_key(kind, &entry.key) {
                listed_by[child].push(parent);
            }
        }
    }
    listed_by
}

/// Each member with no other tie, and an unrendered Application with `recurse` that could be applying it.
fn parents_by_recurse(input: &Input, links: &[Link]) -> Vec<(usize, usize)> {
    let members = &input.members;
    let may_apply_anything =
        |member: &Member| !member.is_rendered && references::recurses(&member.definition);
    // For each destination namespace, the one that is most like a root.
    let likeness_to_a_root =
        |index: usize| (members[index].is_given_root, links[index].parent.is_none());
    let mut by_destination = HashMap::new();
    for (index, member) in members
        .iter()
        .enumerate()
        .filter(|(_, member)| may_apply_anything(member))
    {
        let best = by_destination
            .entry(member.definition.destination())
            .or_insert(index);
        if likeness_to_a_root(index) > likeness_to_a_root(*best) {
            *best = index;
        }
    }

    let mut guesses = Vec::new();
    for (index, (member, link)) in members.iter().zip(links).enumerate() {
        if !link.may_be_guessed(member)
            || link.has_members
            || member.definition.kind == Kind::Kustomization
        {
            continue;
        }
        let own_namespace = Some(member.definition.key.namespace.as_str());
        let Some(&parent) = by_destination
            .get(&own_namespace)
            .or(by_destination.get(&None))
        else {
            continue;
        };
        // Of two that could each be the other's parent, neither is evidence for the other.
        let is_rival = may_apply_anything(member)
            && [own_namespace, None].contains(&member.definition.destination());
        if !is_rival || members[parent].is_given_root {
            guesses.push((index, parent));
        }
    }
    guesses
}

/// What renders, inventories, claims and `dependsOn` say of one member.
fn stated(input: &Input, index: usize, listed_by: &[usize]) -> Link {
    let member = &input.members[index];
    let key = &member.definition.key;
    let mut link = Link::default();

    let mut supposed: Vec<_> = listed_by
        .iter()
        .map(|&parent| (parent, Evidence::Inventory))
        .collect();
    for claim in member
        .forms
        .iter()
        .flat_map(|form| references::claims(form, key))
    {
        match input.claimed(&claim, key) {
            Some(parent) => supposed.push((parent, Evidence::Claim)),
            None if !member.is_given_root && link.absent_parent.is_none() => {
                link.absent_parent = Some(claim)
            }
            None => {}
        }
    }
    // A root may manage itself, which is neither evidence nor a loop.
    supposed.retain(|(parent, _)| *parent != index);
    // If a supposed parent was rendered, its output decides and not what is said of it.
    let (rendered, unrendered): (Vec<_>, Vec<_>) = supposed
        .into_iter()
        .partition(|(parent, _)| input.members[*parent].is_rendered);
    link.parent = match member.rendered_by.first() {
        Some(&parent) => Some((parent, Evidence::Rendered)),
        None => unrendered.first().copied(),
    };
    if link.parent.is_none() && !member.is_given_root {
        link.disowned_by = rendered.first().map(|(parent, _)| *parent);
    }

    for wanted in references::dependencies(&member.definition) {
        match nearest(input, member, &wanted) {
            Some(dependency) => link.dependencies.push(dependency),
            None => link.dangling.push(wanted),
        }
    }
    link
}

/// The Kustomization that `member` means by `wanted`, in a repository that may serve several clusters.
fn nearest(input: &Input, member: &Member, wanted: &ObjectKey) -> Option<usize> {
    let root_of = |member: &Member| member.cluster.map(|root| &input.members[root].definition);
    let mut best = None;
    for index in input.with_key(Kind::Kustomization, wanted) {
        let candidate = &input.members[index];
        let has_the_same_root = member.cluster == candidate.cluster;
        let mut nearness = 0;
        if let (Some(own), Some(theirs)) = (root_of(member), root_of(candidate)) {
            let twins = input.with_key(own.kind, &own.key).into_iter();
            let twins = twins.map(|index| &input.members[index].definition);
            if !has_the_same_root && own.is_in_another_cluster(theirs, twins) {
                continue;
            }
            nearness = own.object.nearness(&theirs.object);
        }
        best = best.max(Some((has_the_same_root, nearness, Reverse(index))));
    }
    best.map(|(_, _, Reverse(index))| index)
}
