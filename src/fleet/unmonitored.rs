//! What runs with no monitor. Deleting a monitor stops no pod, and nor does deleting a Deployment with `--cascade=orphan`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::evidence::Evidence;
use super::question::{Answer, Question, State};
use super::readings::{Inventory, Runtimes};
use super::site_state::by_what_runs;
use crate::monitor::{Field, Keys, ObjectKey, Observer, Pod, Runtime, Statement, Target, Values};
use crate::text::listed;

/// A Deployment or a pod that may be scoring patients.
pub(super) struct Unmonitored {
    pub key: ObjectKey,
    /// What it states, with each of its images.
    pub statements: Vec<Statement>,
    /// `None` for a marked Deployment that is known to run something else.
    pub answer: Option<Answer>,
}

/// What the sites of all clusters have for their own.
#[derive(Default)]
pub(super) struct Sites {
    /// Those of their runtimes' images.
    repositories: HashSet<Arc<str>>,
    /// Each set of names that a site gives its variables. A pod that has lost its Deployment may use any.
    keys: Vec<Keys>,
    /// By address, as two clusters may each have a pod of one name.
    pods: HashSet<*const Pod>,
}

impl Sites {
    pub fn of(inventories: &[Inventory]) -> Self {
        let mut sites = Self::default();
        for inventory in inventories {
            let Some(runtimes) = &inventory.runtimes else {
                continue;
            };
            for (_, workload) in BTreeMap::from_iter(runtimes.exports.workloads()) {
                if !sites.keys.contains(&workload.marks.keys) {
                    sites.keys.push(workload.marks.keys.clone());
                }
            }
            for listed in &inventory.monitors {
                let target = Target {
                    config_map: None,
                    ..listed.monitor.target()
                };
                if let Ok(runtime) = runtimes.exports.observe(&target) {
                    sites.add(&runtime, listed.monitor.desired());
                }
            }
            for (key, _) in
                without_a_monitor(inventory, runtimes).filter(|(_, is_marked)| *is_marked)
            {
                if let Ok(runtime) = runtimes.exports.observe(&Target::of_deployment(key)) {
                    sites.add(&runtime, &Values::default());
                }
            }
        }
        sites
    }

    fn add(&mut self, runtime: &Runtime, desired: &Values) {
        // The container that is compared may be a sidecar that was put first.
        let is_desired = |statement: &&Statement| {
            statement
                .values
                .is_as_desired(Field::DesiredImageTag, desired)
        };
        let mut scoring = Vec::from_iter(
            runtime
                .statements()
                .filter(|statement| !statement.is_sidecar),
        );
        if !scoring.iter().any(is_desired)
            && runtime.statements().any(|statement| is_desired(&statement))
        {
            scoring = runtime.statements().filter(is_desired).collect();
        }
        let repositories = scoring
            .into_iter()
            .map(|statement| statement.repository.clone());
        self.repositories
            .extend(repositories.filter(|repository| !repository.is_empty()));
        // A Job's pod may share the labels, but what the Deployment claims does not clear it.
        let vouched_for = runtime
            .pods
            .iter()
            .filter(|own| !own.pod.is_of_another_kind());
        self.pods
            .extend(vouched_for.map(|own| Arc::as_ptr(&own.pod)));
    }

    /// The tag and the build of each image from a runtime's repository, wherever both are seen.
    pub fn builds<'a>(
        &self,
        inventories: &'a [Inventory],
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let runtimes = inventories.iter().flat_map(|inventory| &inventory.runtimes);
        let builds = runtimes.flat_map(|runtimes| runtimes.exports.builds());
        builds.filter_map(|(repository, tag, build)| {
            self.repositories
                .contains(repository)
                .then_some((tag, build))
        })
    }

    pub fn unmonitored_in(
        &self,
        inventory: &Inventory,
        question: &Question<'_>,
    ) -> Vec<Unmonitored> {
        let Some(runtimes) = &inventory.runtimes else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for (key, is_marked) in without_a_monitor(inventory, runtimes) {
            found.extend(if is_marked {
                marked(key, runtimes, question)
            } else {
                self.unmarked(key, runtimes, question)
            });
        }
        for (key, pod) in runtimes.exports.pods() {
            if self.pods.contains(&Arc::as_ptr(pod)) {
                continue;
            }
            let is_of_a_runtime = |repository: &str| self.repositories.contains(repository);
            let has_a_runtimes_image = pod
                .containers
                .iter()
                .any(|container| is_of_a_runtime(container.repository()));
            if has_a_runtimes_image || pod.claims.is_some() {
                let claims = pod.values_under(self.keys.iter());
                let statements = Statement::of_pod(pod, &claims, |container| {
                    has_a_runtimes_image && !is_of_a_runtime(container.repository())
                });
                let (state, why) = stray(&statements, pod.consumes_a_config_map(), question);
                let answer = Some((state, format!("this pod is no site's, and {why}")));
                found.push(Unmonitored {
                    key: key.clone(),
                    statements,
                    answer,
                });
            }
        }
        found
    }

    /// It speaks for its pods if none is found. Those that are found are strays.
    fn unmarked(
        &self,
        key: &ObjectKey,
        runtimes: &Runtimes,
        question: &Question<'_>,
    ) -> Option<Unmonitored> {
        let mut repositories = runtimes.exports.workload(key)?.repositories();
        repositories.find(|repository| self.repositories.contains(*repository))?;
        let runtime = runtimes.exports.observe(&Target::of_deployment(key)).ok()?;
        if !runtime.has_pods || !runtime.pods.is_empty() {
            return None;
        }
        let mut statements = runtime.template;
        for statement in &mut statements {
            statement.is_sidecar = !self.repositories.contains(&statement.repository);
        }
        // Nothing is kept of which ConfigMaps a Deployment's pods consume.
        let answer = Some(of_a_deployment(stray(&statements, true, question)));
        Some(Unmonitored {
            key: key.clone(),
            statements,
            answer,
        })
    }
}

/// Each Deployment that no monitor targets, and whether it is marked or seems meant to be.
fn without_a_monitor<'a>(
    inventory: &Inventory,
    runtimes: &'a Runtimes,
) -> impl Iterator<Item = (&'a ObjectKey, bool)> + use<'a> {
    let targets = inventory
        .monitors
        .iter()
        .map(|listed| listed.monitor.target());
    let monitored = HashSet::<_>::from_iter(
        targets.map(|target| ObjectKey::new(target.namespace, target.workload)),
    );
    let deployments = runtimes
        .exports
        .deployments()
        .filter(|(key, _)| !monitored.contains(key));
    BTreeMap::from_iter(deployments).into_iter()
}

fn marked(key: &ObjectKey, runtimes: &Runtimes, question: &Question<'_>) -> Option<Unmonitored> {
    let Evidence {
        observation,
        has_no_pods,
        doubt,
        ..
    } = Evidence::of_deployment(key, runtimes);
    if has_no_pods {
        return None;
    }
    let runtime = observation.ok();
    let observed =
        (runtime.as_ref()).and_then(|runtime| by_what_runs(runtime, &Values::default(), question));
    let answer = match (observed, doubt) {
        (Some((State::Running, why)), _) => Some((State::Running, why)),
        (_, Some(doubt)) => Some((State::Unknown, doubt)),
        (observed, None) => observed,
    };
    Some(Unmonitored {
        key: key.clone(),
        statements: runtime
            .iter()
            .flat_map(Runtime::statements)
            .cloned()
            .collect(),
        answer: answer.map(of_a_deployment),
    })
}

fn of_a_deployment((state, why): Answer) -> Answer {
    let why = why.replace("its runtime", "it");
    (state, format!("this Deployment has no monitor, and {why}"))
}

/// No monitor says where its model comes from, so only its image can clear it.
fn stray(statements: &[Statement], may_read_a_config_map: bool, question: &Question<'_>) -> Answer {
    if let Some(versions) = question.covered(statements) {
        return (State::Running, format!("it runs {versions}"));
    }
    let may_load_it = may_read_a_config_map
        && question
            .sought
            .iter()
            .any(|subject| subject.may_be_in_any_image(question.policy));
    let of_container = |Statement { values, .. }: &Statement| {
        question
            .by_its_image(values)
            .filter(|(state, _)| *state == State::Running)
            .unwrap_or_else(|| match question.releases_sparing(values) {
                None => (
                    State::Unknown,
                    "the releases do not show that its image is safe".to_owned(),
                ),
                Some(_) if may_load_it => (
                    State::Unknown,
                    "a ConfigMap may give it a model that is released with any image".to_owned(),
                ),
                Some(releases) => {
                    let names = listed(releases.iter().map(|release| &release.name));
                    (State::Clear, format!("its image is listed only in {names}"))
                }
            })
    };
    let answers = statements
        .iter()
        .filter(|statement| !statement.is_sidecar)
        .map(of_container);
    answers
        .min_by_key(|(state, _)| *state)
        .unwrap_or((State::Unknown, "it names no image".to_owned()))
}
