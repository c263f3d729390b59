//! Tells a root from a manifest that only lies in the repository.
//!
//! Without `--root`, whatever nothing renders counts as a root. If a change hooks such a manifest into
//! a tree, or out of one, it would pair with itself and hide that it is deployed or pruned.

use std::collections::HashSet;

use crate::gitops::{Definition, Forest};

/// The roots of `own`, less those that on the `other` side are a new child in a tree that both sides have.
pub(super) fn active_roots(own: &Forest, other: &Forest) -> Vec<Definition> {
    let other_roots: HashSet<_> = roots(other).map(|root| other.address(root)).collect();
    let is_dormant = |&root: &usize| {
        !other_roots.contains(&own.address(root))
            && namesakes(other, &own.apps[root].definition).any(|child| is_hooked_in(child, own, other))
    };
    roots(own).filter(|root| !is_dormant(root)).map(|root| own.apps[root].definition.clone()).collect()
}

/// Whether the nearest ancestor of `child` that `own` has too is known not to lead to it there.
fn is_hooked_in(child: usize, own: &Forest, other: &Forest) -> bool {
    let counterpart = |index: usize| {
        namesakes(own, &other.apps[index].definition).find(|&it| own.address(it) == other.address(index))
    };
    counterpart(child).is_none()
        && other.lineage(child).find_map(counterpart).is_some_and(|it| own.apps[it].stop().is_none())
}

fn roots(forest: &Forest) -> impl Iterator<Item = usize> {
    (0..forest.apps.len()).take_while(|&index| forest.apps[index].parent.is_none())
}

/// By name alone, as a build may supply the namespace.
fn namesakes<'a>(forest: &'a Forest, wanted: &'a Definition) -> impl Iterator<Item = usize> + 'a {
    let fits = |it: &Definition| it.kind == wanted.kind && it.key.name == wanted.key.name;
    (0..forest.apps.len()).filter(move |&index| fits(&forest.apps[index].definition))
}
