//! Results go to stdout, and everything else to stderr.

use std::io::{self, BufWriter, ErrorKind, Write};

use std::time::Duration;

use anstream::adapter::strip_str;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::Exit;
use crate::report::style::BAD;
use crate::report::{Run, github, json, junit, markdown, policy_report, sarif};
use crate::text::{escape, inert_lines};
use crate::unseen::Unseen;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Markdown,
    Policyreport,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    Text,
    Json,
    Csv,
}

/// Prints `run`, using `text` for the text format, and says how it ends.
pub fn print_report(run: &Run<'_>, format: Format, text: fn(&Run<'_>) -> String) -> Result<Exit> {
    let render = match format {
        Format::Text => text,
        Format::Json => json::render,
        Format::Sarif => sarif::render,
        Format::Junit => junit::render,
        Format::Github => github::render,
        Format::Markdown => markdown::render,
        Format::Policyreport => policy_report::render,
    };
    if format == Format::Github {
        print_with(|stdout| stdout.write_all(render(run).as_bytes()))?;
    } else {
        print(&render(run))?;
    }
    if matches!(format, Format::Sarif | Format::Junit | Format::Policyreport) {
        // These formats go to a file, so the job's log would not say why the command failed.
        complain_of(&run.report.unseen);
    }
    Ok(Exit::of(run.failures() > 0, &run.report.unseen))
}

/// Writes to stdout, with colour only where it is wanted, and with no line that a CI runner would obey.
pub fn print(text: &str) -> Result<()> {
    let text = &*inert_lines(text);
    let wants_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    print_with(|stdout| {
        if wants_colour {
            stdout.write_all(text.as_bytes())
        } else {
            strip_str(text).try_for_each(|plain| stdout.write_all(plain.as_bytes()))
        }
    })
}

/// Lets `write` write to stdout. A closed pipe, as after `| head`, is not an error.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // By itself, stdout would make a system call for each line.
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write the results"),
    }
}

pub fn print_error_chain(error: &anyhow::Error) {
    complain(&format!("{error:#}"));
}

/// Writes an error to stderr. Each line gets a prefix, so that a CI runner cannot take a user's text for a command.
pub fn complain(message: &str) {
    for line in message.lines() {
        let _ = writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {}", escape(line));
    }
}

pub fn complain_of(unseen: &[Unseen]) {
    for unseen in unseen {
        complain(&unseen.to_string());
    }
}

/// A count of work done, which only a terminal shows.
pub fn progress(what: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg}: {pos}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    ProgressBar::new_spinner()
        .with_style(style)
        .with_message(what)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// A sign of life, which only a terminal shows.
pub fn spinner(what: &'static str) -> ProgressBar {
    let spinner = progress(what).with_style(ProgressStyle::default_spinner());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
