//! JUnit XML, which GitLab and most CI servers show: one test for each monitor.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Run;
use crate::check::{Checked, SkippedPath};
use crate::manifest::{FileError, Position};
use crate::text::escape;

pub fn render(run: &Run<'_>) -> String {
    let mut suite = TestSuite::new(format!("riskgate, policy {}", run.policy.name));
    let notices = run.notices();
    if !notices.is_empty() {
        suite.set_system_out(notices.join("\n"));
    }
    for checked in run.report.verdicts() {
        suite.add_test_case(monitor_case(checked, checked.fails(run.fail_on)));
    }
    for unseen in &run.report.unseen {
        suite.add_test_case(error_case(&unseen.error));
    }
    for skipped in &run.report.skipped_paths {
        suite.add_test_case(skipped_case(skipped));
    }
    let mut report = Report::new("riskgate");
    report.add_test_suite(suite);
    report
        .to_string()
        .expect("writing XML to memory cannot fail")
}

fn monitor_case(checked: &Checked, failed: bool) -> TestCase {
    let mut case = TestCase::new(checked.subject(), TestCaseStatus::success());
    case.set_classname(&*escape(checked.file.as_deref().unwrap_or("cluster")));
    let lines = describe(checked);
    if failed {
        case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        case.status
            .set_message(lines.first().map_or("failed", String::as_str))
            .set_description(lines.join("\n"));
    } else if !lines.is_empty() {
        case.set_system_out(lines.join("\n"));
    }
    case
}

/// A line for each finding, then one for each predicted effect.
fn describe(checked: &Checked) -> Vec<String> {
    let mut lines = Vec::new();
    for (finding, location) in checked.findings() {
        let mut text = format!("{} {finding}", finding.severity);
        if let Some(location) = location {
            let Position { line, column } = location.position;
            text += &format!(" ({}:{line}:{column})", escape(&location.file));
        }
        lines.push(text);
    }
    for remark in checked.verdict.remarks() {
        lines.push(format!("warning {remark}"));
    }
    lines
}

fn error_case(error: &FileError) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    // GitLab shows only the element's text, and groups and counts cases by their classname and name.
    status
        .set_message(error.to_string())
        .set_description(error.to_string());
    let file = escape(&error.file);
    let name = match error.line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_string(),
    };
    let mut case = TestCase::new(name, status);
    case.set_classname(&*file);
    case
}

fn skipped_case(skipped: &SkippedPath) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(&*escape(&skipped.to_string()));
    let mut case = TestCase::new("input", status);
    case.set_classname(&*escape(&skipped.path));
    case
}
