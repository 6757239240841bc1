"""Given REPORT SECONDS FOLDER [FILE...], runs pytest, and again after a hang or a crash.

pytest runs in a child, which notes in shared memory what it is at. So no signal, thread or plugin
gets in the project's way. This runs on Python 3.8 and pytest 4.6, and on all later ones.
"""

from __future__ import annotations

import json
import mmap
import os
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

LOADING = 3
"""Imports may take this many times as long as a test."""


class Run:
    def __init__(self, report: str, seconds: float, folder: str) -> None:
        self.report, self.seconds, self.folder = Path(report), seconds, folder
        self.descriptor = os.open(report, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC)
        self.shared = mmap.mmap(-1, 1 << 20)
        self.steps = 0
        # Tests replace these, to fake a disk or an encoder.
        self._write, self._dumps = os.write, json.JSONEncoder().encode

    def write(self, **entry: str) -> None:
        self._write(self.descriptor, self._dumps(entry).encode() + b"\n")

    def at(self, stage: str, file: str = "", test: str = "") -> None:
        self.steps += 1
        note = self._dumps([stage, file, test, self.steps]).encode() + b"\n"
        self.shared[: len(note)] = note

    def note(self) -> bytes:
        return self.shared[: self.shared.find(b"\n", 0)]

    def finish(self, files: list[str]) -> None:
        while True:
            self.at("starting")
            ending = self._watch(self._start(files))
            stage, file, test, _ = json.loads(self.note())
            if stage == "done":
                return
            if stage == "starting" and len(files) > 1:  # One folder's conftest.py may be to blame.
                for each in files:
                    self.finish([each])
                return
            before = self._past()
            if file or not self.report.stat().st_size:
                what = "The test" if test else "Loading the tests"
                self.write(test=test, file=file, outcome="failed", message=f"{what} {ending}.")
            if not file or self._past() == before:
                return

    def _past(self) -> tuple[Counter[str], set[str]]:
        """The tests that have ended, and the files that did not load."""
        tests: Counter[str] = Counter()
        files = set()
        for line in self.report.read_bytes().splitlines():
            with suppress(ValueError):
                entry = json.loads(line)
                if entry.get("test"):
                    tests[entry["test"]] += 1
                else:
                    files.add(entry["file"])
        return tests, files

    def _start(self, files: list[str]) -> int:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        if child := os.fork():
            return child
        try:
            os.setpgid(0, 0)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            from .reporter import run_pytest

            run_pytest(self, files, *self._past())
        except BaseException:
            traceback.print_exc()
        finally:
            with suppress(Exception):
                sys.stderr.flush()
                sys.stdout.flush()
            os._exit(0)  # A thread that a test left behind must not keep it.

    def _watch(self, child: int) -> str:
        """How it ended."""
        last, since = self.note(), time.monotonic()
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            signal.sigtimedwait([signal.SIGCHLD], 0.25)
            if (note := self.note()) != last:
                last, since = note, time.monotonic()
            limit = self.seconds * (1 if note.startswith(b'["testing"') else LOADING)
            if time.monotonic() - since > limit:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
                ending = f"did not end within {limit:g} seconds"
                break
        else:
            ending = "crashed Python" if os.WIFSIGNALED(ended[1]) else "made Python exit"
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        return ending


def main() -> None:
    Run(sys.argv[1], float(sys.argv[2]), sys.argv[3]).finish(sys.argv[4:])
