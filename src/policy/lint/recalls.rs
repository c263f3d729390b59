//! Recalls that do less than their author thinks.

use super::release_field;
use crate::manifest::FieldPath;
use crate::monitor::Values;
use crate::policy::document::{Enforcement, Recall};
use crate::policy::{Match, Policy};
use crate::schema::Violation;
use crate::text::{quoted, shown};

pub(super) fn lint(policy: &Policy) -> Vec<Violation> {
    let mut found = Vec::new();
    if let Some(enforcement @ (Enforcement::Warn | Enforcement::Audit)) = policy.spec.enforcement
        && !policy.recalls().is_empty()
    {
        let message =
            format!("{enforcement} softens recalls too, so recalled versions are admitted");
        found.push(Violation::new(
            FieldPath::of(["spec", "enforcement"]),
            message,
        ));
    }
    for (index, release) in policy.spec.releases.iter().enumerate() {
        let Some(reason) = &release.recalled else {
            continue;
        };
        let field = release_field(index, "recalled");
        if ["no", "false"].contains(&reason.trim().to_lowercase().as_str()) {
            let message = format!(
                "{} is taken as the reason for a recall; to leave the release approved, remove the line",
                quoted(reason)
            );
            found.push(Violation::new(field, message));
        }
    }
    found
}

impl Policy {
    /// Whether some release has a model that `recall` names.
    fn releases_a_model_of(&self, recall: &Recall) -> bool {
        let mut models = recall.model_versions.iter().flatten();
        models.any(|model| self.releases_of(Some(model)).next().is_some())
    }

    /// A warning for each recall that covers none of `monitors` and names no release's model, as
    /// that is how a typo looks.
    pub fn idle_recalls<'a>(&self, monitors: impl IntoIterator<Item = &'a Values>) -> Vec<String> {
        let mut idle: Vec<_> = self.recalls().iter().collect();
        idle.retain(|recall| !self.releases_a_model_of(recall));
        for desired in monitors {
            if idle.is_empty() {
                break;
            }
            idle.retain(|recall| recall.covers(desired) != Match::Yes);
        }
        let warn = |recall: &Recall| {
            format!(
                "recall {} covers none of these monitors and names no release's model; check its spelling",
                shown(&recall.name)
            )
        };
        idle.into_iter().map(warn).collect()
    }
}
