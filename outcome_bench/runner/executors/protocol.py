"""What the schedule needs from the place where trials run. Journal and budget are the same for any."""

import threading
from collections.abc import Callable, Iterable
from typing import Protocol

from outcome_bench.models.meter import Account, Meter
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.runner.result import Result

Keep = Callable[[Result], None]


class Executor(Protocol):
    jobs: int
    """How many groups run at once."""
    versions: dict[str, str]
    """Of the model and the image."""
    halt: threading.Event
    """Once it is set, no further call to the model starts."""

    def meter(self, trial: Trial, account: Account) -> Meter:
        """The trial's model, for calls that this process makes itself."""

    def expect(self, groups: Iterable[TrialGroup]) -> None:
        """These are next."""

    def run(self, group: TrialGroup, keep: Keep, account: Account) -> None:
        """Hand over each result. Every call to the model is paid for from `account`."""
