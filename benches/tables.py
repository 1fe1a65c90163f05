#!/usr/bin/env python3
"""Times `sennit table check` on large random tables of 15 conditions, with and without `--plain`.

A `divided` table is made by cutting the inputs' space in two again and again, as a person would; then five rules are
dropped and five widened. In a `scattered` table each rule tests a random two thirds of the conditions.
"""

import random
import tempfile
from pathlib import Path

from measure import Row, argument_parser, build_sennit, cpu_model, figure, positive, print_table, run

CONDITIONS = 15
FAULTS = 5
# For each condition, the range of values that a rule takes.
Rule = list[range]


def divided(count: int, whole: range, chance: random.Random) -> list[Rule]:
    rules = [[whole] * CONDITIONS]
    while len(rules) < count + FAULTS:
        rule, axis = chance.choice(rules), chance.randrange(CONDITIONS)
        if len(side := rule[axis]) > 1:
            cut = chance.randrange(1, len(side))
            rules.append([*rule[:axis], side[cut:], *rule[axis + 1 :]])
            rule[axis] = side[:cut]
    chance.shuffle(rules)
    for rule in rules[:FAULTS]:
        rule[chance.choice([axis for axis, side in enumerate(rule) if side != whole])] = whole
    return rules[:count]


def scattered(count: int, whole: range, chance: random.Random) -> list[Rule]:
    def side() -> range:
        return whole if chance.random() < 1 / 3 else range(*sorted(chance.sample(range(len(whole) + 1), 2)))

    return [[side() for _ in range(CONDITIONS)] for _ in range(count)]


def dmn(rules: list[Rule], whole: range) -> str:
    def test(side: range) -> str:
        return "-" if side == whole else f"[{side.start}..{side.stop})"

    values = f"<inputValues><text>[0..{whole.stop})</text></inputValues>"
    parts = [
        f'<input><inputExpression typeRef="number"><text>x{axis}</text></inputExpression>{values}</input>'
        for axis in range(CONDITIONS)
    ]
    parts.append("<output/>")
    for number, rule in enumerate(rules):
        entries = "".join(f"<inputEntry><text>{test(side)}</text></inputEntry>" for side in rule)
        parts.append(f"<rule>{entries}<outputEntry><text>{number % 7}</text></outputEntry></rule>\n")
    return f'<definitions><decision name="D"><decisionTable>{"".join(parts)}</decisionTable></decision></definitions>'


def sheet(rules: list[Rule], whole: range) -> str:
    names = [f"x{axis}" for axis in range(CONDITIONS)]
    rows = [f'"input ask({", ".join(f"{name}: int" for name in names)})"', "output say(n: int)", "table T"]
    rows.append(f'"?ask({", ".join(names)})"' + ",T" * len(rules))
    for axis, name in enumerate(names):
        entries = ("-" if rule[axis] == whole else "FT"[rule[axis].start] for rule in rules)
        rows.append(f"{name} >= 18,{','.join(entries)}")
    rows += [f"!say({n})," + ",".join("X" * (at % 7 == n) for at in range(len(rules))) for n in range(7)]
    return "\n".join(rows)


def measure(command: list[str], repeat: int, plain_seconds: int) -> Row:
    own = min((run(command, codes=(0, 1)) for _ in range(repeat)), key=lambda it: it.cpu_seconds)
    (table,) = own.report["tables"]
    row: Row = {"Findings": len(table["findings"]), "CPU s": own.cpu_seconds, "MB": own.peak_bytes // 10**6}
    if plain_seconds:
        plain = run([*command, "--plain"], codes=(0, 1), limit=plain_seconds)
        if not plain.timed_out and len(plain.report["tables"][0]["findings"]) != row["Findings"]:
            raise SystemExit("`--plain` has other findings")
        row["`--plain`, CPU s"] = "over " * plain.timed_out + figure(plain.cpu_seconds)
    return row


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rules", type=positive, nargs="+", default=[1000, 10_000], metavar="N")
    parser.add_argument("--plain-seconds", type=int, default=60, metavar="S", help="stop `--plain` then; 0 skips it")
    arguments = parser.parse_args()
    sennit = str((arguments.sennit or build_sennit()).resolve())
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, write, whole in ("t.dmn", dmn, range(100)), ("t.csv", sheet, range(2)):
            for make in divided, scattered:
                for count in arguments.rules:
                    path = Path(scratch, name)
                    path.write_text(write(make(count, whole, random.Random(count)), whole))
                    command = [sennit, "table", "check", str(path), "--json", "--time-limit", "none"]
                    head: Row = {"File": path.suffix, "Table": make.__name__, "Rules": count}
                    rows.append(head | measure(command, arguments.repeat, arguments.plain_seconds))
    print(cpu_model())
    print_table(rows)


if __name__ == "__main__":
    main()
