//! Which Deployments select which pods.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{ParseExpressionError, Selector, SelectorExt};
use serde::Deserialize;

use super::key::ObjectKey;
use super::pod::Pod;
use super::string_map::StringMap;
use super::weight::allocation;

pub type PodsByDeployment = HashMap<ObjectKey, Vec<Arc<Pod>>>;

/// A Deployment's `spec.selector`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "LabelSelector")]
pub struct PodSelector {
    labels: StringMap,
    /// Few Deployments have any.
    expressions: Option<Box<Selector>>,
}

impl TryFrom<LabelSelector> for PodSelector {
    type Error = ParseExpressionError;

    fn try_from(mut selector: LabelSelector) -> Result<Self, Self::Error> {
        let labels = StringMap::from_map(&selector.match_labels.take().unwrap_or_default());
        let expressions = Selector::try_from(selector)?;
        Ok(Self {
            labels,
            expressions: (!expressions.selects_all()).then(|| Box::new(expressions)),
        })
    }
}

impl PodSelector {
    fn matches(&self, labels: &StringMap) -> bool {
        let as_a_map = || {
            labels
                .iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect()
        };
        self.labels
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value))
            && (self.expressions.iter()).all(|expressions| expressions.matches(&as_a_map()))
    }

    /// The value of a label that each selected pod has, or else an empty one. The longest is the least likely to be shared.
    fn hint(&self) -> &str {
        let values = self.labels.iter().map(|(_, value)| value);
        values.max_by_key(|value| value.len()).unwrap_or_default()
    }

    /// Roughly the bytes that this takes, its own size included.
    pub(super) fn weight(&self) -> usize {
        let expressions = self
            .expressions
            .as_ref()
            .map_or(0, |expressions| expressions.to_string().len());
        size_of::<Self>() + allocation(self.labels.heap_bytes() + expressions)
    }
}

/// The selectors of some Deployments, filed so that a pod is tried against few of them.
#[derive(Debug, Default)]
pub struct Selectors {
    by_namespace: HashMap<String, InNamespace>,
}

#[derive(Debug, Default)]
struct InNamespace {
    by_deployment: HashMap<String, Option<Arc<PodSelector>>>,
    deployments_by_hint: HashMap<Box<str>, Vec<String>>,
}

impl FromIterator<(ObjectKey, Option<Arc<PodSelector>>)> for Selectors {
    fn from_iter<I: IntoIterator<Item = (ObjectKey, Option<Arc<PodSelector>>)>>(
        deployments: I,
    ) -> Self {
        let mut by_namespace = HashMap::<_, InNamespace>::new();
        for (ObjectKey { namespace, name }, selector) in deployments {
            let filed = by_namespace.entry(namespace).or_default();
            if let Some(selector) = &selector {
                let alike = filed.deployments_by_hint.entry(selector.hint().into());
                alike.or_default().push(name.clone());
            }
            filed.by_deployment.insert(name, selector);
        }
        Self { by_namespace }
    }
}

impl Selectors {
    /// The names of the Deployments that select a `pod` of this `namespace`.
    ///
    /// An export may have been cut down to no selector or no labels. The pod's owner then tells.
    pub fn selecting<'a>(&'a self, namespace: &str, pod: &'a Pod) -> Vec<&'a str> {
        let Some(filed) = self.by_namespace.get(namespace) else {
            return Vec::new();
        };
        let hints = pod.labels.iter().map(|(_, value)| value).chain([""]);
        let candidates = hints.filter_map(|hint| filed.deployments_by_hint.get(hint));
        let matches = |name: &&str| {
            let selector = filed.by_deployment[*name].as_ref();
            selector.is_some_and(|selector| selector.matches(&pod.labels))
        };
        let mut names = Vec::from_iter(candidates.flatten().map(String::as_str).filter(matches));
        names.extend(pod.deployment().filter(|owner| {
            let selector = filed.by_deployment.get(*owner);
            selector.is_some_and(|selector| selector.is_none() || pod.labels.is_empty())
        }));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Each Deployment's pods, by name.
    pub fn sort<'a>(
        &self,
        pods: impl Iterator<Item = (&'a ObjectKey, &'a Arc<Pod>)>,
    ) -> PodsByDeployment {
        let mut sorted = PodsByDeployment::new();
        for (key, pod) in pods {
            for name in self.selecting(&key.namespace, pod) {
                let deployment = ObjectKey::new(&key.namespace, name);
                sorted.entry(deployment).or_default().push(pod.clone());
            }
        }
        for pods in sorted.values_mut() {
            pods.sort_by(|first, second| first.name.cmp(&second.name));
        }
        sorted
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_pod_belongs_to_each_deployment_whose_whole_selector_matches() {
        let deployments = [
            (
                "api",
                json!({"matchLabels": {"app": "risk", "part": "api"}}),
            ),
            ("all", json!({"matchLabels": {"app": "risk"}})),
            (
                "some",
                json!({"matchExpressions": [{"key": "part", "operator": "In", "values": ["api", "risk"]}]}),
            ),
            ("cut", Value::Null),
        ];
        let selectors = Selectors::from_iter(deployments.map(|(name, selector)| {
            let selector = Option::<PodSelector>::deserialize(selector).unwrap();
            (ObjectKey::new("ward", name), selector.map(Arc::new))
        }));
        for (labels, owner, expected) in [
            (json!({"app": "risk", "part": "api"}), "x", "all api some"),
            (json!({"app": "risk", "part": "risk"}), "x", "all some"),
            (json!({"other": "risk"}), "api", ""),
            (json!({}), "api", "api"),
            (json!({"other": "risk"}), "cut", "cut"),
        ] {
            let owners = json!([{"kind": "ReplicaSet", "name": format!("{owner}-5d8f")}]);
            let pod = Pod::read(json!({"metadata": {"labels": labels, "ownerReferences": owners}}))
                .unwrap();
            assert_eq!(
                selectors.selecting("ward", &pod).join(" "),
                expected,
                "{labels}"
            );
            assert!(selectors.selecting("elsewhere", &pod).is_empty());
        }
    }
}
