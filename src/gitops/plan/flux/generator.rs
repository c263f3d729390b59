//! An artifact that an ArtifactGenerator copies together from other sources.

use std::sync::Arc;

use crate::git::{Snapshot, join};
use crate::gitops::model::flux::CopyOperation;
use crate::gitops::stop::{Result, fail, not_rendered};

/// `sources` has the artifact of each operation's source. The operations work as `cp -r` does, in order.
pub fn copy_all(operations: &[CopyOperation], sources: &[Arc<Snapshot>]) -> Result<Snapshot> {
    let mut artifact = Snapshot::empty();
    for (operation, source) in operations.iter().zip(sources) {
        let CopyOperation {
            from,
            to,
            exclude,
            strategy,
        } = operation;
        let (Some((_alias, path)), Some(to)) = (operation.source(), to.strip_prefix("@artifact/"))
        else {
            fail!(
                "its ArtifactGenerator must copy from @ALIAS/PATH to @artifact/PATH, and not from {from} to {to}"
            );
        };
        let contents_only = path
            .strip_suffix("**")
            .filter(|folder| folder.is_empty() || folder.ends_with('/'));
        let path = join("", contents_only.unwrap_or(path))?;
        let is_into_a_folder = to.is_empty() || to.ends_with('/');
        let is_plain = !path.contains(['*', '?', '[', '{'])
            && exclude.is_empty()
            && matches!(strategy.as_str(), "" | "Overwrite");
        if !is_plain || (source.is_folder(&path) && !is_into_a_folder) {
            not_rendered!(
                "its ArtifactGenerator copies {from} with a glob, an exclude or a strategy, or renames a folder, which riskgate does not do"
            );
        }
        if !source.is_file(&path) && !source.is_folder(&path) {
            fail!("its ArtifactGenerator copies {from}, which does not exist");
        }
        let name = if is_into_a_folder && contents_only.is_none() {
            path.rsplit('/').next()
        } else {
            None
        };
        artifact.graft(&join(to, name.unwrap_or(""))?, source, &path)?;
    }
    Ok(artifact)
}
