"""CPU per admission request: riskgate, OPA, and a server that answers a constant."""
import copy
import json
import math
import re
import ssl
import subprocess
import urllib.request
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import workload
from measure import (
    PROJECT,
    alternate,
    background,
    cpu_ns,
    free_port,
    make_certificate,
    peak_mib,
    ratios,
    require,
    run,
    show,
    until,
)

ROUNDS = 9


@dataclass
class Load:
    cpu_us: float
    p99_ms: float


@dataclass
class Server:
    command: str
    path: str = "validate"
    variables: dict[str, str] = field(default_factory=dict)
    requests: int = 30000
    review: dict[str, Any] = field(default_factory=workload.review)


def ask(work: Path, url: str, review: dict[str, Any]) -> Any:
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=work / "tls.crt"))
    request = urllib.request.Request(url, json.dumps(review).encode(), {"Content-Type": "application/json"})
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(request))["response"]


def verify(work: Path, url: str, review: dict[str, Any]) -> None:
    admitted = ask(work, url, review)
    warnings = " ".join(admitted["warnings"])
    # A desired digest cannot be compared with the tag that runs.
    is_pinned = review["request"]["object"]["spec"]["desiredImageTag"].startswith("sha256:")
    has_the_drifts = "0.0.9" in warnings and (is_pinned or "dev.41" in warnings)
    require(admitted["allowed"] and has_the_drifts, f"the drifts from {url}, not {admitted}")
    too_far = copy.deepcopy(review)
    too_far["request"]["object"]["spec"]["highRiskThreshold"] = 0.9
    require(not ask(work, url, too_far)["allowed"], f"{url} to refuse a step of 0.07")


def load(work: Path, pid: int, url: str, requests: int, review: dict[str, Any]) -> Load:
    (work / "times").unlink(missing_ok=True)
    (work / "review.json").write_text(json.dumps(review, separators=(",", ":")))
    before = cpu_ns(pid)
    output = run(f"h2load --h1 -c16 -n{requests} -d review.json -H content-type:application/json --log-file times {url}", work).output
    spent = cpu_ns(pid) - before
    require(re.search(rf"\b{requests} 2xx", output), f"every request to succeed:\n{output}")
    times = sorted(int(line.split()[2]) for line in (work / "times").read_text().splitlines())
    return Load(spent / requests / 1000, times[len(times) * 99 // 100] / 1000)


def cookbook_policy() -> str:
    """With the cookbook's rules, whose freeze is moved to days that never come, so that every day is a working day."""
    _, rules = (PROJECT / "examples/cookbook/policy.yaml").read_text().split("\n  rules:\n")
    require("in [0, 6]" in rules and "== 11" in rules, "the cookbook's freeze to name its days")
    rules = rules.replace("in [0, 6]", "in [7, 8]").replace("== 11", "== 12")
    return f"{workload.block_yaml(workload.policy({}))}  rules:\n{rules}"


def cookbook_review() -> dict[str, Any]:
    """The usual review, of a monitor that keeps the cookbook's rules."""
    review = workload.review()
    for version in ("object", "oldObject"):
        review["request"][version]["metadata"]["labels"]["owner"] = "ward-7"
        review["request"][version]["spec"]["desiredImageTag"] = f"sha256:{workload.digest()}"
    return review


def write_a_signed_policy(work: Path) -> None:
    """The usual policy, with a quorum of three."""
    policy = json.loads((work / "1000/policy.json").read_text())
    people = {}
    for kind in ("ed25519", "ecdsa", "rsa"):
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", kind], cwd=work, check=True)
        people[kind] = {"keys": [(work / f"{kind}.pub").read_text().strip()]}
    policy["spec"]["approvers"] = {"quorum": len(people), "people": people}
    (work / "signed.json").write_text(json.dumps(policy))
    for kind in people:
        require(run(f"riskgate policy approve signed.json --key {kind} --reason CR-1 --yes", work).code == 0, f"{kind} to sign")


def riskgate(policy: str = "1000/policy.json", runtimes: int = 1000) -> str:
    return ("riskgate serve --listen 127.0.0.1:{port} --admin-listen 127.0.0.1:0 --shutdown-delay 0"
            f" --tls-cert tls.crt --tls-key tls.key --policy {policy} --observed {runtimes}/observed.json")


def prepare(work: Path) -> dict[str, Server]:
    make_certificate(work)
    for runtimes in (100, 1000, 10000):
        workload.write(work / str(runtimes), runtimes, 0)
    (work / "cookbook.yaml").write_text(cookbook_policy())
    write_a_signed_policy(work)
    for sites in (5, 5000):
        (work / f"{sites}-sites.json").write_text(json.dumps(workload.policy_of_size(sites)))
    opa = ("opa run --server --addr https://127.0.0.1:{port} --tls-cert-file tls.crt --tls-private-key-file tls.key"
           f" --log-level error --skip-version-check --optimize-store-for-read-speed {PROJECT}/benches/peers/opa 1000/opa-data")
    return {
        "riskgate": Server(riskgate()),
        "OPA": Server(opa, path="", variables={"GOGC": "400"}, requests=4000),
        "log off": Server(riskgate(), variables={"RUST_LOG": "warn"}),
        "constant": Server("floor tls.crt tls.key {port}", path=""),
        "100 runtimes": Server(riskgate(runtimes=100)),
        "10,000 runtimes": Server(riskgate(runtimes=10000)),
        "no custom rule": Server(riskgate(), review=cookbook_review()),
        "the cookbook's rules": Server(riskgate("cookbook.yaml"), review=cookbook_review()),
        "signed": Server(riskgate("signed.json")),
        "5 sites": Server(riskgate("5-sites.json")),
        "5,000 sites": Server(riskgate("5000-sites.json")),
    }


def compare(work: Path) -> None:
    servers = prepare(work)
    with ExitStack() as stack:
        sides, pids = {}, {}
        for name, server in servers.items():
            port = free_port()
            url = f"https://127.0.0.1:{port}/{server.path}"
            pids[name] = stack.enter_context(background(server.command.format(port=port), work, **server.variables))
            until(f"{name} to answer", partial(ask, work, url, server.review))
            if name != "constant":
                verify(work, url, server.review)
            if name == "the cookbook's rules":
                require("digests-only" in ask(work, url, workload.review())["status"]["message"], "a custom rule to refuse a tag")
            sides[name] = partial(load, work, pids[name], url, server.requests, server.review)
        loads = alternate(ROUNDS, dict(sides))
        memory = {name: peak_mib(pids[name]) for name in ("riskgate", "OPA")}

    cpu = {name: [each.cpu_us for each in rounds] for name, rounds in loads.items()}
    for name in servers:
        show(f"CPU a request: {name}", cpu[name], "µs")
    for name, peak in memory.items():
        show(f"p99 latency at 16 connections: {name}", [each.p99_ms for each in loads[name]], "ms")
        show(f"Peak memory: {name}", [peak], "MiB")
    for top, bottom, target in [
        ("OPA", "riskgate", (12, math.inf)),
        ("log off", "constant", (0, 2.5)),
        ("the cookbook's rules", "no custom rule", (0, 1.5)),
        ("5,000 sites", "5 sites", (0, 1.3)),
        ("signed", "riskgate", (0, 1.1)),
        ("100 runtimes", "riskgate", (0.8, 1.2)),
        ("10,000 runtimes", "riskgate", (0.8, 1.2)),
    ]:
        show(f"{top} / {bottom}", ratios(cpu[top], cpu[bottom]), target=target)
