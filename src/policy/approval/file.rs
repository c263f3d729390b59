//! Writes an approval into the text of a policy's file.

use crate::manifest::{FileError, ListEdit, Source};
use crate::policy::document::Approval;
use crate::policy::{Policy, with_document};

impl Policy {
    /// This policy and its `source`, with only the approvals that are `kept`, and then `added`.
    pub fn with_approvals(
        &self,
        source: &Source,
        kept: &[&Approval],
        added: &Approval,
    ) -> Result<(Self, Source), FileError> {
        let stays = |approval: &&Approval| kept.contains(approval);
        let text = with_document(source, |inner, document| {
            if inner.name() != source.name() {
                let why = "this is a ConfigMap; save its policy.yaml as a file, and approve that";
                return Err(FileError::new(source.name(), why));
            }
            let edit = |spec| {
                ListEdit {
                    parent: spec,
                    key: "approvals",
                    after: match self.approvers() {
                        Some(_) => "approvers",
                        None => "channels",
                    },
                    keep: &Vec::from_iter(self.approvals().iter().map(|approval| stays(&approval))),
                    entry: &[
                        ("by", &added.by),
                        ("at", &added.at),
                        ("reason", &added.reason),
                        ("content", &added.content),
                        ("signature", &added.signature),
                    ],
                }
                .apply(source.text())
            };
            Ok(document.get("spec").and_then(edit))
        })?;

        let meant = self.approvals().iter().filter(stays).chain([added]);
        let edited = Source::new(source.name(), text.unwrap_or_default());
        let is_as_meant = |read: &Self| {
            read.approvals().iter().eq(meant)
                && read.content() == self.content()
                && read.recalls() == self.recalls()
        };
        let Some(policy) = Self::load(&edited).ok().filter(is_as_meant) else {
            let why = "cannot add an approval to this layout; end each line with LF or CR LF, and write spec.approvals as a plain list of under 64 entries, with no anchor or alias";
            return Err(FileError::new(source.name(), why));
        };
        Ok((policy, edited))
    }
}
