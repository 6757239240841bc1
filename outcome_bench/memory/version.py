"""The exact version of a memory, so that no snapshot outlives a change to its code."""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from outcome_bench.errors import InputError
from outcome_bench.files import scratch, tree_sha256
from outcome_bench.history.locate import uncommitted_state
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.python import WORKER
from outcome_bench.memory.recall import RecallMemory
from outcome_bench.records import digest


class Version(NamedTuple):
    text: str
    known: bool
    """If not, a change to the memory would go unnoticed, so runs must not share its snapshots."""


class _Code(NamedTuple):
    declared: list[Path]
    scripts: list[Path]
    environment: dict[str, list[str]]
    version: str | None

    @property
    def sources(self) -> list[Path]:
        return [*self.declared, *map(Path, self.environment.get("sources", ())), *self.scripts]


def version_of(arm: Arm) -> Version:
    settings = arm.settings
    if settings.builtin:
        return Version(f"built in, store {RecallMemory.version}", known=True)
    code = _code_of(arm)
    pins = settings.install.pip[:1] + settings.install.npm[:1] if settings.install else ()
    names = [*pins, *filter(None, [code.version]), *code.environment.get("names", ())]
    hashed = digest(list(code.environment.get("packages", ())), *map(tree_sha256, code.sources))
    changed = any((state := uncommitted_state(path)) and state[1] for path in code.sources)
    text = " ".join(
        [*names, f"code {hashed[:12]}", *(["(uncommitted changes)"] if changed else [])]
    )
    # A server's script may import code that no package and no argument shows.
    is_packaged = bool(code.environment) and not (code.scripts or "PYTHONPATH" in settings.env)
    return Version(
        text,
        known=bool(pins or settings.version or code.declared or settings.python or is_packaged),
    )


def own_files(arm: Arm) -> list[Path]:
    """What an arm needs from its folder, which may hold a whole repository besides."""
    named = re.findall(r'\{here\}/([^"]+)', arm.settings.model_dump_json())
    pins = arm.settings.install.constraints if arm.settings.install else None
    paths = [*_code_of(arm).sources, *(arm.folder / name for name in filter(None, [*named, pins]))]
    return sorted({path for path in paths if path.exists() and _is_below(path, arm.folder)})


def _is_below(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts


def _code_of(arm: Arm) -> _Code:
    settings = arm.settings
    with scratch("version") as home:
        launch = Launch(arm, home / "state", home)
        declared = [arm.folder / path for path in filled(settings.source, launch.placeholders)]
        if missing := [path for path in declared if not path.exists()]:
            raise InputError(
                f"The arm {arm.name} names the source {missing[0]}, which is not there."
            )
        command = filled(settings.mcp.command or (), launch.placeholders) if settings.mcp else []
        scripts = [
            Path(word) for word in command[1:] if Path(word).is_absolute() and Path(word).is_file()
        ]
        version = filled(settings.version, launch.placeholders)
        return _Code(declared, scripts, _python_environment(launch, command), version)


def _python_environment(launch: Launch, command: list[str]) -> dict[str, list[str]]:
    """The packages and editable sources of the Python that runs the memory, if one does."""
    answer = launch.home / "environment.json"
    if python := launch.arm.settings.python:
        launch.run(
            [python.interpreter, str(WORKER), "describe", str(answer), "{here}", python.name]
        )
    elif command and (program := shutil.which(command[0])):
        beside = Path(program).with_name("python")
        if beside.exists() and (beside.parent.parent / "pyvenv.cfg").exists():
            launch.run([str(beside), str(WORKER), "describe", str(answer)])
    described: dict[str, list[str]] = json.loads(answer.read_text()) if answer.exists() else {}
    return described
