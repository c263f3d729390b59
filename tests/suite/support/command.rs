//! Runs programs, and checks how they ended.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_riskgate");

pub const DEMO_POLICY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/demo-policy.yaml");

/// A command that the settings of whoever runs the tests do not reach. Unless told otherwise, riskgate judges by
/// [`DEMO_POLICY`].
pub fn command(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    for (name, _) in std::env::vars() {
        let prefixes = [
            "RISKGATE_",
            "KUBE",
            "GIT_",
            "HELM_",
            "RUST_LOG",
            "CLICOLOR",
            "NO_COLOR",
        ];
        if prefixes.iter().any(|prefix| name.starts_with(prefix))
            || name.to_lowercase().ends_with("_proxy")
        {
            command.env_remove(name);
        }
    }
    command
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("KUBECONFIG", "/nonexistent");
    // A server has a flag that excludes this.
    if program == BINARY && !arguments.starts_with("serve") {
        command.env("RISKGATE_POLICY", DEMO_POLICY);
    }
    command
}

pub fn riskgate(arguments: &str) -> Command {
    command(BINARY, arguments)
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Ran;

    fn run(&mut self) -> Ran {
        self.feed("")
    }

    /// As a user who has not set `RISKGATE_POLICY` would.
    fn run_with_no_policy(&mut self) -> Ran;
}

impl Run for Command {
    fn run_with_no_policy(&mut self) -> Ran {
        self.env_remove("RISKGATE_POLICY").run()
    }

    fn feed(&mut self, input: impl AsRef<[u8]>) -> Ran {
        let spawned = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = spawned.unwrap_or_else(|error| {
            panic!(
                "{:?}: {error}; scripts/test.sh installs it",
                self.get_program()
            )
        });
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(
            self.code == code,
            "exited {}, not {code}\n{}{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.mentions(text),
            "{text:?} is not in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.mentions(text),
            "{text:?} is in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn last_line(&self) -> String {
        self.stdout.lines().last().unwrap().to_owned()
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}{}", self.stdout, self.stderr))
    }
}

/// A process that gets the given signal when dropped.
pub struct Daemon(pub Child, pub Signal);

impl Daemon {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.signal(self.1);
            self.0.wait().unwrap();
        }
    }
}
