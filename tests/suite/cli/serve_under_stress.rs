//! Slow and greedy clients, all at once. `benches/stress.py` measures the memory that they cost.
#![cfg(target_os = "linux")]

use std::io::{ErrorKind, Read, Write};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::support::*;

#[test]
fn slow_and_large_requests_do_not_crowd_out_ordinary_ones() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: files.maximum,
            ..files
        },
    )
    .unwrap();
    let volumes = Volumes::new();
    let server = Server::start(&mut volumes.serve(""));
    let body = review(&monitor("m", json!({})));
    let assert_answered = |stream: &mut Tls| {
        assert_eq!(
            validate(stream, &body).unwrap().json()["response"]["allowed"],
            true
        )
    };
    let mut pooled = volumes.connect(&server);
    assert_answered(&mut pooled);

    // The start of a TLS record of 16 kB, whose rest never comes.
    let half_a_handshake = [0x16, 3, 1, 0x3f, 0xff, 1];
    let mut handshakes: Vec<_> = (0..700).map(|_| tcp(server.port).unwrap()).collect();
    for stream in &mut handshakes {
        // The server may already have closed it to make room.
        let _ = stream.write_all(&half_a_handshake);
    }
    let stall = |_| {
        let mut stream = volumes.connect(&server);
        stream
            .write_all((validate_head(8 << 20) + &" ".repeat(60_000)).as_bytes())
            .unwrap();
        stream
    };
    let mut bodies: Vec<_> = (0..700).map(stall).collect();
    let large = review(&annotated(
        monitor("m", json!({})),
        "note",
        &"x".repeat((8 << 20) - 1000),
    ));
    std::thread::scope(|scope| {
        let senders: Vec<_> = (0..48)
            .map(|_| scope.spawn(|| validate(&mut volumes.connect(&server), &large)))
            .collect();
        while senders.iter().any(|sender| !sender.is_finished()) {
            assert_answered(&mut pooled);
            assert_answered(&mut volumes.connect(&server));
        }
        let statuses: Vec<_> = senders
            .into_iter()
            .filter_map(|sender| sender.join().unwrap().ok())
            .map(|response| response.status)
            .collect();
        assert!(statuses.contains(&200), "none was answered: {statuses:?}");
        for status in statuses {
            assert!([200, 408, 503].contains(&status), "one got {status}");
        }
    });

    assert!(server.metric("connections_evicted_total").unwrap() > 0.0);
    let oldest = handshakes[0].read(&mut [0]).map_err(|error| error.kind());
    assert!(
        matches!(oldest, Ok(0) | Err(ErrorKind::ConnectionReset)),
        "the oldest handshake should be closed, but reading it gave {oldest:?}"
    );
    assert_eq!(
        exchange(bodies.last_mut().unwrap(), "").unwrap().status,
        408
    );
}
