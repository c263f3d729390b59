//! An approver's SSH public key.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Deserialize;
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, Certificate, HashAlg, PublicKey};

use crate::text::shown;

/// Fewer can be broken, and the verifier takes no more.
const RSA_BITS: RangeInclusive<u32> = 2048..=8192;

/// Of a kind whose signatures riskgate can verify. It has no comment, so one key is equal to itself under any.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct ApproverKey(pub(in crate::policy) KeyData);

impl FromStr for ApproverKey {
    type Err = String;

    /// No error repeats `text`, which may be a private key that was pasted by mistake.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains("PRIVATE KEY") {
            return Err("is a private key, which must stay secret; make a new key, and give the line in its .pub file".into());
        }
        if Certificate::from_openssh(text).is_ok() {
            return Err("is an SSH certificate; give the public key that it is for".into());
        }
        let key = PublicKey::from_openssh(text).ok();
        let Some(key) = key.filter(|_| !text.contains(['\n', '\r'])) else {
            return Err("is no SSH public key; expected the one line in a .pub file, such as \"ssh-ed25519 AAAA…\"".into());
        };
        if let Some(rsa) = key.key_data().rsa()
            && !RSA_BITS.contains(&rsa.key_size())
        {
            let (bits, least, most) = (rsa.key_size(), RSA_BITS.start(), RSA_BITS.end());
            return Err(format!(
                "is an RSA key of {bits} bits; expected {least} to {most}"
            ));
        }
        match key.algorithm() {
            Algorithm::Ed25519
            | Algorithm::Ecdsa { .. }
            | Algorithm::Rsa { .. }
            | Algorithm::SkEd25519
            | Algorithm::SkEcdsaSha2NistP256 => Ok(Self(key.into())),
            other => Err(format!(
                "is a key of the kind {}; expected Ed25519, ECDSA or RSA, or a hardware key",
                shown(other.as_str())
            )),
        }
    }
}

impl TryFrom<String> for ApproverKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Its fingerprint, as `ssh-keygen -l` prints it.
impl fmt::Display for ApproverKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fingerprint(HashAlg::Sha256).fmt(f)
    }
}
