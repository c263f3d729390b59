//! Downloads packed charts, and keeps them between runs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::tools::Tools;
use crate::files;
use crate::git::Content;
use crate::gitops::repository::without_credentials;
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::process::Sandbox;

/// A chart in a chart repository or an OCI registry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pull {
    pub repository: String,
    pub name: String,
    /// A version, a range of versions, or for OCI a digest.
    pub version: String,
    /// Whether the OCI registry speaks HTTP without TLS.
    pub plain_http: bool,
}

impl Pull {
    pub fn run(&self, tools: &Tools) -> Result<Content> {
        if !tools.fetch {
            not_rendered!(
                "the chart {} from {} is remote; give --fetch to download it",
                self.name,
                without_credentials(&self.repository)
            );
        }
        let cache = tools
            .chart_cache
            .as_deref()
            .and_then(|cache| self.folder_in(cache));
        if let Some(archive) = cache.as_deref().and_then(read_cached) {
            return Ok(archive);
        }
        let archive = self.download(tools)?;
        if let Some(folder) = &cache
            && let Err(error) = write_cached(folder, &archive)
        {
            tracing::warn!("cannot keep a chart in {}: {error}", folder.display());
        }
        Ok(archive)
    }

    fn download(&self, tools: &Tools) -> Result<Content> {
        let sandbox = Sandbox::new()?;
        tools.helm.run(&sandbox, "", &self.arguments())?;
        let Some(archive) = sandbox.work.read_dir()?.next() else {
            fail!("helm downloaded nothing");
        };
        Ok(files::read_bytes(&archive?.path())?.into())
    }

    fn arguments(&self) -> Vec<String> {
        let Self {
            repository,
            name,
            version,
            ..
        } = self;
        let mut arguments = vec!["pull".to_owned()];
        let mut chart = if let Some(alias) = repository_alias(repository) {
            format!("{alias}/{name}")
        } else if repository.starts_with("http://") || repository.starts_with("https://") {
            arguments.push(format!("--repo={repository}"));
            name.clone()
        } else {
            let registry = repository
                .trim_start_matches("oci://")
                .trim_end_matches('/');
            format!("oci://{registry}/{name}")
        };
        if self.is_by_digest() {
            chart += &format!("@{version}");
        } else {
            arguments.push(format!("--version={version}"));
        }
        if self.plain_http {
            arguments.push("--plain-http".to_owned());
        }
        arguments.extend(["--".to_owned(), chart]);
        arguments
    }

    fn is_by_digest(&self) -> bool {
        self.version.starts_with("sha256:")
    }

    /// `None` for a range or an alias, which may mean another chart tomorrow.
    fn folder_in(&self, cache: &Path) -> Option<PathBuf> {
        let is_exact = semver::Version::parse(self.version.trim_start_matches('v')).is_ok();
        if !(is_exact || self.is_by_digest()) || repository_alias(&self.repository).is_some() {
            return None;
        }
        let identity = [self.repository.as_str(), &self.name, &self.version].join("\n");
        Some(cache.join(sha256(identity.as_bytes())))
    }
}

/// The user's own name for a repository, from `helm repo add`.
pub fn repository_alias(repository: &str) -> Option<&str> {
    repository
        .strip_prefix('@')
        .or(repository.strip_prefix("alias:"))
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// An archive is named by its digest, so one that is damaged is not used.
fn read_cached(folder: &Path) -> Option<Content> {
    for entry in folder.read_dir().ok()?.flatten() {
        if let Ok(archive) = files::read_bytes(&entry.path())
            && entry.file_name() == file_name(&archive).as_str()
        {
            return Some(archive.into());
        }
    }
    None
}

fn write_cached(folder: &Path, archive: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    partial.write_all(archive)?;
    partial.persist(folder.join(file_name(archive)))?;
    Ok(())
}

fn file_name(archive: &[u8]) -> String {
    format!("{}.tgz", sha256(archive))
}
