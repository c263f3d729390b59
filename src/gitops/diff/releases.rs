//! Whether Flux installs a HelmRelease or upgrades it, and which package of its chart it has.

use rayon::prelude::*;

use super::pairing::Pair;
use crate::gitops::discovery::{App, Forest, Stages};
use crate::gitops::model::Stage;
use crate::gitops::plan::Revision;

/// Adds the stage of each release of one `side`, whose applications are in `forest`. Returns whether any is new.
pub(super) fn add_stages<'a>(
    stages: &mut Stages,
    forest: &Forest,
    pairs: &[Pair<'a>],
    side: fn(&Pair<'a>) -> Option<&'a App>,
    stage_of: impl Fn(&Pair<'_>) -> Option<Stage> + Sync,
) -> bool {
    let unstaged = pairs.par_iter().filter_map(|pair| {
        let app = side(pair).filter(|app| app.definition.stage == Stage::Upgrade)?;
        let stage = stage_of(pair)?;
        let address = forest.address(forest.apps.element_offset(app)?);
        Some(((address, app.definition.key.clone()), stage))
    });
    let known = stages.len();
    stages.extend(unstaged.collect::<Vec<_>>());
    stages.len() > known
}

/// A release that the base does not have is installed. Any other is upgraded.
pub(super) fn stage_at_the_head(pair: &Pair<'_>) -> Option<Stage> {
    pair.head?.plan.installation.as_ref()?;
    (pair.base.is_none() || pair.is_reinstalled()).then_some(Stage::Install)
}

/// The chart's files may have been edited since Flux packaged them, so the base is rendered with the package.
pub(super) fn stage_at_the_base(pair: &Pair<'_>, base: &Revision<'_>) -> Option<Stage> {
    let files = pair.base?.package()?.files.as_ref()?;
    pair.head
        .filter(|head| pair.inputs_changed && head.stop().is_none())?;
    let made_at = files.packaged_at(&base.checkout.repository, base.commit.as_ref()?);
    Some(Stage::PackagedAt(
        made_at.map_err(|error| format!("{error:#}")),
    ))
}
