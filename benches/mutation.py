"""Measures how many faulty variants of the example models `sennit test` and a generated suite catch.

Usage: mutation.py SENNIT [MUTANTS_PER_MODEL]

A mutant is a model with one small change that `refine --ioco` finds not to conform. `serve` plays it.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
MODELS = {
    "tests/cases/vending.snt": "Vending",
    "examples/locker.snt": "Locker",
    "examples/purpose.snt": "Shop",
    "examples/phases.snt": "Session",
    "examples/features.snt": "Phone",
    "examples/aspect.snt": "LimitedCard",
    "examples/negative_scenario.snt": "CashMachine",
    "examples/file_dialog.snt": "FileDialog",
    "examples/translation.snt": "Version2",
    "examples/protocol.snt": "Protocol",
    "examples/sqlite/sqlite.snt": "Sqlite",
}
CHANGES = [
    (r" >= ", [" > ", " == "]),
    (r" <= ", [" < "]),
    (r" > ", [" >= ", " < "]),
    (r" < ", [" <= ", " > "]),
    (r" == ", [" != ", " >= "]),
    (r" != ", [" == "]),
    (r" && ", [" || "]),
    (r" \|\| ", [" && "]),
    (r" \+= ", [" -= ", " = "]),
    (r" -= ", [" += "]),
    (r" \+ ", [" - "]),
    (r" - ", [" + "]),
    (r"\btrue\b", ["false"]),
    (r"\bfalse\b", ["true"]),
    (r"!(?=\w)", [""]),
    (r"(?<![\w.])\d+(?![\w.])", [r"(\g<0> + 1)", r"(\g<0> - 1)"]),
    (r"(?<=[{;] )(goto \w+|[\w\[\]]+ [-+]?= [^;]+|\w+\.\w+\([^;]*\));", [""]),
]


@dataclass
class Result:
    on_the_fly: bool
    uniform: bool
    suite: bool
    steps: int
    uniform_steps: int
    fewest_steps: int


def variants(text: str) -> Iterator[str]:
    for pattern, replacements in CHANGES:
        for match in re.finditer(pattern, text):
            yield from (text[: match.start()] + match.expand(new) + text[match.end() :] for new in replacements)


class Bench:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def run(self, command: str, served: str | None = None) -> tuple[int, Any]:
        adapter = ["--", self.program, "serve", served, "--seed", "1"] if served else []
        arguments = [self.program, *command.split(), "--json", *adapter]
        done = subprocess.run(arguments, cwd=self.folder, capture_output=True, check=False)
        return done.returncode, json.loads(done.stdout)

    def attack(self, fewest_steps: int) -> Result:
        code, steered = self.run("test model.snt --seed 1", "mutant.snt")
        uniform_code, uniform = self.run("test model.snt --seed 1 --uniform", "mutant.snt")
        suite_code, _ = self.run("run suite.snt", "mutant.snt")
        caught = (code == 1, uniform_code == 1, suite_code == 1)
        return Result(*caught, steered["steps"], uniform["steps"], fewest_steps)

    def measure(self, path: str, machine: str, most: int) -> list[Result]:
        text = re.sub(r"//.*", "", (ROOT / path).read_text())
        text = re.sub(r"(?ms)^check .*?\);$", "", text) + f"\nmachine Subject = {machine};\n"
        (self.folder / "model.snt").write_text(text)
        self.run("generate model.snt --seed 1 -o suite.snt")
        for command in ("test model.snt --seed 1", "run suite.snt"):
            if (outcome := self.run(command, "model.snt"))[0] != 0:
                sys.exit(f"{path} does not pass `{command}` against itself: {outcome}")
        mutants = list(variants(text))
        random.Random(1).shuffle(mutants)
        results: list[Result] = []
        for mutant in mutants:
            if len(results) == most:
                break
            (self.folder / "mutant.snt").write_text(mutant)
            code, refined = self.run("refine model.snt mutant.snt --ioco --time-limit 1s")
            if code == 1:
                trace = refined["checks"][0]["trace"]
                results.append(self.attack(sum(s["action"] != "quiet" and not s.get("internal") for s in trace)))
        return results


def row(name: str, results: list[Result]) -> str:
    caught = [sum(getattr(result, way) for result in results) for way in ("on_the_fly", "suite", "uniform")]
    # A mutant that is missed counts with all the steps that were spent on it.
    ways = ("steps", "uniform_steps", "fewest_steps")
    steps = [[max(1, getattr(result, way)) for result in results] for way in ways]
    means = [f"{mean(each):.1f}" for mean in (statistics.mean, statistics.geometric_mean) for each in steps]
    return "| " + " | ".join(map(str, [name, len(results), *caught, *means])) + " |"


def main() -> None:
    program, most = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 12
    means = "Mean steps | Uniform | Fewest | Geometric mean | Uniform | Fewest"
    print(f"| Model | Mutants | On the fly | Suite | Uniform | {means} |")
    print("| --- " * 11 + "|")
    everything = []
    with tempfile.TemporaryDirectory() as folder:
        for path, machine in MODELS.items():
            results = Bench(program, Path(folder)).measure(path, machine, most)
            everything += results
            print(row(machine, results), flush=True)
    print(row("all", everything))


if __name__ == "__main__":
    main()
