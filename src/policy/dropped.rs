//! The rule `recall-dropped`: a recall ends only on purpose, so that no old file brings a model back.

use super::Policy;
use super::document::Recall;
use crate::manifest::FieldPath;
use crate::monitor::{Finding, RuleId};
use crate::schema::Violation;
use crate::text::shown;

impl Policy {
    /// What refuses this policy as the successor of `old`.
    pub fn recalls_dropped_from(&self, old: &Self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for recall in old.recalls().iter().chain(old.lifted_recalls()) {
            if let Some(problem) = self.what_became_of(recall) {
                let violation = Violation::new(self.place_for(recall), problem);
                findings.push(Finding::error(RuleId::RECALL_DROPPED, violation));
            }
        }
        findings
    }

    /// `None` if this policy keeps it, or lifts it.
    fn what_became_of(&self, old: &Recall) -> Option<String> {
        let name = shown(&old.name);
        let lifted = self
            .lifted_recalls()
            .iter()
            .find(|ours| ours.name == old.name);
        if old.lifted.is_some() {
            let is_kept = lifted.is_some_and(|lifted| lifted.has_the_lists_of(old));
            return (!is_kept).then(|| {
                format!(
                    "the recall {name} was lifted, and its entry must stay, with `lifted` and the same \
                     lists; to recall its versions again, use a new name"
                )
            });
        }
        let gap = self.gap(old, lifted)?;
        Some(format!(
            "the recall {name} is dropped or narrowed, so nothing would cover {gap}; to end it, keep \
             its entry as it was and add `lifted: REASON`"
        ))
    }

    /// The entry that has the name of `recall`, or else the list that it was in.
    fn place_for(&self, recall: &Recall) -> FieldPath {
        let list = |key| FieldPath::of(["spec", key]);
        let in_recalls = self
            .spec
            .recalls
            .iter()
            .position(|entry| entry.name == recall.name);
        let in_releases = self
            .spec
            .releases
            .iter()
            .position(|entry| entry.name == recall.name);
        match (in_recalls, in_releases) {
            (Some(index), _) => list("recalls").index(index).key("name"),
            (_, Some(index)) => list("releases").index(index).key("name"),
            _ if recall.is_release => list("releases"),
            _ => list("recalls"),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use crate::monitor::Monitor;
    use crate::policy::Policy;
    use crate::policy::random::{RandomPolicy, any_manifest};
    use crate::policy::testing::*;
    use crate::testing::policy;

    /// Each of `entries` is a release if it has a `modelVersion`, and else a recall.
    fn with(entries: &[&str]) -> Policy {
        let (mut releases, mut recalls) = (Vec::new(), Vec::new());
        for entry in entries {
            if entry.contains("modelVersion:") {
                releases.push(format!("{{{entry}}}"));
            } else {
                recalls.push(format!("{{reason: Bad, {entry}}}"));
            }
        }
        let (releases, recalls) = (releases.join(", "), recalls.join(", "));
        policy(&format!(
            "spec: {{channels: {{prod: {{}}}}, releases: [{releases}], recalls: [{recalls}]}}"
        ))
    }

    fn refusals(old: &[&str], new: &[&str]) -> String {
        let findings = with(new).recalls_dropped_from(&with(old));
        Vec::from_iter(findings.iter().map(ToString::to_string)).join("\n")
    }

    const MODELS: &str = "name: C, modelVersions: [a, b]";
    const LIFTED: &str = "name: C, modelVersions: [a, b], lifted: The sensor was at fault";
    const RELEASE: &str = "name: R, modelVersion: a, imageTags: [v1], recalled: Bad";
    const FIXED: &str = "name: S, modelVersion: a, imageTags: [v2]";

    #[test]
    fn another_name_or_form_drops_nothing() {
        let table: [(&[&str], &[&str]); _] = [
            (&[MODELS], &["name: D, modelVersions: [c, b, a]"]),
            (
                &[MODELS],
                &[
                    "name: D, modelVersions: [a]",
                    "name: R, modelVersion: b, recalled: Bad",
                ],
            ),
            (&[MODELS], &[LIFTED]),
            (&[LIFTED], &[LIFTED, "name: D, modelVersions: [a]"]),
            (&[RELEASE], &["name: C, modelVersions: [a]"]),
            (&["name: C, modelVersions: [a]"], &[RELEASE]),
            (&[RELEASE], &[RELEASE, FIXED]),
            (&[RELEASE], &[&RELEASE.replace("name: R", "name: Q"), FIXED]),
            (&[RELEASE, FIXED], &[&format!("{RELEASE}, lifted: Cleared")]),
            (
                &["name: C, imageTags: ['team/api:v1']"],
                &["name: C, imageTags: [v1]"],
            ),
        ];
        for (old, new) in table {
            assert_eq!(refusals(old, new), "", "{old:?} to {new:?}");
        }
    }

    #[test]
    fn a_refusal_names_what_would_be_allowed_again() {
        let table: [(&[&str], &[&str], &str); _] = [
            (
                &[MODELS],
                &[],
                "spec.recalls: the recall C is dropped or narrowed, so nothing would cover model \"a\";",
            ),
            (
                &[MODELS],
                &["name: C, modelVersions: [a]"],
                "spec.recalls[0].name: the recall C is dropped or narrowed, so nothing would cover model \"b\";",
            ),
            (
                &[MODELS],
                &[&format!("{MODELS}, imageTags: [v1]")],
                "cover model \"a\";",
            ),
            (
                &[MODELS],
                &[&LIFTED.replace("name: C", "name: D")],
                "the recall C is dropped",
            ),
            (
                &[MODELS],
                &[&LIFTED.replace("a, b", "a")],
                "cover model \"b\";",
            ),
            (
                &[MODELS, "name: D, modelVersions: [a]"],
                &[LIFTED],
                "the recall D is dropped",
            ),
            (
                &["name: C, modelVersions: [a]"],
                &[RELEASE, FIXED],
                "cover model \"a\" with image \"v2\";",
            ),
            (
                &[RELEASE],
                &["name: R, modelVersion: a, imageTags: [v1]"],
                "spec.releases[0].name: the recall R is dropped",
            ),
            (
                &[RELEASE],
                &["name: C, modelVersions: [a], imageTags: [v1]"],
                "cover model \"a\";",
            ),
            (
                &[&RELEASE.replace("v1", "v1, v2")],
                &[RELEASE, FIXED],
                "with image \"v2\";",
            ),
            (
                &["name: C, imageTags: [v1@sha256:a]"],
                &["name: C, imageTags: [v1]"],
                "cover image \"sha256:a\";",
            ),
            (
                &[LIFTED],
                &[],
                "the recall C was lifted, and its entry must stay",
            ),
            (
                &[LIFTED],
                &[MODELS],
                "to recall its versions again, use a new name",
            ),
            (
                &[LIFTED],
                &[&LIFTED.replace("a, b", "a")],
                "its entry must stay",
            ),
        ];
        for (old, new, expected) in table {
            let refusals = refusals(old, new);
            assert!(
                refusals.starts_with("[recall-dropped] ") && refusals.contains(expected),
                "{old:?} to {new:?}: {refusals}"
            );
        }
    }

    #[test]
    fn past_the_limit_a_recall_can_be_kept_but_not_split() {
        let names = Vec::from_iter((0..101).map(|number| format!("v{number}"))).join(", ");
        let entry = |name: &str, models: &str| {
            format!("name: {name}, modelVersions: [{models}], imageTags: [{names}]")
        };
        let whole = entry("C", &names);
        assert_eq!(refusals(&[&whole], &[&whole]), "");
        let parts = [entry("D", "v0"), entry("E", &names["v0, ".len()..])];
        let refusal = refusals(&[&whole], &[&parts[0], &parts[1]]);
        assert!(
            refusal.contains("more than 10000 combinations"),
            "{refusal}"
        );
    }

    #[test]
    fn lifting_ends_only_the_recall_of_that_name() {
        let policy = |more: &str| {
            format!(
                "spec: {{channels: {{prod: {{requireRelease: true}}}}, recalls: [{more}], releases: \
                 [{{name: R, modelVersion: risk-24h-1.4.0, recalled: Bad, lifted: Cleared}}]}}"
            )
        };
        create(json!({})).under(&policy("")).gets_no_finding();
        create(json!({}))
            .under(&policy("{name: C, reason: Bad, imageTags: [1.4.2]}"))
            .gets(&["error [release-recalled] spec.desiredImageTag: \"1.4.2\" is recalled by C"]);
    }

    #[test]
    fn an_admitted_change_frees_only_versions_that_a_release_lists() {
        let (mut admitted, mut refused) = (0, 0);
        for seed in 0..400 {
            let rng = &mut Rng::with_seed(seed);
            let [before, after] = [(); 2].map(|()| RandomPolicy::new(rng));
            let (Some(old), Some(new)) = (before.load(), after.load()) else {
                continue;
            };
            if !new.recalls_dropped_from(&old).is_empty() {
                refused += 1;
                continue;
            }
            admitted += 1;
            for _ in 0..20 {
                let monitor = Monitor::from_manifest(any_manifest(rng), "default");
                let values = monitor.desired();
                if new.recalls_covering(values).next().is_some() {
                    continue;
                }
                for recall in old.recalls_covering(values) {
                    let is_listed = new
                        .releases_near(values)
                        .any(|release| release.listed_versions().is_some());
                    assert!(
                        recall.is_release && is_listed,
                        "seed {seed}: {values:?}\n{before}\n{after}"
                    );
                }
            }
        }
        assert!(
            admitted > 50 && refused > 50,
            "{admitted} admitted, {refused} refused"
        );
    }
}
