//! The one answer to "which release are these values?".

use std::fmt;

use super::Policy;
use super::document::Release;
use crate::monitor::{Field, ImageNames, Values, is_digest};

/// Stands for every value that no list names. No entry of a list can be blank.
pub(super) const UNNAMED: &str = "";

/// Whether some values are those that a recall or a release lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Yes,
    No,
    /// Nothing rules it out, and it depends on a value that is not given.
    Unknown(Missing),
}

/// The value for want of which a [`Match`] is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Field(Field),
    ImageTag,
    ImageDigest,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(field) => f.write_str(&field.names().in_log.replace('_', " ")),
            Self::ImageTag => f.write_str("image tag"),
            Self::ImageDigest => f.write_str("image digest"),
        }
    }
}

impl Match {
    /// One No decides. Otherwise the first that is unknown does.
    pub(super) fn all(answers: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::Yes;
        for answer in answers {
            match answer {
                Self::No => return Self::No,
                Self::Unknown(_) if all == Self::Yes => all = answer,
                _ => {}
            }
        }
        all
    }

    /// One Yes decides. Otherwise the first that is unknown does.
    pub(super) fn any(answers: impl Iterator<Item = Self>) -> Self {
        Self::all(answers.map(Self::negated)).negated()
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Unknown(_) => self,
        }
    }

    /// The answer where the value of `field` is in no list that it was looked for in.
    pub(super) fn unless_missing(values: &Values, field: Field) -> Self {
        match values.get(field) {
            Some(_) => Self::No,
            None => Self::Unknown(Missing::Field(field)),
        }
    }

    /// Whether the image of `values` has this tag or digest. One that is known only by its tag may be any digest.
    pub(super) fn of_image(values: &Values, name: &str) -> Self {
        match values.comparable_with(Field::DesiredImageTag, name) {
            Some(value) if value == name => Self::Yes,
            Some(_) => Self::No,
            None if is_digest(name) => Self::Unknown(Missing::ImageDigest),
            None => Self::Unknown(Missing::ImageTag),
        }
    }

    /// Whether the value of `field` is in a release's `list`, which is sorted.
    pub(super) fn in_release(values: &Values, field: Field, list: &[String]) -> Self {
        let has = |name: &str| {
            list.binary_search_by(|item| item.as_str().cmp(name))
                .is_ok()
        };
        if values.names_of(field).any(has) {
            return Self::Yes;
        }
        if field != Field::DesiredImageTag {
            return Self::unless_missing(values, field);
        }
        Self::any(list.iter().map(|entry| {
            let mut names = ImageNames::of_entry(entry);
            // A monitor gives one name. A digest is the whole image, so no tag is left to disagree.
            if let Some(tag) = names.tag
                && names.digest.is_some()
                && values.comparable_with(field, tag).is_none()
            {
                names.tag = None;
            }
            Self::all(names.iter().map(|name| Self::of_image(values, name)))
        }))
    }
}

/// A field in which some values are not known to be what a release lists.
pub(super) struct Mismatch<'a> {
    pub field: Field,
    /// `None` if the field is missing or has the wrong type.
    pub value: Option<&'a str>,
    pub listed: &'a [String],
    answer: Match,
}

impl Release {
    /// Whether `values` are this release's versions, whichever channels and sites it is approved for.
    pub fn has_versions(&self, values: &Values) -> Match {
        let of_versions = self
            .mismatches(values)
            .filter(|mismatch| Field::VERSIONS.contains(&mismatch.field));
        Match::all(of_versions.map(|mismatch| mismatch.answer))
    }

    pub(super) fn mismatches<'a>(
        &'a self,
        values: &'a Values,
    ) -> impl Iterator<Item = Mismatch<'a>> {
        let model = (
            Field::DesiredModelVersion,
            Some(std::slice::from_ref(&self.model_version)),
        );
        let lists = self
            .lists()
            .map(|(field, list)| (field, list.map(|list| &**list)));
        [model]
            .into_iter()
            .chain(lists)
            .filter_map(|(field, list)| {
                // A list that is left out allows any value.
                let listed = list?;
                let answer = Match::in_release(values, field, listed);
                (answer != Match::Yes).then(|| Mismatch {
                    field,
                    value: values.get(field),
                    listed,
                    answer,
                })
            })
    }

    /// The site and the channel of `values`, each if this release is not for it.
    pub(super) fn misplacements<'a>(
        &'a self,
        values: &'a Values,
    ) -> impl Iterator<Item = Mismatch<'a>> {
        self.mismatches(values).filter(|mismatch| {
            !Field::VERSIONS.contains(&mismatch.field) && mismatch.value.is_some()
        })
    }

    /// Whether it approves something, and has each version that `values` give.
    pub(super) fn fits_the_versions_of(&self, values: &Values) -> bool {
        self.approves()
            && self.mismatches(values).all(|mismatch| {
                mismatch.value.is_none() || !Field::VERSIONS.contains(&mismatch.field)
            })
    }

    /// Whether it has these versions, and is for their channel and site.
    pub(super) fn matches(&self, values: &Values) -> bool {
        self.mismatches(values).next().is_none()
    }
}

impl Policy {
    /// The release that people know these versions by: the first that approves them for their channel and site, or
    /// else the first that has them. For a runtime's values, pass [`Values::running_for`].
    pub fn release_of(&self, values: &Values) -> Option<&Release> {
        let mut releases = self.releases_near(values);
        let approving = releases
            .clone()
            .find(|release| release.approves() && release.matches(values));
        approving.or_else(|| releases.find(|release| release.has_versions(values) == Match::Yes))
    }

    /// If `values` are of a model that is released only for other sites or channels, the nearest such release.
    ///
    /// Releases that have these very versions decide, if there are any. Otherwise a wave of a new image would stop
    /// nobody, as the older image of its model is released everywhere.
    pub(super) fn released_elsewhere(&self, values: &Values) -> Option<&Release> {
        let mut deciding: Vec<_> = self
            .releases_near(values)
            .filter(|release| release.approves() && release.has_versions(values) == Match::Yes)
            .collect();
        if deciding.is_empty() {
            let of_model = self.releases_of(values.model());
            deciding.extend(of_model.filter(|release| release.approves()));
        }
        let nearest = deciding
            .into_iter()
            .min_by_key(|release| release.misplacements(values).count())?;
        nearest.misplacements(values).next().map(|_| nearest)
    }

    pub fn release_name(&self, values: &Values) -> Option<&str> {
        Some(&self.release_of(values)?.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::testing::*;
    use crate::testing::policy;

    #[test]
    fn a_release_that_gives_a_tag_and_a_digest_needs_both_to_fit() {
        let policy = policy(
            "spec: {channels: {prod: {}}, releases: [{name: R, modelVersion: m, imageTags: [v1@sha256:a, team/api:v3]}]}",
        );
        for (image, expected) in [
            (":v1@sha256:a", Match::Yes),
            ("@sha256:a", Match::Yes),
            (":v3", Match::Yes),
            (":v1", Match::Unknown(Missing::ImageDigest)),
            (":v1@sha256:b", Match::No),
            (":v2@sha256:a", Match::No),
        ] {
            let values = running("m", image);
            assert_eq!(
                policy.releases()[0].has_versions(&values),
                expected,
                "{image}"
            );
            assert_eq!(
                policy.release_of(&values).is_some(),
                expected == Match::Yes,
                "{image}"
            );
        }
    }
}
