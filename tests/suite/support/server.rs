//! A running `riskgate serve`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::Value;

use super::{
    Authority, BINARY, DEMO_POLICY, Daemon, Folder, Response, Tls, each, eventually, exchange,
    head, tcp, tls, until,
};

/// What [`Server::logged`] gives for a message that was never logged.
pub const NO_LINES: [Value; 0] = [];

pub struct Server {
    pub process: Daemon,
    pub port: u16,
    pub admin_port: u16,
    output: Folder,
}

impl Server {
    /// Starts `command` on ports of its own choosing.
    pub fn start(command: &mut Command) -> Self {
        let output = Folder::new();
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|name| File::create(output.path(name)).unwrap());
        on_any_ports(command).stdout(stdout).stderr(stderr);
        let mut server = Self {
            process: Daemon(command.spawn().unwrap(), Signal::KILL),
            port: 0,
            admin_port: 0,
            output,
        };
        let line = until("the server listens", || {
            assert!(!server.process.has_ended(), "the server has exited");
            server.logged("listening").pop()
        });
        server.port = port_in(&line["address"]);
        server.admin_port = port_in(&line["admin_address"]);
        server
    }

    /// Starts `command` with its log in a pipe, of which nothing is read after the line "listening".
    pub fn start_with_pipe(command: &mut Command) -> (Self, impl Iterator<Item = Value> + use<>) {
        let mut child = on_any_ports(command)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let process = Daemon(child, Signal::KILL);
        let listening = log.find(|line| line["message"] == "listening").unwrap();
        let output = Folder::with(&[("stdout", ""), ("stderr", "")]);
        let server = Self {
            process,
            port: port_in(&listening["address"]),
            admin_port: port_in(&listening["admin_address"]),
            output,
        };
        (server, log)
    }

    /// Ends it as Kubernetes would. It must exit with 0.
    #[track_caller]
    pub fn stop(&mut self) {
        self.process.signal(Signal::TERM);
        eventually("the server has exited", || self.process.has_ended());
        assert_eq!(self.process.0.wait().unwrap().code(), Some(0));
    }

    pub fn stdout(&self) -> String {
        self.output.read("stdout")
    }

    pub fn log(&self) -> String {
        self.output.read("stderr")
    }

    /// The log lines whose message starts with `message`.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let lines = self
            .log()
            .lines()
            .flat_map(serde_json::from_str)
            .collect::<Vec<Value>>();
        lines
            .into_iter()
            .filter(|line| {
                line["message"]
                    .as_str()
                    .is_some_and(|text| text.starts_with(message))
            })
            .collect()
    }

    /// Like [`Self::logged`], but waits for at least one line.
    #[track_caller]
    pub fn await_log(&self, message: &str) -> Vec<Value> {
        until(&format!("{message:?} is logged"), || {
            let lines = self.logged(message);
            (!lines.is_empty()).then_some(lines)
        })
    }

    /// Waits for a log line whose `error` contains `text`.
    #[track_caller]
    pub fn await_error(&self, text: &str) {
        eventually(&format!("an error with {text:?} is logged"), || {
            each(&self.logged("").into(), "error")
                .iter()
                .any(|error| error.contains(text))
        });
    }

    /// Waits for [`Self::metric`] to be `value`.
    #[track_caller]
    pub fn await_metric(&self, series: &str, value: f64) {
        eventually(&format!("{series} is {value}"), || {
            self.metric(series) == Some(value)
        });
    }

    pub fn admin(&self, path: &str) -> Response {
        exchange(
            &mut tcp(self.admin_port).unwrap(),
            &head(&format!("GET {path} HTTP/1.1"), "", 0),
        )
        .unwrap()
    }

    /// The value of the first series that starts with `riskgate_` and `series`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        let metrics = self.admin("/metrics").body;
        metrics
            .lines()
            .find(|line| line.starts_with(&format!("riskgate_{series}")))?
            .rsplit(' ')
            .next()?
            .parse()
            .ok()
    }
}

fn on_any_ports(command: &mut Command) -> &mut Command {
    command.args(["--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"])
}

fn port_in(address: &Value) -> u16 {
    address
        .as_str()
        .unwrap()
        .parse::<SocketAddr>()
        .unwrap()
        .port()
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log
                .lines()
                .filter(|line| !line.contains("\"decision\""))
                .collect();
            eprintln!(
                "the server's log ends:\n{}",
                lines[lines.len().saturating_sub(15)..].join("\n")
            );
        }
    }
}

/// A pod's volumes: a certificate in `tls`, and room for more.
pub struct Volumes {
    pub folder: Folder,
    pub authority: Authority,
}

impl Volumes {
    pub fn new() -> Self {
        let (folder, authority) = (Folder::new(), Authority::new());
        folder.project_volume("tls", &authority.leaf().files());
        Self { folder, authority }
    }

    /// With the demo's policy, unless it is given another.
    pub fn serve(&self, flags: &str) -> Command {
        let mut command = self.folder.command(
            BINARY,
            &format!("serve --tls-cert tls/tls.crt --tls-key tls/tls.key {flags}"),
        );
        if !flags.contains("--policy") {
            command.env("RISKGATE_POLICY", DEMO_POLICY);
        }
        command
    }

    pub fn connect(&self, server: &Server) -> Tls {
        tls(server.port, "127.0.0.1", &self.authority.pem).unwrap()
    }
}
