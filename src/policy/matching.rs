//! Whether a monitor's spec is what a release or a recall lists.

use super::document::{Recall, Release};
use crate::monitor::{Draft, Field};
use crate::text::{escape, quoted, shown, visible};

/// A field in which a spec is not what a release lists.
pub(super) struct Mismatch<'a> {
    pub field: Field,
    /// `None` if the field is missing or has the wrong type.
    pub value: Option<&'a str>,
    pub listed: &'a [String],
}

impl Release {
    pub(super) fn mismatches<'a>(
        &'a self,
        spec: &Draft<'a>,
    ) -> impl Iterator<Item = Mismatch<'a>> + use<'a> {
        let spec = *spec;
        let is_other_model = spec.model_version != Some(&self.model_version);
        let of_model = is_other_model.then(|| Mismatch {
            field: Field::DesiredModelVersion,
            value: spec.model_version,
            listed: std::slice::from_ref(&self.model_version),
        });
        let of_lists = self.lists().into_iter().filter_map(move |(field, list)| {
            // A list that is left out allows any value.
            let listed = list?;
            let value = spec.text(field);
            if value.is_some_and(|value| listed.has(value)) {
                return None;
            }
            Some(Mismatch {
                field,
                value,
                listed,
            })
        });
        of_model.into_iter().chain(of_lists)
    }

    pub(super) fn matches(&self, spec: &Draft<'_>) -> bool {
        self.matches_apart_from(spec, &[])
    }

    pub(super) fn matches_apart_from(&self, spec: &Draft<'_>, ignored: &[Field]) -> bool {
        self.mismatches(spec)
            .all(|mismatch| ignored.contains(&mismatch.field))
    }
}

impl Recall {
    /// Each list that this gives, with the field that it is about and the value that `spec` has there.
    pub(super) fn lists<'a>(
        &'a self,
        spec: &Draft<'a>,
    ) -> impl Iterator<Item = (Field, &'a [String], Option<&'a str>)> + use<'a> {
        [
            (
                Field::DesiredModelVersion,
                &self.model_versions,
                spec.model_version,
            ),
            (Field::DesiredImageTag, &self.image_tags, spec.image_tag),
            (
                Field::DesiredPreprocessingVersion,
                &self.preprocessing_versions,
                spec.preprocessing_version,
            ),
        ]
        .into_iter()
        .filter_map(|(field, list, value)| Some((field, list.as_deref()?, value)))
    }

    /// The field that a finding points at: the first one for which this gives a list.
    pub(super) fn first_field(&self, spec: &Draft<'_>) -> Field {
        let first_list = self.lists(spec).next();
        first_list.map_or(Field::DesiredModelVersion, |(field, ..)| field)
    }

    /// Says that this covers `spec`, and why it was made.
    pub(super) fn describe(&self, spec: &Draft<'_>) -> String {
        let (name, reason) = (shown(&self.name), escape(self.reason.trim()));
        let mut values = self
            .lists(spec)
            .filter_map(|(_, _, value)| value.map(quoted));
        if self.is_release {
            let model = values.next().unwrap_or_default();
            return format!("{model} is in release {name}, which was recalled: {reason}");
        }
        format!(
            "{} is recalled by {name}: {reason}",
            values.collect::<Vec<_>>().join(" with ")
        )
    }

    /// Invisible characters are ignored, or adding one to a name would escape the recall.
    pub fn covers(&self, spec: &Draft<'_>) -> bool {
        self.lists(spec).all(|(_, list, value)| {
            value
                .map(visible)
                .is_some_and(|value| list.iter().any(|item| visible(item) == value))
        })
    }
}
