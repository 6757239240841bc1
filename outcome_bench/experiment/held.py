"""Tasks that a run tries and reports, but leaves out of its verdict: an arm holds their answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.experiment.resolve import Setup
from outcome_bench.records import Task
from outcome_bench.suites.scoring import keys_in
from outcome_bench.text import count


def why_held(setup: Setup, task: Task) -> str | None:
    """A file that the repository had at the checkpoint is the past, and may hold what it likes."""
    for arm in setup.arms if setup.design.hides_setup else ():
        if arm.file:
            file = setup.suite.as_found(arm.file, task)
            if setup.suite.hindsight(file.text, task).is_of_its_time:
                continue
            text = "\n".join(
                text for path, text in file.files.items() if path not in file.committed
            )
            if keys_in(text, task) or setup.suite.hindsight(text, task).holds_answer:
                return f"{arm.name} already holds the answer"
    return setup.suite.why_apart(task)


def held_caveats(setup: Setup, tasks: Sequence[Task]) -> Iterator[str]:
    for why, held in _reasons(setup, tasks).items():
        yield f"Left out of the verdict: {held} of {count(len(tasks), 'task')}, because {why}."


def nothing_left(setup: Setup, tasks: Sequence[Task]) -> Iterator[str]:
    if (reasons := _reasons(setup, tasks)).total() == len(tasks):
        yield (
            f"No task is left for a verdict, because {' or '.join(reasons)}. Choose other tasks, "
            "or give each the committed file of its own time, with --arms instructions,none."
        )


def _reasons(setup: Setup, tasks: Sequence[Task]) -> Counter[str]:
    return Counter(filter(None, (why_held(setup, task) for task in tasks)))
