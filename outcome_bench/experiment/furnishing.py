"""Puts an arm's instruction file where its agent finds it, and keeps it out of the agent's work."""

import os
from functools import cache
from pathlib import Path

from outcome_bench.agents.external.placement import placed
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.history.workspace import with_files
from outcome_bench.experiment.instructions import file_for, project_file
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.runner.plan import Trial
from outcome_bench.sandbox.protocol import SandboxSpec


class Furnisher:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._way = experiment, project_file(experiment)
        self._done: dict[tuple[str, str | None], Trial] = {}
        # Checking the seal of a workspace reads all of it.
        self._with_files = cache(lambda base, files: with_files(base, dict(files)))

    def furnished(self, trial: Trial) -> Trial:
        """It is the same for each repeat, and for all arms that are no instruction file."""
        is_file = trial.arm.traits.is_instruction_file
        if (key := (trial.task.id, trial.arm.name if is_file else None)) not in self._done:
            self._done[key] = self._first(trial)
        done, fields = (
            self._done[key],
            ("sandbox", "instruction_file", "whole", "set_aside"),
        )
        return trial.replace(**{name: getattr(done, name) for name in fields})

    def _first(self, trial: Trial) -> Trial:
        experiment, task = self._experiment, trial.task
        known = experiment.agent_files
        if trial.sandbox and trial.sandbox.writable and known and (lacking := known.lacking(task)):
            trial = trial.replace(whole=lacking.whole, set_aside=lacking.paths)
        file = file_for(experiment, trial.arm, task)
        return self._with(trial, file) if file else trial

    def _with(self, trial: Trial, file: InstructionFile) -> Trial:
        if not self._way:
            return trial.replace(instruction_file=file.text)
        spec = trial.sandbox or SandboxSpec.empty()

        def is_there(path: str) -> bool:
            return os.path.lexists(Path(spec.workspace, path))

        files, loaded, _ = placed(file, self._way, is_there)
        workspace = self._with_files(spec.workspace, tuple(files.items()))
        trial = trial.replace(sandbox=spec.replace(workspace=workspace), instruction_file=loaded)
        if not spec.writable:
            return trial
        set_aside = (*trial.set_aside, *(path for path in files if not is_there(path)))
        return trial.replace(whole=trial.whole or spec.workspace, set_aside=set_aside)
