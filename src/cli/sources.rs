//! The flags by which `audit`, `fleet` and `exposure` name their sources and filters.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use kube::core::Selector;

use super::contexts::ContextFlags;
use super::inputs;
use super::options::{ConnectionFlags, namespace};
use super::repository::RepositoryFlags;
use crate::fleet::{Filter, Past, Readings, parse_selector};
use crate::gitops::rendered_monitors;
use crate::policy::Policy;
use crate::sources::{self, Clusters};
use crate::text::{listed, quoted};

#[derive(clap::Args)]
pub struct SourceFlags {
    /// The threshold policy: a file, or cluster:NAME in the first cluster. Default for clusters: the one in force
    #[arg(long, value_name = "FILE", env = "RISKGATE_POLICY")]
    policy: Option<PathBuf>,
    /// Files or folders of monitors, as kubectl spells it; repeatable
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    filenames: Vec<PathBuf>,
    /// Exported Deployments, ConfigMaps and Pods; repeatable
    #[arg(long, value_name = "PATH", conflicts_with = "live")]
    observed: Vec<PathBuf>,
    /// Read the monitors and their runtimes from clusters, as audit does by default
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    contexts: ContextFlags,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    repository: RepositoryFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
struct FilterFlags {
    /// Only this namespace, which objects that name none are taken to be in. Default: all, but for audit in a cluster the context's
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Only monitors with these labels, as for kubectl
    #[arg(short = 'l', long, value_name = "SELECTOR", value_parser = parse_selector)]
    selector: Option<Selector>,
    /// Only this site; repeatable
    #[arg(long, value_name = "ID")]
    site: Vec<String>,
    /// Only this channel; repeatable
    #[arg(long, value_name = "NAME")]
    channel: Vec<String>,
    /// Only monitors that desire or run this release; repeatable
    #[arg(long, value_name = "NAME")]
    release: Vec<String>,
}

/// Sources that are ready to be read, as often as wanted.
pub struct Sources<'a> {
    flags: &'a SourceFlags,
    paths: Vec<PathBuf>,
    clusters: Option<Clusters>,
    pub policy: Policy,
    pub filter: Filter,
}

impl SourceFlags {
    /// Whether no flag names a source.
    pub fn are_missing(&self) -> bool {
        self.filenames.is_empty() && self.repository.repo.is_none() && !self.live
    }

    /// `others` are not read here, but may not share standard input with a source.
    pub fn open(&self, paths: &[PathBuf], others: &[PathBuf]) -> Result<Sources<'_>> {
        self.open_with(paths, others, self.live)
    }

    /// As kubectl would: with no other source it reads a cluster, and there the context's namespace.
    pub fn open_like_kubectl(&self, paths: &[PathBuf]) -> Result<Sources<'_>> {
        let has_no_other = paths.is_empty() && self.are_missing() && self.observed.is_empty();
        let mut sources = self.open_with(paths, &[], self.live || has_no_other)?;
        for context in sources
            .clusters
            .iter_mut()
            .flat_map(|clusters| &mut clusters.contexts)
        {
            if let Ok(cluster) = &context.cluster
                && !self.filter.all_namespaces
            {
                context
                    .namespace
                    .get_or_insert_with(|| cluster.api.namespace().to_owned());
            }
        }
        Ok(sources)
    }

    fn open_with(&self, paths: &[PathBuf], others: &[PathBuf], live: bool) -> Result<Sources<'_>> {
        let paths = [paths, &self.filenames].concat();
        let kinds = [!paths.is_empty(), self.repository.repo.is_some(), live];
        ensure!(
            kinds.iter().filter(|given| **given).count() == 1,
            "give one of files, --repo and --live"
        );
        inputs::one_stdin(
            paths
                .iter()
                .chain(&self.observed)
                .chain(&self.policy)
                .chain(others),
        )?;
        let namespace = self.filter.namespace.as_deref();
        let mut clusters = live.then(|| self.contexts.connect(&self.connection, namespace));
        let policy = inputs::policy_for(self.policy.as_deref(), clusters.as_mut())?;
        for wanted in &self.filter.release {
            inputs::require(&policy)?;
            let names = || policy.releases().iter().map(|release| &release.name);
            ensure!(
                names().any(|name| name == wanted),
                "the policy has no release {}; it has {}",
                quoted(wanted),
                listed(names())
            );
        }
        let filter = Filter {
            namespace: self.filter.namespace.clone(),
            selector: self.filter.selector.clone(),
            sites: self.filter.site.clone(),
            channels: self.filter.channel.clone(),
            releases: self.filter.release.clone(),
        };
        Ok(Sources {
            flags: self,
            paths,
            clusters,
            policy,
            filter,
        })
    }
}

impl Sources<'_> {
    /// Whether looking again can give another answer.
    pub fn are_live(&self) -> bool {
        self.clusters.is_some()
    }

    /// `None` unless they are clusters.
    pub fn read_the_past(&self) -> Option<Past> {
        self.clusters.as_ref().map(Clusters::read_the_past)
    }

    pub fn read(&self) -> Result<Readings> {
        let readings = self.read_from_its_source()?;
        if (readings.inventories.iter()).any(|inventory| !inventory.monitors.is_empty()) {
            inputs::require(&self.policy)?;
        }
        Ok(readings)
    }

    fn read_from_its_source(&self) -> Result<Readings> {
        if let Some(clusters) = &self.clusters {
            return Ok(clusters.read());
        }
        let SourceFlags {
            repository,
            observed,
            ..
        } = self.flags;
        let namespace = self.filter.namespace.as_deref().unwrap_or("default");
        let Some(folder) = &repository.repo else {
            return Ok(sources::read_files(&self.paths, observed, namespace));
        };
        let workspace = repository.open(None)?;
        let revision = workspace.revision(None)?;
        workspace.roots.verify(&[&revision])?;
        let (monitors, unseen) =
            rendered_monitors(&workspace.roots, &revision, &workspace.renderer)?;
        let name = format!("repository {}", folder.display());
        Ok(sources::with_exports(
            monitors,
            vec![name],
            unseen,
            observed,
            namespace,
        ))
    }
}
