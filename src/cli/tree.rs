//! `riskgate tree`

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hyper::StatusCode;

use super::options::ClusterFlags;
use super::repository::RepositoryFlags;
use super::{Exit, inputs, output};
use crate::cluster::Resource;
use crate::files;
use crate::gitops::tree::Input;
use crate::gitops::{Object, Roots};
use crate::manifest::DataLoss;
use crate::monitor::KIND;
use crate::report::{self, json};
use crate::unseen::{Cause, Unseen};

const LIVE_KINDS: [Resource; 4] = [
    Resource::new("argoproj.io/v1alpha1", "Application", "applications"),
    Resource::new("argoproj.io/v1alpha1", "ApplicationSet", "applicationsets"),
    Resource::new(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        "kustomizations",
    ),
    Resource::MONITORS,
];

#[derive(clap::Args)]
pub struct Args {
    /// Manifests or live exports: files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also list the applications of a cluster, in every namespace
    #[arg(long)]
    live: bool,
    /// Accept only a render, an inventory or a claim as evidence
    #[arg(long)]
    strict: bool,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    repository: RepositoryFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

/// An object, and the namespace that it gets if it has none.
type Given = (Arc<Object>, Option<String>);

pub fn run(args: &Args) -> Result<Exit> {
    let flags = &args.repository;
    ensure!(
        args.live || flags.repo.is_some() || !args.paths.is_empty() || !flags.root.is_empty(),
        "there is no input; give a PATH, --repo or --live"
    );
    inputs::one_stdin(args.paths.iter().chain(&flags.root))?;
    let (mut given, unseen) = read_files(&args.paths);
    if args.live {
        given.extend(read_cluster(&args.cluster)?);
    }

    if given.is_empty() && flags.repo.is_none() && flags.root.is_empty() {
        inputs::refuse(&unseen)?;
    }
    let input = if flags.repo.is_some() {
        let workspace = flags.open(None)?;
        let revision = workspace.revision(None)?;
        workspace.roots.verify(&[&revision])?;
        Input::gather(
            &given,
            &workspace.roots,
            Some((&revision, &workspace.renderer)),
        )?
    } else {
        Input::gather(&given, &Roots::new(&flags.root, None)?, None)?
    };
    let tree = input.examine(args.strict, unseen);
    output::print(&match args.output {
        Format::Text => report::tree::text(&tree),
        Format::Json => json::versioned(&tree),
        Format::Mermaid => report::tree::mermaid(&tree),
    })?;
    if !matches!(args.output, Format::Text) {
        output::complain_of(&tree.unseen);
    }
    Ok(Exit::of(!tree.problems.is_empty(), &tree.unseen))
}

fn read_files(paths: &[PathBuf]) -> (Vec<Given>, Vec<Unseen>) {
    let found = files::search(paths, KIND);
    let mut unseen = found.unseen;
    // Monitors only illustrate the tree.
    unseen.retain(|unseen| unseen.cause != Cause::Skipped);
    let mut given = Vec::new();
    let mut namespaces = HashMap::new();
    for input in found.files {
        let namespace = if input.is_stdin() {
            None
        } else {
            namespaces
                .entry(input.path.with_file_name("kustomization.yaml"))
                .or_insert_with_key(|kustomization| namespace_set_by(kustomization))
                .clone()
        };
        let source = input.read();
        // Such as an editor's settings, which need not parse.
        let belongs_to_another_tool = input.is_hidden()
            && source
                .as_ref()
                .is_ok_and(|source| !source.text().contains("apiVersion"));
        match source.and_then(Object::read) {
            Ok(objects) => {
                for object in objects {
                    given.push((object, namespace.clone()));
                }
            }
            Err(_) if belongs_to_another_tool => {}
            Err(error) => unseen.push(error.into()),
        }
    }
    (given, unseen)
}

/// The namespace that a kustomization gives to the files beside it, if it can be read and sets one.
fn namespace_set_by(kustomization: &Path) -> Option<String> {
    let source = files::read(kustomization).ok()?;
    let documents = source.documents(DataLoss::Imitate).ok()?;
    Some(documents.first()?.text("namespace")?.to_owned())
}

fn read_cluster(flags: &ClusterFlags) -> Result<Vec<Given>> {
    let cluster = flags.connect()?;
    let mut given = Vec::new();
    for resource in LIVE_KINDS {
        match cluster.wait(cluster.api.objects(resource, None)) {
            Ok(objects) => {
                for json in objects {
                    given.push((Object::generated(json), None));
                }
            }
            // The cluster has no such kind, as when it runs Argo CD and not Flux.
            Err(error) if error.is(StatusCode::NOT_FOUND) => {}
            // Monitors only illustrate the tree.
            Err(error) if resource.kind == Resource::MONITORS.kind => {
                tracing::warn!("cannot list RiskMonitors: {error}");
            }
            Err(error) => {
                return Err(error).with_context(|| format!("cannot list {}s", resource.kind));
            }
        }
    }
    Ok(given)
}
