"""Connects a system to `sennit test` and `sennit run`. Copy this file next to your adapter.

    class Counter(Adapter):
        def reset(self) -> None:
            self.total = 0

        def on_add(self, n: int) -> int:  # input add(n: int) -> int;
            self.total += n
            return self.total

    Counter().serve()

SPDX-License-Identifier: MIT OR Apache-2.0
"""

import contextlib
import json
import os
import threading
from decimal import Decimal
from fractions import Fraction
from typing import Any

Message = dict[str, Any]


class Refused(Exception):
    """Raise it in an `on_` method when the system does not take the input."""


def _encode(value: object) -> object:
    """Gives JSON for the values that `json` does not know. Sennit reads a number in a string exactly."""
    if isinstance(value, (Decimal, Fraction)):
        return str(value)
    if isinstance(value, (set, frozenset)):
        return list(value)
    raise TypeError(f"cannot send {value!r}: use a number, string, bool, None, list, tuple, set or dict")


class Adapter:
    """Each input calls the method `on_ACTION`, with its arguments by name, and returns its result."""

    # What a number with a decimal point becomes. A `float` rounds, which the model's `real` never does.
    real: type[float | Decimal | Fraction] = float

    # The outputs that must wait for the answer to a request.
    _held: list[Message] | None = None
    _has_effect = False

    def reset(self) -> None:
        """Puts the system in its start state."""
        raise NotImplementedError("an adapter needs a `reset` method")

    def settle(self) -> bool:
        """Waits for the system's reaction, and says whether all of it has gone to `output`.

        Return False if outputs may come later. Sennit then waits for `--quiescence` instead.
        """
        return True

    def close(self) -> None:
        """Ends the system."""

    def output(self, action: str, /, **args: object) -> None:
        """Reports an output. Any thread may call it while `serve` runs."""
        message = {"op": "output", "action": action, "args": args}
        with self._lock:
            if self._held is None:
                self._write(message)
            else:
                self._held.append(message)

    def take_effect(self) -> None:
        """Says that the input or reset happens now, so that the outputs so far came before it.

        Without this call it happens when its method begins, and a refusal when it is raised.
        """
        with self._lock:
            if self._held is not None:
                self._write(*self._held)
                self._held, self._has_effect = [], True

    def serve(self) -> None:
        """Answers Sennit until its input ends. Whatever else is printed goes to standard error."""
        self._lock = threading.Lock()
        # Neither the system nor its child processes may read or write the protocol's lines.
        requests = os.fdopen(os.dup(0), "rb")
        self._pipe = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        try:
            for line in requests:
                self._handle(json.loads(line, parse_float=self.real))
        except Exception as error:
            with self._lock:
                self._write({"op": "error", "message": repr(error)})
            raise
        finally:
            self.close()

    def _handle(self, request: Message) -> None:
        with self._lock:
            self._held, self._has_effect = [], False
        answer = self._answer(request)
        # The answer waits for this, or Sennit would take a slow reaction for silence.
        quiet = [{"op": "quiet"}] if self.settle() else []
        with self._lock:
            self._write(answer, *self._held, *quiet)
            self._held = None

    def _answer(self, request: Message) -> Message:
        if request["op"] == "reset":
            self.reset()
            return {"op": "ready"}
        try:
            return {"op": "done", "result": getattr(self, "on_" + request["action"])(**request["args"])}
        except Refused:
            if not self._has_effect:
                self.take_effect()
            return {"op": "refused"}

    def _write(self, *messages: Message) -> None:
        # Sennit may stop without waiting for the last lines, and then the input ends too.
        with contextlib.suppress(BrokenPipeError):
            self._pipe.writelines(json.dumps(message, default=_encode) + "\n" for message in messages)
            self._pipe.flush()
