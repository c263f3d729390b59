//! The one answer to "does this recall cover these values?".

use super::Policy;
use super::document::{Recall, Release};
use super::matching::{Match, Missing};
use crate::monitor::{Field, ImageNames, Values};
use crate::text::{escape, quoted, shown, visible};

impl Match {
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::testing::*;
    use crate::testing::policy;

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
