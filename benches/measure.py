"""What the benchmark scripts share: timing a process, finding the binary and printing a table."""

import argparse
import json
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024

Row = dict[str, str | int | float]


@dataclass(frozen=True)
class Run:
    output: str
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    timed_out: bool

    @property
    def report(self) -> Any:  # noqa: ANN401
        return json.loads(self.output)


def run(command: Sequence[str], folder: Path = HERE, codes: Collection[int] = (0,), limit: float | None = None) -> Run:
    """Measures a whole process, which must exit with one of `codes` unless `limit` seconds pass first."""
    print(shlex.join(command), file=sys.stderr)
    with tempfile.TemporaryFile("w+") as stdout:
        started = time.perf_counter()
        try:
            process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout)
        except OSError as error:
            sys.exit(f"cannot run {command[0]}: {error.strerror}")
        alarm = threading.Timer(limit or 0, os.kill, (process.pid, signal.SIGKILL))
        if limit is not None:
            alarm.start()
        _, status, usage = os.wait4(process.pid, 0)
        alarm.cancel()
        wall_seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        output = stdout.read()
    timed_out = limit is not None and process.returncode == -signal.SIGKILL and wall_seconds >= limit
    if process.returncode not in codes and not timed_out:
        sys.exit(f"{command[0]} exited with {process.returncode}\n{output}")
    return Run(output, usage.ru_utime + usage.ru_stime, wall_seconds, usage.ru_maxrss * MAXRSS_UNIT, timed_out)


def best(repeat: int, command: Sequence[str], folder: Path = HERE, codes: Collection[int] = (0,)) -> Run:
    """The fastest of several runs."""
    return min((run(command, folder, codes) for _ in range(repeat)), key=lambda it: it.wall_seconds)


def build_sennit() -> Path:
    build = run(["cargo", "build", "--release", "--bin", "sennit", "--message-format=json-render-diagnostics"])
    messages = map(json.loads, build.output.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeat", type=positive, default=1, metavar="K", help="take the fastest of K runs of each")
    parser.add_argument("--sennit", type=Path, metavar="PATH", help="measure this binary instead of building one")
    return parser


def cpu_model() -> str:
    if sys.platform == "darwin":
        return run(["sysctl", "-n", "machdep.cpu.brand_string"]).output.strip()
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{Decimal(f'{value:#.3g}'):f}"


def print_table(rows: Sequence[Row]) -> None:
    """Prints rows that have the same keys as a Markdown table."""

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return value.replace("|", r"\|")
        return f"{value:,}" if isinstance(value, int) else figure(value)

    lines = [list(rows[0]), ["---"] * len(rows[0]), *([cell(value) for value in row.values()] for row in rows)]
    print("", *(f"| {' | '.join(cells)} |" for cells in lines), sep="\n", flush=True)
