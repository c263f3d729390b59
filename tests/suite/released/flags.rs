//! Each command's flags, with their short forms, defaults, values and environment variables.

use regex::Regex;

use super::*;

/// One line for each thing that the help of `command`, or of a command below it, says a user can type.
fn surface(command: &str) -> Vec<String> {
    let help = riskgate(&format!("{command} -h"))
        .run_with_no_policy()
        .exits(0)
        .stdout;
    let flag = Regex::new(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( <)?(.*(?:\n {10,}[^- ].*)*)").unwrap();
    let detail = Regex::new(r"\[(env|default|possible values): ([^\]]*)\]").unwrap();

    let mut lines = Vec::new();
    for found in flag.captures_iter(&help) {
        let name = format!("riskgate{command} {}", &found[2]);
        let kind = if found.get(3).is_some() {
            "takes a value"
        } else {
            "is a switch"
        };
        lines.push(format!("{name} {kind}"));
        if let Some(short) = found.get(1) {
            lines.push(format!("{name} is also {}", short.as_str()));
        }
        for (_, [label, values]) in detail.captures_iter(&found[4]).map(|found| found.extract()) {
            lines.extend(
                values
                    .split(", ")
                    .map(|value| format!("{name} {label}: {value}")),
            );
        }
    }

    let subcommand = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    for (_, [name]) in subcommand.captures_iter(&help).map(|found| found.extract()) {
        if name != "help" {
            lines.extend(surface(&format!("{command} {name}")));
        }
    }
    lines
}

#[test]
fn every_released_flag_is_still_there() {
    assert_only_gains_items("0.2.0/flags", surface(""));
}
