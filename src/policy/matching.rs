//! The one answer to "does this recall cover these values?" and "which release are they?".

use std::fmt;

use super::Policy;
use super::document::{Recall, Release};
use crate::monitor::{Field, ImageNames, Values, is_digest};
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

    /// One Yes decides. Otherwise the first that is unknown does.
    fn any(answers: impl Iterator<Item = Self>) -> Self {
        Self::all(answers.map(Self::negated)).negated()
    }

    fn negated(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Unknown(_) => self,
        }
    }

    /// The answer where the value of `field` is in no list that it was looked for in.
    fn unless_missing(values: &Values, field: Field) -> Self {
        match values.get(field) {
            Some(_) => Self::No,
            None => Self::Unknown(Missing::Field(field)),
        }
    }

    /// Whether the image of `values` has this tag or digest. One that is known only by its tag may be any digest.
    fn of_image(values: &Values, name: &str) -> Self {
        match values.comparable_with(Field::DesiredImageTag, name) {
            Some(value) if value == name => Self::Yes,
            Some(_) => Self::No,
            None if is_digest(name) => Self::Unknown(Missing::ImageDigest),
            None => Self::Unknown(Missing::ImageTag),
        }
    }

    /// Whether the value of `field` is in a release's `list`, which is sorted.
    fn in_release(values: &Values, field: Field, list: &[String]) -> Self {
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

    /// Whether the value of `field` is in a recall's `list`.
    fn in_recall(values: &Values, field: Field, list: &[String]) -> Self {
        if values.names_of(field).any(|name| is_recalled(list, name)) {
            return Self::Yes;
        }
        if field != Field::DesiredImageTag {
            return Self::unless_missing(values, field);
        }
        Self::any(list.iter().map(|name| Self::of_image(values, name)))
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

    /// Whether it has these versions, and is for their channel and site.
    pub(super) fn matches(&self, values: &Values) -> bool {
        self.mismatches(values).next().is_none()
    }
}

impl Recall {
    /// Invisible characters are ignored, or adding one to a name would escape the recall.
    pub fn covers(&self, values: &Values) -> Match {
        Match::all(
            self.lists()
                .map(|(field, list)| Match::in_recall(values, field, list)),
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
            let is_covered = |entry: &String| match field {
                Field::DesiredImageTag => ImageNames::of_entry(entry)
                    .iter()
                    .any(|name| is_recalled(list, name)),
                _ => is_recalled(list, entry),
            };
            released.is_some_and(|entries| entries.iter().all(is_covered))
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

    fn running(model: &str, image: &str) -> Values {
        let mut object = deployment(claim("model-version", model));
        object["spec"]["template"]["spec"]["containers"][0]["image"] = format!("api{image}").into();
        RuntimeObject::read(DEPLOYMENT, &object)
            .unwrap()
            .states(&monitor(json!({})).target())
    }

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
