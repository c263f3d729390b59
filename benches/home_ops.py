"""CPU of `riskgate diff` for a one-line commit to onedr0p/home-ops, a Flux repository of 146 applications.

HOME_OPS can name a clone to use in place of GitHub.
"""
import json
import os
from functools import partial
from pathlib import Path

from measure import Run, alternate, require, run, show

ROUNDS = 3
UPSTREAM = "https://github.com/onedr0p/home-ops"
COMMIT = "d9078e4dd5"


def riskgate(checkout: Path) -> Run:
    ran = run(f"riskgate diff --base HEAD~1 --strict=false --repo-url {UPSTREAM} -o json", checkout)
    changed = [each["name"] for each in json.loads(ran.output)["applications"] if each["status"] == "changed"]
    require(changed == ["konflate"], f"one application to change, not {changed}")
    return ran


def compare(work: Path) -> None:
    source = os.environ.get("HOME_OPS", UPSTREAM)
    for step in (f"-c init.defaultBranch=main clone -q --no-checkout {source} head", f"-C head checkout -q {COMMIT}"):
        require(run(f"git {step}", work).code == 0, f"git {step} to succeed")
    runs = alternate(ROUNDS, {"riskgate": partial(riskgate, work / "head")})["riskgate"]
    show("CPU: riskgate diff", [ran.cpu for ran in runs], "s")
    show("Wall time: riskgate diff", [ran.wall for ran in runs], "s")
