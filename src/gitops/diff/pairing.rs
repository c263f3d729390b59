//! Matches each application at the head with its self at the base.

use std::collections::BTreeMap;

use crate::check::Destination;
use crate::gitops::discovery::{App, Forest};
use crate::gitops::model::argo::IN_CLUSTER;
use crate::gitops::model::{Definition, Fields};

/// An application on one side or both.
pub(super) struct Pair<'a> {
    pub base: Option<&'a App>,
    pub head: Option<&'a App>,
    /// As at the head, if it is there.
    pub definition: &'a Definition,
    /// Its place among the pairs.
    pub index: usize,
    /// The pair of its parent, as at the head if it is there.
    pub parent: Option<usize>,
    /// Given if another application has the same name.
    pub address: Option<String>,
    pub inputs_changed: bool,
    /// It or an ancestor goes to another cluster, or was a root and now has a parent. Such a root may never have been applied.
    pub may_be_new_to_its_cluster: bool,
}

impl<'a> Pair<'a> {
    pub fn apps(&self) -> impl Iterator<Item = &'a App> + use<'a> {
        self.base.into_iter().chain(self.head)
    }
}

/// An application's index in each forest that has it.
struct Match {
    old: Option<usize>,
    new: Option<usize>,
    shares_its_name: bool,
}

impl Pair<'_> {
    /// Whether it goes to another cluster than at the base.
    pub fn has_moved(&self) -> bool {
        (self.base.zip(self.head)).is_some_and(|(old, new)| has_moved(old, new))
    }

    /// Whether it is a HelmRelease that Flux uninstalls and installs again.
    pub fn is_reinstalled(&self) -> bool {
        let [old, new] = [self.base, self.head].map(|app| app?.plan.installation.as_ref());
        old.zip(new).is_some_and(|(old, new)| new.replaces(old))
    }
}

fn has_moved(old: &App, new: &App) -> bool {
    destination(&old.definition) != destination(&new.definition)
}

/// `None` for the cluster in which Flux runs.
pub(super) fn destination(definition: &Definition) -> Option<Destination> {
    let kube_config = &definition.spec()["kubeConfig"];
    let references = ["secretRef", "configMapRef"].map(|field| &kube_config[field]);
    if let Some(name) = references
        .iter()
        .find_map(|reference| reference["name"].text())
    {
        return Some(Destination::Name(name.into()));
    }
    let destination = &definition.spec()["destination"];
    match (destination["server"].text(), destination["name"].text()) {
        (_, Some("in-cluster")) => Some(Destination::Server(IN_CLUSTER.into())),
        (Some(url), _) => Some(Destination::Server(url.trim_end_matches('/').into())),
        (None, name) => name.map(|name| Destination::Name(name.into())),
    }
}

/// The indexes of the applications that have one kind, namespace and name.
#[derive(Default)]
struct SameName {
    at_base: Vec<usize>,
    at_head: Vec<usize>,
}

pub(super) fn pair<'a>(base: &'a Forest, head: &'a Forest) -> Vec<Pair<'a>> {
    let matches = match_all(base, head);
    let mut pair_of_old = vec![0; base.apps.len()];
    let mut pair_of_new = vec![0; head.apps.len()];
    for (index, matched) in matches.iter().enumerate() {
        if let Some(old) = matched.old {
            pair_of_old[old] = index;
        }
        if let Some(new) = matched.new {
            pair_of_new[new] = index;
        }
    }

    // One pass is enough, as parents come before their children.
    let mut may_be_new: Vec<bool> = Vec::with_capacity(head.apps.len());
    for (app, &index) in head.apps.iter().zip(&pair_of_new) {
        let is_new_itself = |old: usize| {
            let old = &base.apps[old];
            has_moved(old, app) || (old.parent.is_none() && app.parent.is_some())
        };
        let inherits_it = app.parent.is_some_and(|parent| may_be_new[parent]);
        may_be_new.push(inherits_it || matches[index].old.is_some_and(is_new_itself));
    }

    let mut pairs = Vec::new();
    for (index, matched) in matches.iter().enumerate() {
        let (forest, position, pair_of) = match (matched.new, matched.old) {
            (Some(new), _) => (head, new, &pair_of_new),
            (None, Some(old)) => (base, old, &pair_of_old),
            (None, None) => unreachable!("a match has at least one side"),
        };
        let old = matched.old.map(|old| &base.apps[old]);
        let new = matched.new.map(|new| &head.apps[new]);
        let has_same_inputs = old.zip(new).is_some_and(|(old, new)| {
            old.definition.object.json == new.definition.object.json
                && old.plan.has_same_inputs(&new.plan)
        });
        let may_be_new_to_its_cluster = matched.new.is_some_and(|new| may_be_new[new]);
        let app = &forest.apps[position];
        pairs.push(Pair {
            base: old,
            head: new,
            definition: &app.definition,
            index,
            parent: app.parent.map(|parent| pair_of[parent]),
            address: matched.shares_its_name.then(|| forest.address(position)),
            inputs_changed: may_be_new_to_its_cluster || !has_same_inputs,
            may_be_new_to_its_cluster,
        });
    }
    pairs
}

fn match_all(base: &Forest, head: &Forest) -> Vec<Match> {
    let mut by_name = BTreeMap::<_, SameName>::new();
    for (index, app) in base.apps.iter().enumerate() {
        by_name
            .entry(app.definition.identity())
            .or_default()
            .at_base
            .push(index);
    }
    for (index, app) in head.apps.iter().enumerate() {
        by_name
            .entry(app.definition.identity())
            .or_default()
            .at_head
            .push(index);
    }
    by_name
        .into_values()
        .flat_map(|group| match_group(group, base, head))
        .collect()
}

/// One name may be used in each environment. Those are matched by where they come from, then by what they say.
fn match_group(
    SameName {
        mut at_base,
        mut at_head,
    }: SameName,
    base: &Forest,
    head: &Forest,
) -> Vec<Match> {
    let shares_its_name = at_base.len() > 1 || at_head.len() > 1;
    let matched = |old, new| Match {
        old,
        new,
        shares_its_name,
    };

    let old_spec = |old: usize| base.apps[old].definition.spec();
    let new_spec = |new: usize| head.apps[new].definition.spec();
    let same_address = |old, new| base.address(old) == head.address(new);
    let same_destination = |old, new| old_spec(old)["destination"] == new_spec(new)["destination"];
    let strongest_first: [&dyn Fn(usize, usize) -> bool; 4] = [
        &|old, new| same_address(old, new) && same_destination(old, new),
        &same_address,
        &|old, new| old_spec(old) == new_spec(new),
        &|old, new| old_spec(old)["destination"].is_object() && same_destination(old, new),
    ];

    let mut matches = Vec::new();
    for is_same in strongest_first {
        if let ([old], [new]) = (&at_base[..], &at_head[..]) {
            matches.push(matched(Some(*old), Some(*new)));
            return matches;
        }
        for new in std::mem::take(&mut at_head) {
            match at_base.iter().position(|&old| is_same(old, new)) {
                Some(position) => matches.push(matched(Some(at_base.remove(position)), Some(new))),
                None => at_head.push(new),
            }
        }
    }
    matches.extend(at_base.into_iter().map(|old| matched(Some(old), None)));
    matches.extend(at_head.into_iter().map(|new| matched(None, Some(new))));
    matches
}
