"""One workload, written for riskgate, OPA and conftest."""
import hashlib
import json
from pathlib import Path
from typing import Any

GROUP = "samd.tirosh.ai"
LOADED = {
    "modelVersion": "demo-hospital-at-home-risk-24h",
    "policyVersion": "demo-policy-0.1.0",
    "preprocessingVersion": "rust-signal-preprocessor-0.0.9",
}


def deployment(name: str) -> dict[str, Any]:
    container = {"name": "api", "image": "registry.example:5000/risk-api:0.1.0-dev.41"}
    return {
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": name, "namespace": "default"},
        "spec": {"template": {"spec": {"containers": [container]}}},
        "status": {"availableReplicas": 2},
    }


def config_map(name: str) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": name, "namespace": "default"}, "data": LOADED}


def monitor(name: str, runtime: str, threshold: float) -> dict[str, Any]:
    annotations = {f"{GROUP}/runtime-workload-name": runtime, f"{GROUP}/runtime-configmap-name": runtime}
    return {
        "apiVersion": f"{GROUP}/v1alpha1", "kind": "RiskMonitor",
        "metadata": {"name": name, "namespace": "default", "annotations": annotations},
        "spec": {
            "siteId": "demo-site",
            "desiredModelVersion": LOADED["modelVersion"],
            "desiredImageTag": "0.1.0-dev.42",
            "desiredPolicyVersion": LOADED["policyVersion"],
            "desiredPreprocessingVersion": "rust-signal-preprocessor-0.1.0",
            "rolloutChannel": "prod",
            "highRiskThreshold": threshold,
        },
    }


def stored(threshold: float, generation: int) -> dict[str, Any]:
    obj = monitor("rm-0", "rm-0", threshold)
    fields = {"f:metadata": {"f:annotations": {f"f:{k}": {} for k in obj["metadata"]["annotations"]}},
              "f:spec": {f"f:{k}": {} for k in obj["spec"]}}
    obj["metadata"].update(
        uid="5b1c7a52-1f0e-4c57-9d55-0d6c0a4f7e11", resourceVersion="48213", generation=generation,
        creationTimestamp="2026-01-05T10:00:00Z", labels={"app.kubernetes.io/part-of": "hospital-at-home"},
        managedFields=[{"manager": "argocd-controller", "operation": "Apply", "apiVersion": obj["apiVersion"],
                        "time": "2026-01-05T10:00:00Z", "fieldsType": "FieldsV1", "fieldsV1": fields}])
    return obj


def review() -> dict[str, Any]:
    """A 3 kB UPDATE that is admitted with two drifts."""
    kind = {"group": GROUP, "version": "v1alpha1", "kind": "RiskMonitor"}
    resource = {"group": GROUP, "version": "v1alpha1", "resource": "riskmonitors"}
    return {"kind": "AdmissionReview", "apiVersion": "admission.k8s.io/v1", "request": {
        "uid": "705ab4f5-6393-11e8-b7cc-42010a800002", "kind": kind, "resource": resource,
        "requestKind": kind, "requestResource": resource, "name": "rm-0", "namespace": "default",
        "operation": "UPDATE",
        "userInfo": {"username": "system:serviceaccount:argocd:argocd-application-controller",
                     "groups": ["system:serviceaccounts", "system:authenticated"]},
        "object": stored(0.85, 8), "oldObject": stored(0.83, 7), "dryRun": False,
        "options": {"kind": "UpdateOptions", "apiVersion": "meta.k8s.io/v1"}}}


def policy(spec: dict[str, Any], **of_the_channel: Any) -> dict[str, Any]:
    channel = {"threshold": {"min": 0.75, "max": 0.9}, "maxStep": {"up": 0.05, "down": 0.05}} | of_the_channel
    return {"apiVersion": f"{GROUP}/v1alpha1", "kind": "ThresholdPolicy", "metadata": {"name": "bench"},
            "spec": {"channels": {"prod": channel}} | spec}


def policy_of_size(sites: int) -> dict[str, Any]:
    """Two releases and two exceptions for every five sites. Half of the releases are of the model in use.

    The last two are a wave of every site, and approve what `monitor` desires and what `deployment` runs.
    """
    ids = [f"site-{number}" for number in range(sites - 1)] + ["demo-site"]
    count = sites * 2 // 5

    def release(name: str, model: str, image: str, preprocessing: str) -> dict[str, Any]:
        return {"name": name, "modelVersion": model, "imageTags": [image], "preprocessingVersions": [preprocessing],
                "threshold": {"min": 0.78, "max": 0.9}}

    model = LOADED["modelVersion"]
    releases = [release(f"R-{number}", f"model-{number}" if number % 2 else model, f"0.0.{number}", "earlier")
                for number in range(count - 2)]
    releases.append(release("running", model, "0.1.0-dev.41", LOADED["preprocessingVersion"]) | {"sites": ids})
    releases.append(release("desired", model, "0.1.0-dev.42", "rust-signal-preprocessor-0.1.0") | {"sites": ids})
    exceptions = [{"rules": ["threshold-range"], "site": site, "reason": "A pilot", "approvedBy": "clinical-safety",
                   "expires": "2020-01-01"} for site in ids[-count:]]
    spec = {"sites": {site: {"threshold": {"min": 0.76}} for site in ids}, "releases": releases, "exceptions": exceptions}
    return policy(spec, requireRelease=True)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def block_yaml(obj: dict[str, Any], indent: str = "") -> str:
    return "".join(f"{indent}{k}:\n{block_yaml(v, indent + '  ')}" if isinstance(v, dict) else f"{indent}{k}: {v}\n"
                   for k, v in obj.items())


def write(out: Path, runtimes: int, manifests: int) -> None:
    names = [f"rm-{i}" for i in range(runtimes)]
    deployments = {n: deployment(n) for n in names}
    config_maps = {n: config_map(n) for n in names}
    files = {
        "review.json": review(),
        "observed.json": {"apiVersion": "v1", "kind": "List", "items": [*deployments.values(), *config_maps.values()]},
        "policy.json": policy({}),
        "opa-data/data.json": {
            "policy": {"channels": {"prod": {"min": 0.75, "max": 0.9, "maxStep": 0.05}}},
            "observed": {"deployments": {"default": deployments}, "configmaps": {"default": config_maps}}},
    }
    for folder in ("opa-data", "manifests"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out / name).write_text(json.dumps(content, separators=(",", ":")))
    for i in range(manifests):  # Every tenth one is out of range.
        obj = monitor(f"rm-{i}", names[i % runtimes], 0.95 if i % 10 == 9 else 0.85)
        (out / "manifests" / f"{i}.yaml").write_text(block_yaml(obj))
