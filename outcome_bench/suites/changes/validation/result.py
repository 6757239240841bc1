"""What validation finds out about a commit."""

from outcome_bench.base.record import Record
from outcome_bench.suites.changes.commits.candidates import Candidate
from outcome_bench.suites.changes.key import Key


class Validation(Record):
    skipped: str | None = None
    """Why the commit makes no task."""
    log: str = ""
    """Of tests that did not run."""
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    unscored: tuple[str, ...] = ()
    rounds: int = 1
    files: tuple[str, ...] = ()
    is_slow: bool = False
    """Whether the whole suite ran out of time."""
    plant_in: str | None = None
    failures: dict[str, str] = {}
    """What each fail-to-pass test said before the commit, if it ran."""
    errors: tuple[str, ...] = ()
    """What the files that did not load said."""

    def key(self, found: Candidate) -> Key:
        return Key(
            commit=found.commit.id,
            **self.model_dump(include=set(Key.model_fields)),
            patch=found.patch,
            test_patch=found.test_patch,
            runner=found.project.runner.model_dump(mode="json"),
            environment=found.project.environment.sha256[:16],
        )
