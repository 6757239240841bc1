"""Times whole processes, and sets one measurement beside another."""

import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from outcome_bench.base.processes import scrubbed
from outcome_bench.corpus.pinned import from_catalog

OURS = (sys.executable, "-m", "outcome_bench")
CHILDREN = Path(__file__).with_name("children")
_PEERS = Path(sys.prefix, "peers/bin/python")
_SAMPLE_SECONDS = 0.1
_OF_REGISTRIES = ("PIP_", "SSL_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class Unavailable(Exception):
    """This machine lacks what a benchmark needs, or a measured command failed."""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the resident memory of the process and its children together."""
    output: str


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    beside: str
    theirs: float
    target: str
    holds: bool
    unit: str = "s"
    note: str = ""

    def __str__(self) -> str:
        ours, theirs = (f"{float(f'{x:.3g}'):,g} {self.unit}" for x in (self.ours, self.theirs))
        ratio = f"{self.ours / self.theirs:.2f}x" if self.theirs else "no ratio"
        said = ", ".join(filter(None, [ratio, self.note]))
        verdict = "holds" if self.holds else "MISSED"
        return f"{self.work}: {ours}; {self.beside}: {theirs}; {said} ({self.target}: {verdict})"


@dataclass(frozen=True)
class Bench:
    folder: Path
    """A scratch folder, which is also the home and the cache of what is measured."""
    clones: Mapping[str, str]
    rounds: int

    def corpus(self, name: str) -> tuple[Path, str]:
        """A clone of a pinned corpus, and its commit."""
        corpus, location = from_catalog(self.clones.get(name, name), None)
        return location.root, corpus.commit

    def peer(self, script: str) -> tuple[Path, Path]:
        if not _PEERS.exists():
            raise Unavailable("the peers are not installed. `make bench` installs them.")
        return _PEERS, CHILDREN / script

    def in_turns(self, *contenders: Callable[[], Measured]) -> list[Measured]:
        """The medians of each. They take turns, so that a slow minute hits them alike."""
        rounds = [[contender() for contender in contenders] for _ in range(self.rounds)]
        return [
            Measured(
                statistics.median(each.seconds for each in runs),
                statistics.median(each.megabytes for each in runs),
                runs[-1].output,
            )
            for runs in zip(*rounds, strict=True)
        ]

    def run(
        self, *command: object, quiet: bool = False, registries: bool = False, weighed: bool = True
    ) -> Measured:
        """With `registries`, it gets this machine's settings for installing packages.

        Its memory is measured only if it is `weighed`, which reads through all of the machine's processes.
        """
        kept = ("DOCKER_", *(_OF_REGISTRIES if registries else ()))
        docker = {
            name: value for name, value in os.environ.items() if name.upper().startswith(kept)
        }
        env = scrubbed(self.folder) | docker | {"OUTCOME_BENCH_CACHE": str(self.folder / "cache")}
        env["DUMMY_KEY"] = "sk-of-the-benchmark"
        output, errors = self.folder / "stdout", self.folder / "stderr"
        peak, ended = [0], threading.Event()
        with output.open("wb") as out, errors.open("wb") as err:
            started = time.perf_counter()
            process = psutil.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if quiet else out,
                stderr=err,
            )
            if weighed:
                threading.Thread(target=_watch, args=(process, peak, ended), daemon=True).start()
            status = process.wait()
            seconds = time.perf_counter() - started
            ended.set()
        if status:
            raise Unavailable(f"a command ended with {status}: {errors.read_text()[-1000:]}")
        return Measured(seconds, peak[0] / 1e6, output.read_text())

    def self_timed(self, *command: object) -> Measured:
        """For a command whose last line is the seconds that the measured part took."""
        found = self.run(*command)
        return found._replace(seconds=float(found.output.split()[-1]))


def _watch(process: psutil.Process, peak: list[int], ended: threading.Event) -> None:
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak[0] = max(peak[0], sum(each.memory_info().rss for each in family))
