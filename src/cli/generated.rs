//! Keeps the files that are made from Rust types current. `RISKGATE_UPDATE=1 cargo test` rewrites them.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use serde_json::Value;

use super::Cli;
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
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page =
        "# Command reference\n\nGenerated from the flags' definitions. `riskgate COMMAND --help` says the same.\n"
            .to_owned();
    describe(&mut page, &mut command);
    assert_current("docs/cli.md", &page);
}

fn describe(page: &mut String, command: &mut Command) {
    let usage = command.render_usage().to_string();
    let name = command.get_bin_name().unwrap_or("riskgate");
    let about = command.get_about().unwrap().to_string();
    write!(
        page,
        "\n## {name}\n\n{}.\n\n```text\n{}\n```\n",
        about.trim_end_matches('.'),
        usage.trim_start_matches("Usage: ")
    )
    .unwrap();
    if let Some(note) = command.get_after_help() {
        write!(page, "\n{note}\n").unwrap();
    }
    let own = command
        .get_arguments()
        .filter(|arg| arg.get_id() != "help" && (name == "riskgate" || !arg.is_global_set()));
    let rows: String = own.map(row).collect();
    if !rows.is_empty() {
        write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
    }
    for subcommand in command.get_subcommands_mut() {
        describe(page, subcommand);
    }
}

fn row(arg: &Arg) -> String {
    let mut meaning = format!("{}.", arg.get_help().unwrap());
    if arg.get_action().takes_values() {
        let options: Vec<_> = arg
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        if !options.is_empty() {
            write!(meaning, " One of {}.", options.join(", ")).unwrap();
        }
        for value in arg.get_default_values() {
            write!(meaning, " Default: `{}`.", value.display()).unwrap();
        }
    }
    if let Some(variable) = arg.get_env() {
        write!(meaning, " Also `{}`.", variable.display()).unwrap();
    }
    let short = match arg.get_short() {
        Some(letter) => format!("-{letter}, "),
        None => String::new(),
    };
    format!("| `{short}{arg}` | {} |\n", meaning.replace('*', r"\*"))
}
