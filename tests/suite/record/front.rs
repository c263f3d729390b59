//! A proxy before the API server that can hold up a write, or lose the reply to one which the server has stored.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::sleep;

use jiff::{SignedDuration, Timestamp};

use super::*;

pub struct Front {
    /// The path of a kubeconfig that leads through it.
    pub kubeconfig: String,
    replies: Arc<Replies>,
}

#[derive(Default)]
struct Replies {
    to_lose: AtomicUsize,
    lost: AtomicUsize,
    /// No write of a RiskRecord is passed on before this.
    held_until: Mutex<Timestamp>,
}

impl Front {
    /// Every request acts with `token`.
    pub fn new(cluster: &Cluster, token: &str) -> Self {
        let replies = Arc::new(Replies::default());
        let (shared, port, token) = (replies.clone(), cluster.port, token.trim().to_owned());
        let authority = cluster.folder.read("ca.crt");
        let port = listen(move |client| {
            // Either side may hang up at any time.
            let _ = tls(port, "127.0.0.1", &authority)
                .and_then(|server| forward(&client, server, &token, &shared));
        });
        let kubeconfig = kubeconfig_for(&format!("http://127.0.0.1:{port}"));
        Self {
            kubeconfig: cluster.folder.write(&format!("front-{port}"), kubeconfig),
            replies,
        }
    }

    /// Of the next `count` writes of a RiskRecord or a status.
    pub fn lose_replies(&self, count: usize) {
        self.replies.to_lose.store(count, SeqCst);
    }

    pub fn lost_replies(&self) -> usize {
        self.replies.lost.load(SeqCst)
    }

    pub fn hold_record_writes(&self, time: SignedDuration) {
        *self.replies.held_until.lock().unwrap() = Timestamp::now() + time;
    }
}

fn forward(
    mut client: &TcpStream,
    mut server: Tls,
    token: &str,
    replies: &Replies,
) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = io::read_to_string(reader.take(length.unwrap_or(0)))?;
    let request = head.first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let writes = |resource: &str| !request.starts_with("GET") && request.contains(resource);
    if writes("riskrecords") {
        let held_until = *replies.held_until.lock().unwrap();
        let wait = held_until.duration_since(Timestamp::now());
        sleep(wait.try_into().unwrap_or_default());
    }
    let added = format!("Authorization: Bearer {token}\r\nConnection: close");
    server.write_all(format!("{}\r\n{added}\r\n\r\n{body}", head.join("\r\n")).as_bytes())?;

    if (writes("riskrecords") || writes("/status"))
        && replies
            .to_lose
            .try_update(SeqCst, SeqCst, |left| left.checked_sub(1))
            .is_ok()
    {
        server.read_exact(&mut [0])?;
        replies.lost.fetch_add(1, SeqCst);
        return Ok(());
    }
    io::copy(&mut server, &mut client).map(drop)
}
