//! Whether one monitored site is exposed.

use jiff::Timestamp;

use super::history::Timeline;
use super::question::{Answer, Question, State};
use super::row::Row;
use crate::monitor::{Field, OwnPod, Period, Runtime, Unobserved, Values, VersionUrl};
use crate::text::shown;

pub(super) fn state_of(row: &Row, question: &Question<'_>) -> Answer {
    if row.stopped {
        return (
            State::Stopped,
            "it asks for no replicas, and has no pods".to_owned(),
        );
    }
    let observed = row
        .runtime
        .as_ref()
        .and_then(|runtime| by_what_runs(runtime, &row.desired, question));
    if let Some(answer @ (State::Running, _)) = observed {
        return answer;
    }
    if let Some(name) = question.covering(&row.desired) {
        return (
            State::Desired,
            format!("its monitor asks for versions of {name}"),
        );
    }
    let runtime = match (&row.runtime, &row.doubt, observed) {
        (_, Some(doubt), _) => return (State::Unknown, doubt.clone()),
        (None, ..) => return (State::Unknown, "nothing was observed".to_owned()),
        (_, _, Some(answer)) => return answer,
        (Some(runtime), None, None) => runtime,
    };
    if runtime.version_url == VersionUrl::None {
        let periods = row.timeline.iter().flat_map(|timeline| &timeline.entries);
        let unreadable = row.timeline.as_ref().and_then(Timeline::unseen);
        let doubt = (unreadable.map(|unseen| unseen.error.message))
            .or_else(|| has_a_strange_image(runtime, &row.desired, question))
            .or_else(|| {
                periods
                    .rev()
                    .find_map(|entry| has_a_pod_of(&entry.period, runtime, question))
            });
        if let Some(doubt) = doubt {
            return (State::Unknown, doubt);
        }
    }
    let detail = match row.running_release.as_deref().or(runtime.values.model()) {
        Some(name) => format!("its runtime states {name}"),
        None => "its runtime states other versions".to_owned(),
    };
    (State::Clear, detail)
}

/// `None` if all that it states, and each image that it runs, rules the subjects out.
pub(super) fn by_what_runs(
    runtime: &Runtime,
    desired: &Values,
    question: &Question<'_>,
) -> Option<Answer> {
    if let Some(versions) = question.covered(&runtime.template) {
        return Some((State::Running, format!("its runtime states {versions}")));
    }
    for OwnPod {
        pod, statements, ..
    } in runtime.pods.iter()
    {
        if let Some(versions) = question.covered(statements) {
            return Some((
                State::Running,
                format!("its pod {} runs {versions}", shown(&pod.name)),
            ));
        }
    }
    // If the container that is compared has drifted, it may itself be the sidecar.
    let may_be_mistaken = !runtime.names_its_container
        && runtime
            .values
            .differing(Field::DesiredImageTag, desired)
            .is_some();
    let answers = runtime.running().filter_map(|statement| {
        let by_its_image = question.by_its_image(&statement.values);
        if statement.is_sidecar && !may_be_mistaken {
            return by_its_image.filter(|(state, _)| *state == State::Running);
        }
        by_its_image.or_else(|| {
            let missing = question.undecided(&statement.values)?;
            Some((
                State::Unknown,
                format!("its runtime does not state its {missing}"),
            ))
        })
    });
    answers.min_by_key(|(state, _)| *state)
}

/// `rollout undo` brings back an old image under the new annotations.
fn has_a_strange_image(
    runtime: &Runtime,
    desired: &Values,
    question: &Question<'_>,
) -> Option<String> {
    let field = Field::DesiredImageTag;
    let image = runtime.values.differing(field, desired)?;
    let model = runtime.values.model()?;
    let rests_on_the_model = question
        .undecided(&runtime.values.with(Field::DesiredModelVersion, None))
        .is_some();
    let is_strange = |values: &Values| {
        !values.is_as_desired(field, desired) && question.policy.rules_out_the_image_of(values)
    };
    (rests_on_the_model
        && runtime
            .template
            .iter()
            .all(|statement| is_strange(&statement.values)))
    .then(|| {
        format!(
            "it states the model {}, but its image {} is neither desired nor released with that",
            shown(model),
            shown(image)
        )
    })
}

/// A claim can be edited while the pods run on.
fn has_a_pod_of(period: &Period, runtime: &Runtime, question: &Question<'_>) -> Option<String> {
    let name = question.covering(&period.running)?;
    let end = latest_end(period);
    let was_there = |own: &&OwnPod| {
        let has_read_others = question.covering(&own.given.or(&period.running)).is_none();
        let mut images = own.statements.iter();
        let has_its_image = images.any(|ours| {
            ours.values
                .differing(Field::DesiredImageTag, &period.running)
                .is_none()
        });
        let has_started_since = (own.pod.started().zip(end))
            .is_some_and(|(started, end)| started.as_second() >= end.as_second());
        has_its_image && !has_read_others && !has_started_since
    };
    let pod = shown(&runtime.pods.iter().find(was_there)?.pod.name);
    Some(match end {
        Some(_) => format!("its pod {pod} was there when it last ran {name}; restart it"),
        None => format!(
            "its pod {pod} may have run {name}, as the controller has recorded no end to that"
        ),
    })
}

/// A pod that started after this was not given the period's values. `None` if they may have lasted until now.
fn latest_end(period: &Period) -> Option<Timestamp> {
    let at_its_end = period
        .unobserved
        .last()
        .filter(|gap| gap.until.is_none() || Some(gap.from) == period.until);
    match at_its_end {
        None => period.until,
        // The controller saw the change that began the gap.
        Some(gap)
            if ["RolloutInProgress", "RestartPending", Unobserved::NO_PODS]
                .contains(&&*gap.reason) =>
        {
            Some(gap.from)
        }
        Some(gap) => gap.until,
    }
}
