//! What checking yields, ready for any output format.

use serde::{Serialize, Serializer};

use super::location::Location;
use super::open_questions::OpenQuestions;
use super::policy_change::PolicyEdit;
use super::skipped::SkippedPath;
use crate::manifest::{FieldPath, FileError};
use crate::monitor::{
    ConditionStatus, ConditionType, Finding, Leniency, ObjectKey, Severity, Status,
};
use crate::policy::POLICY_KIND;
use crate::schema::vocabulary;
use crate::text::clipped_and_escaped;
use crate::unseen::{Cause, Unseen};
use crate::verdict::Verdict;

#[derive(Debug, Default)]
pub struct Report {
    pub policy_change: Option<PolicyEdit>,
    pub results: Vec<Checked>,
    /// The monitors that the change removes, each judged as a delete.
    pub removed: Vec<Checked>,
    /// The Deployments and ConfigMaps that were judged, and whose monitor is not in the input.
    pub runtimes: Vec<Checked>,
    /// The policies that the webhook would refuse.
    pub policies: Vec<Checked>,
    /// Escaped lines that are about no one monitor.
    pub warnings: Vec<String>,
    pub unseen: Vec<Unseen>,
    /// Documents of other kinds.
    pub skipped: usize,
    /// Those among them that were judged all the same: policies and runtimes.
    pub judged_others: usize,
    pub skipped_paths: Vec<SkippedPath>,
}

impl Report {
    /// Adds to what is unseen each monitor that would pass `level` only for want of evidence.
    pub fn add_open_verdicts(&mut self, level: FailOn) {
        let open: Vec<_> = self
            .verdicts()
            .filter_map(|checked| checked.unseen(level))
            .collect();
        self.unseen.extend(open);
    }

    pub fn verdicts(&self) -> impl Iterator<Item = &Checked> {
        self.policies
            .iter()
            .chain(&self.results)
            .chain(&self.removed)
            .chain(&self.runtimes)
    }

    pub fn denied(&self) -> usize {
        self.verdicts()
            .filter(|checked| !checked.verdict.allowed())
            .count()
    }
}

impl Extend<Self> for Report {
    fn extend<I: IntoIterator<Item = Self>>(&mut self, parts: I) {
        for part in parts {
            self.results.extend(part.results);
            self.runtimes.extend(part.runtimes);
            self.policies.extend(part.policies);
            self.unseen.extend(part.unseen);
            self.skipped += part.skipped;
            self.judged_others += part.judged_others;
        }
    }
}

vocabulary! {
    /// The least that fails a run. Each includes those before it.
    FailOn {
        Error = "error",
        Warning = "warning",
        Drift = "drift",
    }
}

/// The verdict on one monitor, on a policy, or on an object of a runtime.
#[derive(Debug)]
pub struct Checked {
    /// Deployment or ConfigMap, if it is one.
    pub runtime_kind: Option<&'static str>,
    pub namespace: String,
    pub name: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub verdict: Verdict,
    /// It is in a cluster already, so an error refuses nothing.
    pub is_stored: bool,
    /// The context that it was read through, if there are several.
    pub cluster: Option<String>,
    pub open: OpenQuestions,
    /// One for each finding.
    locations: Vec<Option<Location>>,
}

impl Checked {
    pub fn new(verdict: Verdict, locate: impl Fn(&FieldPath) -> Option<Location>) -> Self {
        let locations = verdict
            .findings
            .iter()
            .map(|finding| locate(&finding.field))
            .collect();
        Self {
            runtime_kind: None,
            namespace: verdict.subject.namespace.clone(),
            name: verdict.subject.name.clone(),
            file: None,
            line: None,
            verdict,
            is_stored: false,
            cluster: None,
            open: OpenQuestions::default(),
            locations,
        }
    }

    pub(super) fn of_runtime(
        kind: &'static str,
        key: &ObjectKey,
        verdict: Verdict,
        locate: impl Fn(&FieldPath) -> Option<Location>,
    ) -> Self {
        Self {
            runtime_kind: Some(kind),
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            ..Self::new(verdict, locate)
        }
    }

    pub fn of_policy(
        name: &str,
        findings: Vec<Finding>,
        locate: impl Fn(&FieldPath) -> Option<Location>,
    ) -> Self {
        let verdict = Verdict {
            subject: ObjectKey::new("", name),
            findings,
            ..Verdict::default()
        };
        let mut checked = Self::new(verdict, locate);
        if let Some(first) = checked.locations.iter().flatten().next() {
            checked.file = Some(first.file.clone());
            checked.line = Some(first.position.line);
        }
        checked
    }

    /// Adds the verdict on another object that bears on this monitor.
    pub fn merge(&mut self, verdict: Verdict, locate: impl Fn(&FieldPath) -> Option<Location>) {
        for finding in verdict.findings {
            self.locations.push(locate(&finding.field));
            self.verdict.findings.push(finding);
        }
        for effect in verdict.effects {
            if !self.verdict.effects.contains(&effect) {
                self.verdict.effects.push(effect);
            }
        }
    }

    /// `namespace/name`, after its cluster or its kind, and escaped. Only a policy is in no namespace.
    pub fn subject(&self) -> String {
        if self.namespace.is_empty() {
            return format!("{POLICY_KIND} {}", clipped_and_escaped(&self.name, 253));
        }
        let parts = self.cluster.iter().chain([&self.namespace, &self.name]);
        let key = Vec::from_iter(parts.map(|part| clipped_and_escaped(part, 253))).join("/");
        match self.runtime_kind {
            Some(kind) => format!("{kind} {key}"),
            None => key,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Finding, Option<&Location>)> {
        self.verdict
            .findings
            .iter()
            .zip(self.locations.iter().map(Option::as_ref))
    }

    /// What could not be observed, if Ready is predicted to be Unknown.
    pub fn why_unknown(&self) -> Option<&str> {
        let status = self.verdict.prediction.as_ref()?;
        let ready = status.condition(ConditionType::Ready)?;
        (ready.status == ConditionStatus::Unknown).then_some(&*ready.message)
    }

    /// Why it might fail `level` after all, if it does not fail as far as is known.
    pub fn unseen(&self, level: FailOn) -> Option<Unseen> {
        let mut findings = self.verdict.findings.iter();
        let not_evaluated =
            findings.find(|finding| finding.leniency == Some(Leniency::NotEvaluated));
        // What a runtime breaks is an error of a stored monitor, and only a warning on a write.
        let runtime_could_fail_it = self.is_stored || level != FailOn::Error;
        let (cause, question, why) = match (not_evaluated, &self.open.drift, &self.open.rules) {
            _ if self.fails(level) => return None,
            (Some(finding), _, _) => (Cause::NotEvaluated, "is allowed", finding.to_string()),
            (_, Some(why), _) if level == FailOn::Drift => {
                (Cause::NotObserved, "drifts", why.clone())
            }
            (_, _, Some(why)) if runtime_could_fail_it => (
                Cause::NotObserved,
                "runs what the policy allows",
                why.clone(),
            ),
            _ => return None,
        };
        let (place, subject) = match &self.file {
            Some(file) => (file.clone(), self.subject()),
            None => (self.subject(), "it".to_owned()),
        };
        let error = FileError::new(
            place,
            format_args!("cannot tell whether {subject} {question}: {why}"),
        );
        Some(cause.at(FileError {
            line: self.line,
            ..error
        }))
    }

    pub fn fails(&self, level: FailOn) -> bool {
        let least = if level == FailOn::Error {
            Severity::Error
        } else {
            Severity::Warning
        };
        let is_predicted_to_drift = self
            .verdict
            .prediction
            .as_ref()
            .is_some_and(|status| !status.drifts.is_empty());
        let drifts = is_predicted_to_drift || self.verdict.drifts().next().is_some();
        self.verdict
            .findings
            .iter()
            .any(|finding| finding.severity >= least)
            || (level == FailOn::Drift && drifts)
    }
}

impl Serialize for Checked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            cluster: &'a Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            kind: Option<&'a str>,
            namespace: &'a str,
            name: &'a str,
            file: &'a Option<String>,
            line: Option<usize>,
            allowed: bool,
            findings: Vec<Located<'a>>,
            warnings: Vec<String>,
            prediction: &'a Option<Status>,
        }
        #[derive(Serialize)]
        struct Located<'a> {
            #[serde(flatten)]
            finding: &'a Finding,
            file: Option<&'a str>,
            line: Option<usize>,
            column: Option<usize>,
        }
        let Self {
            namespace,
            name,
            file,
            line,
            verdict,
            ..
        } = self;
        let findings = self.findings().map(|(finding, location)| Located {
            finding,
            file: location.map(|at| &*at.file),
            line: location.map(|at| at.position.line),
            column: location.map(|at| at.position.column),
        });
        Json {
            cluster: &self.cluster,
            kind: self.runtime_kind,
            namespace,
            name,
            file,
            line: *line,
            allowed: verdict.allowed(),
            findings: findings.collect(),
            warnings: verdict.warnings(),
            prediction: &verdict.prediction,
        }
        .serialize(serializer)
    }
}
