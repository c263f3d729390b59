"""CPU of `riskgate check`, conftest and the Kyverno CLI on the same manifests."""
import math
from functools import partial
from pathlib import Path

import workload
from measure import PROJECT, alternate, ratios, require, run, show

ROUNDS, RUNTIMES = 5, 1000


def riskgate(folder: Path, manifests: int) -> float:
    ran = run("riskgate check --policy policy.json --observed observed.json manifests", folder)
    right = ran.output.count("error[threshold-range]") == manifests // 10 and ran.output.count(": drift ") == 2 * manifests
    require(ran.code == 1 and right, "riskgate to deny every tenth monitor and to find two drifts in each")
    return ran.cpu


def conftest(folder: Path, manifests: int) -> float:
    ran = run(f"conftest test --no-color -p {PROJECT}/benches/peers/conftest -d opa-data manifests", folder)
    right = ran.output.count("FAIL - ") == manifests // 10 and ran.output.count("WARN - ") >= 2 * manifests
    require(ran.code == 1 and right, "conftest to deny every tenth monitor and to find two drifts in each")
    return ran.cpu


def kyverno(folder: Path, manifests: int) -> float:
    ran = run(f"kyverno apply {PROJECT}/benches/peers/kyverno.yaml --resource manifests", folder, with_stderr=True)
    right = f"pass: {manifests - manifests // 10}, fail: {manifests // 10}," in ran.output
    require(ran.code == 1 and right, f"Kyverno to deny every tenth monitor: {ran.output[-500:]}")
    return ran.cpu


def compare(work: Path) -> None:
    for manifests in (5000, 50000):
        workload.write(work / str(manifests), RUNTIMES, manifests)
    cpu = alternate(ROUNDS, {
        "conftest, 5,000": partial(conftest, work / "5000", 5000),
        "kyverno, 5,000": partial(kyverno, work / "5000", 5000),
        "riskgate, 5,000": partial(riskgate, work / "5000", 5000),
        "riskgate, 50,000": partial(riskgate, work / "50000", 50000),
    })
    for name, seconds in cpu.items():
        show(f"CPU: {name} manifests", seconds, "s")
    show("conftest / riskgate", ratios(cpu["conftest, 5,000"], cpu["riskgate, 5,000"]), target=(30, math.inf))
    show("kyverno / riskgate", ratios(cpu["kyverno, 5,000"], cpu["riskgate, 5,000"]))
    show("50,000 manifests / 5,000", ratios(cpu["riskgate, 50,000"], cpu["riskgate, 5,000"]), target=(0, 13))
