#!/usr/bin/env python3
"""Measures `--method complete` against other tools' suites, and on large random machines.

Prints Markdown tables. Fails if a suite is larger than the best other, or if a mutant passes it.
"""

import argparse
import csv
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inputs import random_mealy
from measure import Run, build_sennit, run

MUTANTS = 600
RANDOM_INPUTS = 78
RANDOM_OUTPUTS = 10

# For each state and input, the output and the target.
Machine = dict[str, dict[str, tuple[str, str]]]
# For each input that a test gives next, the output that it expects and what follows.
Tree = dict[str, tuple[str, "Tree"]]


def generate(sennit: Path, machine: Path, extra_states: int, suite: Path) -> tuple[int, Run]:
    """The inputs and resets of a complete suite, and what making it took."""
    method = ["--method", "complete", "--extra-states", str(extra_states), "--time-limit", "none"]
    done = run([str(sennit), "generate", str(machine), *method, "-o", str(suite), "--json"])
    report = json.loads(done.output)
    return report["tests"] + report["inputs"], done


def read_machine(sennit: Path, path: Path) -> tuple[Machine, str]:
    report = json.loads(run([str(sennit), "fsm", "minimize", str(path), "--json"]).output)
    machine: Machine = {}
    for step in report["steps"]:
        machine.setdefault(step["source"], {})[step["input"]] = step["output"], step["target"]
    return machine, report["start"]


def read_suite(path: Path) -> Tree:
    root: Tree = {}
    for test in json.loads(path.read_text())["tests"]:
        tree = root
        for step in test["steps"]:
            tree = tree.setdefault(step["action"], (step["result"], {}))[1]
    return root


def mutant(machine: Machine, extra_states: int, rng: random.Random) -> Machine:
    """Puts copies of states behind single transitions, and then changes one output or target."""
    changed = {state: dict(row) for state, row in machine.items()}
    row = changed[rng.choice(list(changed))]
    for _ in range(extra_states):
        given, copy = rng.choice(list(row)), f"copy {len(changed)}"
        output, target = row[given]
        row[given] = output, copy
        row = changed[copy] = dict(changed[target])
    given = rng.choice(list(row))
    output, target = row[given]
    row[given] = (output + "'", target) if rng.random() < 0.25 else (output, rng.choice(list(changed)))
    return changed


def are_equivalent(first: Machine, second: Machine, start: str) -> bool:
    stack, seen = [(start, start)], {(start, start)}
    while stack:
        one, other = stack.pop()
        for given, (output, target) in first[one].items():
            answer, successor = second[other][given]
            if answer != output:
                return False
            if (target, successor) not in seen:
                seen.add((target, successor))
                stack.append((target, successor))
    return True


def passes(machine: Machine, start: str, suite: Tree) -> bool:
    stack = [(start, suite)]
    while stack:
        state, tree = stack.pop()
        for given, (expected, rest) in tree.items():
            output, target = machine[state][given]
            if output != expected:
                return False
            stack.append((target, rest))
    return True


def misjudged_mutants(machine: Machine, start: str, extra_states: int, suite: Tree) -> int:
    rng = random.Random(0)
    mutants = (mutant(machine, extra_states, rng) for _ in range(MUTANTS))
    return sum(passes(it, start, suite) != are_equivalent(machine, it, start) for it in mutants)


def best_peers(folder: Path) -> Iterator[dict[str, str]]:
    with (folder / "PEER_SUITES.tsv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["size"] != "-"]
    for case in dict.fromkeys((row["file"], row["extra_states"]) for row in rows):
        alike = (row for row in rows if (row["file"], row["extra_states"]) == case)
        yield min(alike, key=lambda row: int(row["size"]))


def compare_with_peers(sennit: Path, folder: Path, suite: Path) -> bool:
    print("| Machine | States | K | Size | Best other | Its method | Ratio | Seconds | Its seconds | Mutants missed |")
    print("| --- " * 10 + "|")
    ratios, missed = [], []
    for peer in best_peers(folder):
        path, extra_states = folder / peer["file"], int(peer["extra_states"])
        size, done = generate(sennit, path, extra_states, suite)
        ratios.append(size / int(peer["size"]))
        missed.append(misjudged_mutants(*read_machine(sennit, path), extra_states, read_suite(suite)))
        print(
            f"| {path.stem} | {peer['states']} | {extra_states} | {size:,} | {int(peer['size']):,} | {peer['method']} "
            f"| {ratios[-1]:.2f} | {done.cpu_seconds:.2f} | {float(peer['cpu_process_s']):.2f} | {missed[-1]} |"
        )
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}.\n")
    return max(ratios) <= 1 and not any(missed)


def measure_growth(sennit: Path, sizes: list[int], suite: Path) -> None:
    print("| States | Size | Seconds | µs for each step | Memory, MB |\n" + "| --- " * 5 + "|")
    machine = suite.with_name("random.dot")
    for states in sizes:
        machine.write_text(random_mealy(states, RANDOM_INPUTS, RANDOM_OUTPUTS))
        size, done = generate(sennit, machine, 0, suite)
        seconds = done.cpu_seconds
        print(f"| {states:,} | {size:,} | {seconds:.1f} | {seconds / size * 1e6:.1f} | {done.peak_bytes / 1e6:.0f} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds PEER_SUITES.tsv and its machines")
    parser.add_argument("--sennit", type=Path, help="the binary [default: build one]")
    parser.add_argument("--states", type=int, nargs="+", default=[850, 1705, 3410], help="of the random machines")
    arguments = parser.parse_args()
    sennit = (arguments.sennit or build_sennit()).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        suite = Path(scratch) / "suite.json"
        is_best = compare_with_peers(sennit, arguments.folder.resolve(), suite)
        measure_growth(sennit, arguments.states, suite)
    return 0 if is_best else 1


if __name__ == "__main__":
    sys.exit(main())
