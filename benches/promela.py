"""Promela twins of the finite models in models/, with the same state graphs.

Each is written for SPIN's speed: a single process, whose loop has one indivisible option for each
instance of a rule.
"""

from collections.abc import Callable, Iterable
from itertools import product


class Twin:
    """A Promela model under construction."""

    def __init__(self, *declarations: str) -> None:
        self.declarations = declarations
        self.options: list[str] = []

    def rule(self, guard: str, *effects: str) -> None:
        self.options.append(f"  :: d_step {{ {guard} -> {'; '.join(effects)} }}")

    def forbid(self, violation: str) -> None:
        """Checks an invariant without adding a step to any state in which it holds."""
        self.rule(violation, "assert(false)")

    def promela(self) -> str:
        variables = [f"{declaration};" for declaration in self.declarations]
        return "\n".join([*variables, "active proctype main() {", "  do", *self.options, "  od", "}", ""])


def any_of(conditions: Iterable[str]) -> str:
    return f"({' || '.join(conditions)})"


def all_of(conditions: Iterable[str]) -> str:
    return f"({' && '.join(conditions)})"


def total(terms: Iterable[str]) -> str:
    return f"({' + '.join(f'({term})' for term in terms) or 0})"


def when(condition: str, *effects: str) -> str:
    return f"if :: {condition} -> {'; '.join(effects)} :: else fi"


def twophase(n: int) -> Twin:
    working, prepared, committed, aborted = range(4)
    deciding, commit, abort = range(3)
    twin = Twin(f"byte rm[{n}], tm", f"bool noted[{n}], sent_prepared[{n}], sent_commit, sent_abort")
    all_noted = all_of(f"noted[{i}]" for i in range(n))
    twin.rule(f"tm == {deciding} && {all_noted}", f"tm = {commit}", "sent_commit = true")
    twin.rule(f"tm == {deciding}", f"tm = {abort}", "sent_abort = true")
    for i in range(n):
        rm = f"rm[{i}]"
        twin.rule(f"tm == {deciding} && sent_prepared[{i}]", f"noted[{i}] = true")
        twin.rule(f"{rm} == {working}", f"{rm} = {prepared}", f"sent_prepared[{i}] = true")
        twin.rule(f"{rm} == {working}", f"{rm} = {aborted}")
        twin.rule("sent_commit", f"{rm} = {committed}")
        twin.rule("sent_abort", f"{rm} = {aborted}")
    one_committed = any_of(f"rm[{i}] == {committed}" for i in range(n))
    one_aborted = any_of(f"rm[{i}] == {aborted}" for i in range(n))
    twin.forbid(f"{one_committed} && {one_aborted}")
    return twin


def philosophers(n: int) -> Twin:
    thinking, hungry, eating = range(3)
    twin = Twin(f"byte phase[{n}]", f"bool taken[{n}]")
    neighbours = [(seat, (seat + 1) % n) for seat in range(n)]
    for seat, following in neighbours:
        phase, left, right = f"phase[{seat}]", f"taken[{seat}]", f"taken[{following}]"
        twin.rule(f"{phase} == {thinking} && !{left}", f"{left} = true", f"{phase} = {hungry}")
        twin.rule(f"{phase} == {hungry} && !{right}", f"{right} = true", f"{phase} = {eating}")
        twin.rule(f"{phase} == {eating}", f"{left} = false", f"{right} = false", f"{phase} = {thinking}")
    twin.forbid(any_of(f"phase[{a}] == {eating} && phase[{b}] == {eating}" for a, b in neighbours))
    return twin


def peterson(n: int) -> Twin:
    idle, raising, yielding, waiting, critical = range(5)
    twin = Twin(f"byte pc[{n}], level[{n}], victim[{n}], trying[{n}], cursor[{n}]")
    for i in range(n):
        pc, level, trying, cursor = (f"{name}[{i}]" for name in ("pc", "level", "trying", "cursor"))
        may_scan = f"{cursor} < {n} && ({cursor} == {i} || level[{cursor}] < {trying})"
        may_pass = f"{pc} == {waiting} && ({cursor} == {n} || victim[{trying}] != {i})"
        twin.rule(f"{pc} == {idle}", f"{trying} = 1", f"{pc} = {raising}")
        twin.rule(f"{pc} == {raising}", f"{level} = {trying}", f"{pc} = {yielding}")
        twin.rule(f"{pc} == {yielding}", f"victim[{trying}] = {i}", f"{pc} = {waiting}")
        twin.rule(f"{pc} == {waiting} && {may_scan}", f"{cursor}++")
        twin.rule(f"{may_pass} && {trying} < {n - 1}", f"{cursor} = 0", f"{trying}++", f"{pc} = {raising}")
        twin.rule(f"{may_pass} && {trying} == {n - 1}", f"{cursor} = 0", f"{pc} = {critical}")
        twin.rule(f"{pc} == {critical}", f"{level} = 0", f"{trying} = 0", f"{pc} = {idle}")
    twin.forbid(total(f"pc[{i}] == {critical}" for i in range(n)) + " > 1")
    return twin


def removal(position: int, capacity: int, length: str, *columns: str) -> list[str]:
    """Removes an item from a queue. The free end is zeroed, so that equal queues are equal states."""
    effects = []
    for column in columns:
        effects += [f"{column}[{i}] = {column}[{i + 1}]" for i in range(position, capacity - 1)]
        effects.append(f"{column}[{capacity - 1}] = 0")
    return [*effects, f"{length}--"]


def gobackn(n: int) -> Twin:
    window, numbers = 4, 5
    twin = Twin(
        "byte base, cursor, expected, pending, frames, acks, shift",
        f"byte unacked[{window}], number[{n}], payload[{n}], ack[{n}]",
    )
    drop_frame = [removal(i, n, "frames", "number", "payload") for i in range(n)]
    drop_ack = [removal(i, n, "acks", "ack") for i in range(n)]
    for bit in range(2):
        twin.rule(f"pending < {window}", f"unacked[pending] = {bit}", "pending++")
    send = [f"number[frames] = (base + cursor) % {numbers}", "payload[frames] = unacked[cursor]"]
    twin.rule(f"cursor < pending && frames < {n}", *send, "frames++", "cursor++")
    twin.rule("cursor > 0", "cursor = 0")
    advance = f"expected = (number[0] == expected -> (expected + 1) % {numbers} : expected)"
    twin.rule("frames > 0", advance, *drop_frame[0])
    twin.rule(f"acks < {n}", "ack[acks] = expected", "acks++")
    twin.rule(
        "acks > 0",
        f"shift = (ack[0] + {numbers} - base) % {numbers}",
        *(f"unacked[{i}] = (shift < {window - i} -> unacked[shift + {i}] : 0)" for i in range(window)),
        "pending = pending - shift",
        "cursor = (cursor > shift -> cursor - shift : 0)",
        "shift = 0",
        "base = ack[0]",
        *drop_ack[0],
    )
    for i in range(n):
        twin.rule(f"frames > {i}", *drop_frame[i])
        twin.rule(f"acks > {i}", *drop_ack[i])
    offset = f"(expected + {numbers} - base) % {numbers}"
    wrong_bit = f"{offset} >= pending || unacked[{offset}] != payload[0]"
    twin.forbid(f"frames > 0 && number[0] == expected && ({wrong_bit})")
    return twin


def paxos(n: int) -> Twin:
    """Each kind of message has its own array. Ballots count from 1, and a vote is 2 * ballot + value, or 0 for none."""
    ballots, values, acceptors = range(1, 4), range(2), range(n)
    twin = Twin(
        f"byte promised[{n}], voted[{n}], prepared, proposal[4], accepted[{n}]",
        *(f"byte report{b}[{n}]" for b in ballots),
    )
    for b in ballots:
        # A report is one more than the vote that the promise carries, or 0 before the promise.
        reports = [f"report{b}[{a}]" for a in acceptors]
        twin.rule(f"!(prepared & {1 << b})", f"prepared = prepared | {1 << b}")
        for a in acceptors:
            guard = f"promised[{a}] < {b} && (prepared & {1 << b})"
            twin.rule(guard, f"promised[{a}] = {b}", f"{reports[a]} = voted[{a}] + 1")
        for v in values:
            vote = 2 * b + v
            reasons = (
                any_of(f"{report} == {last + 1}" for report in reports)
                + f" && {total(f'{report} && {report} <= {(last | 1) + 1}' for report in reports)} > {n // 2}"
                for last in [0, *range(2 + v, 2 * b, 2)]
            )
            twin.rule(f"!proposal[{b}] && {any_of(reasons)}", f"proposal[{b}] = {vote}")
        for a in acceptors:
            effects = f"promised[{a}] = {b}", f"voted[{a}] = proposal[{b}]", f"accepted[{a}] = accepted[{a}] | {1 << b}"
            twin.rule(f"proposal[{b}] && promised[{a}] <= {b}", *effects)
    quorums = {b: f"{total(f'accepted[{a}] >> {b} & 1' for a in acceptors)} > {n // 2}" for b in ballots}
    twin.forbid(all_of(any_of(f"proposal[{b}] == {2 * b + v} && {quorums[b]}" for b in ballots) for v in values))
    return twin


def broker(n: int) -> Twin:
    """A queue is a 1 followed by its bits, oldest first, or 0 without a subscription. So is what a topic retains."""
    clients, topics = range(n), range(2)
    twin = Twin(f"byte retained[2] = 1, queue0[{n}], queue1[{n}]")
    for t in topics:
        queues = [f"queue{t}[{c}]" for c in clients]
        for queue in queues:
            twin.rule(f"!{queue}", f"{queue} = retained[{t}]")
            twin.rule(queue, f"{queue} = 0")
            twin.rule(f"{queue} > 1", f"{queue} = ({queue} > 3 -> 2 | {queue} & 1 : 1)")
        for bit in range(2):
            pushes = (f"{q} = ({q} > 1 -> {4 + bit} | ({q} & 1) << 1 : {q} * {2 + bit})" for q in queues)
            twin.rule("true", f"retained[{t}] = {2 + bit}", *pushes)
        twin.forbid(any_of(f"{queue} > 1 && ({queue} ^ retained[{t}]) & 1" for queue in queues))
    for c in clients:
        twin.rule(f"queue0[{c}] || queue1[{c}]", f"queue0[{c}] = 0", f"queue1[{c}] = 0")
    return twin


def banker(n: int) -> Twin:
    """A guard cannot loop, so an unsafe grant is taken back in the same step."""
    clients, resources = range(n), range(2)
    twin = Twin(f"byte loan0[{n}], loan1[{n}], spare[2] = 8, free[2]", "short waiting, before")

    def need(c: int, r: int) -> str:
        return f"{1 + (c + r) % 3} - loan{r}[{c}]"

    def can_finish(c: int, pool: str) -> str:
        return all_of(f"{need(c, r)} <= {pool}[{r}]" for r in resources)

    def repay(c: int, pool: str) -> list[str]:
        return [f"{pool}[{r}] = {pool}[{r}] + loan{r}[{c}]" for r in resources]

    sweep = "; ".join(
        when(f"waiting & {1 << c} && {can_finish(c, 'free')}", *repay(c, "free"), f"waiting = waiting ^ {1 << c}")
        for c in clients
    )
    trial = [
        f"free[0] = spare[0]; free[1] = spare[1]; waiting = {(1 << n) - 1}",
        f"do :: waiting && waiting != before -> before = waiting; {sweep} :: else -> break od",
    ]
    for c, r in product(clients, resources):
        undo = when("waiting", f"loan{r}[{c}]--", f"spare[{r}]++")
        tidy = "free[0] = 0; free[1] = 0; waiting = 0; before = 0"
        twin.rule(f"{need(c, r)} > 0 && spare[{r}]", f"loan{r}[{c}]++", f"spare[{r}]--", *trial, undo, tidy)
    for c in clients:
        is_served = all_of(f"{need(c, r)} == 0" for r in resources)
        twin.rule(is_served, *repay(c, "spare"), f"loan0[{c}] = 0", f"loan1[{c}] = 0")
    twin.forbid("!" + any_of(can_finish(c, "spare") for c in clients))
    return twin


def railway(n: int) -> Twin:
    """A section is one byte: its holder plus one, then a bit for occupied, then its signal."""
    occupied, caution, clear = 4, 8, 16
    trains = range(3)
    track = ", ".join(str(t + 1 + occupied if t in trains else 0) for t in range(n))
    twin = Twin(f"byte track[{n}] = {{{track}}}", "byte front[3] = {0, 1, 2}")
    for t in trains:
        behind, here, ahead, beyond = (f"track[(front[{t}] + {offset}) % {n}]" for offset in (n - 1, 0, 1, 2))
        holder = t + 1
        twin.rule(f"!{ahead}", f"{ahead} = {holder}")
        twin.rule(f"{ahead} == {holder}", f"{ahead} = 0")
        aspect = f"({beyond} -> {holder + caution} : {holder + clear})"
        twin.rule(f"{ahead} == {holder} && ({behind} & 3) != {holder}", f"{ahead} = {aspect}")
        advance = f"{ahead} = {ahead} & 3 | {occupied}", f"front[{t}] = (front[{t}] + 1) % {n}"
        twin.rule(f"{ahead} >= {caution}", f"assert(!({ahead} & {occupied}))", *advance)
        twin.rule(f"({behind} & 3) == {holder}", f"{behind} = 0")
        twin.forbid(f"({here} & 3) != {holder}")
    return twin


def factory(n: int) -> Twin:
    """The product of the ten machines. One that holds a part keeps its kind plus one."""
    idle, cutting, jammed, waiting, done = range(5)
    twin = Twin(f"byte cards[2] = {n}, tool[2], stock[2], feeder, robot, mechanic, inspector, packed, parts, belt")
    for p in range(2):
        tool, held = f"tool[{p}]", p + 1
        twin.rule(f"!feeder && cards[{p}]", f"cards[{p}]--", f"feeder = {held}")
        twin.rule(f"feeder == {held} && parts < {n}", "feeder = 0", f"belt = belt | {p} << parts", "parts++")
        twin.rule(f"!robot && parts && (belt & 1) == {p}", f"robot = {held}", "belt = belt >> 1", "parts--")
        twin.rule(f"robot == {held} && {tool} == {idle}", "robot = 0", f"{tool} = {cutting}")
        twin.rule(f"{tool} == {cutting}", f"{tool} = {done}")
        twin.rule(f"{tool} == {cutting}", f"{tool} = {jammed}")
        twin.rule(f"{tool} == {jammed} && !mechanic", f"{tool} = {waiting}", f"mechanic = {held}")
        twin.rule(f"{tool} == {waiting} && mechanic == {held}", f"{tool} = {cutting}", "mechanic = 0")
        twin.rule(f"{tool} == {done}", f"{tool} = {idle}", f"stock[{p}]++")
    returns = (f"stock[{p}]--; cards[{p}]++" for p in range(2))
    twin.rule("!inspector && stock[0] && stock[1]", "inspector = 1", *returns)
    twin.rule(f"inspector && packed < {n}", "inspector = 0", "packed++")
    twin.rule("inspector", "inspector = 0")
    twin.rule(f"packed == {n}", "packed = 0")
    twin.forbid(f"stock[0] > {n} || stock[1] > {n}")
    return twin


def coherence(n: int) -> Twin:
    """A line, in a cache or a grant, is its access plus its data. Zero stands for `None`, and sets are bit masks."""
    invalidate, dropped, written_back, shared, exclusive = 1, 1, 2, 2, 4
    nodes = range(n)
    twin = Twin(
        f"byte cache[{n}], requests[{n}], commands[{n}], replies[{n}], wanted, client, sharers, to_invalidate",
        "bit is_owned, memory, latest",
    )
    for i in nodes:
        cache, request, command, reply = (f"{name}[{i}]" for name in ("cache", "requests", "commands", "replies"))
        owns, member = f"{cache} >= {exclusive}", 1 << i
        twin.rule(f"!{request} && !{cache}", f"{request} = {shared}")
        twin.rule(f"!{request} && {cache} < {exclusive}", f"{request} = {exclusive}")
        for data in range(2):
            twin.rule(owns, f"{cache} = {exclusive + data}", f"latest = {data}")
        twin.rule(f"{command} > {invalidate}", f"{cache} = {command}", f"{command} = 0")
        answer = f"{reply} = ({owns} -> {written_back} | {cache} & 1 : {dropped})"
        twin.rule(f"{command} == {invalidate} && !{reply}", answer, f"{cache} = 0", f"{command} = 0")
        serve = f"wanted = {request}", f"client = {i}", f"{request} = 0", "to_invalidate = sharers"
        twin.rule(f"!wanted && {request}", *serve)
        must_drop = f"to_invalidate & {member} && !{command} && (wanted == {exclusive} || wanted && is_owned)"
        twin.rule(must_drop, f"{command} = {invalidate}", f"to_invalidate = to_invalidate ^ {member}")
        write_back = when(f"{reply} != {dropped}", f"memory = {reply} & 1", "is_owned = false")
        twin.rule(f"wanted && {reply}", write_back, f"{reply} = 0", f"sharers = sharers & ~{member}")
    may_grant = f"wanted && !commands[client] && !is_owned && (wanted == {shared} || !sharers)"
    grant = "commands[client] = wanted | memory", "sharers = sharers | 1 << client", f"is_owned = wanted == {exclusive}"
    twin.rule(may_grant, *grant, "wanted = 0", "client = 0")
    copies = total(f"cache[{i}] > 0" for i in nodes)
    twin.forbid(any_of(f"cache[{i}] >= {exclusive}" for i in nodes) + f" && {copies} > 1")
    twin.forbid(any_of(f"cache[{i}] && (cache[{i}] & 1) != latest" for i in nodes))
    twin.forbid("!is_owned && memory != latest")
    return twin


TWINS: dict[str, Callable[[int], Twin]] = {
    twin.__name__: twin
    for twin in (twophase, philosophers, peterson, gobackn, paxos, broker, banker, railway, factory, coherence)
}
