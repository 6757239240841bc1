"""Names of the first release that nothing here uses any more. `moved` leads to them."""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

from outcome_bench.analysis.table_file import REQUIRED, USED
from outcome_bench.design import Design
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.resolve import OF_THE_SUITE, refuse_what_is_not_for
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.protocol import Opening
from outcome_bench.models import scripted
from outcome_bench.models.prices import Spend
from outcome_bench.runner import services
from outcome_bench.runner.plan import Trial
from outcome_bench.sandbox.protocol import Sandbox, SandboxSpec
from outcome_bench.suites.git.suite import GitSuite
from outcome_bench.suites.protocol import Stores, Suite
from outcome_bench.suites.registry import SUITES

OPTIONAL = tuple(name for name in USED if name not in REQUIRED)
Settle = Callable[[Spend], None]


class Opened(NamedTuple):
    suite: Suite
    design: dict[str, Any]
    stores: Stores
    repositories: dict[str, str]


def open_suite(options: Options, arms: list[Arm], stack: ExitStack) -> Opened:
    kind = SUITES.load(options.suite)
    refuse_what_is_not_for(kind, options)
    opened = kind.open(options, arms, stack, None)
    design = {name: getattr(opened, name) for name in OF_THE_SUITE}
    return Opened(opened.suite, design, opened.stores, opened.repositories)


class _Scripts(MutableMapping[str, scripted.Script]):
    """The git suite's scripts by their model's name. One that is added can then be run."""

    _own = cast(dict[str, scripted.Script], GitSuite.scripts)

    def __getitem__(self, model: str) -> scripted.Script:
        return self._own[model.partition("/")[2]]

    def __setitem__(self, model: str, script: scripted.Script) -> None:
        self._own[model.partition("/")[2]] = script

    def __delitem__(self, model: str) -> None:
        del self._own[model.partition("/")[2]]

    def __iter__(self) -> Iterator[str]:
        return (f"script/{name}" for name in self._own)

    def __len__(self) -> int:
        return len(self._own)


SCRIPTS = _Scripts()


def script_named(name: str) -> scripted.ScriptedModel:
    return scripted.script_named(name, GitSuite.scripts)


@contextmanager
def sandboxes(
    design: Design, jobs: int
) -> Iterator[tuple[Callable[[Path], AbstractContextManager[Sandbox]], str]]:
    with services.sandboxes(design, jobs) as boxes:
        yield (lambda workspace: boxes.open(SandboxSpec(workspace=workspace))), boxes.version


def opening(trial: Trial) -> Opening:
    return trial.opening


def has_engine() -> bool:
    from outcome_bench.sandbox.engine import choose_sandbox

    return choose_sandbox(required=False)[0] == "docker"


def workers_have_an_engine(address: str) -> bool:
    from outcome_bench.runner.executors.dask.controller import sandbox_of_workers

    return sandbox_of_workers(address, required=False)[0] == "docker"
