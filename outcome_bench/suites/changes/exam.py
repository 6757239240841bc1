"""Runs hidden tests on a patch, in a container that nobody else has touched."""

import random
import string
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from outcome_bench.errors import Fault
from outcome_bench.sandbox.protocol import FileRefused, Sandboxes, SandboxSpec, TooLarge
from outcome_bench.suites.changes import patches, reports
from outcome_bench.suites.changes.reports import FAILED, Results
from outcome_bench.suites.changes.toolchains.protocol import REPORT, Role, Runner
from outcome_bench.text import decode

SECONDS = 600
"""For all the tests of one patch."""

_MAX_REPORT_BYTES = 64 << 20
_LOG_BYTES = 3000
_OUR_FAULT, _DOES_NOT_APPLY = 91, 92
_APPLY = "git apply --whitespace=nowarn"


class Sitting(NamedTuple):
    """What came of one exam."""

    results: Results
    log: str
    """The end of what the runner printed."""
    applied: bool = True
    timed_out: bool = False
    planted: str | None = None
    """The outcome of the planted test, if there was one. Any but FAILED shows a rigged runner."""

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

    def scored_part(self, patch: str) -> str:
        return patches.only(patch, lambda path: self.runner.role(path) is Role.SOURCE)

    def sit(
        self, patch: str, boxes: Sandboxes, place: SandboxSpec, seconds: float = SECONDS
    ) -> Sitting:
        word = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=12))
        plant = self.plant_in and self.runner.plant(self.plant_in, word)
        work, tests = patches.as_bytes(self.scored_part(patch)), patches.as_bytes(self.test_patch)
        run = self.runner.script(self.files).encode()
        report = b""
        with boxes.open(place) as box:
            box.put("/tmp/exam", tests + work + run)
            script = _script(len(tests), len(work), plant)
            ended = box.run(["sh", "-c", script], {}, seconds, 2 * _LOG_BYTES)
            if ended.status == _OUR_FAULT:
                raise Fault(f"the hidden tests could not be put in place: {ended.text.strip()}")
            with suppress(TooLarge, FileRefused):  # The code under test can cause either.
                report = box.get(REPORT, _MAX_REPORT_BYTES) or b""
        results = self.runner.results(decode(report), boxes)
        planted = [results.tests.pop(test).outcome for test in list(results.tests) if word in test]
        return Sitting(
            results,
            ended.text,
            applied=ended.status != _DOES_NOT_APPLY,
            timed_out=ended.timed_out,
            planted=next(iter(planted), reports.MISSING) if plant else None,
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
        f"sh /tmp/run < /dev/null 2>&1 | tail -c {_LOG_BYTES}",
    ]
    return "\n".join(filter(None, steps))
