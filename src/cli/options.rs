//! Flags and values that several subcommands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;

use super::Exit;
use super::output::{self, Format};
use crate::check::{FailOn, Report};
use crate::cluster::{Access, Cluster};
use crate::git;
use crate::policy::Policy;
use crate::report::Run;
use crate::text::moment;

/// The longest time that a flag takes, so that adding it to the present cannot overflow.
const TEN_YEARS_IN_HOURS: i64 = 24 * 3650;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster access")]
pub struct ClusterFlags {
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME", env = "RISKGATE_CONTEXT")]
    context: Option<String>,
    #[command(flatten)]
    connection: ConnectionFlags,
}

// How to reach a cluster, whichever context it is in. As a doc comment, clap would show this in the help.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster access")]
pub struct ConnectionFlags {
    /// The kubeconfig. Default: those in KUBECONFIG, else ~/.kube/config, else the pod's ServiceAccount
    #[arg(long, value_name = "FILE", env = "RISKGATE_KUBECONFIG")]
    kubeconfig: Option<PathBuf>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER", env = "RISKGATE_AS")]
    user: Option<String>,
    /// A group to impersonate; repeatable
    #[arg(
        long = "as-group",
        value_name = "GROUP",
        env = "RISKGATE_AS_GROUP",
        requires = "user"
    )]
    groups: Vec<String>,
    /// How long to wait for one request, as in 5s; 0 waits for ever. Default: 30s
    #[arg(long, value_name = "TIME", env = "RISKGATE_REQUEST_TIMEOUT", value_parser = duration)]
    request_timeout: Option<Duration>,
}

impl ClusterFlags {
    pub fn access(&self) -> Access {
        self.connection.access(self.context.as_deref())
    }

    pub fn connect(&self) -> Result<Cluster> {
        Cluster::connect(&self.access())
    }
}

impl ConnectionFlags {
    pub fn access(&self, context: Option<&str>) -> Access {
        Access {
            kubeconfig: self.kubeconfig.clone(),
            context: context.map(String::from),
            namespace: None,
            user: self.user.clone(),
            groups: self.groups.clone(),
            timeout: self.request_timeout,
            retries: true,
        }
    }
}

#[derive(clap::Args)]
pub struct VerdictFlags {
    /// The least that fails the run; each includes those before it
    #[arg(long, value_name = "LEVEL", default_value = "error", value_parser = one_of::<FailOn>(FailOn::ALL.iter().map(|level| level.name())))]
    pub fail_on: FailOn,
    /// Pass even if there is no RiskMonitor
    #[arg(long)]
    pub allow_empty: bool,
    #[command(flatten)]
    pub clock: Clock,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

impl VerdictFlags {
    /// Prints `report` in the chosen format, for which `text` is the default, and says how the command ends.
    pub fn conclude(
        &self,
        mut report: Report,
        policy: &Policy,
        text: fn(&Run<'_>) -> String,
    ) -> Result<Exit> {
        report.add_open_verdicts(self.fail_on);
        let run = Run {
            report: &report,
            policy: policy.id(),
            fail_on: self.fail_on,
            path_in_repository: git::path_in_checkout,
        };
        let exit = output::print_report(&run, self.output, text);
        // The process is about to end, and freeing thousands of verdicts takes a while.
        std::mem::forget(report);
        exit
    }
}

#[derive(clap::Args)]
pub struct Clock {
    /// The day or RFC 3339 time by which exceptions expire. Default: the present
    #[arg(long, value_name = "TIME", value_parser = moment)]
    now: Option<Timestamp>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }
}

/// Takes one of the `names` of a vocabulary.
pub fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: impl Iterator<Item = &'static str>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

/// Seconds, or a number with a unit as kubectl takes it.
pub fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = if text.ends_with(|c: char| c.is_ascii_digit()) {
        format!("{text}s")
    } else {
        text.to_owned()
    };
    match with_unit.parse::<SignedDuration>() {
        Ok(time) if !time.is_negative() && time.as_hours() <= TEN_YEARS_IN_HOURS => {
            Ok(time.unsigned_abs())
        }
        _ => Err(
            "expected seconds, or a time such as 500ms, 30s, 5m or 24h, of at most ten years"
                .into(),
        ),
    }
}

/// A name that Kubernetes would take for a namespace.
pub fn namespace(text: &str) -> Result<String, String> {
    let is_dns_label = (1..=63).contains(&text.len())
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if is_dns_label {
        Ok(text.to_owned())
    } else {
        Err("expected at most 63 lower-case letters, digits and inner hyphens".into())
    }
}
