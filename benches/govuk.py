"""`riskgate diff` of a real commit to alphagov/govuk-helm-charts, against running Helm on every application.

GOVUK_HELM_CHARTS can name a clone to use in place of GitHub.
"""
import json
import math
import os
import re
import textwrap
from functools import partial
from pathlib import Path

from measure import alternate, ratios, require, run, show

ROUNDS = 5
UPSTREAM = "https://github.com/alphagov/govuk-helm-charts"
COMMIT = "e4df56fe1f"
ROOT = {
    "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
    "metadata": {"name": "app-config", "namespace": "cluster-services"},
    "spec": {
        "source": {"repoURL": UPSTREAM, "path": "charts/app-config", "helm": {"valueFiles": ["values-production.yaml"]}},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "cluster-services"},
    },
}


def riskgate(work: Path) -> float:
    ran = run(f"riskgate diff --base HEAD~1 --strict=false --root ../root.json --repo-url {UPSTREAM} -o json", work / "head")
    changed = {each["name"]: each for each in json.loads(ran.output)["applications"] if each["status"] == "changed"}
    require(set(changed) == {"app-config", "specialist-publisher"}, f"two applications to change, not {list(changed)}")
    values = [value for value in changed["specialist-publisher"]["values"] if value["changed"]]
    require([(value["path"], value["layer"]) for value in values] == [("appImage.tag", "inline")], "the tag's origin")
    return ran.wall


def first_group(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else ""


def helm_on_one_side(checkout: Path) -> float:
    """The root, then each of its children whose chart is in the repository."""
    root = run("helm template app-config charts/app-config -f charts/app-config/values-production.yaml", checkout)
    wall, rendered = root.wall, 0
    for child in root.output.split("\n---"):
        chart = first_group(r'^    path: "?(charts/[\w-]+)', child)
        if "\nkind: Application\n" not in child or not chart:
            continue
        values = first_group(r"^      values: \|.*\n((?:(?: {8}.*)?\n)*)", child + "\n")
        (checkout.parent / "values.yaml").write_text(textwrap.dedent(values))
        ran = run(f"helm template {first_group(r'^  name: (.+)', child)} {chart} -f ../values.yaml", checkout)
        wall += ran.wall
        rendered += ran.code == 0
    require(rendered >= 60, f"Helm to render at least 60 applications, not {rendered}")
    return wall


def helm(work: Path) -> float:
    return helm_on_one_side(work / "base") + helm_on_one_side(work / "head")


def compare(work: Path) -> None:
    source = os.environ.get("GOVUK_HELM_CHARTS", UPSTREAM)
    for step in (f"-c init.defaultBranch=main clone -q --no-checkout {source} head", f"-C head checkout -q {COMMIT}", "-C head worktree add -q ../base HEAD~1"):
        require(run(f"git {step}", work).code == 0, f"git {step} to succeed")
    (work / "root.json").write_text(json.dumps(ROOT))

    wall = alternate(ROUNDS, {"riskgate diff": partial(riskgate, work), "helm template": partial(helm, work)})
    for name, seconds in wall.items():
        show(f"Wall time: {name}", seconds, "s")
    show("helm template / riskgate diff", ratios(wall["helm template"], wall["riskgate diff"]), target=(5, math.inf))
