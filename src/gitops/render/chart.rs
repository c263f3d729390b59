//! A chart's files.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;

use crate::git::{File, Files, join};
use crate::gitops::model::helm::{ChartMetadata, Dependency};
use crate::gitops::model::{parse, typed};
use crate::manifest::MAX_FILE_BYTES;

/// Packed charts inside packed charts. More than a few can only be an attempt to exhaust memory.
const MAX_NESTING: usize = 8;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Chart {
    /// By their path in the chart.
    pub files: Files,
}

/// A chart in the `charts/` folder of another.
pub struct Subchart {
    pub name: String,
    /// What the paths of its files start with.
    pub prefix: String,
}

impl Chart {
    /// The regular files of a `.tgz` chart. Each gets an origin below the archive's.
    pub fn unpack(archive: &File) -> Result<Self> {
        let mut tar =
            tar::Archive::new(GzDecoder::new(&*archive.content).take(MAX_FILE_BYTES as u64));
        let mut files = Files::new();
        for entry in tar.entries()? {
            let mut entry = entry?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if let Some((_top_folder, path)) = path.split_once('/')
                && entry.header().entry_type().is_file()
            {
                let path = join("", path)?;
                let mut content = Vec::new();
                entry.read_to_end(&mut content)?;
                let file = File::new(format!("{}/{path}", archive.origin), content);
                files.insert(path, file);
            }
        }
        ensure!(
            tar.into_inner().limit() > 0,
            "it unpacks to more than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        );
        Ok(Self { files })
    }

    /// Puts the files of `inner` in `folder`.
    pub fn insert(&mut self, folder: &str, inner: Self) {
        for (path, file) in inner.files {
            self.files.insert(format!("{folder}/{path}"), file);
        }
    }

    /// The same chart, with each packed dependency as a folder. One that is broken stays, for Helm to report.
    pub fn unpacked(&self) -> Cow<'_, Self> {
        let mut chart = Cow::Borrowed(self);
        for _ in 0..MAX_NESTING {
            let mut dependencies = Vec::new();
            for (path, file) in &chart.files {
                if Self::is_packed_dependency(Self::own_path(path))
                    && let Ok(dependency) = Self::unpack(file)
                {
                    dependencies.push((path.clone(), dependency));
                }
            }
            for (path, dependency) in dependencies {
                chart.to_mut().files.remove(&path);
                chart
                    .to_mut()
                    .insert(path.trim_end_matches(".tgz"), dependency);
            }
        }
        chart
    }

    pub fn is_packed_dependency(path: &str) -> bool {
        path.strip_prefix("charts/")
            .is_some_and(|name| name.ends_with(".tgz") && !name.contains('/'))
    }

    /// A file's path in the innermost chart that holds it.
    pub fn own_path(mut path: &str) -> &str {
        while let Some((_, rest)) = path
            .strip_prefix("charts/")
            .and_then(|inner| inner.split_once('/'))
        {
            path = rest;
        }
        path
    }

    /// The unpacked charts directly inside the one whose paths start with `prefix`.
    pub fn subcharts(&self, prefix: &str) -> Vec<Subchart> {
        let folder = format!("{prefix}charts/");
        let mut subcharts = Vec::new();
        for path in self.files.keys() {
            if let Some(inner) = path.strip_prefix(&folder)
                && let Some((name, "Chart.yaml")) = inner.split_once('/')
            {
                subcharts.push(Subchart {
                    name: self.metadata(path).name,
                    prefix: format!("{folder}{name}/"),
                });
            }
        }
        subcharts
    }

    /// What the chart whose paths start with `prefix` depends on.
    pub fn dependencies(&self, prefix: &str) -> Vec<Dependency> {
        ["Chart.yaml", "requirements.yaml"]
            .iter()
            .flat_map(|name| self.metadata(&format!("{prefix}{name}")).dependencies)
            .collect()
    }

    /// Empty if the file is missing or broken. Helm reads it too, and then fails.
    pub fn metadata(&self, path: &str) -> ChartMetadata {
        let document = self
            .files
            .get(path)
            .and_then(|file| parse(path, &file.content).ok());
        document
            .and_then(|document| typed(&document, path).ok())
            .unwrap_or_default()
    }
}
