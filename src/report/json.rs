//! Versioned JSON, for programs.

use std::io::{self, Write};

use serde::Serialize;

use super::Run;
use crate::check::{Checked, PolicyEdit, SkippedPath};
use crate::policy::PolicyId;
use crate::text::inert_json;
use crate::unseen::Unseen;

/// Raised only when a field goes away or changes its meaning.
const VERSION: u32 = 1;

pub fn render(run: &Run<'_>) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Results<'a> {
        policy: &'a PolicyId,
        policy_change: &'a Option<PolicyEdit>,
        results: &'a [Checked],
        removed: &'a [Checked],
        runtimes: &'a [Checked],
        policies: &'a [Checked],
        warnings: &'a [String],
        errors: &'a [Unseen],
        skipped_paths: &'a [SkippedPath],
        summary: Summary,
    }
    #[derive(Serialize)]
    struct Summary {
        checked: usize,
        denied: usize,
        skipped: usize,
    }
    let report = run.report;
    let summary = Summary {
        checked: report.results.len(),
        denied: report.denied(),
        skipped: report.skipped,
    };
    versioned(&Results {
        policy: run.policy,
        policy_change: &report.policy_change,
        results: &report.results,
        removed: &report.removed,
        runtimes: &report.runtimes,
        policies: &report.policies,
        warnings: &report.warnings,
        errors: &report.unseen,
        skipped_paths: &report.skipped_paths,
        summary,
    })
}

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// The fields of `content`, after a `version`.
pub fn versioned(content: &impl Serialize) -> String {
    pretty(&Versioned {
        version: VERSION,
        content,
    })
}

/// Like [`versioned`], for a report that is too large to hold as one text.
pub fn write_versioned(content: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let versioned = Versioned {
        version: VERSION,
        content,
    };
    let mut lines = InertLines {
        out,
        held: Vec::new(),
    };
    serde_json::to_writer_pretty(&mut lines, &versioned)?;
    lines.write_all(b"\n")?;
    lines.flush()
}

/// Passes JSON through [`inert_json`], some whole lines at a time.
struct InertLines<'a> {
    out: &'a mut dyn Write,
    held: Vec<u8>,
}

impl Write for InertLines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.held.extend_from_slice(bytes);
        if self.held.len() >= 64 << 10 && bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let json = String::from_utf8(std::mem::take(&mut self.held)).map_err(io::Error::other)?;
        self.out.write_all(inert_json(json).as_bytes())
    }
}

pub fn pretty(value: &impl Serialize) -> String {
    inert_json(serde_json::to_string_pretty(value).expect("reports have only string keys")) + "\n"
}
