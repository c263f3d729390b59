"""What the runtime guard costs the writes of other teams, on a real API server."""
import base64
import http.client
import itertools
import json
import ssl
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import workload
from measure import (
    PROJECT,
    alternate,
    background,
    free_port,
    ratios,
    require,
    run,
    show,
    until,
)
from memory import deployment

ROUNDS, WRITES = 41, 50
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


def new_image(number: int) -> dict[str, Any]:
    return {"spec": {"template": {"spec": {"containers": [{"name": "api", "image": f"web:{number}"}]}}}}


def new_image_of_a_service(number: int) -> dict[str, Any]:
    """With the annotations, probes and settings that an ordinary service has."""
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    container = {
        "name": "api", "image": f"web:{number}", "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{index}", "value": "on"} for index in range(10)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "livenessProbe": probe, "readinessProbe": probe,
    }
    annotations = {"deployment.kubernetes.io/revision": str(number), "meta.helm.sh/release-name": "web"}
    return {"metadata": {"annotations": annotations}, "spec": {"template": {"spec": {"containers": [container]}}}}


# The path and the patch of each write, and whether it is sent to the webhook.
KINDS: dict[str, tuple[str, Callable[[int], dict[str, Any]], bool]] = {
    "an unrelated ConfigMap": (f"{CONFIG_MAPS}/other", lambda number: {"data": {"count": str(number)}}, False),
    "a marked Deployment's status": (f"{DEPLOYMENTS}/site/status", lambda number: {"status": {"replicas": number}}, False),
    "an unrelated Deployment": (f"{DEPLOYMENTS}/other", new_image_of_a_service, True),
    "the same, with only an image": (f"{DEPLOYMENTS}/bare", new_image, True),
}


class Cluster:
    def __init__(self, work: Path, port: int, admin_port: int) -> None:
        self.token = (work / "token").read_text().strip()
        self.api = http.client.HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile=work / "ca.crt"))
        self.metrics_url = f"http://127.0.0.1:{admin_port}/metrics"
        self.numbers = itertools.count(1)

    def send(self, method: str, path: str, body: dict[str, Any]) -> bool:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self.api.request(method, path, json.dumps(body), {"Authorization": f"Bearer {self.token}", "Content-Type": content_type})
        response = self.api.getresponse()
        response.read()
        return response.status < 300

    def metric(self, name: str) -> float:
        """The sum of its series."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        lines = opener.open(self.metrics_url).read().decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def set_webhooks(self, webhooks: list[dict[str, Any]]) -> None:
        require(self.send("PATCH", f"{WEBHOOKS}/riskgate", {"webhooks": webhooks}), "the webhooks to be stored")
        forbidden = {"metadata": {"annotations": {f"{workload.GROUP}/high-risk-threshold": "high"}}}
        until("the API server to use them", lambda: self.send("PATCH", f"{DEPLOYMENTS}/site?dryRun=All", forbidden) != bool(webhooks))

    def measure(self, webhooks: list[dict[str, Any]]) -> dict[str, tuple[float, float]]:
        """For each kind of write: the median time in ms, and the calls to the webhook that one costs."""
        self.set_webhooks(webhooks)
        results = {}
        for kind, (path, patch, _) in KINDS.items():
            calls_before, times = self.metric("riskgate_runtime_admission_requests_total"), []
            for number in itertools.islice(self.numbers, WRITES):
                started = time.perf_counter()
                require(self.send("PATCH", path, patch(number)), f"a write to {kind} to succeed")
                times.append((time.perf_counter() - started) * 1000)
            calls = self.metric("riskgate_runtime_admission_requests_total") - calls_before
            results[kind] = statistics.median(times), calls / WRITES
        return results


def webhooks_of_the_chart(work: Path, port: int) -> list[dict[str, Any]]:
    """With its default values, but called at this port of loopback."""
    rendered = run(f"helm template riskgate {PROJECT}/deploy/chart -n riskgate --set policy.resource=bench -s templates/webhook.yaml", work)
    _, configuration = rendered.output.rsplit("\n---\n", 1)
    as_json = subprocess.check_output(["kubectl", "label", "--local", "-o", "json", "-f", "-", "a=b"], input=configuration, text=True)
    webhooks: list[dict[str, Any]] = json.loads(as_json)["webhooks"]
    for webhook in webhooks:
        url = f"https://127.0.0.1:{port}{webhook['clientConfig']['service']['path']}"
        webhook["clientConfig"] = {"url": url, "caBundle": base64.b64encode((work / "ca.crt").read_bytes()).decode()}
    return webhooks


def compare(work: Path) -> None:
    api_port, port, admin_port = free_port(), free_port(), free_port()
    serve = ("riskgate serve --policy policy.json --live --kubeconfig kubeconfig --tls-cert server.crt --tls-key server.key"
             f" --shutdown-delay 0 --listen 127.0.0.1:{port} --admin-listen 127.0.0.1:{admin_port}")
    (work / "policy.json").write_text(json.dumps(workload.policy({})))
    site = deployment("site")
    site["metadata"]["annotations"] = {f"{workload.GROUP}/site-id": "demo-site"}
    with background(f"{PROJECT}/scripts/control-plane.sh . {api_port} {free_port()} {free_port()}", work):
        until("the API server to start", (work / "kubeconfig").exists)
        run(f"kubectl --kubeconfig kubeconfig apply -f {PROJECT}/deploy/crd.yaml", work)
        cluster = Cluster(work, api_port, admin_port)
        named = {"metadata": {"name": "other"}}
        deployments = [(DEPLOYMENTS, each) for each in (site, deployment("other"), deployment("bare"))]
        for path, body in [*deployments, (CONFIG_MAPS, named), (WEBHOOKS, {"metadata": {"name": "riskgate"}})]:
            require(cluster.send("POST", path, body), f"an object to be created in {path}")
        with background(serve, work):
            until("the cache to sync", lambda: cluster.metric("riskgate_cache_current") == 1)
            sides = {"on": webhooks_of_the_chart(work, port), "off": []}
            results = alternate(ROUNDS, {name: partial(cluster.measure, webhooks) for name, webhooks in sides.items()})

    for kind, (_, _, is_sent) in KINDS.items():
        on, off = ([each[kind][0] for each in results[side]] for side in ("on", "off"))
        show(f"Calls for a write to {kind}", [each[kind][1] for each in results["on"]], target=None if is_sent else (0, 0))
        show("  Its time with the guard", on, "ms")
        show("  Without", off, "ms")
        show("  Ratio", ratios(on, off), target=(0, 1.5) if is_sent else None)
