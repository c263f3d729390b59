//! Keeps a recalled model off every channel.

use super::rule::{EnforcedBy, Guards, Rule};
use crate::monitor::RuleId;
use crate::policy::document::Recall;
use crate::policy::edit::Edit;
use crate::schema::Violation;

pub(super) const RULE: Rule = Rule {
    id: RuleId::built_in("release-recalled"),
    summary: "Recalled versions cannot be used.",
    enforced_by: EnforcedBy::Policy,
    guards: Guards::WhatRuns,
    check,
};

fn check(edit: &Edit<'_>) -> Vec<Violation> {
    let violation = |recall: &&Recall| {
        Violation::new(recall.first_field().path(), recall.describe(edit.new.spec))
    };
    edit.new.recalls.iter().map(violation).collect()
}

#[cfg(test)]
mod tests {
    use crate::policy::testing::*;

    #[test]
    fn a_recall_holds_on_a_channel_that_only_warns() {
        create(spec(
            json!({"desiredModelVersion": "risk-24h-1.3.0", "rolloutChannel": "dev"}),
        ))
        .gets(&[
            "error [release-recalled] spec.desiredModelVersion: \"risk-24h-1.3.0\" is in release \
             R-11, which was recalled: Under-scores",
        ]);
    }

    fn recalling(lists: &str) -> String {
        format!(
            "spec: {{channels: {{prod: {{}}, dev: {{enforcement: audit}}}}, recalls: [{{name: C-1, reason: Bad, {lists}}}]}}"
        )
    }

    #[test]
    fn a_recalled_model_is_refused_under_any_image_channel_and_site() {
        let policy = recalling("modelVersions: [other, risk-24h-1.4.0]");
        let digest = format!("sha256:{}", "a".repeat(64));
        for fields in [
            json!({}),
            json!({"desiredImageTag": digest}),
            json!({"rolloutChannel": "dev", "siteId": "x"}),
        ] {
            create(spec(fields)).under(&policy).gets(&[
                "error [release-recalled] spec.desiredModelVersion: \"risk-24h-1.4.0\" is \
                 recalled by C-1: Bad",
            ]);
        }
    }

    #[test]
    fn each_list_of_a_recall_must_hold_the_value() {
        let policy = recalling("imageTags: [1.4.2], preprocessingVersions: [preprocessor-0.1.0]");
        create(json!({})).under(&policy).gets(&[
            "error [release-recalled] spec.desiredImageTag: \"1.4.2\" with \"preprocessor-0.1.0\" \
             is recalled by C-1",
        ]);
        for fields in [
            json!({"desiredImageTag": "2"}),
            json!({"desiredPreprocessingVersion": "2"}),
        ] {
            create(spec(fields)).under(&policy).gets_no_finding();
        }
    }

    #[test]
    fn an_invisible_character_on_either_side_escapes_no_recall() {
        let stored =
            spec(json!({"desiredModelVersion": "risk-24h-1.3.0\u{200b}", "rolloutChannel": "dev"}));
        audit(stored).gets(&["error [release-recalled]"]);
        create(json!({}))
            .under(&recalling("modelVersions: [risk\u{ad}-24h-1.4.0]"))
            .gets(&["error [release-recalled]"]);
    }

    #[test]
    fn a_recall_ignores_a_releases_sites() {
        let policy = "spec: {channels: {prod: {}}, releases: \
                  [{name: R, modelVersion: risk-24h-1.4.0, sites: [other], recalled: Bad}]}";
        create(json!({}))
            .under(policy)
            .gets(&["error [release-recalled]"]);
    }

    #[test]
    fn image_tags_narrow_a_recalled_release_and_channels_and_policy_versions_do_not() {
        let recalled = "    - {name: R-0, modelVersion: risk-24h-1.4.0, imageTags: [1.4.3], \
                        channels: [dev], policyVersions: [p], recalled: Bad}\n  exceptions:";
        let policy = FULL_POLICY.replace("  exceptions:", recalled);
        create(spec(json!({"desiredImageTag": "1.4.3"})))
            .under(&policy)
            .gets(&["error [release-recalled]"]);
        create(json!({})).under(&policy).gets_no_finding();
    }
}
