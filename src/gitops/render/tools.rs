//! The user's own `helm` and `kustomize`, and how they are to be run.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::capabilities::Capabilities;
use crate::process::{self, Output, ProcessError, Sandbox};

pub struct Tools {
    pub helm: Program,
    pub kustomize: Program,
    pub capabilities: Capabilities,
    /// Whether remote charts, dependencies, values and bases may be downloaded.
    pub fetch: bool,
    /// Where downloaded charts are kept between runs.
    pub chart_cache: Option<PathBuf>,
}

impl Tools {
    /// The version of each program that has run, and the version of Kubernetes if one was given.
    pub fn versions(&self) -> BTreeMap<&'static str, String> {
        let versions = [
            ("helm", self.helm.version(&["version", "--short"])),
            ("kustomize", self.kustomize.version(&["version"])),
            ("kubernetes", self.capabilities.kube_version.clone()),
        ];
        versions
            .into_iter()
            .filter_map(|(name, version)| Some((name, version?)))
            .collect()
    }
}

pub struct Program {
    path: PathBuf,
    time_limit: Duration,
    is_used: AtomicBool,
}

impl Program {
    pub fn new(path: &Path, time_limit: Duration) -> Self {
        // It runs in another folder, so a relative path is made absolute. A bare name is looked up on PATH.
        let path = match std::path::absolute(path) {
            Ok(absolute) if path.components().count() > 1 => absolute,
            _ => path.to_owned(),
        };
        Self {
            path,
            time_limit,
            is_used: AtomicBool::new(false),
        }
    }

    /// Its path, for running it. From now on it counts as used, so its version is reported.
    pub(super) fn lend(&self) -> &Path {
        self.is_used.store(true, Ordering::Relaxed);
        &self.path
    }

    /// Runs it in `folder` of the sandbox.
    pub(super) fn run(
        &self,
        sandbox: &Sandbox,
        folder: &str,
        arguments: &[impl AsRef<OsStr>],
    ) -> Result<Output, ProcessError> {
        let mut command = Command::new(self.lend());
        command
            .args(arguments)
            .current_dir(sandbox.work.join(folder))
            .env("TMPDIR", &sandbox.temporary)
            // In debug mode Helm prints a manifest that it cannot parse, secrets and all.
            .env_remove("HELM_DEBUG");
        if std::env::var_os("GOGC").is_none() {
            // Both are short-lived Go programs. Collecting garbage less often saves a sixth of their CPU.
            command.env("GOGC", "400");
        }
        let mut result = process::run(&mut command, self.time_limit);
        if let Ok(Output { stderr, .. }) | Err(ProcessError::Failed { stderr, .. }) = &mut result {
            *stderr = sandbox.relativize(stderr);
        }
        result
    }

    fn version(&self, arguments: &[&str]) -> Option<String> {
        if !self.is_used.load(Ordering::Relaxed) {
            return None;
        }
        let output = self.run(&Sandbox::new().ok()?, "", arguments).ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        Some(text.lines().next()?.trim().to_owned())
    }
}
