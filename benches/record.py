"""What ten years of record cost: in etcd, in the server, and in the commands that read it."""
import base64
import gzip
import hashlib
import json
import random
import urllib.request
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import workload
from measure import (
    PROJECT,
    alternate,
    background,
    free_port,
    peak_mib,
    ratios,
    require,
    run,
    run_with_peak,
    show,
    until,
)
from memory import deployment, having_written_every_status, send_all

ROUNDS, SITES, ENTRIES = 3, 1_000, 360_000
FULL_BATCH_BYTES = 128 << 10
API = "/apis/samd.tirosh.ai/v1alpha1"
MONITORS = f"{API}/namespaces/default/riskmonitors"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
ID = "20160101000000-0a1b2c3d"
Entry = dict[str, Any]


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Site:
    name: str
    uid: str
    generation: int = 0
    period: Entry = field(default_factory=dict)

    def change(self, time: datetime, rng: random.Random) -> Iterator[Entry]:
        """The entries for one change: the edit, its author, the old period's end after a rollout, and the new period."""
        self.generation += 1
        monitor = {"namespace": "default", "name": self.name, "uid": self.uid}
        write = monitor | {"generation": self.generation}
        values = {
            "site": self.name, "model_version": f"risk-24h-{self.generation // 12}.{rng.randrange(12)}.0",
            "image_tag": f"1.{self.generation}.{rng.randrange(10)}", "policy_version": f"policy-{self.generation}",
            "preprocessing_version": "preprocessor-0.1.0", "threshold": rng.randrange(75, 90) / 100,
            "change_ref": f"CR-{rng.randrange(10**6)}", "source_revision": rng.randbytes(20).hex(),
        }
        yield {"message": "change"} | write | values | {"channel": "prod"}
        yield {"message": "author"} | write | {"user": "system:serviceaccount:argocd:argocd-application-controller"}
        if self.period:
            last_seen = stamp(time - timedelta(seconds=rng.uniform(20, 90)))
            rollout = {"from": last_seen, "until": stamp(time), "reason": "RolloutInProgress"}
            yield self.period | {"until": last_seen, "unobserved": json.dumps([rollout], separators=(",", ":"))}
        self.period = {"message": "period"} | write | values | {
            "from": stamp(time), "image_digest": f"sha256:{workload.digest(values['image_tag'])}",
            "release": f"R-{self.generation}", "policy_digest": f"sha256:{workload.digest(time.month, time.year)}",
            "unobserved": "[]",
        }
        yield self.period


def entries(sites: list[Site], count: int) -> Iterator[tuple[datetime, Entry]]:
    """The sites change in turn, evenly over ten years. There is a look each day, and a new leader each month."""
    rng, time = random.Random(1), datetime(2016, 1, 1, tzinfo=UTC)
    step, began, looked = timedelta(days=3650) / (ENTRIES / 4), time, time - timedelta(days=1)
    while True:
        for site in sites:
            if count <= 0:
                return
            time += step + timedelta(milliseconds=rng.randrange(1000))
            made: list[Entry] = []
            if time.date() != looked.date():
                made.append({"message": "look", "namespaces": ["*"], "from": stamp(began), "until": stamp(time)})
                if time.month != looked.month:
                    began = time = time + timedelta(seconds=3)
                    made.append(made[0] | {"from": stamp(began), "until": stamp(time)})
                looked = time
            made += site.change(time, rng)
            count -= len(made)
            yield from ((time, entry) for entry in made)


def batches(sites: list[Site], count: int) -> Iterator[Entry]:
    """As the server stores them. The last is left open."""
    def batch(first: int, spec: dict[str, str]) -> Entry:
        return {"apiVersion": "samd.tirosh.ai/v1alpha1", "kind": "RiskRecord", "metadata": {"name": f"{ID}-{first:010}"}, "spec": spec}

    first, text, prev = 0, "", "0" * 64
    for seq, (time, entry) in enumerate(entries(sites, count)):
        head = {"timestamp": stamp(time), "level": "INFO", "version": 1}
        line = json.dumps(head | entry | {"cluster": ID, "seq": seq, "prev": prev}, separators=(",", ":"))
        text, prev = text + line + "\n", hashlib.sha256(line.encode()).hexdigest()
        if len(text) >= FULL_BATCH_BYTES:
            yield batch(first, {"gzip": base64.b64encode(gzip.compress(text.encode(), 6)).decode()})
            first, text = seq + 1, ""
    if text:
        yield batch(first, {"entries": text})


def monitor(name: str) -> dict[str, Any]:
    made = workload.monitor(name, name, 0.85)
    made["spec"]["siteId"] = name
    return made


def etcd_mib(port: int) -> float:
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v3/maintenance/status", b"{}")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return int(json.load(opener.open(request))["dbSize"]) / (1 << 20)


def cpu_and_peak(arguments: str, text: str, work: Path) -> tuple[float, float]:
    ran, peak = run_with_peak(f"riskgate {arguments} --kubeconfig kubeconfig", work, with_stderr=True)
    require(text in ran.output, f"{text!r} from {arguments}: {ran.output[-500:]}")
    return ran.cpu, peak


HISTORY = "history --live --lease default/riskgate"
COMMANDS = {
    "history --live": (HISTORY, "periods. Days"),
    "history --live -o json": (f"{HISTORY} -o json", "argocd-application-controller"),
    "history --live -o csv": (f"{HISTORY} -o csv", "argocd-application-controller"),
    "record verify --live": ("record verify --live", f"{ID} is intact"),
}


def measure(work: Path, count: int) -> tuple[float, list[float], dict[str, list[tuple[float, float]]]]:
    """The growth of etcd, the server's peaks, and the rounds of each command, on a cluster with `count` entries."""
    work.mkdir()
    port, etcd_port, names = free_port(), free_port(), [f"site-{number}" for number in range(SITES)]
    with background(f"{PROJECT}/scripts/control-plane.sh . {port} {etcd_port} {free_port()}", work):
        until("the API server to start", (work / "kubeconfig").exists)
        run(f"kubectl --kubeconfig kubeconfig apply -f {PROJECT}/deploy/crd.yaml -f {PROJECT}/deploy/record-crd.yaml", work)
        run("kubectl --kubeconfig kubeconfig wait --for=condition=Established crd --all", work)
        for path, make in ((DEPLOYMENTS, deployment), (CONFIG_MAPS, workload.config_map), (MONITORS, monitor)):
            send_all(work, port, "POST", [(path, make(name)) for name in names])
        available = {"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}
        send_all(work, port, "PATCH", [(f"{DEPLOYMENTS}/{name}/status", available) for name in names])

        # The record's monitors are others of the same names, so the server has to end each one's last period.
        rng = random.Random(2)
        sites = [Site(name, str(uuid.UUID(bytes=rng.randbytes(16)))) for name in names]
        before = etcd_mib(etcd_port)
        send_all(work, port, "POST", [(f"{API}/riskrecords", batch) for batch in batches(sites, count)])
        growth = etcd_mib(etcd_port) - before

        peaks = []
        for _ in range(ROUNDS):
            with having_written_every_status(work, SITES) as pid:
                # This passes only once the server has read the whole record, and looked.
                until("a look", lambda: run(f"riskgate {HISTORY} --kubeconfig kubeconfig --site site-0", work, True).code == 0)
                peaks.append(peak_mib(pid))
        if not count:
            return growth, peaks, {}
        with having_written_every_status(work, SITES):
            sides = {name: partial(cpu_and_peak, arguments, text, work) for name, (arguments, text) in COMMANDS.items()}
            return growth, peaks, alternate(ROUNDS, dict(sides))


def compare(work: Path) -> None:
    _, bare_peaks, _ = measure(work / "none", 0)
    _, _, tenth = measure(work / "a-tenth", ENTRIES // 10)
    growth, peaks, commands = measure(work / "all", ENTRIES)
    show(f"etcd: {ENTRIES:,} entries", [growth], "MiB", target=(0, 100))
    show("The server's peak memory with no earlier record", bare_peaks, "MiB")
    show("  what those entries add", [ours - bare for ours, bare in zip(peaks, bare_peaks)], "MiB", target=(-16, 16))
    for name, rounds in commands.items():
        seconds = [cpu for cpu, _ in rounds]
        show(f"CPU: {name}", seconds, "s", target=(0, 5))
        show("  / that for a tenth of the entries", ratios(seconds, [cpu for cpu, _ in tenth[name]]), target=(0, 13))
        show("  peak memory", [peak for _, peak in rounds], "MiB", target=(0, 256))
