"""Runs the comparisons that its arguments name, or all, and exits 1 if a target is missed."""
import sys
import tempfile
from pathlib import Path

import alerts
import check
import diff
import govuk
import growth
import guard
import home_ops
import measure
import memory
import record
import stress
import webhook

COMPARISONS = {
    "webhook": webhook.compare,
    "guard": guard.compare,
    "memory": memory.compare,
    "record": record.compare,
    "stress": stress.compare,
    "check": check.compare,
    "diff": diff.compare,
    "govuk": govuk.compare,
    "home-ops": home_ops.compare,
    "growth": growth.compare,
    "alerts": alerts.compare,
}


def main(names: list[str]) -> int:
    measure.require(set(names) <= set(COMPARISONS), f"some of: {', '.join(COMPARISONS)}")
    for name in names or COMPARISONS:
        print(f"\n{name}: median (least to most of the rounds)")
        with tempfile.TemporaryDirectory() as work:
            COMPARISONS[name](Path(work))
    return 1 if measure.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
