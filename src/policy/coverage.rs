//! The one answer to "does this recall cover these values?".

use std::borrow::Cow;

use super::Policy;
use super::document::{ListedVersions, MIDNIGHT, Recall, Release};
use super::matching::{Match, Missing};
use crate::monitor::{Field, ImageNames, UNVERSIONED, Values};
use crate::text::{escape, quoted, shown, visible};

impl Match {
    /// Whether the value of `field` is in a recall's `list`.
    fn in_recall(values: &Values, field: Field, list: &[String]) -> Self {
        if values.names_of(field).any(|name| is_recalled(list, name)) {
            return Self::Yes;
        }
        if field != Field::DesiredImageTag {
            return match values.get(field) {
                Some(version) if as_recalled(version) != UNVERSIONED => Self::No,
                _ => Self::Unknown(Missing::Field(field)),
            };
        }
        Self::any(list.iter().map(|name| Self::of_image(values, name)))
    }
}

impl Recall {
    /// The fields for which a recall can give a list.
    pub(super) const FIELDS: [Field; 3] = [
        Field::DesiredModelVersion,
        Field::DesiredImageTag,
        Field::DesiredPreprocessingVersion,
    ];

    pub fn covers(&self, values: &Values) -> Match {
        let by_its_lists = self.lists_hold(values);
        if !self.is_release || by_its_lists == Match::Yes {
            return by_its_lists;
        }
        Match::any([by_its_lists, self.covers_as_another_version(values)].into_iter())
    }

    fn lists_hold(&self, values: &Values) -> Match {
        Match::all(
            self.lists()
                .map(|(field, list)| Match::in_recall(values, field, list)),
        )
    }

    /// A recalled model is no safer under a rebuilt tag. Only another release can vouch for a version of it.
    fn covers_as_another_version(&self, values: &Values) -> Match {
        let models = self.model_versions.as_deref().unwrap_or_default();
        let has_its_model = Match::in_recall(values, Field::DesiredModelVersion, models);
        if has_its_model == Match::No {
            return Match::No;
        }
        let others = self
            .listed_versions
            .iter()
            .filter(|other| other.release != self.name);
        let is_spared = Match::any(others.map(|other| self.is_spared_by(other, values)));
        Match::all([has_its_model, is_spared.negated()].into_iter())
    }

    /// Whether `other` lists by name each of `values` that differs from this recall's own.
    fn is_spared_by(&self, other: &ListedVersions, values: &Values) -> Match {
        let lists = [
            (Field::DesiredImageTag, &other.image_tags),
            (
                Field::DesiredPreprocessingVersion,
                &other.preprocessing_versions,
            ),
        ];
        let fits = lists.into_iter().map(|(field, theirs)| {
            let answer = match (theirs, self.list(field)) {
                // A release that lists this word vouches for no version.
                (_, Some(own))
                    if field != Field::DesiredImageTag
                        && values.get(field) == Some(UNVERSIONED) =>
                {
                    return Match::in_recall(values, field, own);
                }
                (Some(theirs), _) => Match::in_release(values, field, theirs),
                (None, Some(own)) => Match::in_recall(values, field, own),
                (None, None) => Match::Yes,
            };
            match answer {
                Match::Yes => Match::Yes,
                // A digest that may be that of a listed tag is still not listed.
                _ => Match::unless_missing(values, field),
            }
        });
        Match::all(fits)
    }

    /// Whether it covers every combination of versions in `release`.
    fn covers_all_of(&self, release: &Release) -> bool {
        self.lists().all(|(field, list)| {
            let is_covered = |entry: &String| match field {
                Field::DesiredImageTag => ImageNames::of_entry(entry)
                    .iter()
                    .any(|name| is_recalled(list, name)),
                _ => is_recalled(list, entry),
            };
            match release.list(field) {
                Some(entries) => entries.iter().all(is_covered),
                // It allows any, and so spares none by name.
                None => self.is_release,
            }
        })
    }

    pub(super) fn list(&self, field: Field) -> Option<&[String]> {
        let (_, list) = self.lists().find(|(other, _)| *other == field)?;
        Some(list)
    }

    /// Each list that this gives, with the field that it is about.
    pub(super) fn lists(&self) -> impl Iterator<Item = (Field, &[String])> {
        [
            (Field::DesiredModelVersion, &self.model_versions),
            (Field::DesiredImageTag, &self.image_tags),
            (
                Field::DesiredPreprocessingVersion,
                &self.preprocessing_versions,
            ),
        ]
        .into_iter()
        .filter_map(|(field, list)| Some((field, list.as_deref()?)))
    }

    /// The field that a finding points at: the first one for which this gives a list.
    pub(super) fn first_field(&self) -> Field {
        self.lists()
            .next()
            .map_or(Field::DesiredModelVersion, |(field, _)| field)
    }

    /// Says that this covers `values`, and why it was made.
    pub(super) fn describe(&self, values: &Values) -> String {
        let (name, reason) = (shown(&self.name), escape(self.reason.trim()));
        let mut covered = self.lists().filter_map(|(field, list)| {
            values
                .names_of(field)
                .find(|name| is_recalled(list, name))
                .map(quoted)
        });
        if self.is_release {
            let model = covered.next().unwrap_or_default();
            if self.lists_hold(values) == Match::Yes {
                return format!("{model} is in release {name}, which was recalled: {reason}");
            }
            return format!(
                "{model} is in release {name}, which was recalled, and no other release lists this \
                 image and preprocessing: {reason}"
            );
        }
        format!(
            "{} is recalled by {name}: {reason}",
            covered.collect::<Vec<_>>().join(" with ")
        )
    }
}

fn is_recalled(list: &[String], name: &str) -> bool {
    let name = as_recalled(name);
    list.iter().any(|item| as_recalled(item) == name)
}

/// `name` without what would let it escape a recall: invisible characters, spaces around it, and the time that
/// kustomize adds to a version which looks like a date.
pub(super) fn as_recalled(name: &str) -> Cow<'_, str> {
    fn bare(name: &str) -> &str {
        let mut name = name.trim();
        // `trim_end_matches` would set up a search each time, which costs more than all else that a recall does.
        while let Some(rest) = name.strip_suffix(MIDNIGHT) {
            name = rest;
        }
        name
    }
    match visible(name) {
        Cow::Borrowed(name) => bare(name).into(),
        Cow::Owned(name) => bare(&name).to_owned().into(),
    }
}

impl Policy {
    pub fn recalls_covering<'a>(&'a self, values: &Values) -> impl Iterator<Item = &'a Recall> {
        self.recalls_of(values.model())
            .filter(|recall| recall.covers(values) == Match::Yes)
    }

    pub fn is_under_recall(&self, values: &Values) -> bool {
        self.recalls_covering(values).next().is_some()
    }

    /// The first recall that covers `values` or not by a value that they lack.
    pub fn undecided_recall(&self, values: &Values) -> Option<(&Recall, Missing)> {
        self.recalls()
            .iter()
            .find_map(|recall| match recall.covers(values) {
                Match::Unknown(missing) => Some((recall, missing)),
                Match::Yes | Match::No => None,
            })
    }

    /// Whether one recall covers all of `release`, as its own `recalled` does.
    pub fn is_recalled(&self, release: &Release) -> bool {
        self.recalls_of(Some(&release.model_version))
            .any(|recall| recall.covers_all_of(release))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::testing::*;
    use crate::testing::policy;

    #[test]
    fn a_recalled_release_covers_what_no_other_release_lists_of_its_model() {
        let no_preprocessing = Match::Unknown(Missing::Field(Field::DesiredPreprocessingVersion));
        let table = [
            ("", ":bad-r1", Some("p1"), Match::Yes),
            ("", ":bad", Some("p2"), Match::Yes),
            ("imageTags: [bad, fixed]", ":bad", Some("p1"), Match::Yes),
            ("imageTags: [fixed]", ":fixed", Some("p1"), Match::No),
            (
                "imageTags: [fixed]",
                ":fixed@sha256:a",
                Some("p1"),
                Match::No,
            ),
            ("imageTags: [fixed]", ":fixed", Some("p2"), Match::Yes),
            ("imageTags: [fixed]", ":fixed", None, no_preprocessing),
            ("imageTags: [fixed]", ":other", None, Match::Yes),
            (
                "preprocessingVersions: [unversioned]",
                ":bad",
                Some("unversioned"),
                no_preprocessing,
            ),
            ("imageTags: [fixed]", "@sha256:a", Some("p1"), Match::Yes),
            ("preprocessingVersions: [p2]", ":bad", Some("p2"), Match::No),
            (
                "preprocessingVersions: [p2]",
                ":bad-r1",
                Some("p2"),
                Match::Yes,
            ),
        ];
        for (lists, image, preprocessing, expected) in table {
            let policy = policy(&format!(
                "
spec:
  channels: {{prod: {{}}}}
  releases:
    - {{name: A, modelVersion: m, imageTags: [bad], preprocessingVersions: [p1], recalled: Bad}}
    - {{name: B, modelVersion: m, {lists}}}"
            ));
            let mut values = running("m", image);
            values.set(
                Field::DesiredPreprocessingVersion,
                preprocessing.map(Into::into),
            );
            let recall = &policy.recalls()[0];
            assert_eq!(
                recall.covers(&values),
                expected,
                "{lists}: {image} {preprocessing:?}"
            );
            assert_eq!(recall.covers(&running("other", image)), Match::No);
        }
    }

    #[test]
    fn a_value_that_is_not_stated_rules_nothing_out() {
        let no_model = Match::Unknown(Missing::Field(Field::DesiredModelVersion));
        let no_digest = Match::Unknown(Missing::ImageDigest);
        let table = [
            ("m-1", ":v1", "v1", Match::Yes),
            ("m-1\u{200b}", ":v1", "v1", Match::Yes),
            ("m-2", ":v1", "v1", Match::No),
            ("", ":v1", "v1", no_model),
            ("", ":v2", "v1", Match::No),
            ("unversioned", ":v1", "v1", no_model),
            ("unversioned", ":v2", "v1", Match::No),
            ("m-1", ":v2@sha256:a", "sha256:a", Match::Yes),
            ("m-1", ":v2@sha256:b", "v1, sha256:a", Match::No),
            ("m-1", ":v2", "v1, sha256:a", no_digest),
            ("m-1", ":v2", "sha256:a", no_digest),
            ("m-1", "@sha256:a", "v1", Match::Unknown(Missing::ImageTag)),
            ("m-1", ":v1", "' v1 '", Match::Yes),
            ("m-1", ":2030-01-15", "'2030-01-15T00:00:00Z'", Match::Yes),
            ("m-1", ":v1", "v1@sha256:a", Match::Yes),
            ("m-1", ":v1@sha256:b", "v1@sha256:a", Match::Yes),
            ("m-1", ":v2@sha256:a", "v1@sha256:a", Match::Yes),
            ("m-1", ":v2@sha256:b", "v1@sha256:a", Match::No),
            ("m-1", ":v1", "'registry:5000/team/api:v1'", Match::Yes),
        ];
        for (model, image, images, expected) in table {
            let recall =
                format!("{{name: C, reason: r, modelVersions: [m-1], imageTags: [{images}]}}");
            let policy = policy(&format!(
                "spec: {{channels: {{prod: {{}}}}, recalls: [{recall}]}}"
            ));
            assert_eq!(
                policy.recalls()[0].covers(&running(model, image)),
                expected,
                "{model} {image} in {images}"
            );
        }
    }
}
