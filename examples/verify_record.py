"""Check an export of riskgate's record. Usage: python3 verify_record.py EXPORT [CHECKPOINT ...],
where a checkpoint is CLUSTER:SEQ:HASH. Prints the newest checkpoint of each record, one to a line.
Exits 1 if a line was edited, dropped or moved, or the export does not hold a given checkpoint.
Exits 2 if the arguments are wrong, or the export cannot be read or has no entry."""

import hashlib
import json
import re
import sys
from pathlib import Path
from typing import NoReturn


def fail(code: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)


def main(path: str, checkpoints: list[str]) -> None:
    for checkpoint in checkpoints:
        if not re.fullmatch(r"\S+:[0-9]+:[0-9a-f]{64}", checkpoint):
            fail(2, f"{checkpoint!r}: not a checkpoint of the form CLUSTER:SEQ:HASH")
    try:
        lines = re.split(rb"\r?\n", Path(path).read_bytes())
    except OSError as error:
        fail(2, f"{path}: cannot be read: {error.strerror}")

    # For each record, the checkpoint of each of its lines.
    records: list[list[str]] = []
    cluster, seq, prev = "", 0, ""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        place = f"{path}:{number}"
        try:
            entry = json.loads(line.decode("utf-8"))
        except ValueError as error:
            fail(1, f"{place}: not JSON in UTF-8: {error}")
        if not isinstance(entry, dict) or not isinstance(entry.get("cluster"), str):
            fail(1, f"{place}: not an entry, as it names no cluster")
        if not records or entry["cluster"] != cluster:
            cluster, seq, prev = entry["cluster"], 0, "0" * 64
            records.append([])
        for field, expected in (("seq", seq), ("prev", prev)):
            found = entry.get(field)
            if type(found) is not type(expected) or found != expected:
                fail(1, f"{place}: {field} is {found!r}, but should be {expected!r}")
        prev = hashlib.sha256(line).hexdigest()
        records[-1].append(f"{cluster}:{seq}:{prev}")
        seq += 1

    for checkpoint in checkpoints:
        if not any(checkpoint in record for record in records):
            fail(1, f"{path}: does not hold the checkpoint {checkpoint}")
    if not records:
        fail(2, f"{path}: has no entry")
    for record in records:
        print(record[-1])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        fail(2, "usage: python3 verify_record.py EXPORT [CHECKPOINT ...]")
    main(sys.argv[1], sys.argv[2:])
