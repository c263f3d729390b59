"""`riskgate diff` of a change to one application among 70, against rendering them all on both sides."""
import json
import math
import shutil
from functools import partial
from pathlib import Path

from measure import PROJECT, alternate, commit_all, ratios, require, run, show

ROUNDS = 5
SITES = [f"site-{number}" for number in range(70)]
TOP = "examples/gitops"


def riskgate(head: Path) -> float:
    ran = run("riskgate diff --base main --policy policy.yaml --repo-url https://git.example/hospital/cd.git -o json", head)
    applications = json.loads(ran.output)["applications"]
    changed = [each["name"] for each in applications if each["status"] != "unchanged"]
    require(ran.code == 0 and changed == ["site-7"] and len(applications) == 71, f"only site-7 to change, not {changed}")
    return ran.wall


def helm(base: Path, head: Path) -> float:
    wall, changed = 0.0, []
    for site in SITES:
        command = f"helm template {site} runtime -n {site} -f values/base.yaml -f values/env/prod.yaml -f values/sites/{site}.yaml"
        before, after = run(command, base / TOP), run(command, head / TOP)
        wall += before.wall + after.wall
        require(before.code == after.code == 0, f"Helm to render {site}")
        if before.output != after.output:
            changed.append(site)
    require(changed == ["site-7"], f"Helm to find only site-7 changed, not {changed}")
    return wall


def compare(work: Path) -> None:
    base, head = work / "base", work / "head"
    shutil.copytree(PROJECT / TOP, base / TOP)
    (base / TOP / "apps/values.yaml").write_text(json.dumps({"sites": [{"name": site, "environment": "prod"} for site in SITES]}))
    for site in SITES:
        (base / TOP / f"values/sites/{site}.yaml").write_text(f"siteId: {site}\n")
    shutil.copy(PROJECT / "examples/demo-policy.yaml", base / "policy.yaml")
    shutil.copytree(base, head)
    commit_all(head)
    (head / TOP / "values/sites/site-7.yaml").write_text("siteId: site-7\nreplicas: 3\n")

    wall = alternate(ROUNDS, {"riskgate diff": partial(riskgate, head), "helm template, 140 times": partial(helm, base, head)})
    for name, seconds in wall.items():
        show(f"Wall time: {name}", seconds, "s")
    show("helm template / riskgate diff", ratios(wall["helm template, 140 times"], wall["riskgate diff"]), target=(5, math.inf))
