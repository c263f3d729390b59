"""What the comparisons share: running programs, alternating rounds, and printing ratios."""
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
PROJECT = Path(__file__).resolve().parent.parent
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.lower().endswith("_proxy") and not name.startswith(("RISKGATE_", "RUST_LOG"))}
missed: list[str] = []


@dataclass
class Run:
    code: int
    output: str
    cpu: float
    wall: float


def require(holds: object, what: str) -> None:
    """A wrong answer ends the run: its speed would mean nothing."""
    if not holds:
        raise SystemExit(f"error: expected {what}")


def run(command: str, folder: Path, with_stderr: bool = False) -> Run:
    """Runs a command to its end. CPU is user and system time, its children's included."""
    started = time.perf_counter()
    stderr = subprocess.STDOUT if with_stderr else None
    with subprocess.Popen(command.split(), cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=stderr, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    return Run(os.waitstatus_to_exitcode(status), output, usage.ru_utime + usage.ru_stime, time.perf_counter() - started)


def run_with_peak(command: str, folder: Path, with_stderr: bool = False) -> tuple[Run, float]:
    """With its peak memory in MiB. The command must exit 0, or GNU time writes more than that."""
    ran = run(f"time --format=%M --output=peak {command}", folder, with_stderr)
    require(ran.code == 0, f"{command} to succeed: {ran.output[-500:]}")
    return ran, int((folder / "peak").read_text()) / 1024


@contextmanager
def background(command: str, folder: Path, **variables: str) -> Iterator[int]:
    """Yields the process id of a server, whose log goes to a file as a container's does."""
    with open(folder / f"{time.monotonic_ns()}.log", "w") as log:
        child = subprocess.Popen(command.split(), cwd=folder, env=ENVIRONMENT | variables, stdout=log, stderr=log)
    try:
        yield child.pid
    finally:
        child.terminate()
        child.wait()


def until(what: str, attempt: Callable[[], T]) -> T:
    deadline = time.monotonic() + 600
    while True:
        try:
            if value := attempt():
                return value
        except OSError:
            pass
        require(time.monotonic() < deadline, what)
        time.sleep(0.2)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def make_certificate(folder: Path) -> None:
    made = run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench"
               " -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt", folder, with_stderr=True)
    require(made.code == 0, f"openssl to make a certificate: {made.output}")


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def commit_all(folder: Path) -> None:
    """Makes `folder` a repository whose branch main has every file in it."""
    for step in ("init -q -b main", "add --all", "-c user.name=bench -c user.email=bench@example.com commit -qm base"):
        require(run(f"git {step}", folder).code == 0, f"git {step} to succeed")


def peak_mib(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def chart_limit_mib() -> int:
    values = (PROJECT / "deploy/chart/values.yaml").read_text()
    limits = re.findall(r"limits:\n +memory: (\d+)Mi", values)
    require(len(limits) == 1, "one memory limit in the chart's values")
    return int(limits[0])


def alternate(rounds: int, sides: dict[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Each side once a round, in an order that reverses, after a round that only warms up."""
    results: dict[str, list[T]] = {name: [] for name in sides}
    for number in range(rounds + 1):
        for name in list(sides)[:: -1 if number % 2 else 1]:
            results[name].append(sides[name]())
    return {name: values[1:] for name, values in results.items()}


def show(label: str, values: Sequence[float], unit: str = "", target: tuple[float, float] | None = None) -> None:
    """Prints the median and the range. The median must be within `target`."""
    median = statistics.median(values)
    line = f"{label:<58}{median:>9.4g} {unit:<4} ({min(values):.4g} to {max(values):.4g})"
    if target:
        met = target[0] <= median <= target[1]
        line += f"  target {target[0]:g} to {target[1]:g}: {'met' if met else 'MISSED'}"
        if not met:
            missed.append(label)
    print(line, flush=True)


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    """Within each round, since the machine's speed drifts between them."""
    return [top / bottom for top, bottom in zip(tops, bottoms)]
