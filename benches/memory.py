"""Peak memory and idle CPU of `serve --live --controller` on a large, real cluster."""
import http.client
import json
import ssl
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import workload
from measure import (
    PROJECT,
    background,
    chart_limit_mib,
    cpu_ns,
    free_port,
    peak_mib,
    require,
    run,
    show,
    until,
)

ROUNDS, DEPLOYMENTS, MONITORS, WRITERS = 3, 10_000, 1_000, 8
PODS_EACH = 3
HEAVY_MONITORS, ANNOTATIONS = 150, 13_000
IDLE_SECONDS = 62


def deployment(name: str) -> dict[str, Any]:
    made = workload.deployment(name)
    made["spec"]["selector"] = {"matchLabels": {"app": name}}
    made["spec"]["template"]["metadata"] = {"labels": {"app": name}}
    return made


def pod(name: str, number: int) -> dict[str, Any]:
    """One of the Deployment `name`, which reads its ConfigMap as it starts."""
    container = workload.deployment(name)["spec"]["template"]["spec"]["containers"][0]
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{name}-5d8f7c9b64", "uid": workload.digest(name)}
    labels = {"app": name, "pod-template-hash": "5d8f7c9b64"}
    return {
        "metadata": {"name": f"{owner['name']}-{number}", "labels": labels, "ownerReferences": [owner]},
        "spec": {"containers": [container | {"envFrom": [{"configMapRef": {"name": name}}]}]},
    }


def started(made: dict[str, Any]) -> dict[str, Any]:
    """What a kubelet would write."""
    now, image = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), made["spec"]["containers"][0]["image"]
    container = {
        "name": "api", "image": image, "imageID": f"{image.rsplit(':', 1)[0]}@sha256:{workload.digest(image)}",
        "ready": True, "restartCount": 0, "state": {"running": {"startedAt": now}},
    }
    return {"status": {"phase": "Running", "startTime": now, "containerStatuses": [container]}}


def config_map(name: str) -> dict[str, Any]:
    return workload.config_map(name) | {"data": workload.LOADED | {"notes": name.ljust(50_000, ".")}}


def heavy_monitor(name: str) -> dict[str, Any]:
    """Many short annotations cost far more in a map than their text does."""
    made = workload.monitor(name, name, 0.85)
    made["metadata"]["annotations"] |= {f"a{number:05}": "v" for number in range(ANNOTATIONS)}
    return made


def full_history(name: str) -> dict[str, Any]:
    """Sixteen periods, each with a commit, a change reference and a policy that no other has."""
    def time(day: int, hour: int) -> str:
        return f"2020-01-{day:02}T{hour:02}:{int(workload.digest(name, day), 16) % 60:02}:07.123Z"

    periods: list[dict[str, Any]] = [{
        "site": "demo-site", "from": time(day, 10), "until": time(day + 1, 9),
        "running": workload.LOADED | {"imageTag": f"0.1.0-dev.{day}", "highRiskThreshold": 0.8},
        "release": f"R-{day}", "changeRef": f"CR-{workload.digest(name, day, 1)[:6]}",
        "sourceRevision": workload.digest(name, day, 2)[:40], "policyDigest": f"sha256:{workload.digest(day)}",
        "unobserved": [{"from": time(day + 1, 9), "until": time(day + 1, 10), "reason": "RolloutInProgress"}],
    } for day in range(1, 17)]
    return {"status": {"action": "none", "history": periods}}


def send_all(work: Path, port: int, method: str, requests: list[tuple[str, dict[str, Any]]]) -> None:
    content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {(work / 'token').read_text().strip()}", "Content-Type": content_type}

    def send(share: list[tuple[str, dict[str, Any]]]) -> None:
        api = http.client.HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile=work / "ca.crt"))
        for path, body in share:
            api.request(method, path, json.dumps(body), headers)
            response = api.getresponse()
            answer = response.read()
            require(response.status < 300, f"{method} {path} to succeed: {answer!r}")

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(send, [requests[start::WRITERS] for start in range(WRITERS)]))


@contextmanager
def having_written_every_status(work: Path, monitors: int) -> Iterator[int]:
    """Yields the process id of the server."""
    admin = free_port()
    serve = f"riskgate serve --demo --live --controller --kubeconfig kubeconfig --shutdown-delay 0 --listen 127.0.0.1:0 --admin-listen 127.0.0.1:{admin}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def has_metric(series: str, value: int) -> bool:
        time.sleep(1)
        lines = opener.open(f"http://127.0.0.1:{admin}/metrics").read().decode().splitlines()
        return [float(line.split()[-1]) for line in lines if line.startswith(f"{series} ")] == [value]

    with background(serve, work) as pid:
        # Each drifts, which the controller can only know from its runtime.
        until("every status to be written", lambda: has_metric('riskgate_monitors{ready="False"}', monitors))
        yield pid
        require(has_metric("riskgate_controller_failing", 0), "every status to be current")


def idle_percent(pid: int) -> float:
    """Over one of the controller's rests, and the pass that ends it."""
    before = cpu_ns(pid)
    time.sleep(IDLE_SECONDS)
    return (cpu_ns(pid) - before) / 1e9 / IDLE_SECONDS * 100


def compare(work: Path) -> None:
    port, names = free_port(), [f"rm-{number}" for number in range(DEPLOYMENTS)]
    monitors = "/apis/samd.tirosh.ai/v1alpha1/namespaces/default/riskmonitors"
    pods = "/api/v1/namespaces/default/pods"
    sites = [workload.monitor(name, name, 0.85) for name in names[:MONITORS]]

    def create(path: str, objects: list[dict[str, Any]]) -> None:
        send_all(work, port, "POST", [(path, each) for each in objects])

    def start_pods(deployments: list[str]) -> None:
        made = [pod(name, number) for name in deployments for number in range(PODS_EACH)]
        create(pods, made)
        send_all(work, port, "PATCH", [(f"{pods}/{each['metadata']['name']}/status", started(each)) for each in made])

    @contextmanager
    def serving(objects: list[dict[str, Any]]) -> Iterator[int]:
        create(monitors, objects)
        with having_written_every_status(work, len(objects)) as pid:
            yield pid
        # One request for all of them would time out.
        send_all(work, port, "DELETE", [(f"{monitors}/{each['metadata']['name']}", {}) for each in objects])

    def peak_with(objects: list[dict[str, Any]]) -> float:
        with serving(objects) as pid:
            return peak_mib(pid)

    with background(f"{PROJECT}/scripts/control-plane.sh . {port} {free_port()} {free_port()}", work):
        until("the API server to start", (work / "kubeconfig").exists)
        run(f"kubectl --kubeconfig kubeconfig apply -f {PROJECT}/deploy/crd.yaml -f {PROJECT}/deploy/record-crd.yaml", work)
        create("/apis/apps/v1/namespaces/default/deployments", [deployment(name) for name in names])
        create("/api/v1/namespaces/default/configmaps", [config_map(name) for name in names[:MONITORS]])
        run("kubectl --kubeconfig kubeconfig create serviceaccount default", work)
        start_pods(names[:MONITORS])
        alone = [peak_with(sites) for _ in range(ROUNDS)]
        show("Peak memory with only the sites' 3,000 pods", alone, "MiB")
        start_pods(names[MONITORS:])
        peaks = [peak_with(sites) for _ in range(ROUNDS)]
        show("Peak memory with all 30,000 pods", peaks, "MiB", target=(0, 64))
        with serving(sites) as pid:
            show("CPU while those are idle, of one core", [idle_percent(pid) for _ in range(2)], "%", target=(0, 1))
        heavy_peak = peak_with([heavy_monitor(name) for name in names[:HEAVY_MONITORS]])
        show("The same with 150 monitors of 13,000 annotations", [heavy_peak], "MiB", target=(0, chart_limit_mib()))

        # Ten monitors share each runtime.
        create(monitors, [workload.monitor(name, names[number % MONITORS], 0.85) for number, name in enumerate(names)])
        send_all(work, port, "PATCH", [(f"{monitors}/{name}/status", full_history(name)) for name in names])
        with having_written_every_status(work, len(names)) as pid:
            idle = [idle_percent(pid) for _ in range(2)]
            show("The same with 10,000 monitors and full histories", [peak_mib(pid)], "MiB", target=(0, 128))
            show("CPU while those are idle, of one core", idle, "%", target=(0, 1))
