//! What the releases say of an image, whatever model is claimed for it.

use super::Policy;
use super::document::Release;
use super::matching::Match;
use crate::monitor::{Field, ImageNames, Values};

impl Release {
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
        let lists = self
            .releases()
            .iter()
            .filter_map(|release| release.image_tags.as_deref());
        lists.flatten().filter_map(|entry| {
            let ImageNames { tag, digest } = ImageNames::of_entry(entry);
            tag.zip(digest)
        })
    }
}
