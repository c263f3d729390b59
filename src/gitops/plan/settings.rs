//! What the user says of their Argo CD or Flux, because the repository does not.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::files;
use crate::git::Repository;
use crate::gitops::model::Object;
use crate::gitops::repository::LocalSource;
use crate::manifest::Source;

pub struct Settings {
    pub kustomize_options: KustomizeOptions,
    /// The config management plugins that only run kustomize.
    pub kustomize_plugins: Vec<String>,
    /// Where Argo CD itself runs.
    pub argocd_namespace: Option<String>,
    pub sources: Vec<LocalSource>,
    pub cluster_files: Vec<ClusterFile>,
    /// Flux variables that only the cluster has.
    pub variables: BTreeMap<String, String>,
}

/// A file of Argo CD's cluster Secrets.
pub enum ClusterFile {
    /// Its path in the repository. It is read at each revision.
    Inside(String),
    Outside(Vec<Arc<Object>>),
}

impl ClusterFile {
    pub fn open(path: &Path, repository: &Repository) -> Result<Self> {
        let secrets = Self::secrets(files::read(path)?)?;
        Ok(match repository.relative(path) {
            Some(inside) if repository.is_tracked(&inside) => Self::Inside(inside),
            _ => Self::Outside(secrets),
        })
    }

    pub(super) fn secrets(source: Source) -> Result<Vec<Arc<Object>>> {
        let name = source.name().to_owned();
        ensure!(
            !source.text().trim().is_empty(),
            "--clusters {name} is empty; for no cluster but Argo CD's own, give an empty List"
        );
        let objects = Object::read_all(source)?;
        for object in &objects {
            ensure!(
                object.is_cluster_secret(),
                "--clusters {name}: the {} {} is no Secret with the label argocd.argoproj.io/secret-type: cluster",
                object.kind(),
                object.name()
            );
        }
        Ok(objects)
    }
}

/// The options of Argo CD's `kustomize.buildOptions` that can be followed safely.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KustomizeOptions {
    pub enable_helm: bool,
    /// Whether a kustomization may load a file from outside its own folder.
    pub unrestricted: bool,
}

impl FromStr for KustomizeOptions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut options = Self::default();
        let spaced = text.replace('=', " ");
        let mut words = spaced.split_whitespace().peekable();
        while let Some(word) = words.next() {
            match word {
                "--enable-helm" => {
                    let value = words.next_if(|next| matches!(*next, "true" | "false"));
                    options.enable_helm = value != Some("false");
                }
                "--load-restrictor" => match words.next() {
                    Some("LoadRestrictionsNone") => options.unrestricted = true,
                    Some("LoadRestrictionsRootOnly") => options.unrestricted = false,
                    _ => return Err(
                        "--load-restrictor takes LoadRestrictionsNone or LoadRestrictionsRootOnly"
                            .into(),
                    ),
                },
                _ => {
                    return Err(format!(
                        "only --enable-helm and --load-restrictor are supported, and not {word}"
                    ));
                }
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_helm_and_the_load_restrictor_are_accepted() {
        let both = KustomizeOptions {
            enable_helm: true,
            unrestricted: true,
        };
        assert_eq!(
            "--enable-helm --load-restrictor LoadRestrictionsNone".parse(),
            Ok(both)
        );
        assert_eq!(
            "--load-restrictor=LoadRestrictionsNone --enable-helm=true".parse(),
            Ok(both)
        );
        assert_eq!(
            "--enable-helm --enable-exec".parse::<KustomizeOptions>(),
            Err(
                "only --enable-helm and --load-restrictor are supported, and not --enable-exec"
                    .into()
            )
        );
    }
}
