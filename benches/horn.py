"""Twins of the symbolic models in models/, as Horn clauses for Z3's Spacer: one for each instance of a rule.

Z3 answers `sat` if the twin is safe, and `unsat` if it reaches a bad state.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

# The next value of each variable that a rule changes.
Updates = Mapping[str, object]


def all_of(conditions: Iterable[str]) -> str:
    return f"(and true {' '.join(conditions)})"


def any_of(conditions: Iterable[str]) -> str:
    return f"(or false {' '.join(conditions)})"


class Twin:
    """A transition system under construction. With `one_hot`, each location is a Boolean of its own."""

    def __init__(self, one_hot: bool) -> None:
        self.one_hot = one_hot
        self.sorts: dict[str, str] = {}
        self.locations = range(0)
        self.start: list[str] = []
        self.clauses: list[str] = []

    def declare(self, sort: str, names: Iterable[str], start: object = 0) -> None:
        for name in names:
            self.sorts[name] = sort
            if start is not None:
                self.start.append(f"(= {name} {start})")

    def declare_processes(self, count: int, locations: int) -> range:
        self.locations = range(locations)
        for process in range(count):
            for name, value in self.goto(process, 0).items():
                self.declare("Bool" if self.one_hot else "Int", [name], value)
        return self.locations

    def at(self, process: int, location: int) -> str:
        return f"pc{process}_{location}" if self.one_hot else f"(= pc{process} {location})"

    def goto(self, process: int, location: int) -> dict[str, object]:
        if self.one_hot:
            return {self.at(process, other): str(other == location).lower() for other in self.locations}
        return {f"pc{process}": location}

    def reached(self, updates: Updates) -> str:
        return f"(Reached {' '.join(str(updates.get(name, name)) for name in self.sorts)})"

    def clause(self, premises: Iterable[str], conclusion: str, **parameters: str) -> str:
        variables = " ".join(f"({name} {sort})" for name, sort in (self.sorts | parameters).items())
        return f"(assert (forall ({variables}) (=> {all_of(premises)} {conclusion})))"

    def rule(self, guards: Iterable[str], updates: Updates, **parameters: str) -> None:
        self.clauses.append(self.clause([self.reached({}), *guards], self.reached(updates), **parameters))

    def forbid(self, violation: str) -> None:
        self.clauses.append(self.clause([self.reached({}), violation], "false"))

    def forbid_two_at(self, count: int, location: int) -> None:
        self.forbid(any_of(all_of(self.at(i, location) for i in pair) for pair in combinations(range(count), 2)))

    def smtlib(self) -> str:
        header = ["(set-logic HORN)", f"(declare-fun Reached ({' '.join(self.sorts.values())}) Bool)"]
        return "\n".join([*header, self.clause(self.start, self.reached({})), *self.clauses, "(check-sat)", ""])


def bakery(twin: Twin, n: int, bug: bool) -> None:
    idle, waiting, critical = twin.declare_processes(n, 3)
    tickets = [f"ticket{i}" for i in range(n)]
    twin.declare("Int", tickets)
    is_highest = [*(f"(<= {t} highest)" for t in tickets), any_of(f"(= {t} highest)" for t in tickets)]
    for i, mine in enumerate(tickets):
        rivals = [t for j, t in enumerate(tickets) if j != i and not (bug and (i, j) == (0, n - 1))]
        twin.rule([twin.at(i, idle), *is_highest], twin.goto(i, waiting) | {mine: "(+ highest 1)"}, highest="Int")
        twin.rule([twin.at(i, waiting), *(f"(or (= {t} 0) (< {mine} {t}))" for t in rivals)], twin.goto(i, critical))
        twin.rule([twin.at(i, critical)], twin.goto(i, idle) | {mine: 0})
    twin.forbid_two_at(n, critical)


def ticket(twin: Twin, n: int, bug: bool) -> None:
    idle, waiting, critical = twin.declare_processes(n, 3)
    twin.declare("Int", [*(f"ticket{i}" for i in range(n)), "next", "serving"])
    for i in range(n):
        stride = 2 if bug and i == n - 1 else 1
        twin.rule([twin.at(i, idle)], twin.goto(i, waiting) | {f"ticket{i}": "next", "next": "(+ next 1)"})
        twin.rule([twin.at(i, waiting), f"(<= ticket{i} serving)"], twin.goto(i, critical))
        twin.rule([twin.at(i, critical)], twin.goto(i, idle) | {"serving": f"(+ serving {stride})"})
    twin.forbid_two_at(n, critical)


def buffer(twin: Twin, n: int, bug: bool) -> None:
    twin.declare("Int", ["producers", "consumers", "full", "items", "head", "tail"])
    twin.declare("Int", ["free", "capacity"], None)
    twin.start += [f"(>= capacity {n})", "(= free capacity)"]

    def moves(**changes: str) -> dict[str, object]:
        return {name: f"({sign} {name} 1)" for name, sign in changes.items()}

    def turns(position: str) -> dict[str, object]:
        return {position: f"(ite (= (+ {position} 1) capacity) 0 (+ {position} 1))"}

    twin.rule(["(>= free 0)" if bug else "(> free 0)"], moves(free="-", producers="+"))
    twin.rule(["(> producers 0)"], moves(producers="-", items="+", full="+") | turns("tail"))
    twin.rule(["(> full 0)"], moves(full="-", consumers="+"))
    twin.rule(["(> consumers 0)"], moves(consumers="-", items="-", free="+") | turns("head"))
    twin.forbid("(or (< items 0) (> items capacity) (and (= head tail) (> items 0) (< items capacity)))")


def fischer(twin: Twin, n: int, bug: bool) -> None:
    idle, requesting, waiting, critical = twin.declare_processes(n, 4)
    clocks = [f"clock{i}" for i in range(n)]
    twin.declare("Real", clocks, 0.0)
    twin.declare("Int", ["owner"])
    deadlines = (f"(=> {twin.at(i, requesting)} (<= (+ {clock} d) 10.0))" for i, clock in enumerate(clocks))
    twin.rule(["(>= d 0.0)", *deadlines], {clock: f"(+ {clock} d)" for clock in clocks}, d="Real")
    for i, clock in enumerate(clocks):
        has_waited = f"({'>=' if bug else '>'} {clock} 10.0)"
        for source in idle, waiting:
            twin.rule([twin.at(i, source), "(= owner 0)"], twin.goto(i, requesting) | {clock: 0.0})
        twin.rule([twin.at(i, requesting)], twin.goto(i, waiting) | {clock: 0.0, "owner": i + 1})
        twin.rule([twin.at(i, waiting), f"(= owner {i + 1})", has_waited], twin.goto(i, critical))
        twin.rule([twin.at(i, critical)], twin.goto(i, idle) | {"owner": 0})
    twin.forbid_two_at(n, critical)


def kvstore(twin: Twin, n: int, bug: bool) -> None:
    """Easier than the model: strings are integers, with 0 for the empty one, and the two sides share their map."""
    slots = [(f"key{i}", f"value{i}") for i in range(n)]
    cache = [("old_key", "old_value"), ("new_key", "new_value")]
    twin.declare("Int", (name for entry in slots + cache for name in entry))

    def remember(key: str, value: str) -> dict[str, object]:
        older = {old: f"(ite (= new_key {key}) {old} {new})" for old, new in zip(*cache, strict=True)}
        return {**older, "new_key": key, "new_value": value}

    is_new = all_of(f"(distinct k {key})" for key, _ in slots)
    for key, value in slots:
        has_room = f"(or (= k {key}) (and (= {key} 0) {is_new}))"
        forget = {
            "old_key": f"(ite (or (= old_key {key}) (= new_key {key})) 0 old_key)",
            **{new: f"(ite (= new_key {key}) {old} {new})" for old, new in zip(*cache, strict=True)},
        }
        twin.rule(["(distinct k 0)", has_room], remember("k", "v") | {key: "k", value: "v"}, k="Int", v="Int")
        twin.rule([f"(distinct {key} 0)"], remember(key, value))
        twin.rule([f"(distinct {key} 0)"], {key: 0, value: 0} | ({} if bug else forget))
    for cached_key, cached_value in cache:
        is_stored = any_of(f"(and (= {key} {cached_key}) (= {value} {cached_value}))" for key, value in slots)
        twin.forbid(f"(and (distinct {cached_key} 0) (not {is_stored}))")


def margin(twin: Twin, n: int, bug: bool) -> None:
    flat, ordered, held = twin.declare_processes(n, 3)
    twin.declare("Real", [*(f"size{i}" for i in range(n)), "cash", "blocked"], 0.0)
    prices = [2.0 * i + 3 for i in range(n)]
    twin.rule(["(> x 0.0)"], {"cash": "(+ cash x)"}, x="Real")
    twin.rule(["(> x 0.0)", "(<= x (- cash blocked))"], {"cash": "(- cash x)"}, x="Real")
    for i, price in enumerate(prices):
        size, half, quarter = f"size{i}", price / 2, price / 4
        placed, cancelled = f"(+ blocked (* {half} x))", f"(- blocked (* {half} {size}))"
        closed = f"(- blocked (* {quarter} {size}))"
        if bug:
            closed = f"(ite {all_of(twin.at(j, held) for j in range(n))} {cancelled} {closed})"
        place = twin.goto(i, ordered) | {size: "x", "blocked": placed}
        fill = twin.goto(i, held) | {size: "x", "blocked": f"(+ {cancelled} (* {quarter} x))"}
        twin.rule([twin.at(i, flat), "(> x 0.0)", f"(<= {placed} cash)"], place, x="Real")
        twin.rule([twin.at(i, ordered), "(> x 0.0)", f"(<= x {size})"], fill, x="Real")
        for source, blocked in (ordered, cancelled), (held, closed):
            twin.rule([twin.at(i, source)], twin.goto(i, flat) | {size: 0.0, "blocked": blocked})
    twin.forbid(f"(> (+ 0.0 {' '.join(f'(* {price} size{i})' for i, price in enumerate(prices))}) (* 4.0 cash))")


TWINS: dict[str, Callable[[Twin, int, bool], None]] = {
    twin.__name__: twin for twin in (bakery, ticket, buffer, fischer, kvstore, margin)
}


def encodings(model: str, n: int, bug: bool) -> dict[str, str]:
    """The model's twin in each encoding that makes a difference to it."""
    names: dict[str, str] = {}
    for name, twin in ("integers", Twin(one_hot=False)), ("Booleans", Twin(one_hot=True)):
        TWINS[model](twin, n, bug)
        names.setdefault(twin.smtlib(), name)
    return {name: text for text, name in names.items()}
