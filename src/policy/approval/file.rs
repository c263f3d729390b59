//! Writes an approval into the text of a policy's file.

use crate::manifest::{FileError, ListEdit, Source};
use crate::policy::document::Approval;
use crate::policy::{Policy, with_document};

impl Policy {
    /// The text of `source`, which this was loaded from, with only the approvals that are `kept`, and then `added`.
    pub fn text_with_approvals(
        &self,
        source: &Source,
        kept: &[&Approval],
        added: &Approval,
    ) -> Result<Source, FileError> {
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
        let is_as_meant = |read: Self| {
            read.approvals().iter().eq(meant)
                && read.content() == self.content()
                && read.recalls() == self.recalls()
        };
        if !Self::load(&edited).is_ok_and(is_as_meant) {
            let why = "cannot add an approval to this layout; write spec.approvals as a plain list of at most 63 entries, with no anchor or alias";
            return Err(FileError::new(source.name(), why));
        }
        Ok(edited)
    }
}
