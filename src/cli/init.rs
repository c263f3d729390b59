//! `riskgate init`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kube::core::Selector;

use super::options::{ClusterFlags, namespace, one_of};
use super::{Exit, inputs, output};
use crate::adopt::{self, Ci, CiHost, Hints, Objects, Settings, Site, Validation};
use crate::cluster::{Resource, fetch};
use crate::files;
use crate::fleet::parse_selector;
use crate::monitor::{Field, Keys, ObjectKey};
use crate::report;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Args {
    /// Where to write. No file in it is replaced
    folder: PathBuf,
    /// Read the Deployments and ConfigMaps from a cluster
    #[arg(long, group = "source")]
    live: bool,
    /// Read them from exported files; repeatable
    #[arg(long, value_name = "PATH", group = "source")]
    observed: Vec<PathBuf>,
    /// The Deployments to describe besides the marked ones, as for kubectl
    #[arg(short = 'l', long, value_name = "SELECTOR", value_parser = parse_selector)]
    selector: Option<Selector>,
    /// Only this namespace, which objects that name none are taken to be in. Default: all
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// The runtimes' own name for a value, as in highRiskThreshold=ALERT_THRESHOLD; repeatable
    #[arg(long, value_name = "FIELD=NAME")]
    key: Vec<String>,
    /// The container that scores patients. Default: the first that has the values
    #[arg(long, value_name = "NAME")]
    container: Option<String>,
    /// A spreadsheet's CSV of what each model's validation measured
    #[arg(long, value_name = "FILE")]
    validation: Option<PathBuf>,
    /// Also write a job for pull requests, and code owners
    #[arg(long, value_name = "HOST", value_parser = one_of::<CiHost>(CiHost::ALL.iter().map(|host| host.name())))]
    ci: Option<CiHost>,
    /// The code owner of the policy and the job
    #[arg(long, value_name = "TEAM", requires = "ci", default_value = Ci::PLACEHOLDER_OWNER, value_parser = owner)]
    owner: String,
    /// The policy's name
    #[arg(long, default_value = "hospital-at-home", value_parser = namespace)]
    name: String,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    inputs::one_stdin(args.observed.iter().chain(&args.validation))?;
    let keys = Keys::parse(&args.key.join(","));
    if let Some(mistake) = keys.mistake() {
        bail!("--key: {mistake}");
    }
    let objects = if args.live {
        args.read_a_cluster()?
    } else {
        args.read_exports()?
    };
    ensure!(
        !objects.has_no_deployment(),
        "no Deployment is marked or selected; select those that score patients by their labels, as in -l app=risk"
    );
    let hints = Hints {
        keys: &keys,
        container: args.container.as_deref(),
    };
    let described = adopt::describe(&objects, &hints);
    if described.sites.is_empty() {
        output::complain_of(&described.left_out);
        bail!("nothing was written, since no Deployment could be described");
    }

    let read = |path: &Path| read_validation(path, &described.sites);
    let validation = args.validation.as_deref().map(read).transpose()?;
    let access = args.cluster.access();
    let settings = Settings {
        policy_name: &args.name,
        validation: validation.as_ref(),
        context: access.context.as_deref().filter(|_| args.live),
        ci: args.ci.map(|host| Ci {
            host,
            owner: &args.owner,
        }),
    };
    files::create_all(&args.folder, &adopt::files(&described.sites, &settings)?)?;

    let folder = files::name(&args.folder);
    output::print(&report::adoption::render(&folder, &described, &settings))?;
    output::complain_of(&described.left_out);
    Ok(Exit::of(false, &described.left_out))
}

impl Args {
    fn read_exports(&self) -> Result<Objects> {
        let mut objects = Objects::default();
        let only = self.namespace.as_deref();
        inputs::refuse(&files::read_exports(&self.observed, |object| {
            let key = ObjectKey::in_metadata(&object["metadata"], only.unwrap_or("default"));
            if only.is_none_or(|namespace| key.namespace == namespace) {
                objects.add(key, object, self.selector.as_ref());
            }
            Ok(())
        }))?;
        Ok(objects)
    }

    fn read_a_cluster(&self) -> Result<Objects> {
        let cluster = self.cluster.connect()?;
        let _progress = output::spinner("reading the Deployments");
        let mut objects = Objects::default();
        objects.has_all_that_exist = true;
        let listing = (cluster.api).objects(Resource::DEPLOYMENTS, self.namespace.as_deref());
        for deployment in cluster.wait(listing).context("cannot list Deployments")? {
            let key = ObjectKey::in_metadata(&deployment["metadata"], "");
            objects.add(key, deployment, self.selector.as_ref());
        }
        let needed = objects.needed_config_maps();
        for (key, outcome) in cluster.wait(fetch(&cluster.api, Resource::CONFIG_MAPS, &needed)) {
            match outcome {
                Ok(config_map) => objects.add(key, config_map, None),
                Err(why) => objects.add_unread_config_map(key, why),
            }
        }
        Ok(objects)
    }
}

fn read_validation(path: &Path, sites: &[Site]) -> Result<Validation> {
    let models = BTreeSet::from_iter(
        sites
            .iter()
            .map(|site| site.get(Field::DesiredModelVersion)),
    );
    let source = path.file_name().filter(|name| *name != "-");
    let source = source.map(|name| name.to_string_lossy().into_owned());
    let bytes = files::read_sheet(path)?;
    Validation::read(&files::name(path), &bytes, source, &Vec::from_iter(models))
        .map_err(inputs::one_to_a_line)
}

fn owner(text: &str) -> Result<String, String> {
    if text.contains('@')
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '#')
    {
        Ok(text.to_owned())
    } else {
        Err("expected @USER, @ORGANISATION/TEAM or an email address".to_owned())
    }
}
