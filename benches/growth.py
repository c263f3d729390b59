"""Ten times the work must cost about ten times the CPU."""
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import workload
from measure import alternate, commit_all, ratios, require, run, show

ROUNDS = 3
LOGGED_SITES = 100


@dataclass
class Job:
    command: str
    # What a right answer has, and how many times.
    text: str
    count: int


def moved_folder(folder: Path, sites: int) -> Job:
    """Every site has a monitor of the same name, and each takes too large a step."""
    def write(top: str, threshold: float) -> None:
        for number in range(sites):
            monitor = workload.monitor("risk", "risk", threshold)
            monitor["spec"]["siteId"] = f"site-{number}"
            (folder / top / f"site-{number}").mkdir(parents=True, exist_ok=True)
            (folder / top / f"site-{number}/monitor.yaml").write_text(workload.block_yaml(monitor))

    (folder / "policy.json").write_text(json.dumps(workload.policy({})))
    write("before", 0.76)
    commit_all(folder)
    (folder / "before").rename(folder / "after")
    write("after", 0.89)
    return Job("check . --base main --policy policy.json", "error[threshold-step]", sites)


def large_policy(folder: Path, sites: int) -> Job:
    (folder / "policy.json").write_text(json.dumps(workload.policy_of_size(sites)))
    return Job("policy validate policy.json", "this exception expired", sites * 2 // 5)


def small_change_to_a_large_policy(folder: Path, sites: int) -> Job:
    policy = workload.policy_of_size(sites)
    (folder / "old.json").write_text(json.dumps(policy))
    policy["spec"]["channels"]["prod"]["threshold"]["max"] = 0.95
    (folder / "new.json").write_text(json.dumps(policy))
    return Job("policy diff old.json new.json", "Loosened: ", 1)


def one_line_list(folder: Path, monitors: int) -> Job:
    items = [workload.monitor(f"rm-{number}", "risk", 0.95) for number in range(monitors)]
    (folder / "list.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    (folder / "policy.json").write_text(json.dumps(workload.policy({})))
    return Job("check list.json --policy policy.json", "error[threshold-range]", monitors)


def invalid_labels(folder: Path, labels: int) -> Job:
    monitor = workload.monitor("risk", "risk", 0.8)
    monitor["metadata"]["labels"] = {f"label-{number}": "not valid" for number in range(labels)}
    for name in ("old.json", "new.json"):
        (folder / name).write_text(json.dumps(monitor))
    (folder / "policy.json").write_text(json.dumps({"spec": {"channels": {monitor["spec"]["rolloutChannel"]: {}}}}))
    return Job("check new.json --old old.json --policy policy.json", "warning[schema]", labels)


def whole_fleet(folder: Path, monitors: int) -> Job:
    workload.write(folder, monitors, monitors)
    return Job("fleet manifests --observed observed.json --policy policy.json -o csv", "0.1.0-dev.41", monitors)


def long_log(folder: Path, lines: int) -> Job:
    """One line in a thousand begins or ends a period. The others are decisions that change nothing clinical."""
    def time(second: int) -> str:
        return f"{datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=second):%Y-%m-%dT%H:%M:%SZ}"

    versions = {"model_version": "model-1", "image_tag": "1.4.2", "policy_version": "policy-1", "threshold": 0.8}
    decision: dict[str, Any] = {"message": "decision", "user": "argocd", "operation": "UPDATE", "allowed": True}
    decision |= {f"{side}_{name}": value for side in ("old", "new") for name, value in versions.items()}
    with open(folder / "log", "w") as log:
        for second in range(lines):
            site = f"site-{second // 1000 % LOGGED_SITES}"
            line: dict[str, Any] = {"timestamp": time(second), "level": "INFO", "version": 1, "site": site}
            if second % 1000:
                line |= decision | {"object": f"{site}/risk"}
            else:
                line |= versions | {"message": "period", "namespace": site, "name": "risk", "from": time(second)}
            print(json.dumps(line | {"policy_digest": f"sha256:{workload.digest()}"}), file=log)
    return Job("history --log log -o csv", "model-1", lines // 1000)


def helm_releases(folder: Path, sites: int) -> Job:
    """One site's values change. A plain folder holds the releases, as kustomize itself takes quadratic time."""
    def write(path: str, content: object) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content))

    url = "https://git.example/cd.git"
    write("chart/Chart.yaml", {"apiVersion": "v2", "name": "chart", "version": "1.0.0"})
    write("chart/templates/c.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {{ toJson .Values }} }")
    write("root.yaml", {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "root"},
                        "spec": {"source": {"repoURL": url, "path": "releases"}, "destination": {"namespace": "flux-system"}}})
    for number in range(sites):
        chart = {"chart": "chart", "reconcileStrategy": "Revision", "valuesFiles": [f"sites/{number}.yaml"],
                 "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
        write(f"sites/{number}.yaml", {"key": "before"})
        write(f"releases/{number}.yaml", {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
                                          "metadata": {"name": f"site-{number}"}, "spec": {"chart": {"spec": chart}}})
    commit_all(folder)
    write("sites/1.yaml", {"key": "after"})
    return Job(f"diff --base main --repo-url {url}", "+  key: after", 1)


WORKS: dict[str, tuple[Callable[[Path, int], Job], int]] = {
    "check --base, sites in a moved folder": (moved_folder, 5000),
    "policy validate, sites": (large_policy, 5000),
    "policy diff, sites": (small_change_to_a_large_policy, 5000),
    "check, findings in a one-line List": (one_line_list, 10_000),
    "check, invalid labels left as they were": (invalid_labels, 20_000),
    "diff, HelmReleases": (helm_releases, 2000),
    "fleet, monitors": (whole_fleet, 10_000),
    "history, lines": (long_log, 1_000_000),
}


def cpu(job: Job, folder: Path, launcher: str = "") -> float:
    ran = run(f"{launcher} riskgate {job.command}", folder, with_stderr=True)
    found = ran.output.count(job.text)
    require(found == job.count, f"{job.count} times {job.text!r} from {job.command}, not {found}: {ran.output[-500:]}")
    return ran.cpu


def compare(work: Path) -> None:
    for name, (prepare, size) in WORKS.items():
        sides: dict[str, Callable[[], float]] = {}
        for side, count in (("a tenth", size // 10), ("all", size)):
            folder = work / f"{prepare.__name__}-{count}"
            folder.mkdir()
            job = prepare(folder, count)
            sides[side] = partial(cpu, job, folder)
        seconds = alternate(ROUNDS, sides)
        show(f"CPU: {name}: {size:,}", seconds["all"], "s")
        show("  / a tenth of that", ratios(seconds["all"], seconds["a tenth"]), target=(0, 13))
        if prepare is long_log:
            cpu(job, folder, launcher="time --format=%M --output=peak")
            show("  peak memory", [int((folder / "peak").read_text()) / 1024], "MiB", target=(0, 64))
