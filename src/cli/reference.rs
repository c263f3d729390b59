//! The command reference, in which a flag that several commands share is described once.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const HEAD: &str = "# Command reference

Generated from the flags' definitions. `riskgate COMMAND --help` says the same.
";

struct Section {
    /// Such as `policy diff`.
    name: String,
    about: String,
    usage: String,
    /// A line of Markdown for each argument.
    lines: Vec<String>,
}

pub(super) fn command_reference() -> String {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page = format!("{HEAD}{}\n\n", command.get_after_help().unwrap());
    page.extend(
        command
            .get_arguments()
            .filter(|arg| arg.is_global_set())
            .map(line),
    );
    let mut sections = Vec::new();
    gather(&mut command, &mut sections);

    let mut uses = HashMap::<&str, usize>::new();
    for line in sections.iter().flat_map(|section| &section.lines) {
        *uses.entry(line).or_default() += 1;
    }
    let is_shared = |line: &&String| line.starts_with("- `-") && uses[line.as_str()] > 1;

    let mut shared = Vec::<(Vec<&str>, Vec<&str>)>::new();
    for Section {
        name,
        about,
        usage,
        lines,
    } in &sections
    {
        write!(page, "\n## riskgate {name}\n\n{about}.\n\n`{usage}`\n\n").unwrap();
        page.extend(
            lines
                .iter()
                .filter(|line| !is_shared(line))
                .map(String::as_str),
        );
        for line in lines.iter().filter(is_shared) {
            let takers = sections
                .iter()
                .filter(|section| section.lines.contains(line));
            let takers = Vec::from_iter(takers.map(|section| section.name.as_str()));
            match shared.iter_mut().find(|(theirs, _)| *theirs == takers) {
                Some((_, known)) if known.contains(&line.as_str()) => {}
                Some((_, known)) => known.push(line),
                None => shared.push((takers, vec![line])),
            }
        }
        if lines.iter().any(|line| is_shared(&line)) {
            page += "- Its [shared flags](#shared-flags).\n";
        }
    }
    page += "\n## Shared flags\n";
    shared.sort_by_key(|(takers, _)| Reverse(takers.len()));
    for (takers, lines) in shared {
        write!(page, "\n**{}:**\n\n{}", takers.join(", "), lines.concat()).unwrap();
    }
    page
}

/// Each command that has none below it.
fn gather(command: &mut Command, sections: &mut Vec<Section>) {
    if command.has_subcommands() {
        return command
            .get_subcommands_mut()
            .for_each(|below| gather(below, sections));
    }
    let usage = command.render_usage().to_string();
    let own =
        (command.get_arguments()).filter(|arg| arg.get_id() != "help" && !arg.is_global_set());
    sections.push(Section {
        name: command
            .get_bin_name()
            .unwrap()
            .trim_start_matches("riskgate ")
            .to_owned(),
        about: command
            .get_about()
            .unwrap()
            .to_string()
            .trim_end_matches('.')
            .to_owned(),
        usage: usage.trim_start_matches("Usage: ").to_owned(),
        lines: own.map(line).collect(),
    });
}

fn line(arg: &Arg) -> String {
    let mut meaning = format!("{}.", arg.get_help().unwrap());
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let options = Vec::from_iter(values.iter().map(|value| format!("`{}`", value.get_name())));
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
    let short = arg.get_short().map(|letter| format!("-{letter}, "));
    format!(
        "- `{}{arg}`: {}\n",
        short.unwrap_or_default(),
        meaning.replace('*', r"\*")
    )
}
