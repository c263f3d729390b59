//! The text that an approver signs, and whether a signature of it is genuine.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use ssh_key::encoding::{Decode, Decoder, Encode};
use ssh_key::{Algorithm, PublicKey, SshSig};

use crate::policy::Policy;
use crate::policy::document::{Approval, ApproverKey};

/// It keeps a signature that was made for anything else, such as a git commit, from approving a policy.
pub const SIGNATURE_NAMESPACE: &str = "riskgate-policy";

/// The flag by which a hardware key says that somebody touched it.
const USER_PRESENT: u8 = 1;

/// Why an approval is not one of this policy, whoever the approvers are. Each continues "does not count:".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is for other content, so the policy has changed since it was signed")]
    OtherContent,
    #[error("its `at` is no RFC 3339 time")]
    NoTime,
    #[error("its `by` or its `reason` has a line break")]
    LineBreak,
    #[error("its signature is damaged, and cannot be read")]
    Unreadable,
    #[error("its signature was not made in the namespace {SIGNATURE_NAMESPACE}")]
    OtherNamespace,
    #[error(
        "its signature does not verify: it is damaged, or is for another name of the policy, time or reason"
    )]
    DoesNotVerify,
    #[error("its hardware key signed without being touched")]
    NotTouched,
}

impl Approval {
    /// The lines that `signature` is of. Auditors rebuild them by hand, so they never change.
    pub fn signed_text(&self, policy: &Policy) -> String {
        let Self {
            by,
            at,
            reason,
            content,
            signature: _,
        } = self;
        let name = &policy.id().name;
        format!(
            "riskgate policy approval 1\npolicy: {name}\ncontent: {content}\nby: {by}\nat: {at}\nreason: {reason}\n"
        )
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.at.parse().ok()
    }

    /// The key that signed this for `policy`. Whose it is, only the approvers say.
    pub fn signer(&self, policy: &Policy) -> Result<ApproverKey, Flaw> {
        if self.content != policy.content() {
            return Err(Flaw::OtherContent);
        }
        self.time().ok_or(Flaw::NoTime)?;
        if self.by.contains(['\n', '\r']) || self.reason.contains(['\n', '\r']) {
            return Err(Flaw::LineBreak);
        }
        let signature = decode(&self.signature).ok_or(Flaw::Unreadable)?;
        if signature.namespace() != SIGNATURE_NAMESPACE {
            return Err(Flaw::OtherNamespace);
        }
        let key = PublicKey::from(signature.public_key().clone());
        let text = self.signed_text(policy);
        key.verify(SIGNATURE_NAMESPACE, text.as_bytes(), &signature)
            .map_err(|_| Flaw::DoesNotVerify)?;
        if lacks_a_touch(&key, &signature) {
            return Err(Flaw::NotTouched);
        }
        Ok(ApproverKey(key.into()))
    }
}

/// Only in the one form that ssh-keygen writes. The crate takes some that `ssh-keygen -Y verify` would refuse.
fn decode(base64: &str) -> Option<SshSig> {
    let bytes = BASE64_STANDARD.decode(base64).ok()?;
    let signature = SshSig::decode(&mut Decoder::from_bytes(&bytes).ok()?).ok()?;
    let kind = signature.public_key().algorithm();
    let fits_its_key = kind == signature.algorithm() || matches!(kind, Algorithm::Rsa { .. });
    let is_canonical = signature.encode_vec().ok()? == bytes && signature.reserved().is_empty();
    (fits_its_key && is_canonical).then_some(signature)
}

/// A hardware key's signature ends with a byte of flags and a counter of four bytes. Both are signed.
fn lacks_a_touch(key: &PublicKey, signature: &SshSig) -> bool {
    let is_hardware = matches!(
        key.algorithm(),
        Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256
    );
    let trailer = signature.signature_bytes().last_chunk::<5>();
    is_hardware && trailer.is_none_or(|[flags, ..]| flags & USER_PRESENT == 0)
}
