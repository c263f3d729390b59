//! The flags that `diff`, `values` and `tree` share: where applications are, and how to render them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::options::duration;
use super::output;
use crate::git::Repository;
use crate::gitops::{
    Capabilities, Checkout, ClusterFile, KustomizeOptions, LocalSource, Program, Renderer,
    Revision, Roots, Settings, SourceArgument, Tools,
};
use crate::process::clean_up_when_interrupted;

#[derive(clap::Args)]
#[command(next_help_heading = "Finding and rendering applications")]
pub struct RepositoryFlags {
    /// The git checkout. Default for diff and values: the current one
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    /// A manifest, or the folder of a kustomization, a chart or Flux Kustomizations, to start from; repeatable. Default: each stored one that no other renders
    #[arg(long, value_name = "PATH")]
    pub root: Vec<PathBuf>,
    /// A URL that means this repository, besides its git remotes; repeatable
    #[arg(long, value_name = "URL")]
    repo_url: Vec<String>,
    /// A targetRevision that follows the change, besides HEAD, main, master and the base's branch; repeatable
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// The Helm to render with; use the version that your Argo CD has
    #[arg(
        long,
        value_name = "PROGRAM",
        env = "RISKGATE_HELM",
        default_value = "helm"
    )]
    helm: PathBuf,
    /// The kustomize to render with
    #[arg(
        long,
        value_name = "PROGRAM",
        env = "RISKGATE_KUSTOMIZE",
        default_value = "kustomize"
    )]
    kustomize: PathBuf,
    /// The Kubernetes version that charts see. Default: Helm's own
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// An API version that charts see; repeatable
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Allow remote charts, dependencies, values files and bases to be downloaded
    #[arg(long)]
    fetch: bool,
    /// A source that is this checkout, a folder of it, or another checkout; repeatable
    #[arg(long, value_name = "NAME_OR_URL=DIR")]
    source: Vec<SourceArgument>,
    /// Argo CD's cluster Secrets, for the cluster generator; they need no credentials; repeatable
    #[arg(long, value_name = "FILE")]
    clusters: Vec<PathBuf>,
    /// Argo CD's kustomize.buildOptions: --enable-helm and --load-restrictor
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    kustomize_options: Option<KustomizeOptions>,
    /// An Argo CD plugin that only runs kustomize; its own command is never run; repeatable
    #[arg(long, value_name = "NAME=kustomize", value_parser = kustomize_plugin)]
    plugin: Vec<String>,
    /// The namespace that Argo CD runs in, if it has Applications in others too
    #[arg(long, value_name = "NAME")]
    argocd_namespace: Option<String>,
    /// A Flux variable that substituteFrom would find only in the cluster; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    var: Vec<(String, String)>,
    /// How long one run of Helm or kustomize may take
    #[arg(long, value_name = "TIME", default_value = "90s", value_parser = duration)]
    render_timeout: Duration,
}

fn kustomize_plugin(text: &str) -> Result<String, &'static str> {
    let name = text
        .strip_suffix("=kustomize")
        .ok_or("expected NAME=kustomize")?;
    Ok(name.to_owned())
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("expected KEY=VALUE"),
    }
}

/// All that is needed to render a repository.
pub struct Workspace {
    pub checkout: Checkout,
    pub settings: Settings,
    pub roots: Roots,
    pub renderer: Renderer,
}

impl Workspace {
    /// The files of `commit`, or else of the working tree.
    pub fn revision(&self, commit: Option<&str>) -> Result<Revision<'_>> {
        Revision::new(&self.checkout, &self.settings, commit)
    }

    /// The commit that `--head` names, if it is given.
    pub fn head_commit(&self, head: Option<&str>) -> Result<Option<String>> {
        head.map(|head| self.checkout.repository.commit(head))
            .transpose()
    }
}

impl RepositoryFlags {
    pub fn open(&self, base: Option<&str>) -> Result<Workspace> {
        clean_up_when_interrupted().context("cannot listen for signals")?;
        let repository = Repository::containing(self.repo.as_deref().unwrap_or(Path::new(".")))?;
        let roots = Roots::new(&self.root, Some(&repository))?;
        let settings = self.settings(&repository)?;
        // A tag or a commit does not move when a change is merged.
        let base_branch = base.and_then(|base| repository.branch_name(base));
        let branches = self.branch.iter().cloned().chain(base_branch);
        let checkout = Checkout::new(repository, &self.repo_url, branches);
        let progress = output::progress("renders");
        let renderer = Renderer::new(self.tools(), move || progress.inc(1));
        Ok(Workspace {
            checkout,
            settings,
            roots,
            renderer,
        })
    }

    fn settings(&self, repository: &Repository) -> Result<Settings> {
        let sources = self
            .source
            .iter()
            .map(|source| LocalSource::open(source, repository));
        let cluster_files = self
            .clusters
            .iter()
            .map(|path| ClusterFile::open(path, repository));
        Ok(Settings {
            kustomize_options: self.kustomize_options.unwrap_or_default(),
            kustomize_plugins: self.plugin.clone(),
            argocd_namespace: self.argocd_namespace.clone(),
            sources: sources.collect::<Result<_>>()?,
            cluster_files: cluster_files.collect::<Result<_>>()?,
            variables: self.var.iter().cloned().collect(),
        })
    }

    fn tools(&self) -> Tools {
        Tools {
            helm: Program::new(&self.helm, self.render_timeout),
            kustomize: Program::new(&self.kustomize, self.render_timeout),
            capabilities: Capabilities::of_a_cluster(
                self.kube_version.clone(),
                self.api_versions.clone(),
            ),
            fetch: self.fetch,
            chart_cache: user_cache().map(|cache| cache.join("riskgate/charts")),
        }
    }
}

/// The user's cache folder, by the XDG rules.
fn user_cache() -> Option<PathBuf> {
    match std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(folder) if folder.is_absolute() => Some(folder),
        _ => Some(std::env::home_dir()?.join(".cache")),
    }
}
