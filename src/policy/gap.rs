//! Whether one policy covers all that a recall of another does, under whatever names and in whatever form.

use std::collections::BTreeSet;
use std::fmt;

use super::Policy;
use super::document::{Recall, Release};
use super::matching::{Match, UNNAMED};
use crate::monitor::{Field, ImageNames, Values};
use crate::text::quoted;

/// Past this, only a recall that covers the whole of another counts.
const MAX_COMBINATIONS: usize = 10_000;

/// What a recall covers and a policy does not.
pub(super) enum Gap {
    /// One example.
    Versions(Box<Values>),
    TooManyToTry,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Versions(values) = self else {
            return write!(
                f,
                "some of its more than {MAX_COMBINATIONS} combinations of versions"
            );
        };
        let named = Recall::FIELDS.iter().filter_map(|&field| {
            let value = values.get(field).filter(|value| *value != UNNAMED)?;
            Some(format!("{} {}", field.names().for_people, quoted(value)))
        });
        f.write_str(&named.collect::<Vec<_>>().join(" with "))
    }
}

impl Policy {
    /// Whether the recalls in force here cover all that `recall` of another policy does.
    pub fn covers_all_of(&self, recall: &Recall) -> bool {
        self.gap(recall, None).is_none()
    }

    /// What `recall` covers, and neither `also` nor any recall in force here does.
    ///
    /// Versions that a release of this policy spares from a `recalled` one are no gap.
    pub(super) fn gap(&self, recall: &Recall, also: Option<&Recall>) -> Option<Gap> {
        let first_model = recall.model_versions.iter().flatten().next();
        let mut candidates = self.recalls_of(first_model.map(String::as_str)).chain(also);
        if candidates.any(|other| other.plainly_includes(recall)) {
            return None;
        }
        let [models, images, preprocessings] =
            Recall::FIELDS.map(|field| self.worth_trying(recall, field));
        let count = models
            .len()
            .saturating_mul(images.len())
            .saturating_mul(preprocessings.len());
        if count > MAX_COMBINATIONS {
            return Some(Gap::TooManyToTry);
        }

        let releases = self.releases_of(first_model.map(String::as_str));
        let with_our_releases = Recall {
            listed_versions: releases.filter_map(Release::listed_versions).collect(),
            ..recall.clone()
        };
        let is_a_gap = |values: &Values| {
            let covers = |recall: &Recall| recall.covers(values) == Match::Yes;
            covers(recall)
                && covers(&with_our_releases)
                && !self.recalls_of(values.model()).chain(also).any(covers)
        };
        for model in &models {
            for image in &images {
                for preprocessing in &preprocessings {
                    let mut values = Values::default();
                    for (field, value) in
                        Recall::FIELDS
                            .into_iter()
                            .zip([model, image, preprocessing])
                    {
                        values.set(field, Some((*value).into()));
                    }
                    if is_a_gap(&values) {
                        return Some(Gap::Versions(Box::new(values)));
                    }
                }
            }
        }
        None
    }

    /// The values of `field` that may be covered differently. A recall that covers an unnamed one covers every
    /// other too, but for those that a release spares.
    fn worth_trying<'a>(&'a self, recall: &'a Recall, field: Field) -> BTreeSet<&'a str> {
        let own = recall.list(field);
        let mut values: BTreeSet<_> = own.into_iter().flatten().map(String::as_str).collect();
        if own.is_some() && (!recall.is_release || field == Field::DesiredModelVersion) {
            return values;
        }
        values.insert(UNNAMED);
        for model in recall.model_versions.iter().flatten() {
            for release in self.releases_of(Some(model)) {
                if field == Field::DesiredImageTag {
                    values.extend(ImageNames::in_list(
                        release.image_tags.as_deref().unwrap_or_default(),
                    ));
                } else {
                    let versions = release
                        .preprocessing_versions
                        .as_deref()
                        .unwrap_or_default();
                    values.extend(versions.iter().map(String::as_str));
                }
            }
        }
        values
    }
}

impl Recall {
    /// Whether its lists alone show that it covers all that `narrower` does.
    fn plainly_includes(&self, narrower: &Self) -> bool {
        if narrower.is_release && self.is_release && self.name == narrower.name {
            return self.has_the_lists_of(narrower);
        }
        self.lists().all(|(field, list)| {
            // A recalled release covers more images and preprocessing than it lists.
            let is_whole = !narrower.is_release || field == Field::DesiredModelVersion;
            let list: BTreeSet<_> = list.iter().collect();
            let theirs = narrower.list(field).filter(|_| is_whole);
            theirs.is_some_and(|theirs| theirs.iter().all(|item| list.contains(item)))
        })
    }

    /// In any order.
    pub(super) fn has_the_lists_of(&self, other: &Self) -> bool {
        Recall::FIELDS.into_iter().all(|field| {
            let [ours, theirs] =
                [self, other].map(|recall| recall.list(field).map(BTreeSet::from_iter));
            ours == theirs
        })
    }
}
