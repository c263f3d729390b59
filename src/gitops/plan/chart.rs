//! Loads a chart, with its dependencies in place as `helm dependency build` would leave them.

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use semver::{Version, VersionReq};

use super::planner::Planner;
use super::schema;
use crate::git::{File, Snapshot, join};
use crate::gitops::model::helm::{ChartLock, Dependency};
use crate::gitops::model::{parse, typed, with_go_escapes};
use crate::gitops::render::{Chart, Pull, repository_alias, sha256};
use crate::gitops::stop::{Result, fail, not_rendered};

/// Who builds a chart's dependencies.
#[derive(Clone, Copy, PartialEq)]
pub enum Builder {
    /// It runs `helm dependency build` if any is missing. That checks the lock file and replaces them all.
    ArgoCd,
    /// It adds those that are missing, and theirs in turn.
    Flux,
}

/// Charts that depend on charts. More than a few can only be a loop.
const MAX_DEPTH: usize = 8;

/// The chart in `folder`, ready for `helm template`.
pub fn load(
    snapshot: &Snapshot,
    folder: &str,
    builder: Builder,
    planner: &mut Planner<'_>,
) -> Result<Chart> {
    let mut chart = read(snapshot, folder, planner)?;
    let mut loader = Loader {
        snapshot,
        builder,
        planner,
    };
    loader.add_dependencies(&mut chart, folder, 0)?;
    Ok(without_remote_schemas(chart, planner))
}

/// The files in `folder`, as they are.
pub fn read(snapshot: &Snapshot, folder: &str, planner: &mut Planner<'_>) -> Result<Chart> {
    let mut chart = Chart::default();
    for path in snapshot.files_under(folder)? {
        let in_chart = path[folder.len()..].trim_start_matches('/');
        chart
            .files
            .insert(in_chart.to_owned(), planner.read(snapshot, &path)?);
    }
    if !chart.files.contains_key("Chart.yaml") {
        fail!("{} does not exist", join(folder, "Chart.yaml")?);
    }
    Ok(chart)
}

/// A chart from a repository or a registry. Its files' origins start with its name.
pub fn download(pull: &Pull, planner: &Planner<'_>) -> Result<Chart> {
    let archive = File {
        origin: pull.name.clone(),
        content: planner.renderer.pull(pull)?,
    };
    Ok(Chart::unpack(&archive)?)
}

/// Without `--fetch`, Helm must not load what a schema refers to, from the network or from this machine.
pub fn without_remote_schemas(chart: Chart, planner: &mut Planner<'_>) -> Chart {
    let refers_outside = |path: &str, file: &File| {
        path.ends_with("values.schema.json") && schema::refers_to_another(&file.content)
    };
    if planner.renderer.tools.fetch {
        return chart;
    }
    let unpacked = chart.unpacked();
    if !unpacked
        .files
        .iter()
        .any(|(path, file)| refers_outside(path, file))
    {
        return chart;
    }
    let mut chart = unpacked.into_owned();
    for (_, schema) in chart
        .files
        .extract_if(.., |path, file| refers_outside(path, file))
    {
        planner.warn(format!(
            "{} refers to other schemas, so it was not applied; give --fetch to apply it",
            schema.origin
        ));
    }
    chart
}

struct Loader<'a, 'p> {
    snapshot: &'a Snapshot,
    builder: Builder,
    planner: &'a mut Planner<'p>,
}

impl Loader<'_, '_> {
    fn add_dependencies(&mut self, chart: &mut Chart, folder: &str, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            fail!("the chart {folder} depends on itself");
        }
        let declared = chart.dependencies("");
        let mut present = subchart_names(&chart.unpacked());
        if declared
            .iter()
            .all(|dependency| present.contains(&dependency.name))
        {
            return Ok(());
        }
        let lock = lock_file(chart)?;
        if self.builder == Builder::ArgoCd {
            if lock
                .as_ref()
                .is_some_and(|lock| !is_in_step(&declared, lock))
            {
                fail!(
                    "the lock file of the chart {folder} is out of step with its Chart.yaml; run `helm dependency update`"
                );
            }
            chart
                .files
                .retain(|path, _| !Chart::is_packed_dependency(path));
            present = subchart_names(chart);
        }
        for dependency in lock.map_or(declared, |lock| lock.dependencies) {
            let name = &dependency.name;
            let is_vendored = dependency.repository.is_empty()
                || local_path(folder, &dependency)?.is_some_and(|path| {
                    join(folder, "charts").is_ok_and(|charts| path.starts_with(&(charts + "/")))
                });
            if is_vendored || (present.contains(name) && self.builder == Builder::Flux) {
                continue;
            }
            if present.contains(name) {
                not_rendered!(
                    "its dependency {name} is both in charts/ and built again, and Helm may take either"
                );
            }
            self.add_dependency(chart, folder, &dependency, depth)
                .map_err(|stop| stop.within(format!("its dependency {name}")))?;
        }
        Ok(())
    }

    fn add_dependency(
        &mut self,
        chart: &mut Chart,
        folder: &str,
        dependency: &Dependency,
        depth: usize,
    ) -> Result<()> {
        let Dependency {
            name,
            version,
            repository,
            ..
        } = dependency;
        // One chart may be there in several versions, under aliases.
        let place =
            |version: &str| format!("charts/{}", format!("{name}-{version}").replace('/', "-"));
        let Some(path) = local_path(folder, dependency)? else {
            let pull = Pull {
                repository: repository.clone(),
                name: name.clone(),
                version: version.clone(),
                plain_http: false,
            };
            match self.planner.renderer.pull(&pull) {
                Ok(content) => {
                    let origin = join(folder, &format!("charts/{name}.tgz"))?;
                    chart
                        .files
                        .insert(place(version) + ".tgz", File { origin, content });
                }
                Err(stop) => self.planner.stop_later(stop),
            }
            return Ok(());
        };

        let mut inner = read(self.snapshot, &path, self.planner)?;
        // Helm packs a dependency, which applies the dependency's own ignore file and not that of the top chart.
        let own_rules = helmignore(&inner)?;
        inner.files.retain(|path, _| !is_ignored(&own_rules, path));
        let found = inner.metadata("Chart.yaml").version;
        if satisfies(&found, version) == Some(false) {
            fail!(
                "it needs version {version} of its dependency {name}, and {path} is version {found}"
            );
        }
        if self.builder == Builder::Flux {
            self.add_dependencies(&mut inner, &path, depth + 1)?;
        }
        let (place, top_rules) = (place(&found), helmignore(chart)?);
        let matters = |path: &&String| path.starts_with("templates/") || *path == "values.yaml";
        if let Some(hidden) = inner
            .files
            .keys()
            .filter(matters)
            .find(|path| is_ignored(&top_rules, &format!("{place}/{path}")))
        {
            not_rendered!(
                "the top chart's .helmignore matches its file {hidden}; run `helm dependency build` and commit charts/"
            );
        }
        chart.insert(&place, inner);
        Ok(())
    }
}

fn subchart_names(chart: &Chart) -> Vec<String> {
    chart
        .subcharts("")
        .into_iter()
        .map(|subchart| subchart.name)
        .collect()
}

/// The folder of a `file://` dependency.
fn local_path(folder: &str, dependency: &Dependency) -> Result<Option<String>> {
    match dependency.repository.strip_prefix("file://") {
        Some(path) => Ok(Some(join(folder, path)?)),
        None => Ok(None),
    }
}

fn lock_file(chart: &Chart) -> Result<Option<ChartLock>> {
    let Some(file) = chart
        .files
        .get("Chart.lock")
        .or(chart.files.get("requirements.lock"))
    else {
        return Ok(None);
    };
    typed(&parse(&file.origin, &file.content)?, &file.origin).map(Some)
}

/// Whether the lock's digest is the one that Helm computes, in its present form or in that of Helm 2.
fn is_in_step(declared: &[Dependency], lock: &ChartLock) -> bool {
    // Helm first replaces an alias with a URL that only Argo CD's own settings have.
    if declared
        .iter()
        .any(|dependency| repository_alias(&dependency.repository).is_some())
    {
        return true;
    }
    let json = |dependencies: &[Dependency]| {
        let json = serde_json::to_string(dependencies).expect("dependencies are plain data");
        with_go_escapes(&json)
    };
    let (declared, locked) = (json(declared), json(&lock.dependencies));
    let forms = [
        format!("[{declared},{locked}]"),
        format!(r#"{{"dependencies":{declared}}}"#),
    ];
    forms
        .iter()
        .any(|form| lock.digest == format!("sha256:{}", sha256(form.as_bytes())))
}

fn helmignore(chart: &Chart) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    if let Some(file) = chart.files.get(".helmignore") {
        for line in String::from_utf8_lossy(&file.content).lines() {
            builder
                .add_line(None, line)
                .with_context(|| file.origin.clone())?;
        }
    }
    Ok(builder.build().context(".helmignore")?)
}

fn is_ignored(rules: &Gitignore, path: &str) -> bool {
    rules.matched_path_or_any_parents(path, false).is_ignore()
}

/// Whether `version` is within a constraint in Helm's syntax. `None` where Helm's rules and the semver crate's part ways.
fn satisfies(version: &str, constraint: &str) -> Option<bool> {
    let version = Version::parse(version.trim_start_matches('v')).ok()?;
    if !version.pre.is_empty() {
        return None;
    }
    for alternative in constraint.split("||") {
        let mut comparisons = Vec::new();
        let mut operator = String::new();
        for word in alternative
            .split([' ', ','])
            .filter(|word| !word.is_empty())
        {
            let number = word.trim_start_matches(['<', '>', '=', '~', '^', '!']);
            operator += &word[..word.len() - number.len()];
            if !number.is_empty() {
                // To Helm a bare version is exact. To the crate it is a minimum.
                let is_bare = operator.is_empty() && !number.contains(['*', 'x', 'X']);
                let prefix = if is_bare {
                    "=".to_owned()
                } else {
                    std::mem::take(&mut operator)
                };
                comparisons.push(prefix + number.trim_start_matches('v'));
            }
        }
        if VersionReq::parse(&comparisons.join(","))
            .ok()?
            .matches(&version)
        {
            return Some(true);
        }
    }
    Some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_is_read_as_helm_reads_it() {
        for (constraint, expected) in [
            ("1.2.3", Some(true)),
            ("1.2.0", Some(false)),
            ("v1.2.x", Some(true)),
            ("*", Some(true)),
            (">= 1.0.0 < 1.2.0", Some(false)),
            ("^2 || ~1.2", Some(true)),
            ("1.0 - 1.1", None),
        ] {
            assert_eq!(satisfies("1.2.3", constraint), expected, "{constraint}");
        }
    }
}
