//! Keeps out tags, such as `latest`, that can come to mean another image.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::{Field, ImageNames, RuleId};
use crate::policy::edit::Edit;
use crate::schema::Violation;
use crate::text::{listed, quoted};

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("image-tag-forbidden"),
    summary: "The channel forbids some image tags.",
    enforced_by: EnforcedBy::Channel,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let (Some(channel), Some(tag)) = (edit.new.channel, edit.new.spec.image()) else {
        return Vec::new();
    };
    let forbidden = &channel.settings.forbid_image_tags;
    // A tag beside a digest cannot come to mean another image.
    let is_pinned = edit
        .new
        .spec
        .image_digest()
        .is_some_and(|digest| digest != tag);
    if is_pinned || !ImageNames::in_list(forbidden).any(|name| name == tag) {
        return Vec::new();
    }
    let message = format!(
        "tag {} is forbidden on channel {}; accepted: a digest, or any tag but {}",
        quoted(tag),
        channel.name,
        listed(forbidden)
    );
    vec![Violation::new(Field::DesiredImageTag.path(), message)]
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_whole_reference_forbids_its_tag() {
        create(json!({}))
            .under("spec: {channels: {prod: {forbidImageTags: [team/api:1.4.2]}}}")
            .gets(&["error [image-tag-forbidden]"]);
    }

    #[test]
    fn only_the_channel_that_lists_a_tag_forbids_it() {
        create(spec(
            json!({"desiredImageTag": "latest", "rolloutChannel": "dev"}),
        ))
        .gets(&["warning [release-unapproved]"]);
        create(spec(json!({"desiredImageTag": "latest"}))).gets(&[
            "error [release-unapproved]",
            "error [image-tag-forbidden] spec.desiredImageTag: tag \"latest\" is forbidden on \
             channel prod",
        ]);
    }
}
