"""Spares a script's trials what has been run before, such as the tests of the same patch."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar, runtime_checkable

from pydantic import JsonValue

from outcome_bench.base.files import cache
from outcome_bench.base.own_code import own_code
from outcome_bench.base.record import Record, digest
from outcome_bench.errors import InputError
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.store.run_dir import read_json, write_json
from outcome_bench.suites.scoring.protocol import Scorer

R = TypeVar("R", bound=Record)


class Findings:
    """What came of running things in sandboxes. If `lasting`, later runs know it too."""

    def __init__(self, *, lasting: bool) -> None:
        self._is_lasting = lasting
        self._found: dict[str, Record] = {}
        self._turns: dict[str, threading.Lock] = {}

    def of(
        self,
        kind: type[R],
        about: JsonValue,
        where: tuple[Sandboxes, SandboxSpec],
        find: Callable[[], R],
        is_firm: Callable[[R], bool],
    ) -> R:
        """`about` is all that `find` depends on, but for its sandbox and this program.

        Only what `is_firm` is kept: anything else may be chance, or a busy machine's fault.
        """
        boxes, place = where
        name = digest(own_code(), boxes.image(place), place.model_dump_json(), about)[:32]
        file = cache("validations") / f"{name}.{kind.__name__.lower()}.json"
        with self._turns.setdefault(name, threading.Lock()):
            if isinstance(known := self._found.get(name), kind):
                return known
            if self._is_lasting:
                with suppress(InputError):  # It is missing, or damaged.
                    return read_json(file, kind)
            if is_firm(found := find()):
                self._found[name] = found
                if self._is_lasting:
                    write_json(file, found)
            return found


@runtime_checkable
class Remembers(Protocol):
    def remembering(self, findings: Findings) -> Scorer:
        """A scorer like this one, which runs nothing whose outcome is among the `findings`."""
