//! The verdict on each ThresholdPolicy that a change alters in an application's output.

use jiff::Timestamp;

use super::blame;
use super::monitors::defined_in;
use super::pairing::Pair;
use crate::check::{Checked, PolicyObject};
use crate::gitops::discovery::App;
use crate::gitops::render::{Renderer, Resource};

/// Those that the webhook would refuse.
pub(super) fn refused(pairs: &[Pair<'_>], renderer: &Renderer, now: Timestamp) -> Vec<Checked> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for pair in pairs.iter().filter(|pair| pair.inputs_changed) {
        old.extend(policies(pair, pair.base).map(|(policy, _)| policy));
        new.extend(policies(pair, pair.head).map(|(policy, resource)| (policy, resource, pair)));
    }
    let current: Vec<_> = new.iter().map(|(policy, ..)| policy).collect();
    let mut refused = Vec::new();
    for (policy, resource, pair) in &new {
        let predecessors = policy.predecessors(&old, &current);
        refused.extend(policy.refusal(&predecessors, now, |field| {
            blame::locate(resource, field, pair.definition, &[], renderer)
        }));
    }
    refused
}

fn policies<'a>(
    pair: &Pair<'_>,
    app: Option<&'a App>,
) -> impl Iterator<Item = (PolicyObject, &'a Resource)> {
    let resources = app.into_iter().flat_map(App::resources);
    resources.filter_map(|(_, resource)| {
        let json = &resource.object.json;
        PolicyObject::is_one(json["apiVersion"].as_str(), json["kind"].as_str()).then(|| {
            let policy = PolicyObject {
                path: defined_in(pair).path,
                json: json.clone(),
            };
            (policy, resource)
        })
    })
}
