//! What some statements tell about the recalls or the release that were asked about.

use std::collections::{BTreeMap, BTreeSet};

use super::sought::Sought;
use crate::monitor::{Field, Statement, Values, is_digest};
use crate::policy::{Match, Missing, Policy, Release};
use crate::schema::vocabulary;
use crate::text::{listed, shown};

vocabulary! {
    /// A site's state, the most urgent first.
    State {
        Running = "running",
        Desired = "desired",
        Unknown = "unknown",
        Stopped = "stopped",
        Clear = "clear",
    }
}

/// A state, and why.
pub(super) type Answer = (State, String);

pub(super) struct Question<'a> {
    pub sought: &'a [Sought<'a>],
    pub policy: &'a Policy,
    /// The recalled tags that each build goes by anywhere.
    tags_by_build: BTreeMap<String, BTreeSet<String>>,
}

impl<'a> Question<'a> {
    /// `builds` has the tag and the build of each image of a runtime.
    pub fn new(
        sought: &'a [Sought<'a>],
        policy: &'a Policy,
        builds: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let recalled =
            BTreeSet::from_iter(sought.iter().flat_map(|subject| subject.recalled_images()));
        let mut tags_by_build = BTreeMap::<_, BTreeSet<_>>::new();
        for (tag, build) in policy.pinned_images().chain(builds) {
            if recalled.contains(tag) {
                tags_by_build
                    .entry(build.to_owned())
                    .or_default()
                    .insert(tag.to_owned());
            }
        }
        Self {
            sought,
            policy,
            tags_by_build,
        }
    }

    /// The name of the first subject that lists `values`.
    pub fn covering(&self, values: &Values) -> Option<&'a str> {
        let mut subjects = self.sought.iter();
        Some(
            subjects
                .find(|subject| subject.covers(values) == Match::Yes)?
                .name(),
        )
    }

    /// Such as `versions of CAPA-1`, if one of `statements` is covered under any tag of its build.
    pub fn covered(&self, statements: &[Statement]) -> Option<String> {
        statements
            .iter()
            .find_map(|statement| self.covered_as_any_tag(statement))
    }

    fn covered_as_any_tag(&self, statement: &Statement) -> Option<String> {
        let values = &statement.values;
        match self.covering(values) {
            Some(name) if statement.is_sidecar => {
                return Some(format!(
                    "versions of {name}, in its image of {}",
                    shown(&statement.repository)
                ));
            }
            Some(name) => return Some(format!("versions of {name}")),
            None => {}
        }
        let tags = self.tags_by_build.get(statement.build.as_deref()?)?;
        tags.iter().find_map(|tag| {
            let name = self.covering(&values.with(Field::DesiredImageTag, Some(tag)))?;
            Some(format!(
                "versions of {name}, as its image is the same build as {}",
                shown(tag)
            ))
        })
    }

    /// A value that `values` lack, and that would tell whether a subject covers them.
    pub fn undecided(&self, values: &Values) -> Option<Missing> {
        self.sought
            .iter()
            .find_map(|subject| match subject.covers(values) {
                Match::Unknown(missing) => Some(missing),
                Match::Yes | Match::No => None,
            })
    }

    /// An image outweighs a claim. `None` unless the releases list the image of `values`, and only with other models.
    pub fn by_its_image(&self, values: &Values) -> Option<Answer> {
        let releases = self.policy.releases_contradicting(values);
        if releases.is_empty() {
            return None;
        }
        let models = BTreeSet::from_iter(releases.iter().map(|release| &release.model_version));
        let why = format!(
            "the releases list its image {} only with the model {}",
            shown(values.image().unwrap_or_default()),
            listed(models)
        );
        let implied = self.policy.implied_by_the_image(values);
        if !implied.is_empty() && implied.iter().all(|values| self.covering(values).is_some()) {
            return Some((State::Running, why));
        }
        let claim = values.model()?;
        Some((
            State::Unknown,
            format!("it states the model {}, but {why}", shown(claim)),
        ))
    }

    /// The releases that list the image of `values`, if there are some, and no subject touches any.
    pub fn releases_sparing(&self, values: &Values) -> Option<Vec<&'a Release>> {
        let releases = self.policy.releases_listing(values);
        let claimed = values.model().map(|_| values.clone());
        let is_spared = |values: Values| {
            self.sought
                .iter()
                .all(|subject| subject.covers(&values) == Match::No)
        };
        let are_spared = (releases.iter().flat_map(|release| release.run_as(values)))
            .chain(claimed)
            .all(is_spared);
        (are_spared && !releases.is_empty()).then_some(releases)
    }

    /// Only what still has a recalled tag shows which build that is, so the next look may not know.
    pub fn digests_to_add(&self) -> Vec<String> {
        let is_pinned = |tag: &str, build: &str| {
            self.policy
                .pinned_images()
                .any(|pinned| pinned == (tag, build))
        };
        let mut advice = Vec::new();
        for subject in self.sought {
            let images = BTreeSet::from_iter(subject.recalled_images());
            for (build, tags) in &self.tags_by_build {
                for tag in tags.iter().filter(|tag| images.contains(tag.as_str())) {
                    if is_digest(build)
                        && !images.contains(build.as_str())
                        && !is_pinned(tag, build)
                    {
                        advice.push(format!(
                            "so that {} holds under any new tag, list {}@{} in its imageTags",
                            shown(subject.name()),
                            shown(tag),
                            shown(build)
                        ));
                    }
                }
            }
        }
        advice
    }
}
