#!/usr/bin/env python3
"""Checks a Sennit binary against a folder of models and third-party files whose answers are known.

To add a group, write a function that yields its cases, and list it in GROUPS.
"""

import argparse
import csv
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

CHECK = re.compile(r"^check \w+:", re.MULTILINE)
SECONDS_PER_CASE = 300
SMALL_BYTES = 200_000
# The fields of `fsm info`, each with its column of expected values.
FIGURES = {"start": "initial", "states": "reachable_states", "components": "sccs", "tour": "tour_with_resets"}
FIGURES |= {name: name for name in ("transitions", "inputs", "outputs", "minimal_states")}
FIGURES |= {name: name for name in ("deterministic", "observable", "complete", "strongly_connected")}
# The vendors' DMN files that have something other than just gaps: the exit code, and the findings or refused decisions.
VENDORS = {
    "dmncheck_dish": (1, {"gap", "overlap"}),
    "dmnscala_routingRules": (0, set()),
    "kogito_Prequalification": (2, {"Loan Payment", "gap"}),
}

Report = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A command, its exit code, and what must be read from its JSON."""

    arguments: list[str | Path]
    code: int
    read: Callable[[Report], object]
    expected: object

    def problem(self, sennit: Path) -> str | None:
        command = [sennit, "--json", *self.arguments]
        try:
            run = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_PER_CASE, check=False)
        except subprocess.TimeoutExpired:
            return f"no answer in {SECONDS_PER_CASE} s"
        if run.returncode != self.code:
            return f"exit code {run.returncode}, not {self.code}\n{run.stdout}{run.stderr}"
        found = self.read(json.loads(run.stdout))
        return None if found == self.expected else f"found {found}, not {self.expected}"


@dataclass(frozen=True)
class Folders:
    given: Path
    scratch: Path


def verdicts(report: Report) -> list[str]:
    return [check["verdict"] for check in report["checks"]]


def distinct_verdicts(report: Report) -> set[str]:
    return set(verdicts(report))


def failures_have_traces(report: Report) -> bool:
    return all(check["trace"] for check in report["checks"] if check["verdict"] == "fails")


def size(report: Report) -> list[str]:
    return [str(report["states"]), str(report["steps"])]


def figures(report: Report) -> list[str]:
    return [{"True": "yes", "False": "no"}.get(str(report[field]), str(report[field])) for field in FIGURES]


def names_probability(report: Report) -> bool:
    return "probabilistic" in report["errors"][0]["message"]


def expected_rows(folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    with (folder / "EXPECTED.tsv").open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", restval=""):
            yield folder / row["file"], row


def checks_hold_and_fail_when_negated(folders: Folders) -> Iterator[Case]:
    for model in sorted((folders.given / "cases").glob("*.snt")):
        negated = folders.scratch / model.name
        text, checks = CHECK.subn(r"\g<0> !", model.read_text())
        negated.write_text(text)
        for flags in [], ["--plain"]:
            yield Case(["check", model, *flags], 0, verdicts, ["holds"] * checks)
            yield Case(["check", negated, *flags], 1, verdicts, ["fails"] * checks)


def symbolic_benchmarks(folders: Folders) -> Iterator[Case]:
    for name in "fischer", "auction", "abp":
        model = folders.given / "bench/symbolic" / f"{name}.snt"
        yield Case(["check", model, "--time-limit", "5min"], 0, distinct_verdicts, {"holds"})
        yield Case(["check", model, "-D", "BUG=true"], 1, failures_have_traces, True)


def graphs_have_their_sizes_and_refine_themselves(folders: Folders) -> Iterator[Case]:
    for kind, steps in ("mealy", "transitions"), ("aut", "reachable_transitions"):
        for graph, row in expected_rows(folders.given / "corpus" / kind):
            if "probabilistic" in row.get("note", ""):
                yield Case(["explore", graph], 2, names_probability, True)
            else:
                yield Case(["explore", graph], 0, size, [row["reachable_states"], row[steps]])
                yield Case(["refine", graph, graph], 0, verdicts, ["holds"])


def tls_servers_differ(folders: Folders) -> Iterator[Case]:
    mealy = folders.given / "corpus/mealy"
    openssl, nss = mealy / "tls_openssl_1_0_2_server.dot", mealy / "tls_nss_3_17_4_server.dot"
    yield Case(["refine", openssl, nss], 1, failures_have_traces, True)


def mealy_machines_have_their_figures(folders: Folders) -> Iterator[Case]:
    for graph, row in expected_rows(folders.given / "corpus/mealy"):
        yield Case(["fsm", "info", graph], 0, figures, [row[column] for column in FIGURES.values()])


def kiss_machines_have_their_sizes(folders: Folders) -> Iterator[Case]:
    for table, row in expected_rows(folders.given / "corpus/kiss"):
        for command in ["explore"], ["fsm", "info"]:
            yield Case([*command, table], 0, itemgetter("states"), int(row["reachable_states"]))


def tables_are_machines(folders: Folders) -> Iterator[Case]:
    tables = folders.given / "tables"
    yield Case(["check", tables / "thesis.snt"], 0, distinct_verdicts, {"holds"})
    size = itemgetter("tables", "rules")
    yield Case(["convert", tables / "coffee_4_2.aut", folders.scratch / "coffee.csv"], 0, size, (8, 16))


def small_graphs_become_tables(folders: Folders) -> Iterator[Case]:
    for kind, extension in ("mealy", "xlsx"), ("aut", "csv"), ("kiss", "md"):
        for graph, row in expected_rows(folders.given / "corpus" / kind):
            if graph.stat().st_size < SMALL_BYTES and "probabilistic" not in row.get("note", ""):
                yield Case(["convert", graph, folders.scratch / f"tables.{extension}"], 0, itemgetter("proof"), "steps")


def kit_value(node: ElementTree.Element) -> object:
    """What a node of a test of the DMN Technology Compatibility Kit holds."""
    if (items := node.find("{*}list")) is not None:
        return [kit_value(item) for item in items]
    if (value := node.find("{*}value")) is None:
        return {part.attrib["name"]: kit_value(part) for part in node.findall("{*}component")}
    kind = value.get("{http://www.w3.org/2001/XMLSchema-instance}type", "").rpartition(":")[2]
    if value.text is None or kind == "string":
        return value.text
    return value.text == "true" if kind == "boolean" else float(value.text)


def dmn_kit_gives_its_results(folders: Folders) -> Iterator[Case]:
    for tests in sorted((folders.given / "corpus/dmn/tck").glob("*/*-test-*.xml")):
        for case in ElementTree.parse(tests).iterfind("{*}testCase"):
            given = {node.attrib["name"]: kit_value(node) for node in case.iterfind("{*}inputNode")}
            command: list[str | Path] = ["table", "eval", *tests.parent.glob("*.dmn"), "--input", json.dumps(given)]
            for result in case.iterfind("{*}resultNode"):
                yield Case(command, 0, itemgetter(result.attrib["name"]), kit_value(result[0]))


def findings_and_refusals(report: Report) -> set[str]:
    kinds = {finding["kind"] for table in report.get("tables", []) for finding in table["findings"]}
    return kinds | {error["message"].split("`")[1] for error in report.get("errors", [])}


def vendors_dmn_is_checked(folders: Folders) -> Iterator[Case]:
    for model in sorted((folders.given / "corpus/dmn/real").iterdir()):
        code, found = VENDORS.get(model.stem, (1, {"gap"}))
        for flags in [], ["--plain"]:
            yield Case(["table", "check", model, *flags], code, findings_and_refusals, found)


GROUPS = [
    checks_hold_and_fail_when_negated,
    symbolic_benchmarks,
    graphs_have_their_sizes_and_refine_themselves,
    tls_servers_differ,
    mealy_machines_have_their_figures,
    kiss_machines_have_their_sizes,
    tables_are_machines,
    small_graphs_become_tables,
    dmn_kit_gives_its_results,
    vendors_dmn_is_checked,
]


def passes(name: str, cases: list[Case], sennit: Path) -> bool:
    """Runs a group and prints its failures. A group without cases fails, as its files are missing."""
    problems = [(case, problem) for case in cases if (problem := case.problem(sennit))]
    for case, problem in problems:
        print(f"FAILED sennit {shlex.join(map(str, case.arguments))}: {problem}")
    print(f"{name.replace('_', ' ')}: {len(cases) - len(problems)} of {len(cases)}", flush=True)
    return bool(cases) and not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sennit", type=Path, help="the binary, best a release build")
    parser.add_argument("folder", type=Path, help="the folder that holds cases/, bench/ and corpus/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = Folders(arguments.folder, Path(scratch))
        results = [passes(group.__name__, list(group(folders)), arguments.sennit.resolve()) for group in GROUPS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
