//! Replaces the text of a file that a person keeps: all of it or nothing, and in the encoding that it had.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

use super::read::{name, read_bytes};
use crate::manifest::Source;

pub struct Rewritable {
    pub source: Source,
    /// With no link in it, so that a link stays one.
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Rewritable {
    pub fn open(path: &Path) -> Result<Self> {
        let name = name(path);
        ensure!(
            path != Path::new("-"),
            "standard input cannot be written to; name a file"
        );
        let bytes = read_bytes(path)?;
        let is_read_only = fs::metadata(path)?.permissions().readonly();
        ensure!(!is_read_only, "{name}: it is read-only");
        Ok(Self {
            source: Source::decode(name, &bytes)?,
            path: path.canonicalize()?,
            bytes,
        })
    }

    pub fn replace(&self, text: &str) -> Result<()> {
        let write = || -> Result<()> {
            ensure!(
                read_bytes(&self.path)? == self.bytes,
                "something else has changed it meanwhile"
            );
            let mut file = NamedTempFile::new_in(self.path.with_file_name(""))?;
            file.write_all(&self.encode(text))?;
            let permissions = fs::metadata(&self.path)?.permissions();
            file.as_file().set_permissions(permissions)?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.source.name()))
    }

    /// encoding_rs decodes UTF-16, and has no encoder for it.
    fn encode(&self, text: &str) -> Vec<u8> {
        let Some((encoding, _)) = Encoding::for_bom(&self.bytes) else {
            return text.into();
        };
        let text = format!("\u{feff}{text}");
        if encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }
}
