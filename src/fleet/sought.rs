//! The recalls or the release that a question is about.

use std::collections::BTreeSet;

use crate::monitor::Values;
use crate::policy::{Match, Policy, Recall, Release};
use crate::text::{listed, nearest, quoted, shown};

/// A recall or a release that is asked about.
#[derive(Clone, Copy)]
pub enum Sought<'a> {
    Recall(&'a Recall),
    Release(&'a Release),
}

impl<'a> Sought<'a> {
    /// The recall or release of this name, or with no name every recall in force.
    pub fn find(policy: &'a Policy, name: Option<&str>) -> Result<Vec<Self>, String> {
        let recalls = policy.recalls().iter().map(Self::Recall);
        let policy_name = shown(&policy.id().name);
        let Some(name) = name else {
            return match Vec::from_iter(recalls) {
                none if none.is_empty() => Err(format!(
                    "the policy {policy_name} has no recall in force; name a release, or give the right --policy"
                )),
                recalls => Ok(recalls),
            };
        };
        // A release with `recalled` is found as the recall of that name, which comes first.
        let known: Vec<_> = recalls
            .chain(policy.lifted_recalls().iter().map(Self::Recall))
            .chain(policy.releases().iter().map(Self::Release))
            .collect();
        if let Some(found) = known.iter().find(|sought| sought.name() == name) {
            return Ok(vec![*found]);
        }
        let names: BTreeSet<_> = known.iter().map(|sought| sought.name()).collect();
        let hint = match nearest(name, names.iter().copied()) {
            Some(similar) => format!("did you mean {}?", shown(similar)),
            None => format!("it has {}", listed(names)),
        };
        Err(format!(
            "the policy {policy_name} has no recall or release {}; {hint}",
            quoted(name)
        ))
    }

    pub(super) fn name(self) -> &'a str {
        match self {
            Self::Recall(recall) => &recall.name,
            Self::Release(release) => &release.name,
        }
    }

    pub(super) fn covers(self, values: &Values) -> Match {
        match self {
            Self::Recall(recall) => recall.covers(values),
            Self::Release(release) => release.has_versions(values),
        }
    }

    pub(super) fn recall(self) -> Option<&'a Recall> {
        match self {
            Self::Recall(recall) => Some(recall),
            Self::Release(_) => None,
        }
    }

    /// Each tag and each digest that it lists, if it is a recall.
    pub(super) fn recalled_images(self) -> impl Iterator<Item = &'a str> {
        let lists = self
            .recall()
            .into_iter()
            .flat_map(|recall| &recall.image_tags);
        lists.flatten().map(String::as_str)
    }

    /// Whether it is about a model of which the policy does not say in which images it runs.
    pub(super) fn may_be_in_any_image(self, policy: &Policy) -> bool {
        match self {
            Self::Release(release) => release.image_tags.is_none(),
            Self::Recall(recall) => {
                let mut models = recall.model_versions.iter().flatten();
                recall.image_tags.is_none() && models.any(|model| policy.allows_any_image_of(model))
            }
        }
    }
}
