use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::gitops::discovery::Roots;
use crate::gitops::model::Object;
use crate::testing::{patched, seeded};

fn examine(objects: &[Value], strict: bool) -> Tree {
    let given: Vec<_> = objects
        .iter()
        .map(|object| (Object::generated(object.clone()), None))
        .collect();
    Input::gather(&given, &Roots::default(), None)
        .unwrap()
        .examine(strict, Vec::new())
}

fn application(name: &str, patch: Value) -> Value {
    let base = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "cd"}, "spec": {"source": {"path": name}}});
    patched(base, patch)
}

fn kustomization(name: &str, patch: Value) -> Value {
    patched(
        application(name, patch),
        json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}),
    )
}

fn tracked(name: &str, parent: &str) -> Value {
    application(
        name,
        json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": format!("{parent}:argoproj.io/Application:cd/{name}")}}}),
    )
}

fn recursing(name: &str, destination: Option<&str>) -> Value {
    application(
        name,
        json!({"spec": {"source": {"directory": {"recurse": true}}, "destination": {"namespace": destination}}}),
    )
}

/// Each problem as its object and kind, and each member as `child<parent:evidence`.
fn outcome(objects: &[Value]) -> Vec<String> {
    let tree = examine(objects, false);
    let members = tree.nodes.iter().filter(|node| node.role == Role::Member);
    let members = members.map(|node| {
        format!(
            "{}<{}:{}",
            node.name,
            node.parent.as_ref().unwrap(),
            node.evidence.unwrap()
        )
    });
    members
        .chain(
            tree.problems
                .iter()
                .map(|problem| format!("{} {}", problem.object, problem.problem)),
        )
        .map(|line| line.replace("cd/", ""))
        .collect()
}

#[test]
fn a_claim_counts_only_if_it_is_the_objects_own_and_its_parent_is_there() {
    let root = application("root", json!({}));
    assert_eq!(
        outcome(&[root.clone(), tracked("a", "root"), tracked("b", "cd_root")]),
        ["a<root:claim", "b<root:claim"]
    );
    assert_eq!(
        outcome(&[tracked("a", "root"), tracked("b", "a")]),
        ["b<a:claim", "a missing-root"]
    );
    let copied = patched(
        tracked("a", "root"),
        json!({"metadata": {"name": "b", "labels": {"app.kubernetes.io/instance": "root"}}}),
    );
    assert_eq!(
        outcome(&[root, copied]),
        ["b missing-root", "root missing-root"]
    );

    let set = application(
        "set",
        json!({"kind": "ApplicationSet", "metadata": {"uid": "1"}}),
    );
    let owned = |name, uid| {
        application(
            name,
            json!({"metadata": {"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "set", "uid": uid}]}}),
        )
    };
    assert_eq!(
        outcome(&[set, owned("a", "1"), owned("b", "2")]),
        ["a<set:claim", "b missing-root"]
    );
}

#[test]
fn managing_itself_makes_neither_a_root_nor_a_loop() {
    assert_eq!(
        outcome(&[tracked("root", "root"), tracked("a", "root")]),
        ["a<root:claim"]
    );
    assert_eq!(outcome(&[tracked("root", "root")]), ["root missing-root"]);
    assert_eq!(
        outcome(&[tracked("a", "b"), tracked("b", "a")]),
        ["a cycle", "b cycle"]
    );
    assert_eq!(
        outcome(&[kustomization(
            "a",
            json!({"spec": {"dependsOn": [{"name": "a"}]}})
        )]),
        ["a cycle"]
    );
}

#[test]
fn recurse_is_assumed_only_where_it_could_be_true_and_nothing_rivals_it() {
    let child = application("a", json!({}));
    assert_eq!(
        outcome(&[
            recursing("root", Some("cd")),
            child.clone(),
            recursing("b", Some("ward"))
        ]),
        ["a<root:recurse", "b<root:recurse"]
    );
    assert_eq!(
        outcome(&[recursing("root", Some("ward")), child.clone()]),
        ["a missing-root", "root missing-root"]
    );
    assert_eq!(
        outcome(&[recursing("a", None), recursing("b", None)]),
        ["a missing-root", "b missing-root"]
    );
    assert_eq!(
        outcome(&[recursing("root", None), child.clone(), tracked("b", "gone")]),
        ["a<root:recurse", "b missing-root"]
    );
    assert!(
        examine(&[recursing("root", None), child], true).problems[0]
            .message
            .contains("under --strict: only recurse ties it to cd/root")
    );
}

/// A live export in which each object after the first has an earlier one for its parent.
fn export(parents: &[usize], flux: bool, with_inventory: bool) -> Vec<Value> {
    let parent_of = |index: usize| Some(parents[index.checked_sub(1)?] % index);
    let object = |index: usize| {
        let (name, parent) = (
            format!("n{index}"),
            parent_of(index).map(|parent| format!("n{parent}")),
        );
        let children =
            (0..=parents.len()).filter(|&child| with_inventory && parent_of(child) == Some(index));
        if flux {
            let entries: Value = children
                .map(|child| json!({"id": format!("cd_n{child}_kustomize.toolkit.fluxcd.io_Kustomization")}))
                .collect();
            kustomization(
                &name,
                json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": parent}}, "status": {"inventory": {"entries": entries}}}),
            )
        } else {
            let resources: Value = children.map(|child| json!({"group": "argoproj.io", "kind": "Application", "namespace": "cd", "name": format!("n{child}")})).collect();
            patched(
                parent.map_or(application(&name, json!({})), |parent| {
                    tracked(&name, &parent)
                }),
                json!({"status": {"resources": resources}}),
            )
        }
    };
    (0..=parents.len()).map(object).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_whole_tree_passes_in_any_order_and_fails_without_its_root(
        (objects, shuffled) in (prop::collection::vec(0..100usize, 1..25), any::<bool>(), any::<bool>())
            .prop_map(|(parents, flux, with_inventory)| export(&parents, flux, with_inventory))
            .prop_flat_map(|objects| (Just(objects.clone()), Just(objects).prop_shuffle())),
    ) {
        let whole = examine(&objects, true);
        prop_assert_eq!(&whole.problems, &[]);
        prop_assert_eq!(whole.nodes.iter().filter(|node| node.role == Role::Member).count(), objects.len() - 1);
        prop_assert!(whole.passed);
        prop_assert_eq!(&whole, &examine(&shuffled, true));

        let rootless: Vec<_> = shuffled.into_iter().filter(|object| *object != objects[0]).collect();
        let rootless = examine(&rootless, false);
        prop_assert!(!rootless.passed);
        prop_assert!(rootless.problems.iter().all(|problem| problem.problem == ProblemKind::MissingRoot), "{:?}", rootless.problems);
        prop_assert_eq!(rootless, examine(&objects[1..], false));
    }
}
