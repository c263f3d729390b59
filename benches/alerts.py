"""What `alerts` costs, and how often and how soon it flags made-up sites."""
import hashlib
import json
import random
import statistics
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from measure import alternate, ratios, require, run, run_with_peak, show

ROUNDS, WINDOW, YEAR = 5, 28, 365
SIMULATED_SITES, PATIENTS = 1_000, (10, 30, 100)
RATE, JUMP = 6.1, 2.4
# The standard deviation of the logarithm of a healthy site's own rate, around the validated one.
SPREAD = 0.2
FIRST_DAY = date(2026, 1, 1)
HEADER = "site,day,alerts,patientDays\n"
SOURCES = "--policy policy.json --log record.jsonl -o json"


def day(number: int) -> date:
    return FIRST_DAY + timedelta(days=number)


def write_fleet(work: Path, sites: Sequence[str]) -> None:
    """A policy with the default alertRate, and a record in which each site runs its one release throughout."""
    work.mkdir()
    table = {"outcome": "Deterioration", "rows": [{"threshold": 0.8, "alertsPer100PatientDays": RATE}]}
    releases = [{"name": "R-1", "modelVersion": "m", "operatingPoints": table}]
    spec = {"channels": {"prod": {}}, "sites": {site: {} for site in sites}, "releases": releases}
    (work / "policy.json").write_text(json.dumps({"spec": spec}))

    start, end = (f"{day(number)}T00:00:00Z" for number in (0, WINDOW + YEAR))
    period = {"message": "period", "timestamp": start, "from": start, "name": "risk", "model_version": "m", "threshold": 0.8}
    entries = [period | {"namespace": site, "uid": site, "site": site, "policy_digest": "sha256:0"} for site in sites]
    entries.append({"message": "look", "timestamp": end, "namespaces": ["*"], "from": start, "until": end})
    prev = "0" * 64
    with open(work / "record.jsonl", "w") as record:
        for seq, entry in enumerate(entries):
            line = json.dumps(entry | {"version": 1, "cluster": "made-up", "seq": seq, "prev": prev})
            prev = hashlib.sha256(line.encode()).hexdigest()
            print(line, file=record)


def draw(rng: random.Random, mean: float, dispersion: float) -> int:
    """A negative binomial count: Poisson's, with a mean that itself varies from day to day."""
    left = rng.gammavariate(mean / (dispersion - 1), dispersion - 1)
    count = 0
    while (left := left - rng.expovariate(1)) > 0:
        count += 1
    return count


def days_to_flag(work: Path, factor: float, dispersion: float, spread: float) -> dict[int, list[int | None]]:
    """By size of site. After a healthy window the rate is `factor` times as high, and the command runs on each day of a year."""
    rng = random.Random(1)
    sites = {f"site-{patients}-{number}": patients for patients in PATIENTS for number in range(SIMULATED_SITES)}
    write_fleet(work, list(sites))
    own_rates = {site: RATE / 100 * rng.lognormvariate(0, spread) for site in sites}
    flagged: dict[str, int] = {}
    for number in range(WINDOW + YEAR):
        with open(work / f"{number}.csv", "w") as counts:
            counts.write(HEADER)
            for name, patients in sites.items():
                mean = patients * own_rates[name] * (factor if number >= WINDOW else 1)
                counts.write(f"{name},{day(number)},{draw(rng, mean, dispersion)},{patients}\n")
        if number < WINDOW:
            continue
        files = " ".join(f"{number - back}.csv" for back in range(WINDOW))
        ran = run(f"riskgate alerts {files} {SOURCES} --until {day(number)}", work)
        require(ran.code in (0, 1), "every site to be compared")
        for site in json.loads(ran.output)["sites"]:
            require(site["patientDays"] == WINDOW * sites[site["site"]], "every day to be compared")
            if site["state"] == "above" or (site["state"] == "below" and factor == 1):
                flagged.setdefault(site["site"], number - WINDOW + 1)
    return {size: [flagged.get(site) for site, patients in sites.items() if patients == size] for size in PATIENTS}


def percent_flagged(days: Sequence[int | None]) -> float:
    return 100 * sum(found is not None for found in days) / len(days)


def simulate(work: Path) -> None:
    for dispersion, spread, target in ((2, SPREAD, (2.0, 4.0)), (2, 0, None), (4, SPREAD, None)):
        healthy = days_to_flag(work / f"healthy-{dispersion}-{spread}", 1, dispersion, spread)
        of_all = [found for days in healthy.values() for found in days]
        show(f"Healthy sites flagged in a year: dispersion {dispersion}, spread {spread}", [percent_flagged(of_all)], "%", target)
        for patients, days in healthy.items():
            show(f"  of {patients} patients", [percent_flagged(days)], "%")
    for patients, days in days_to_flag(work / "jump", JUMP, 2, 0).items():
        known = [found or YEAR + 1 for found in days]
        show(f"Days to flag {JUMP} times the rate, at {patients} patients", known, "days", (21, 27) if patients == 30 else None)
        show("  by when nine in ten are flagged", [statistics.quantiles(known, n=10)[-1]], "days")


def write_a_year(work: Path, count: int) -> None:
    rng, sites = random.Random(2), [f"site-{number}" for number in range(count)]
    write_fleet(work, sites)
    with open(work / "counts.csv", "w") as counts:
        counts.write(HEADER)
        for number in range(YEAR):
            today = day(number)
            counts.writelines(f"{site},{today},{rng.randrange(5)},{rng.randrange(250, 350) / 10}\n" for site in sites)


def cpu_and_peak(work: Path, count: int) -> tuple[float, float]:
    ran, peak = run_with_peak(f"riskgate alerts counts.csv {SOURCES} --until {day(YEAR - 1)}", work)
    require(len(json.loads(ran.output)["sites"]) == count, f"{count} sites")
    return ran.cpu, peak


def seconds_to_refuse(work: Path) -> float:
    ran = run(f"riskgate alerts /dev/zero {SOURCES}", work, with_stderr=True)
    require(ran.code == 2 and "larger than the limit" in ran.output, "an endless file to be refused")
    return ran.wall


def compare(work: Path) -> None:
    for count in (1_000, 10_000):
        write_a_year(work / str(count), count)
    rounds = alternate(ROUNDS, {str(count): partial(cpu_and_peak, work / str(count), count) for count in (1_000, 10_000)})
    small, large = ([cpu for cpu, _ in rounds[count]] for count in ("1000", "10000"))
    show("CPU: a year of counts of 1,000 sites", small, "s", target=(0, 1))
    show("  peak memory", [peak for _, peak in rounds["1000"]], "MiB", target=(0, 128))
    show("  10,000 sites / that CPU", ratios(large, small), target=(0, 13))
    show("  their peak memory", [peak for _, peak in rounds["10000"]], "MiB")
    show("Wall time to refuse an endless file", [seconds_to_refuse(work / "1000") for _ in range(ROUNDS)], "s", target=(0, 2))
    simulate(work)
