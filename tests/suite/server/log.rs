//! A log that nobody reads.

use rustix::process::Signal;

use crate::support::*;

/// Sends requests until the server's queue has overflowed, and returns how many it sent.
fn overflow_the_log(volumes: &Volumes, server: &Server) -> usize {
    // Long names make long lines, so that fewer requests are needed.
    let long = "x".repeat(500);
    let body = review(&annotated(monitor(&long, json!({})), "change-ref", &long));
    let mut stream = volumes.connect(server);
    let mut sent = 0;
    while server.metric("log_lines_lost_total") == Some(0.0) {
        assert!(sent < 20_000, "no line was ever counted as lost");
        for _ in 0..200 {
            assert_eq!(validate(&mut stream, &body).unwrap().status, 200);
            sent += 1;
        }
    }
    sent
}

#[test]
fn requests_probes_and_sigterm_are_still_answered() {
    let volumes = Volumes::new();
    let (mut server, _unread) = Server::start_with_pipe(&mut volumes.serve("--shutdown-delay 0"));
    overflow_the_log(&volumes, &server);
    assert_eq!(server.admin("/healthz").status, 200);
    server.stop();
}

#[test]
fn at_exit_each_decision_has_been_written_or_marked_as_lost() {
    let volumes = Volumes::new();
    let (server, log) = Server::start_with_pipe(&mut volumes.serve("--shutdown-delay 0"));
    let sent = overflow_the_log(&volumes, &server);
    let lost = server.metric("log_lines_lost_total").unwrap() as usize;

    server.process.signal(Signal::TERM);
    let lines: Vec<_> = log.collect();
    let count = |message: &str| {
        let messages = lines.iter().map(|line| line["message"].as_str().unwrap());
        messages.filter(|text| text.starts_with(message)).count()
    };
    let marked: u64 = lines
        .iter()
        .filter_map(|line| line["lost_lines"].as_u64())
        .sum();
    assert_eq!(count("decision"), sent - lost);
    // The line about shutting down is short, so it may or may not have fitted.
    assert_eq!(marked as usize + count("shutting down"), lost + 1);
}
