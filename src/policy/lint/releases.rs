//! Releases that approve too much or can never match, and forbidden tags that are no tags.

use std::sync::LazyLock;

use super::release_field;
use crate::manifest::FieldPath;
use crate::monitor::{ImageNames, TagOrDigest};
use crate::policy::Policy;
use crate::policy::document::Release;
use crate::schema::{Schema, Violation};
use crate::text::{quoted, shown};

static TAG: LazyLock<Schema> = LazyLock::new(Schema::of::<TagOrDigest>);

pub(super) fn lint(policy: &Policy) -> Vec<Violation> {
    let mut found = Vec::new();
    for (index, release) in policy.spec.releases.iter().enumerate() {
        if policy.is_recalled(release) {
            continue;
        }
        let name = shown(&release.name);
        let mut warn = |message| found.push(Violation::new(release_field(index, "name"), message));
        for (list, what, key) in [
            (&release.image_tags, "image", "imageTags"),
            (
                &release.preprocessing_versions,
                "preprocessing",
                "preprocessingVersions",
            ),
        ] {
            if list.is_none() {
                warn(format!(
                    "release {name} approves any {what}; list the validated ones in {key}"
                ));
            }
        }
        if let (Some(soak), Some(sites)) = (release.soak, &release.sites)
            && soak.sites > sites.len()
        {
            warn(format!(
                "the soak of release {name} needs {} sites, and it is approved for only {}",
                soak.sites,
                sites.len()
            ));
        }
        // One that hides it has each of its images, so the first narrows the search.
        let image = release.image_tags.as_ref().and_then(|tags| tags.first());
        let mut earlier = policy
            .releases_allowing(
                Some(&release.model_version),
                image.map(String::as_str).as_slice(),
            )
            .take_while(|other| other.name != release.name);
        if let Some(hiding) = earlier.find(|other| other.approves() && includes(other, release)) {
            warn(format!(
                "release {name} can never match, as {} comes first and matches all that it does",
                shown(&hiding.name)
            ));
        }
    }

    for (name, channel) in &policy.spec.channels {
        for (index, tag) in channel.forbid_image_tags.iter().enumerate() {
            let is_valid = |name: &str| TAG.violations(&name.into()).is_empty();
            if !ImageNames::of_entry(tag).iter().any(is_valid) {
                let field =
                    FieldPath::of(["spec", "channels", name, "forbidImageTags"]).index(index);
                let message = format!(
                    "{} can be no image tag, so it forbids nothing; for a pattern, write a custom rule",
                    quoted(tag)
                );
                found.push(Violation::new(field, message));
            }
        }
    }
    found
}

/// Whether `wider` matches every monitor that `narrower`, a release of the same model, does.
fn includes(wider: &Release, narrower: &Release) -> bool {
    let mut fields = wider.lists().into_iter().map(|(field, _)| field);
    fields.all(|field| wider.has_each_value_of(narrower, field))
}
