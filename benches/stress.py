"""Peak memory under slow and greedy clients, against the chart's memory limit."""

import json
import resource
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import workload
from measure import (
    background,
    chart_limit_mib,
    free_port,
    make_certificate,
    peak_mib,
    require,
    show,
    until,
)

ROUNDS = 3
# More than the server's pools of 512 hold.
SLOW_CLIENTS = 700
LARGE_CLIENTS = 48
MAX_BODY = 8 << 20
# The start of a TLS record of 16 kB, whose rest never comes.
HALF_A_HANDSHAKE = bytes([0x16, 3, 1, 0x3F, 0xFF, 1])


def head(length: int) -> bytes:
    lines = ["POST /validate HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    return "\r\n".join([*lines, f"Content-Length: {length}", "", ""]).encode()


def largest_request() -> bytes:
    """The costliest to hold: each of its bytes is kept, in a string of the object."""
    review = workload.review()
    annotations = review["request"]["object"]["metadata"]["annotations"]
    annotations[f"{workload.GROUP}/note"] = "x" * (MAX_BODY - 10_000)
    body = json.dumps(review).encode()
    return head(len(body)) + body


def peak_under_stress(work: Path) -> float:
    port = free_port()
    trust = ssl.create_default_context(cafile=work / "tls.crt")
    large = largest_request()

    def connect() -> ssl.SSLSocket:
        plain = socket.create_connection(("127.0.0.1", port))
        return trust.wrap_socket(plain, server_hostname="127.0.0.1")

    def is_answered(request: bytes) -> bool:
        # A client that is turned away may find its connection closed.
        with suppress(OSError), connect() as client:
            client.sendall(request)
            return client.recv(12) == b"HTTP/1.1 200"
        return False

    serve = (
        f"riskgate serve --demo --listen 127.0.0.1:{port} --admin-listen 127.0.0.1:0"
        " --shutdown-delay 0 --tls-cert tls.crt --tls-key tls.key"
    )
    with background(serve, work) as pid, ExitStack() as clients:
        clients.enter_context(until("the server to listen", connect))
        for _ in range(SLOW_CLIENTS):
            plain = clients.enter_context(socket.create_connection(("127.0.0.1", port)))
            plain.sendall(HALF_A_HANDSHAKE)
        for _ in range(SLOW_CLIENTS):
            clients.enter_context(connect()).sendall(head(MAX_BODY) + b" " * 60_000)
        with ThreadPoolExecutor(LARGE_CLIENTS) as pool:
            answered = list(pool.map(is_answered, [large] * LARGE_CLIENTS))
        require(any(answered), "some of the large requests to be answered")
        return peak_mib(pid)


def compare(work: Path) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    make_certificate(work)
    peaks = [peak_under_stress(work) for _ in range(ROUNDS)]
    show("Peak memory under slow and large requests", peaks, "MiB", target=(0, chart_limit_mib()))
