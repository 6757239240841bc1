"""Puts each set-up at a task."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from outcome_bench.analysis.splits import splits
from outcome_bench.base import spelling
from outcome_bench.corpus.agent_files.committed import known_as
from outcome_bench.corpus.history.workspace import with_files
from outcome_bench.experiment.ablating import narrowed
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.records.ablation import Numbers
from outcome_bench.records.tasks import Task
from outcome_bench.runner.plan import Trial
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.setup.attachments.protocol import Placed
from outcome_bench.setup.placing import placements
from outcome_bench.setup.setup import Setup
from outcome_bench.suites.parts import ChangesCode, HandsOver


class Trials:
    def __init__(self, experiment: Experiment, tasks: Sequence[Task] = ()) -> None:
        """An ablation shares out its sections over all of the run's `tasks`."""
        self._experiment, design = experiment, experiment.design
        ablation, seed = design.ablation, design.task_set.seed
        self._splits = splits(tasks, len(ablation.sections), seed) if ablation else None
        # Checking the seal of a workspace reads all of it.
        self._workspace = functools.cache(lambda base, files: with_files(base, dict(files)))

    def of(self, task: Task) -> Iterator[Trial]:
        """One for each arm. The plan repeats them, and gives each its place."""
        experiment = self._experiment
        suite, committed = experiment.suite, experiment.agent_files
        sandbox = suite.sandbox(task)
        trace = suite.trace(task) if isinstance(suite, HandsOver) else ()
        solution = suite.solution(task) if isinstance(suite, ChangesCode) else None
        lacking = committed.lacking(task) if committed and sandbox and sandbox.writable else None
        for setup in experiment.setups:
            given = None if self._splits is None else self._splits[task.id, setup.arm.name]
            yield self._with_its_files(
                Trial(
                    setup=setup,
                    task=task,
                    system=suite.system,
                    trace=trace,
                    has_history=experiment.design.history == "full",
                    sandbox=experiment.sandbox(setup, task, sandbox),
                    placed=tuple(self._placed(setup, task, given)),
                    sections_given=given,
                    briefing=solution if setup.arm.traits.is_told_evidence else None,
                    whole=lacking.whole if lacking else None,
                    set_aside=lacking.paths if lacking else (),
                )
            )

    def _placed(self, setup: Setup, task: Task, given: Numbers | None) -> list[Placed]:
        if given is None:
            return self._experiment.placed(setup, task)
        arm, site = narrowed(setup.arm, given, setup.agent), self._experiment.site(setup, task)
        return [each.placed for each in placements(arm, site)]

    def _with_its_files(self, trial: Trial) -> Trial:
        """What the attachments add to the workspace is no part of the agent's work."""
        files = {path: text for each in trial.placed for path, text in each.files.items()}
        if not files:
            return trial
        spec = trial.sandbox or SandboxSpec.empty()
        workspace = self._workspace(spec.workspace, tuple(files.items()))
        trial = trial.replace(sandbox=spec.replace(workspace=workspace))
        if not spec.writable:
            return trial
        # The last goes first, as it may lie behind a link that an earlier one is.
        added = dict.fromkeys(filter(None, (_added(p, spec.workspace) for p in reversed(files))))
        return trial.replace(
            whole=trial.whole or spec.workspace, set_aside=(*added, *trial.set_aside)
        )


def _added(path: str, workspace: Path) -> str | None:
    """The file, or the whole of an agent's folder, since a skill or a hook may write there."""
    places = (*filter(known_as, map(str, reversed(Path(path).parents))), path)
    return next((each for each in places if not spelling.has(workspace, each)), None)
