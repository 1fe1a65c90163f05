"""Generated files of any size, in each format that Sennit reads. The same size gives the same file."""

import random


def random_mealy(states: int, inputs: int = 10, outputs: int = 10) -> str:
    rng = random.Random(states)
    edges = (
        f's{state} -> s{rng.randrange(states)} [label="i{given}/o{rng.randrange(outputs)}"];\n'
        for state in range(states)
        for given in range(inputs)
    )
    return f"digraph {{\n{''.join(edges)}}}\n"


def random_lts(states: int) -> str:
    """Deterministic, with a ring through all states and two more steps from each."""
    rng = random.Random(states)
    edges = (
        f'({state}, "{label}", {target})\n'
        for state in range(states)
        for label, target in (
            ("?next", (state + 1) % states),
            (f"?in{rng.randrange(5)}", rng.randrange(states)),
            (f"!out{rng.randrange(5)}", rng.randrange(states)),
        )
    )
    return f"des (0, {3 * states}, {states})\n{''.join(edges)}"


def workflow(stages: int) -> str:
    """A model with three rules at each location, and an amount that stays symbolic."""
    rng = random.Random(stages)
    locations = (
        f"  at Stage{stage} {{\n"
        f"    on pay(amount) where amount > {rng.randrange(100)} {{\n"
        f"      paid = amount; goto Stage{(stage + 1) % stages}; return {stage};\n"
        f"    }}\n"
        f"    on skip {{ paid = 0; goto Stage{rng.randrange(stages)}; }}\n"
        f"    on last {{ return paid; }}\n"
        f"  }}\n"
        for stage in range(stages)
    )
    return (
        "input pay(amount: int) -> int; input skip; input last -> int;\n"
        f"machine Workflow {{\n  var paid: int = 0;\n{''.join(locations)}  invariant sound: paid >= 0;\n}}\n"
    )


def tariff_sheet(bands: int) -> str:
    """A decision table with a column for each band of weights, without gaps or overlaps."""

    def row(stub: str, marks: dict[int, str]) -> str:
        return ",".join([stub, *(marks.get(band, "") for band in range(bands))])

    rows = ["input weigh(grams: int)", "output charge(cents: int)", "table Tariff"]
    rows.append(row("?weigh(grams)", dict.fromkeys(range(bands), "T")))
    rows += [row(f"grams < {10 * band}", {band - 1: "T", band: "F"}) for band in range(1, bands)]
    rows += [row(f"!charge({100 + band})", {band: "X"}) for band in range(bands)]
    return "\n".join([*rows, ""])


def tariff_dmn(bands: int) -> str:
    """A DMN decision with a rule for each band of weights in each of five zones, without gaps or overlaps."""
    zones = [f'"{zone}"' for zone in "ABCDE"]
    weights = ["&lt; 10", *(f"[{10 * band}..{10 * band + 10})" for band in range(1, bands - 1))]
    rules = (
        f"<rule><inputEntry><text>{weight}</text></inputEntry><inputEntry><text>{zone}</text></inputEntry>"
        f"<outputEntry><text>{band + 7 * index}</text></outputEntry></rule>\n"
        for band, weight in enumerate([*weights, f"&gt;= {10 * (bands - 1)}"])
        for index, zone in enumerate(zones)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" name="Tariff" namespace="urn:tariff">
<inputData id="grams" name="grams"><variable name="grams" typeRef="number"/></inputData>
<inputData id="zone" name="zone"><variable name="zone" typeRef="string"/></inputData>
<decision id="price" name="price">
<variable name="price" typeRef="number"/>
<informationRequirement><requiredInput href="#grams"/></informationRequirement>
<informationRequirement><requiredInput href="#zone"/></informationRequirement>
<decisionTable hitPolicy="UNIQUE">
<input><inputExpression typeRef="number"><text>grams</text></inputExpression></input>
<input><inputExpression typeRef="string"><text>zone</text></inputExpression>
<inputValues><text>{",".join(zones)}</text></inputValues></input>
<output typeRef="number"/>
{"".join(rules)}</decisionTable>
</decision>
</definitions>
"""
