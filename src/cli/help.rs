//! The top-level help, with the commands grouped by task. clap itself has only one list.

use clap::Command;

const TASKS: [(&str, &[&str]); 6] = [
    ("Get started", &["init"]),
    (
        "Check a change before it is merged",
        &["check", "diff", "policy"],
    ),
    (
        "See what the sites run, and ran",
        &["fleet", "exposure", "history", "alerts", "record", "audit"],
    ),
    ("Look into a result", &["values", "tree", "reconcile"]),
    ("Run in a cluster", &["serve", "crd"]),
    ("Set up your shell", &["completions"]),
];

pub(super) fn grouped_by_task(command: Command) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = "{about}\n\n{usage-heading} {usage}\n\n".to_owned();
    for (task, names) in TASKS {
        template += &format!("{header}{task}:{header:#}\n");
        for name in names {
            let about = command
                .find_subcommand(name)
                .and_then(Command::get_about)
                .expect("each of these is a command with a description");
            template += &format!("  {literal}{name:<12}{literal:#} {about}\n");
        }
        template += "\n";
    }
    template += &format!("{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_under_one_task() {
        let command = Cli::command();
        let mut defined: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
        let mut listed = TASKS.map(|(_, names)| names).concat();
        defined.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, defined);
    }

    #[test]
    fn the_help_reads_as_it_should() {
        insta::assert_snapshot!(grouped_by_task(Cli::command()).render_help());
    }
}
