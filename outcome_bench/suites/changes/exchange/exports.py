"""The formats that `export` has for this suite."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from outcome_bench.base.progress import track
from outcome_bench.corpus import corpora
from outcome_bench.errors import InputError
from outcome_bench.suites.changes.exchange import harbor, swe_bench
from outcome_bench.suites.changes.exchange.portable import GivenAway, Portable
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.mining import verify
from outcome_bench.suites.changes.mining.laboratory import laboratories_for
from outcome_bench.suites.parts import Export, Exported

log = logging.getLogger(__name__)


def _of_tasks(write: Callable[[Iterable[Portable], Path], int]) -> Callable[[Exported, Path], int]:
    def export(source: Exported, out: Path) -> int:
        if not all(Key.of(task).commit for task in source.tasks):
            raise InputError("These tasks are SWE-bench's own. Only predictions can be exported.")
        if decided := sum(bool(task.decision) for task in source.tasks):
            log.warning(
                "%d of these tasks cannot be solved without their earlier sessions, which no agent "
                "is shown there. They are in solution/sessions.txt, or in hints_text.",
                decided,
            )
        return write(_portable(source), out)

    return export


def _portable(source: Exported) -> Iterator[Portable]:
    places = source.places()
    tasks = corpora.placed(source.tasks, places)
    with ExitStack() as stack:
        sources = stack.enter_context(corpora.opened(places, tasks))
        laboratories = laboratories_for(sources, stack)
        for task in tasks:
            if problem := verify.mismatch(task, laboratories[task.corpus]):
                raise InputError(f"{problem}. Mine it again.")
        advance = stack.enter_context(track("Building images", len(tasks)))
        left = len(tasks)
        for task in tasks:
            try:
                yield Portable.built(task, laboratories[task.corpus])
            except GivenAway as path:
                log.warning("Left out %s: its image has the solution, in %s.", task.id, path)
                left -= 1
            advance()
        if not left:
            raise InputError("No task is left to export. Mine other commits.")


def _predictions(source: Exported, out: Path) -> int:
    if not source.run:
        raise InputError("Predictions are a run's patches. Give its directory, not a task file.")
    return swe_bench.write_predictions(source.run, out)


FORMATS = {
    "harbor": Export(_of_tasks(harbor.write_tasks), "task", is_folder=True),
    "swe-bench": Export(_of_tasks(swe_bench.write_instances), "task", is_folder=False),
    "predictions": Export(_predictions, "prediction", is_folder=True),
}
