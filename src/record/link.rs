//! What ties an entry to the one before it: the hash of that line.

use std::fmt;
use std::str::FromStr;

use data_encoding::HEXLOWER;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::text::shown;

/// The SHA-256 of a line without its line end. The default, all zeros, comes before the first line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hash([u8; 32]);

/// An entry's place in its record.
pub struct Link {
    pub cluster: String,
    pub seq: u64,
    pub prev: Hash,
}

impl Link {
    /// Reads only what every entry has, whatever its kind or version.
    pub fn read(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[expect(dead_code, reason = "the first three must only be there")]
        struct Common {
            version: IgnoredAny,
            message: IgnoredAny,
            timestamp: IgnoredAny,
            cluster: String,
            seq: u64,
            prev: Hash,
        }
        let Common {
            cluster, seq, prev, ..
        } = serde_json::from_str(text).map_err(|error| {
            // The place is of no use, as the text is one line.
            let error = error.to_string();
            let cause = error
                .rsplit_once(" at line ")
                .map_or("", |(cause, _)| cause);
            format!("this is no entry of a record: {}", shown(cause))
        })?;
        Ok(Self { cluster, seq, prev })
    }

    /// Says why the entry `seq` does not follow the line before it, if it does not.
    pub fn check(seq: u64, prev: Hash, before: Hash) -> Result<(), String> {
        match seq.checked_sub(1) {
            _ if prev == before => Ok(()),
            Some(earlier) => Err(format!(
                "entry {seq} does not hold the hash of entry {earlier}, so one of them was edited or reformatted"
            )),
            None => Err("entry 0 does not have 64 zeros as its prev, so it was edited".to_owned()),
        }
    }
}

impl Hash {
    pub fn of(line: &str) -> Self {
        Self(Sha256::digest(line).into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HEXLOWER.encode_write(&self.0, f)
    }
}

impl FromStr for Hash {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = HEXLOWER.decode(text.as_bytes()).ok();
        let hash = bytes.and_then(|bytes| bytes.try_into().ok());
        hash.map(Self).ok_or("a hash has 64 lower-case hex digits")
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        String::deserialize(text)?.parse().map_err(D::Error::custom)
    }
}
