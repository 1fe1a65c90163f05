#!/usr/bin/env python3
"""Times every command on a generated input and on one ten times as large, and prints a Markdown table."""

import argparse
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import inputs
from measure import Row, Run, argument_parser, best, build_sennit, cpu_model, print_table, run


@dataclass(frozen=True)
class Input:
    """A file and its smaller size. In a command, N stands for the size."""

    file: str
    write: Callable[[int], str]
    size: int
    unit: str


@dataclass(frozen=True)
class Job:
    command: str
    given: Input
    preparation: str | None = None

    def measure(self, sennit: Path, size: int, repeat: int) -> Run:
        def words(command: str) -> list[str]:
            meanings = {"N": str(size), "sennit": str(sennit)}
            return [str(sennit), *(meanings.get(word, word) for word in shlex.split(command))]

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / self.given.file).write_text(self.given.write(size))
            if self.preparation:
                run(words(self.preparation), folder)
            return best(repeat, words(self.command), folder)


MODEL = Input("model.snt", inputs.workflow, 200, "locations")
COVERED = Input("model.snt", inputs.workflow, 50, "locations")
STEPS = Input("model.snt", lambda _: inputs.workflow(20), 2_000, "steps")
GRAPH = Input("graph.aut", inputs.random_lts, 20_000, "states")
PICTURE = Input("graph.aut", inputs.random_lts, 20, "states")
MEALY = Input("mealy.dot", inputs.random_mealy, 300, "states")
SHEET = Input("tariff.csv", inputs.tariff_sheet, 30, "columns")
DMN = Input("tariff.dmn", inputs.tariff_dmn, 40, "bands of five rules")

COVER = "generate model.snt --seed 1 -o suite.json"
COMPLETE = "generate mealy.dot --method complete -o suite.json"
JOBS = [
    Job("explore model.snt", MODEL),
    Job("explore graph.aut -o out.json", GRAPH),
    Job("explore graph.aut -o out.html", PICTURE),
    Job("explore graph.aut -o out.svg", PICTURE),
    Job("check model.snt", MODEL),
    Job("check graph.aut --that 'bisimilar(graph, graph)'", GRAPH),
    Job("refine model.snt model.snt", MODEL),
    Job("refine graph.aut graph.aut --ioco", GRAPH),
    Job("simulate model.snt --seed 1 --steps N", STEPS),
    Job(COVER, COVERED),
    Job(COMPLETE, MEALY),
    Job("test model.snt --seed 1 --steps N -- sennit serve model.snt", STEPS),
    Job("run suite.json -- sennit serve model.snt", COVERED, COVER),
    Job("run suite.json -- sennit serve mealy.dot", MEALY, COMPLETE),
    Job("convert graph.aut out.dot", GRAPH),
    Job("convert graph.aut out.snt", replace(GRAPH, size=2_000)),
    Job("convert tariff.csv out.snt", SHEET),
    Job("convert model.snt out.xlsx", MODEL),
    Job("convert tariff.dmn out.snt", DMN),
    Job("table check tariff.csv", SHEET),
    Job("table check tariff.dmn", DMN),
    Job("""table eval tariff.dmn --input '{"grams": 395, "zone": "C"}'""", DMN),
    Job("fsm info mealy.dot", MEALY),
    Job("fsm minimize mealy.dot -o out.dot", MEALY),
    Job("fsm identify mealy.dot", MEALY),
    Job("fsm transfer mealy.dot --to s1", MEALY),
]


def row(job: Job, sennit: Path, repeat: int) -> Row:
    size = job.given.size
    small, large = (job.measure(sennit, it, repeat) for it in (size, 10 * size))
    return {
        "Command": f"`{job.command}`",
        "N": f"{size:,} {job.given.unit}",
        "At N, s": small.cpu_seconds,
        "At 10 N, s": large.cpu_seconds,
        "Growth": large.cpu_seconds / small.cpu_seconds,
        "At 10 N, MB": large.peak_bytes / 1e6,
    }


def select(start: str) -> list[Job]:
    if jobs := [job for job in JOBS if job.command.startswith(start)]:
        return jobs
    raise argparse.ArgumentTypeError(f"no command starts with `{start}`")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("selections", nargs="*", type=select, metavar="COMMAND", help="such as fsm [default: all]")
    arguments = parser.parse_args()
    sennit = (arguments.sennit or build_sennit()).resolve()
    print(f"{cpu_model()}. Times are CPU seconds, an adapter's included, the best of {arguments.repeat}.")
    print("Memory is the peak resident size, and never reads lower than this script's own.")
    print_table([row(job, sennit, arguments.repeat) for jobs in arguments.selections or [JOBS] for job in jobs])


if __name__ == "__main__":
    main()
