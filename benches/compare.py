#!/usr/bin/env python3
"""Measures Sennit against SPIN, Z3's Spacer and its own --plain mode, and prints Markdown tables.

SPIN needs `spin` and `gcc`. Spacer needs the program `z3`, which `pip install z3-solver` provides.
"""

import argparse
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import horn
import promela
from measure import HERE, Row, Run, argument_parser, best, build_sennit, cpu_model, figure, print_table, run

SPIN_MODES = {"depth-first": [], "breadth-first": ["-DBFS"]}
SPIN_GENERATE = ["spin", "-a", "twin.pml"]
SPIN_COMPILE = ["gcc", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DMEMLIM=12000", "-o", "pan", "pan.c"]
SPIN_SEARCH = ["./pan", "-n", "-E"]
SPIN_LARGE_TABLES = ["-w24", "-m3100000"]
SPACER_MODES = {"": [], ", global guidance": ["fp.spacer.global=true"]}
# Runs of a few milliseconds are repeated at least this often.
SHORT_RUNS = 5
PROOF_TIME_LIMIT = "10s"
VERDICT_CODES = (0, 1, 3)


@dataclass(frozen=True)
class Case:
    model: str
    size: int | None = None
    behaviour: str | None = None
    # The machine that the behaviour is about, unless that is the file's last.
    alone: str | None = None
    arguments: Sequence[str] = ()
    has_bug: bool = False

    def command(self, verb: str) -> list[str]:
        file = next((HERE / "models").rglob(f"{self.model}.snt")).relative_to(HERE)
        size = [f"-DN={self.size}"] if self.size else []
        bug = ["-DBUG=true"] if self.has_bug else []
        behaviour = ["-m", self.behaviour] if self.behaviour else []
        return [verb, str(file), *size, *bug, *behaviour, *self.arguments, "--json"]

    def heading(self) -> Row:
        return {"Model": self.model, "N": self.size or ""}


@dataclass(frozen=True)
class SpacerLimit:
    amount: float
    is_relative: bool

    @staticmethod
    def parse(text: str) -> "SpacerLimit":
        if not re.fullmatch("[1-9][0-9]*x?", text):
            raise argparse.ArgumentTypeError("expected seconds, such as 30, or a multiple of our time, such as 20x")
        return SpacerLimit(int(text.removesuffix("x")), text.endswith("x"))

    def seconds(self, ours: Run) -> float:
        return self.amount * (ours.wall_seconds if self.is_relative else 1)


@dataclass(frozen=True)
class Bench:
    sennit: Path
    repeat: int
    spacer_limit: SpacerLimit
    scratch: Path

    def explore(self, case: Case, *options: str, threads: int = 1, at_least: int = 1) -> Run:
        command = [str(self.sennit), *case.command("explore"), *options, f"--threads={threads}", "--time-limit=none"]
        return best(max(self.repeat, at_least), command)

    def check(self, case: Case, time_limit: str = PROOF_TIME_LIMIT) -> tuple[str, Run]:
        """Stops the benchmark at a wrong verdict."""
        command = [str(self.sennit), *case.command("check"), "--threads=1", f"--time-limit={time_limit}"]
        done = best(self.repeat, command, codes=VERDICT_CODES)
        (verdict,) = (check["verdict"] for check in done.report["checks"])
        if verdict == ("holds" if case.has_bug else "fails"):
            sys.exit(f"{case.model}: the verdict `{verdict}` is wrong")
        return verdict, done

    def spin(self, case: Case, states: int, compiler: Sequence[str], tables: Sequence[str]) -> list[Run]:
        """Generates, compiles and runs SPIN's verifier, which must find `states`."""
        assert case.size
        (self.scratch / "twin.pml").write_text(promela.TWINS[case.model](case.size).promela())
        building = [run(command, self.scratch) for command in (SPIN_GENERATE, [*SPIN_COMPILE, *compiler])]
        search = best(self.repeat, [*SPIN_SEARCH, *tables], self.scratch)
        stored = re.search(r"(\S+) states, stored", search.output)
        if stored is None or "errors: 0" not in search.output or float(stored[1]) != states:
            sys.exit(f"{case.model}: SPIN does not confirm {states} states without errors\n{search.output}")
        return [*building, search]

    def spacer(self, case: Case, limit: float) -> tuple[str, Run]:
        """Spacer's fastest way to the answer. Each way gets only the time that the best so far took."""
        assert case.size
        runs = {}
        for encoding, text in horn.encodings(case.model, case.size, case.has_bug).items():
            (self.scratch / "twin.smt2").write_text(text)
            for mode, flags in SPACER_MODES.items():
                done = runs[encoding + mode] = run(["z3", *flags, "twin.smt2"], self.scratch, limit=limit)
                if not done.timed_out and done.output.strip() != ("unsat" if case.has_bug else "sat"):
                    sys.exit(f"{case.model}: Spacer answers {done.output}")
                limit = min(limit, done.wall_seconds)
        return min(runs.items(), key=lambda item: (item[1].timed_out, item[1].cpu_seconds))


def against_spin(bench: Bench, case: Case) -> Row:
    one, two = bench.explore(case), bench.explore(case, threads=2)
    states = one.report["states"]
    if two.report["states"] != states:
        sys.exit(f"{case.model}: one thread finds {states} states, but two find {two.report['states']}")
    searches = {
        mode: bench.spin(case, states, ["-O3", *flags], SPIN_LARGE_TABLES)[-1] for mode, flags in SPIN_MODES.items()
    }
    mode, spin = min(searches.items(), key=lambda item: item[1].cpu_seconds)
    return case.heading() | {
        "States": states,
        "SPIN, s": spin.cpu_seconds,
        "Its mode": mode,
        "One thread, s": one.cpu_seconds,
        "Speed-up": spin.cpu_seconds / one.cpu_seconds,
        "Two threads, wall s": two.wall_seconds,
        "Speed-up on two": spin.cpu_seconds / two.wall_seconds,
        "Bytes a state": max(one.peak_bytes, two.peak_bytes) / states,
        "SPIN's bytes": min(search.peak_bytes for search in searches.values()) / states,
    }


def first_answer(bench: Bench, case: Case) -> Row:
    ours = bench.explore(case, at_least=SHORT_RUNS)
    spin = sum(stage.cpu_seconds for stage in bench.spin(case, ours.report["states"], ["-O0"], ["-w16"]))
    return case.heading() | {"Sennit, s": ours.cpu_seconds, "SPIN, s": spin, "Speed-up": spin / ours.cpu_seconds}


def large_search(bench: Bench, case: Case) -> Row:
    verdict, done = bench.check(case, time_limit="2min")
    states = done.report["checks"][0]["states"]
    return case.heading() | {
        "Options": " ".join(f"`{argument}`" for argument in case.arguments),
        "Verdict": verdict,
        "States": states,
        "Time, s": done.cpu_seconds,
        "Memory, MB": done.peak_bytes / 1e6,
        "Bytes a state": done.peak_bytes / states,
    }


def against_plain(bench: Bench, case: Case) -> Row:
    one, two, plain = bench.explore(case), bench.explore(case, threads=2), bench.explore(case, "--plain")
    return case.heading() | {
        "States": one.report["states"],
        "`--plain`, s": plain.cpu_seconds,
        "One thread, s": one.cpu_seconds,
        "Speed-up": plain.cpu_seconds / one.cpu_seconds,
        "Two threads, wall s": two.wall_seconds,
        "Questions": one.report["questions"],
        "For Z3": one.report["solver_calls"],
    }


def step_cost(bench: Bench, case: Case) -> Row:
    """Compares the case with its model alone or, if it is the model alone, with the size two below."""
    assert case.size
    base = replace(case, behaviour=case.alone) if case.behaviour else replace(case, size=case.size - 2)
    reports = (bench.explore(it, at_least=3).report for it in (base, case))
    base_cost, cost = (report["seconds"] / report["steps"] * 1e6 for report in reports)
    return case.heading() | {
        "Behaviour": f"`{case.behaviour}`" if case.behaviour else "the model alone",
        "µs a step": cost,
        "Against": "the model alone" if case.behaviour else f"N = {base.size}",
        "Its µs a step": base_cost,
        "Ratio": cost / base_cost,
    }


def against_spacer(bench: Bench, case: Case) -> Row:
    verdict, ours = bench.check(case, time_limit="1min")
    row = case.heading() | {"Bug": "yes" if case.has_bug else "no", "Verdict": verdict, "Sennit, s": ours.cpu_seconds}
    if verdict == "inconclusive":
        return row | dict.fromkeys(["Spacer, s", "Its encoding", "Speed-up"], "")
    encoding, spacer = bench.spacer(case, bench.spacer_limit.seconds(ours))
    over = "over " if spacer.timed_out else ""
    return row | {
        "Spacer, s": over + figure(spacer.cpu_seconds),
        "Its encoding": "" if spacer.timed_out else encoding,
        "Speed-up": over + figure(spacer.cpu_seconds / ours.cpu_seconds),
    }


def with_and_without_bug(bench: Bench, case: Case) -> Row:
    (verdict, right), (bug_verdict, buggy) = (bench.check(replace(case, has_bug=it)) for it in (False, True))
    return {
        "Model": case.model,
        "Verdict": verdict,
        "Time, s": right.cpu_seconds,
        "With the bug": bug_verdict,
        "Its time, s": buggy.cpu_seconds,
    }


def mean_speed_up(rows: Sequence[Row]) -> str:
    mean = statistics.geometric_mean(float(row["Speed-up"]) for row in rows)
    return f"The geometric mean of the speed-ups on one thread is {figure(mean)}."


def score(rows: Sequence[Row]) -> str:
    proved = sum(row["Verdict"] == "holds" for row in rows)
    refuted = sum(row["With the bug"] == "fails" for row in rows)
    return f"Of {len(rows)} models, {proved} are proved, and the bug is found in {refuted}."


@dataclass(frozen=True)
class Group:
    caption: str
    measure: Callable[[Bench, Case], Row]
    cases: Sequence[Case]
    summary: Callable[[Sequence[Row]], str] | None = None


def sized(**sizes: int) -> list[Case]:
    return [Case(model, size) for model, size in sizes.items()]


GROUPS = {
    "finite": Group(
        "Our whole process against SPIN's search alone, in its faster mode; its memory in its leaner mode.",
        against_spin,
        sized(twophase=9, philosophers=17, peterson=5, gobackn=3),
        mean_speed_up,
    ),
    "styles": Group(
        "Finite models in other styles, measured as the group `finite` is.",
        against_spin,
        sized(paxos=4, broker=4, banker=6, railway=32, factory=6),
        mean_speed_up,
    ),
    "symbolic": Group(
        "Exact exploration against `--plain`, which sends every question to Z3, at sizes that it does in a minute.",
        against_plain,
        [
            Case("fischer", 5),
            Case("auction", 3, "Auction || Contested"),
            Case("abp", 44, "Buffer ~> Protocol"),
            Case("kvstore", 4, "Store ~> CachedStore"),
            Case("margin", 7),
        ],
    ),
    "unseen_finite": Group(
        "A finite model that Sennit was not tuned to, measured as the group `finite` is.",
        against_spin,
        sized(coherence=4),
    ),
    "unseen_symbolic": Group(
        "A symbolic model that Sennit was not tuned to, measured as the group `symbolic` is.",
        against_plain,
        sized(traingate=4),
    ),
    "startup": Group(
        "A small model, against SPIN's generating, compiling without optimisation, and running.",
        first_answer,
        sized(twophase=3),
    ),
    "large": Group(
        "`check` on large models.",
        large_search,
        [Case("twophase", 10), Case("twophase", 10, arguments=["--memory-limit=200MB"]), Case("fischer", 8)],
    ),
    "steps": Group(
        "The cost of a step, from the time that the search reports: as a model grows, and under an operator.",
        step_cost,
        [
            Case("fischer", 6),
            Case("twophase", 8, "TwoPhase || (...; prepare(0) -> commit; ...)"),
            Case("auction", 5, "Auction || Contested", alone="Auction"),
            Case("twophase", 8, "TwoPhase ~> TwoPhase"),
            Case("kvstore", 6, "Store ~> CachedStore"),
        ],
    ),
    "proofs": Group(
        "`check` against the fastest of Spacer's encodings and modes. \"Over\" marks a timeout in all of them.",
        against_spacer,
        [
            replace(case, has_bug=has_bug)
            for case in sized(bakery=5, ticket=5, buffer=5, fischer=6, kvstore=4, margin=4)
            for has_bug in (False, True)
        ],
    ),
    "unbounded": Group(
        f"Models that exact search never closes, with {PROOF_TIME_LIMIT} for each.",
        with_and_without_bug,
        [Case(path.stem) for path in sorted((HERE / "models/unbounded").glob("*.snt"))],
        score,
    ),
}


def select(text: str) -> list[tuple[str, Case]]:
    if text in GROUPS:
        return [(text, case) for case in GROUPS[text].cases]
    if match := re.fullmatch(r"(?:(\w+):)?(\w+)(?:=([1-9][0-9]*))?", text):
        wanted, model, size = match.groups()
        for name, group in GROUPS.items():
            cases = [case for case in group.cases if case.model == model]
            if cases and wanted in (None, name):
                return [(name, replace(case, size=int(size)) if size else case) for case in cases]
    raise argparse.ArgumentTypeError(f"`{text}` is no group or model; --help lists them")


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    models = {name: dict.fromkeys(case.model for case in group.cases) for name, group in GROUPS.items()}
    parser.epilog = "groups:\n" + "\n".join(f"  {name:15} {' '.join(names)}" for name, names in models.items())
    parser.add_argument(
        "selections",
        nargs="*",
        type=select,
        metavar="GROUP | [GROUP:]MODEL[=N]",
        help="what to measure; a model alone is taken from the first group that has it [default: every group]",
    )
    parser.add_argument(
        "--spacer-limit",
        type=SpacerLimit.parse,
        default="20x",
        metavar="LIMIT",
        help="for each of Spacer's runs: seconds, such as 30, or a multiple of our time [default: 20x]",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    chosen = [pair for selection in arguments.selections or map(select, GROUPS) for pair in selection]
    sennit = (arguments.sennit or build_sennit()).resolve()
    print(f"{cpu_model()}. Times are CPU seconds on one thread unless marked, the best of {arguments.repeat}.")
    print("Memory is the peak resident size.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(sennit, arguments.repeat, arguments.spacer_limit, Path(scratch))
        for name, group in GROUPS.items():
            if rows := [group.measure(bench, case) for owner, case in chosen if owner == name]:
                print(f"\n## {name}\n\n{group.caption}")
                print_table(rows)
                if group.summary:
                    print(f"\n{group.summary(rows)}")


if __name__ == "__main__":
    main()
