//! Runs jobs, each distinct one once, and gathers an application's objects.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;
use serde_json::Value;

use super::job::Job;
use super::manifests::read_manifests;
use super::memo::Memo;
use super::output::{Rendered, Resource};
use super::pull::Pull;
use super::release::Release;
use super::tools::Tools;
use crate::git::Content;
use crate::gitops::model::flux::CommonMetadata;
use crate::gitops::model::{Definition, Object};
use crate::gitops::stop::Result;
use crate::manifest::Source;
use crate::process::Output;

pub struct Renderer {
    pub tools: Tools,
    /// Called after each job that runs.
    progress: Box<dyn Fn() + Send + Sync>,
    outputs: Memo<Arc<Job>, Arc<JobOutput>>,
    values: Memo<Release, Arc<Value>>,
    charts: Memo<Pull, Content>,
}

struct JobOutput {
    objects: Vec<Arc<Object>>,
    warnings: Vec<String>,
}

impl Renderer {
    pub fn new(tools: Tools, progress: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            tools,
            progress: Box::new(progress),
            outputs: Memo::new(),
            values: Memo::new(),
            charts: Memo::new(),
        }
    }

    pub fn render(&self, definition: &Definition, jobs: &[Arc<Job>]) -> Rendered {
        gather(definition, jobs, |job| self.run_once(job))
    }

    /// Runs those of `jobs` that no other thread has begun, the largest first, and keeps their output.
    ///
    /// The two sides of a comparison share most of their jobs. If each only asked for its outputs, one
    /// would wait for the other at every job.
    pub fn run_ahead<'a>(&self, jobs: impl Iterator<Item = &'a Arc<Job>>) {
        let mut jobs: Vec<_> = jobs.collect();
        jobs.sort_by_cached_key(|job| Reverse(job.input_bytes()));
        jobs.into_iter()
            .par_bridge()
            .for_each(|job| self.outputs.fill_if_new(job, || self.run(job)));
    }

    /// Runs afresh each job that may differ from one run to the next, to see whether it does.
    pub fn render_again(&self, definition: &Definition, jobs: &[Arc<Job>]) -> Rendered {
        gather(definition, jobs, |job| {
            if job.may_be_unstable() {
                self.run(job)
            } else {
                self.run_once(job)
            }
        })
    }

    /// The objects of a release that belongs to no application.
    pub fn try_out(&self, release: Release) -> Result<Vec<Arc<Object>>> {
        Ok(self
            .run_once(&Arc::new(Job::Helm(release)))?
            .objects
            .clone())
    }

    /// The values that Helm gives the templates of `release`.
    pub fn values(&self, release: &Release) -> Result<Arc<Value>> {
        // Releases that differ only in their templates or other files share this run.
        let printing = release.printing_its_values();
        self.values.get(&printing, || {
            printing.printed_values(&self.tools).map(Arc::new)
        })
    }

    pub fn pull(&self, chart: &Pull) -> Result<Content> {
        self.charts.get(chart, || chart.run(&self.tools))
    }

    fn run_once(&self, job: &Arc<Job>) -> Result<Arc<JobOutput>> {
        self.outputs.get(job, || self.run(job))
    }

    fn run(&self, job: &Job) -> Result<Arc<JobOutput>> {
        let without_warnings = |objects| JobOutput {
            objects,
            warnings: Vec::new(),
        };
        let output = match job {
            Job::Helm(release) => read_output(release.run(&self.tools)?, &release.common_metadata)?,
            Job::Kustomize(build) => read_output(build.run(&self.tools)?, &build.common_metadata)?,
            Job::Manifests(files) => without_warnings(read_manifests(files)?),
            Job::Generated(objects) => {
                without_warnings(objects.iter().cloned().map(Object::generated).collect())
            }
            Job::Stopped(stop, _) => return Err(stop.clone()),
        };
        (self.progress)();
        Ok(Arc::new(output))
    }
}

fn read_output(Output { stdout, stderr }: Output, common: &CommonMetadata) -> Result<JobOutput> {
    let objects = Source::decode("the output", &stdout)
        .and_then(Object::read_all)
        .context("it renders to something unreadable")?;
    // Line numbers in a tool's output mean nothing in the repository, so only the content is kept.
    let objects = objects
        .iter()
        .map(|object| Object::generated(common.add_to(object.json.clone())))
        .collect();
    let warnings = stderr
        .lines()
        .map(|line| line.trim_start_matches("# ").to_owned())
        .filter(|line| !line.is_empty())
        .collect();
    Ok(JobOutput { objects, warnings })
}

fn gather(
    definition: &Definition,
    jobs: &[Arc<Job>],
    run: impl Fn(&Arc<Job>) -> Result<Arc<JobOutput>>,
) -> Rendered {
    let mut rendered = Rendered::default();
    for job in jobs {
        match run(job) {
            Ok(output) => {
                rendered.warnings.extend_from_slice(&output.warnings);
                for object in &output.objects {
                    let resource = Resource {
                        object: object.clone(),
                        job: job.clone(),
                    };
                    rendered.add(resource, definition.destination());
                }
            }
            Err(stop) => rendered.stop = rendered.stop.max(Some(definition.qualify(stop))),
        }
    }
    rendered
}
