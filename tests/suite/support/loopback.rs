//! Stand-ins for a network: a relay that can be redirected or cut, and a scripted HTTP server.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::spawn;

use parking_lot::Mutex;

use super::tcp;

/// Serves each connection on a thread of its own, and returns the port.
pub fn listen(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> u16 {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let port = listener.local_addr().unwrap().port();
    spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            spawn(move || serve(stream));
        }
    });
    port
}

/// Does what a Service does: new connections go to the current target, and open ones stay where they are.
#[derive(Clone)]
pub struct Relay {
    pub port: u16,
    state: Arc<Mutex<RelayState>>,
}

#[derive(Default)]
struct RelayState {
    target: Option<u16>,
    clients: Vec<TcpStream>,
}

impl Relay {
    pub fn new() -> Self {
        let state = Arc::new(Mutex::new(RelayState::default()));
        let shared = state.clone();
        let port = listen(move |client| {
            let mut state = shared.lock();
            let Some(server) = state.target.and_then(|port| tcp(port).ok()) else {
                return;
            };
            server
                .set_read_timeout(None)
                .and(client.set_nodelay(true))
                .unwrap();
            state.clients.push(client.try_clone().unwrap());
            drop(state);
            let pipe = |mut from: &TcpStream, mut to: &TcpStream| {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Both);
            };
            std::thread::scope(|scope| {
                scope.spawn(|| pipe(&client, &server));
                pipe(&server, &client);
            });
        });
        Self { port, state }
    }

    pub fn point_at(&self, port: u16) {
        self.state.lock().target = Some(port);
    }

    /// Ends the open connections, and refuses new ones.
    pub fn cut(&self) {
        let state = std::mem::take(&mut *self.state.lock());
        for client in state.clients {
            // It may have ended by itself.
            let _ = client.shutdown(Shutdown::Both);
        }
    }
}

/// Answers each request, given as `METHOD PATH` and a body, with a status line's end and a body.
pub fn mock(answer: impl Fn(&str, &str) -> (&'static str, String) + Send + Sync + 'static) -> u16 {
    mock_bytes(move |request, body| {
        let (status, reply) = answer(request, body);
        (status, reply.into_bytes())
    })
}

/// Like `mock`, for answers that are not text.
pub fn mock_bytes(
    answer: impl Fn(&str, &str) -> (&'static str, Vec<u8>) + Send + Sync + 'static,
) -> u16 {
    listen(move |mut stream| {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let length = head.iter().find_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        });
        let body = io::read_to_string(reader.take(length.unwrap_or(0))).unwrap();
        let (status, reply) = answer(head[0].trim_end_matches(" HTTP/1.1"), &body);
        let reply_head = format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
            reply.len()
        );
        let _ = stream.write_all(&[reply_head.into_bytes(), reply].concat());
    })
}
