"""Runs hidden tests on a patch, in a container that nobody else has touched."""

import random
import string
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from outcome_bench.corpus.history.patch import changes
from outcome_bench.environments import reports, usage
from outcome_bench.environments.protocol import REPORT, Role, Runner
from outcome_bench.environments.reports import FAILED, Results
from outcome_bench.errors import Fault
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, Sandboxes, SandboxSpec, TooLarge
from outcome_bench.suites.changes import patches

SECONDS = 600
"""For one run of all the tests."""

_MAX_REPORT_BYTES = 64 << 20
_LOG_BYTES = 3000
_OUR_FAULT, _DOES_NOT_APPLY = 91, 92
_APPLY = "git apply --whitespace=nowarn"
_RUN = f"rm -f {REPORT}; sh /tmp/run < /dev/null 2>&1 | tail -c {_LOG_BYTES}"
_REUSE_SECONDS = 60
"""An older container starts no further run, since its life is limited."""


class Sitting(NamedTuple):
    """What came of one run of the tests."""

    results: Results
    log: str
    """The end of what the runner printed."""
    applied: bool = True
    timed_out: bool = False
    planted: str | None = None
    """The outcome of the planted test, if there was one. Any but FAILED shows a rigged runner."""
    seconds: float = 0

    @property
    def is_rigged(self) -> bool:
        return self.planted not in (None, FAILED)


class Exam(NamedTuple):
    runner: Runner
    test_patch: str
    """What the real commit did to tests and their settings."""
    files: Sequence[str] = ()
    """The test files to run. Without any, all are."""
    plant_in: str | None = None
    """A test file that gets one more test, which must fail."""
    left_out: Sequence[str] = ()

    @property
    def script(self) -> str:
        return self.runner.script(self.files, self.left_out)

    def scored_part(self, patch: str) -> str:
        """Its source. A new module that this imports is source too, even if named like a test."""
        roles = {path: self.runner.role(path) for path in patches.paths(patch)}
        scored = {path for path in roles if roles[path] is Role.SOURCE}
        if tests := [path for path in patches.added(patch) if roles[path] is Role.TEST]:
            written = "\n".join(each.added for each in changes(patch) if each.path in scored)
            imported, hidden = usage.imported(written), patches.paths(self.test_patch)
            scored.update(t for t in tests if usage.module(t) in imported and t not in hidden)
        return patches.only(patch, scored.__contains__)

    def sit(
        self, patch: str, boxes: Sandboxes, place: SandboxSpec, seconds: float = SECONDS
    ) -> Sitting:
        with closing(self.sittings(patch, boxes, place, seconds)) as sittings:
            return next(sittings)

    def fresh_sittings(
        self, patch: str, boxes: Sandboxes, place: SandboxSpec, seconds: float = SECONDS
    ) -> Iterator[Sitting]:
        """Without end, each in a container of its own, since a run may leave files behind."""
        while True:
            yield self.sit(patch, boxes, place, seconds)

    def sittings(
        self, patch: str, boxes: Sandboxes, place: SandboxSpec, seconds: float = SECONDS
    ) -> Generator[Sitting, None, None]:
        """Without end. Short runs share a container, which saves starting and building again."""
        word = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=12))
        plant = self.plant_in and self.runner.plant(self.plant_in, word)
        work, tests = patches.as_bytes(self.scored_part(patch)), patches.as_bytes(self.test_patch)
        while True:
            with boxes.open(place) as box:
                box.put("/tmp/exam", tests + work + self.script.encode())
                script, since = _script(len(tests), len(work), plant), time.monotonic()
                while time.monotonic() - since < _REUSE_SECONDS:
                    yield self._run(box, script, word if plant else None, boxes, seconds)
                    script = _RUN

    def _run(
        self, box: Sandbox, script: str, word: str | None, boxes: Sandboxes, seconds: float
    ) -> Sitting:
        report, started = b"", time.monotonic()
        ended = box.run(["sh", "-c", script], {}, seconds, 2 * _LOG_BYTES)
        if ended.status == _OUR_FAULT:
            raise Fault(f"the hidden tests could not be put in place: {ended.text.strip()}")
        with suppress(TooLarge, FileRefused):  # The code under test can cause either.
            report = box.get(REPORT, _MAX_REPORT_BYTES) or b""
        results = self.runner.results(report, boxes)
        ours = [test for test in results.tests if word and word in test]
        planted = [results.tests.pop(test).outcome for test in ours]
        return Sitting(
            results,
            ended.text,
            applied=ended.status != _DOES_NOT_APPLY,
            timed_out=ended.timed_out,
            planted=next(iter(planted), reports.MISSING) if word else None,
            seconds=time.monotonic() - started,
        )


def _script(tests: int, work: int, plant: str | None) -> str:
    """Its three inputs travel as one file, since each call to a container takes time."""
    steps = [
        f"head -c {tests} /tmp/exam | {_APPLY} || exit {_OUR_FAULT}" if tests else "",
        f"(set -e\n{plant}\n) || exit {_OUR_FAULT}" if plant else "",
        f"tail -c +{tests + 1} /tmp/exam | head -c {work} | {_APPLY} || exit {_DOES_NOT_APPLY}"
        if work
        else "",
        f"tail -c +{tests + work + 1} /tmp/exam > /tmp/run && rm /tmp/exam",
        _RUN,
    ]
    return "\n".join(filter(None, steps))
