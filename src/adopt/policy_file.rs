//! A policy that approves what the sites run, and nothing else.

use std::fmt::Write;

use super::site::Site;
use super::validation::{Table, Validation};
use super::{grouped, list, scalar};
use crate::monitor::{API_VERSION, Field};
use crate::policy::POLICY_KIND;

pub(super) fn write(sites: &[Site], name: &str, validation: Option<&Validation>) -> String {
    let mut text = format!(
        "\
# This describes what ran when `riskgate init` looked. Have a clinical safety officer review it before it is enforced.
apiVersion: {API_VERSION}
kind: {POLICY_KIND}
metadata:
  name: {}
spec:
  channels:
",
        scalar(name)
    );
    for (channel, on_it) in grouped(sites, Site::channel) {
        text += &channel_of(channel, &on_it);
    }
    text += "  sites:\n";
    for (id, of_it) in grouped(sites, |site| site.get(Field::SiteId)) {
        let channels = list(of_it.iter().map(|site| site.channel()));
        let namespaces = list(of_it.iter().map(|site| site.key.namespace.as_str()));
        let id = scalar(id);
        let _ = writeln!(
            text,
            "    {id}: {{channels: {channels}, namespaces: {namespaces}}}"
        );
    }
    text += "  # One for each combination of versions that runs.\n  releases:\n";
    for (index, running_it) in grouped(sites, versions).values().enumerate() {
        text += &release_of(index + 1, running_it);
        let model = running_it[0].get(Field::DesiredModelVersion);
        if let Some(validation) = validation
            && let Some(table) = validation.table_of(model)
        {
            text += &operating_points(table, validation.source());
        }
    }
    text
}

/// The lowest and the highest.
pub(super) fn thresholds_of(sites: &[&Site]) -> (f64, f64) {
    let thresholds = || sites.iter().filter_map(|site| site.values.threshold());
    (
        thresholds().fold(1.0, f64::min),
        thresholds().fold(0.0, f64::max),
    )
}

fn channel_of(name: &str, sites: &[&Site]) -> String {
    let (min, max) = thresholds_of(sites);
    format!(
        "    {}:
      # This range only spans the thresholds in use. It is no clinical limit: replace it with yours.
      threshold: {{min: {min}, max: {max}}}
      requireRelease: true
      protect: true
",
        scalar(name)
    )
}

/// The model, the image as a release lists it, the preprocessing and the `desiredPolicyVersion`.
fn versions(site: &Site) -> (&str, String, &str, &str) {
    let image = Vec::from_iter(site.values.names_of(Field::DesiredImageTag)).join("@");
    (
        site.get(Field::DesiredModelVersion),
        image,
        site.get(Field::DesiredPreprocessingVersion),
        site.get(Field::DesiredPolicyVersion),
    )
}

fn release_of(number: usize, sites: &[&Site]) -> String {
    let (model, image, preprocessing, policy_version) = versions(sites[0]);
    format!(
        "    - name: R-{number}
      modelVersion: {}
      imageTags: {}
      preprocessingVersions: {}
      policyVersions: {}
      channels: {}
",
        scalar(model),
        list([image.as_str()]),
        list([preprocessing]),
        list([policy_version]),
        list(sites.iter().map(|site| site.channel())),
    )
}

fn operating_points(table: &Table, source: Option<&str>) -> String {
    let mut text = format!(
        "      operatingPoints:\n        outcome: {}\n",
        scalar(&table.outcome)
    );
    if let Some(source) = source {
        let _ = writeln!(text, "        source: {}", scalar(source));
    }
    text += "        rows:\n";
    for row in &table.rows {
        let figures = row
            .figures()
            .map(|(heading, figure)| format!(", {heading}: {figure}"));
        let figures = String::from_iter(figures);
        let _ = writeln!(
            text,
            "          - {{threshold: {}{figures}}}",
            row.threshold
        );
    }
    text
}
