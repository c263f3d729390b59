//! What the releases say of an image, whatever model is claimed for it.

use super::Policy;
use super::document::{Recall, Release};
use super::matching::Match;
use crate::monitor::{Field, ImageNames, Values};

impl Release {
    fn pinned_images(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.image_tags.as_deref().unwrap_or_default();
        entries.iter().filter_map(|entry| {
            let ImageNames { tag, digest } = ImageNames::of_entry(entry);
            tag.zip(digest)
        })
    }

    /// `values` as they are if they run this release: once for each preprocessing version that is left open.
    pub fn run_as(&self, values: &Values) -> Vec<Values> {
        let values = values.with(Field::DesiredModelVersion, Some(&self.model_version));
        let field = Field::DesiredPreprocessingVersion;
        match self.list(field) {
            Some(versions) if values.get(field).is_none() => Vec::from_iter(
                versions
                    .iter()
                    .map(|version| values.with(field, Some(version))),
            ),
            _ => vec![values],
        }
    }
}

impl Policy {
    /// The releases that list the image of `values`, unless one of them has the model that is stated.
    pub fn releases_contradicting(&self, values: &Values) -> Vec<&Release> {
        let releases = self.releases_listing(values);
        let has_the_model = |release: &&Release| Some(&*release.model_version) == values.model();
        if releases.iter().any(has_the_model) {
            Vec::new()
        } else {
            releases
        }
    }

    /// An image outweighs a claim, so one of these runs in place of `values`. There are none if a release bears the claim out.
    pub fn implied_by_the_image(&self, values: &Values) -> Vec<Values> {
        let releases = self.releases_contradicting(values);
        if releases.is_empty() || self.release_of(values).is_some() {
            return Vec::new();
        }
        releases
            .iter()
            .flat_map(|release| release.run_as(values))
            .collect()
    }

    /// A recall of what a runtime with these `values` runs: as they state it, under the tag that a release gives
    /// their digest, or as their image implies.
    pub fn recall_of_running(&self, values: &Values) -> Option<&Recall> {
        if self.recalls().is_empty() {
            return None;
        }
        let first_covering = |values: &Values| self.recalls_covering(values).next();
        let by_another_tag = || {
            let digest = values.image_digest()?;
            let pinned = self
                .releases_listing(values)
                .into_iter()
                .flat_map(Release::pinned_images);
            let mut tags = pinned.filter(|(_, theirs)| *theirs == digest);
            tags.find_map(|(tag, _)| {
                first_covering(&values.with(Field::DesiredImageTag, Some(tag)))
            })
        };
        let by_its_image = || {
            let implied = self.implied_by_the_image(values);
            let recalls: Option<Vec<_>> = implied.iter().map(first_covering).collect();
            recalls?.pop()
        };
        first_covering(values)
            .or_else(by_another_tag)
            .or_else(by_its_image)
    }

    /// Whether the model of `values` has releases, and each of them lists only other images.
    pub fn rules_out_the_image_of(&self, values: &Values) -> bool {
        let field = Field::DesiredImageTag;
        let mut releases = self.releases_of(values.model()).peekable();
        releases.peek().is_some()
            && releases.all(|release| {
                let images = release.list(field);
                images.is_some_and(|images| Match::in_release(values, field, images) == Match::No)
            })
    }

    /// Whether the releases leave open which images `model` runs in.
    pub fn allows_any_image_of(&self, model: &str) -> bool {
        let mut releases = self.releases_of(Some(model)).peekable();
        releases.peek().is_none() || releases.any(|release| release.image_tags.is_none())
    }

    /// The tag and the digest of each image that a release lists by both.
    pub fn pinned_images(&self) -> impl Iterator<Item = (&str, &str)> {
        self.releases().iter().flat_map(Release::pinned_images)
    }
}
