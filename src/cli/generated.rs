//! Keeps the files that are made from Rust types current. `RISKGATE_UPDATE=1 cargo test` rewrites them.

use std::path::Path;

use serde_json::Value;

use super::reference::command_reference;
use crate::check::CaseFile;
use crate::manifest::to_yaml;
use crate::monitor::{RiskMonitor, Status, custom_resource_definition};
use crate::policy::ThresholdPolicy;
use crate::record::record_resource_definition;
use crate::report::json::pretty;
use crate::schema::generate;

#[track_caller]
fn assert_current(path: &str, content: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("RISKGATE_UPDATE").is_some() {
        std::fs::write(&file, content).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == content,
        "{path} is stale; run RISKGATE_UPDATE=1 cargo test"
    );
}

#[test]
fn the_schemas_are_current() {
    let schemas: [(_, Value); _] = [
        ("risk-monitor", generate::<RiskMonitor<'_>>()),
        ("risk-monitor-status", generate::<Status>()),
        ("threshold-policy", generate::<ThresholdPolicy>()),
        ("policy-cases", generate::<CaseFile>()),
    ];
    for (name, schema) in schemas {
        assert_current(&format!("schemas/{name}.v1.schema.json"), &pretty(&schema));
    }
}

#[test]
fn the_crds_are_current() {
    for path in ["deploy/crd.yaml", "deploy/chart/files/crd.yaml"] {
        assert_current(path, &to_yaml(&custom_resource_definition()));
    }
    for path in [
        "deploy/record-crd.yaml",
        "deploy/chart/files/record-crd.yaml",
    ] {
        assert_current(path, &to_yaml(&record_resource_definition()));
    }
}

#[test]
fn the_command_reference_is_current() {
    assert_current("docs/cli.md", &command_reference());
}
