//! From the Deployments that run today to the files of a gate that admits just that.

mod cases_file;
mod ci;
mod objects;
mod placement;
mod policy_file;
mod script;
mod site;
mod validation;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use serde_json::Value;

pub use ci::{Ci, CiHost};
pub use objects::Objects;
pub use placement::Hints;
pub use script::word as shell_word;
pub use site::{Described, Site, describe};
pub use validation::Validation;

use crate::manifest::{Source, yaml_scalar};
use crate::policy::Policy;

pub const POLICY_FILE: &str = "policy.yaml";
pub const SCRIPT_FILE: &str = "annotations.sh";

/// All that goes into the folder, besides the sites.
pub struct Settings<'a> {
    pub policy_name: &'a str,
    pub validation: Option<&'a Validation>,
    /// The kubeconfig's context that was read, if one was named.
    pub context: Option<&'a str>,
    pub ci: Option<Ci<'a>>,
}

/// The text of each file, by its path in the folder.
pub fn files(sites: &[Site], settings: &Settings<'_>) -> Result<BTreeMap<String, String>> {
    let policy = policy_file::write(sites, settings.policy_name, settings.validation);
    Policy::load(&Source::new(POLICY_FILE, policy.as_str()))
        .map_err(|error| anyhow!("the policy for these sites would be invalid:\n{error}"))?;

    let mut files = BTreeMap::from([
        (POLICY_FILE.to_owned(), policy),
        (
            SCRIPT_FILE.to_owned(),
            script::write(sites, settings.context),
        ),
    ]);
    for site in sites {
        let path = format!("clusters/{}.yaml", site.key);
        files.insert(path, site.monitor_yaml());
    }
    for (channel, on_it) in grouped(sites, Site::channel) {
        let path = format!("policy-cases/{channel}.yaml");
        files.insert(path, cases_file::write(&on_it));
    }
    files.extend(settings.ci.iter().flat_map(Ci::files));
    Ok(files)
}

fn grouped<'a, K: Ord>(
    sites: &'a [Site],
    key: impl Fn(&'a Site) -> K,
) -> BTreeMap<K, Vec<&'a Site>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for site in sites {
        groups.entry(key(site)).or_default().push(site);
    }
    groups
}

/// Text as YAML, which is also safe between brackets, and from kustomize, which would add a time to a date.
fn scalar(text: &str) -> String {
    let yaml = yaml_scalar(&Value::from(text));
    let may_be_misread = text.contains([',', '[', ']', '{', '}', '?'])
        || text.starts_with(|c: char| c.is_ascii_digit());
    if yaml == text && may_be_misread {
        Value::from(text).to_string()
    } else {
        yaml
    }
}

/// A YAML list on one line, sorted, with each item once.
fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let items = BTreeSet::from_iter(items).into_iter().map(scalar);
    format!("[{}]", Vec::from_iter(items).join(", "))
}
