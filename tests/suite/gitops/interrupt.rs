//! An interrupted run leaves no program running and no copy of a values file.

use rustix::process::{Pid, Signal, test_kill_process};

use super::*;

#[test]
fn a_signal_ends_helm_and_removes_its_files() {
    let folder = Folder::repository(&[
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", "password: planted"),
    ]);
    folder.write("app.yaml", application("app", json!({"path": "chart"})));
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        // The shell takes Helm's first argument for the name of a script, which it finds on PATH.
        let script = "cp chart/values.yaml \"$TMPDIR\"; echo $$ >\"$PID_FILE\"; exec sleep 600";
        let (tools, temporary) = (Folder::with(&[("template", script)]), Folder::new());
        let mut command = folder.command(BINARY, "diff --base main --helm bash");
        command
            .env("PATH", tools.first_on_path())
            .env("PID_FILE", tools.path("pid"))
            .env("TMPDIR", temporary.path(""));
        let mut run = Daemon(command.spawn().unwrap(), Signal::TERM);
        let helm = until("Helm has started", || {
            Pid::from_raw(
                std::fs::read_to_string(tools.path("pid"))
                    .ok()?
                    .trim()
                    .parse()
                    .ok()?,
            )
        });
        let leftovers = || temporary.path("").read_dir().unwrap().count();
        assert_eq!(leftovers(), 1, "before {signal:?}");

        run.signal(signal);
        assert_eq!(run.0.wait().unwrap().code(), Some(128 + signal.as_raw()));
        assert_eq!(leftovers(), 0, "after {signal:?}");
        // A process that has ended has no command line, even while nothing has reaped it.
        let command_line = format!("/proc/{}/cmdline", helm.as_raw_nonzero());
        eventually("Helm has ended", || {
            test_kill_process(helm).is_err()
                || std::fs::read(&command_line).is_ok_and(|line| line.is_empty())
        });
    }
}
