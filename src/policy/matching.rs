//! The one answer to "does this recall cover these values?" and "which release are they?".

use std::fmt;

use super::Policy;
use super::document::{Recall, Release};
use crate::monitor::{Field, Values, is_digest};
use crate::text::{escape, quoted, shown, visible};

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
    fn all(answers: impl Iterator<Item = Self>) -> Self {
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

    /// Whether the value of `field` is in `list`. `has` looks one name up there.
    fn of(values: &Values, field: Field, list: &[String], has: impl Fn(&str) -> bool) -> Self {
        if values.names_of(field).any(has) {
            return Self::Yes;
        }
        if field != Field::DesiredImageTag {
            return match values.get(field) {
                Some(_) => Self::No,
                None => Self::Unknown(Missing::Field(field)),
            };
        }
        // An image that is known only by its tag may still be any of the digests that are listed.
        match list
            .iter()
            .find(|item| values.comparable_with(field, item).is_none())
        {
            Some(item) if is_digest(item) => Self::Unknown(Missing::ImageDigest),
            Some(_) => Self::Unknown(Missing::ImageTag),
            None => Self::No,
        }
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
                // A list that is left out allows any value. One that is given is sorted.
                let listed = list?;
                let has = |name: &str| {
                    listed
                        .binary_search_by(|item| item.as_str().cmp(name))
                        .is_ok()
                };
                let answer = Match::of(values, field, listed, has);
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

    /// Whether it has these versions, and is for their channel and site.
    pub(super) fn matches(&self, values: &Values) -> bool {
        self.mismatches(values).next().is_none()
    }
}

impl Recall {
    /// Invisible characters are ignored, or adding one to a name would escape the recall.
    pub fn covers(&self, values: &Values) -> Match {
        Match::all(
            self.lists().map(|(field, list)| {
                Match::of(values, field, list, |name| is_recalled(list, name))
            }),
        )
    }

    /// Whether it covers every combination of versions in `release`.
    fn covers_all_of(&self, release: &Release) -> bool {
        self.lists().all(|(field, list)| {
            let released = match field {
                Field::DesiredImageTag => release.image_tags.as_deref(),
                Field::DesiredPreprocessingVersion => release.preprocessing_versions.as_deref(),
                _ => Some(std::slice::from_ref(&release.model_version)),
            };
            released.is_some_and(|names| names.iter().all(|name| is_recalled(list, name)))
        })
    }

    /// Each list that this gives, with the field that it is about.
    fn lists(&self) -> impl Iterator<Item = (Field, &[String])> {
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
            return format!("{model} is in release {name}, which was recalled: {reason}");
        }
        format!(
            "{} is recalled by {name}: {reason}",
            covered.collect::<Vec<_>>().join(" with ")
        )
    }
}

fn is_recalled(list: &[String], name: &str) -> bool {
    let name = visible(name);
    list.iter().any(|item| visible(item) == name)
}

impl Policy {
    pub fn recalls_covering<'a>(&'a self, values: &Values) -> impl Iterator<Item = &'a Recall> {
        self.recalls_of(values.model())
            .filter(|recall| recall.covers(values) == Match::Yes)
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
    use crate::monitor::{DEPLOYMENT, RuntimeObject};
    use crate::policy::testing::*;
    use crate::testing::{deployment, monitor, policy};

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
            ("m-1", ":v2@sha256:a", "sha256:a", Match::Yes),
            ("m-1", ":v2@sha256:b", "v1, sha256:a", Match::No),
            ("m-1", ":v2", "v1, sha256:a", no_digest),
            ("m-1", ":v2", "sha256:a", no_digest),
            ("m-1", "@sha256:a", "v1", Match::Unknown(Missing::ImageTag)),
        ];
        for (model, image, images, expected) in table {
            let recall =
                format!("{{name: C, reason: r, modelVersions: [m-1], imageTags: [{images}]}}");
            let policy = policy(&format!(
                "spec: {{channels: {{prod: {{}}}}, recalls: [{recall}]}}"
            ));
            let mut object = deployment(claim("model-version", model));
            object["spec"]["template"]["spec"]["containers"][0]["image"] =
                format!("api{image}").into();
            let values = RuntimeObject::read(DEPLOYMENT, &object)
                .unwrap()
                .states(&monitor(json!({})).target());
            assert_eq!(
                policy.recalls()[0].covers(&values),
                expected,
                "{model} {image} in {images}"
            );
        }
    }
}
