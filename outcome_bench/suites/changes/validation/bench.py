"""Runs one commit's tests on its checkpoint, with any patch."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from outcome_bench.base import spelling
from outcome_bench.base.files import scratch
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.history.workspace import check_out
from outcome_bench.environments.protocol import Runner
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.changes.commits.candidates import Candidate
from outcome_bench.suites.changes.scoring.exam import SECONDS, Exam, Sitting

HALF_TIME = SECONDS / 2
"""What a run with the real change may take, so that a slower right patch still ends in time."""


@dataclass(frozen=True)
class Bench:
    candidate: Candidate
    boxes: Sandboxes
    place: SandboxSpec
    paths: Collection[str]
    """Of the commit's files."""

    @property
    def runner(self) -> Runner:
        return self.candidate.project.runner

    def exam(
        self, files: Sequence[str], left_out: Collection[str] = (), plant_in: str | None = None
    ) -> Exam:
        return Exam(self.runner, self.candidate.test_patch, files, plant_in, sorted(left_out))

    def run(
        self,
        patch: str,
        files: Sequence[str],
        left_out: Collection[str] = (),
        seconds: float = HALF_TIME,
    ) -> Sitting:
        """In a new container."""
        return self.exam(files, left_out).sit(patch, self.boxes, self.place, seconds)

    def untouched(self, files: Sequence[str], left_out: Collection[str]) -> Sitting:
        """The checkpoint, with its own tests."""
        present = [file for file in files if spelling.has(self.place.workspace, file)]
        exam = self.exam(present or files, left_out)._replace(test_patch="")
        return exam.sit("", self.boxes, self.place)


@contextmanager
def bench(repository: Repository, candidate: Candidate, boxes: Sandboxes) -> Iterator[Bench]:
    """Without history, so that a test which is kept passes under either --history."""
    with scratch("checkout") as folder:
        check_out(repository, candidate.checkpoint, folder, full_history=False)
        place = candidate.project.environment.around(Path(folder))
        yield Bench(candidate, boxes, place, repository.files(candidate.commit.id))
