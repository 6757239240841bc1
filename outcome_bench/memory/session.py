"""Opens a memory on a private copy of a snapshot, and saves what it has become."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from outcome_bench.base.files import cache, scratch
from outcome_bench.base.record import digest
from outcome_bench.memory.controls import FullContext, GitLog, Oracle, Placebo
from outcome_bench.memory.hosted import HostedMemory
from outcome_bench.memory.launch import Launch
from outcome_bench.memory.protocol import Memory, MemoryFailure, Opening
from outcome_bench.memory.recall import RecallMemory
from outcome_bench.memory.system import MemorySystem

_BUILT_IN = {
    "recall": RecallMemory,
    "placebo": Placebo,
    "git-log": GitLog,
    "oracle": Oracle,
    "full-context": FullContext,
}


@contextmanager
def open_memory(
    system: MemorySystem, opening: Opening, *, save_to: Path | None = None
) -> Iterator[Memory]:
    """Start from the snapshot at `opening.state`, which is left as it is, or from nothing.

    With `save_to`, the state is moved there after a clean stop.
    """
    snapshot = opening.state
    with ExitStack() as stack:
        if system.settings.builtin and not save_to:
            # Reading changes nothing in a built-in memory, so there is nothing to copy.
            memory: Memory = _BUILT_IN[system.settings.builtin](opening)
            stack.callback(memory.close)
            yield memory
            return
        home = stack.enter_context(scratch("memory"))
        state = stack.enter_context(_one_place(system)) if system.exclusive else home / "state"
        launch = Launch(system, state, home, opening.now.isoformat())
        _restore(launch, snapshot)
        memory = _start(launch, replace(opening, state=state), snapshot)
        try:
            yield memory
        except BaseException:
            with suppress(MemoryFailure):
                memory.close()
            raise
        if not save_to:
            with suppress(MemoryFailure):  # How it stops matters only if its state is kept.
                memory.close()
        else:
            if isinstance(memory, HostedMemory):
                memory.save()
            else:
                memory.close()
            if system.settings.store:
                launch.run(system.settings.store.snapshot)
            shutil.move(state, save_to)


@contextmanager
def _one_place(system: MemorySystem) -> Iterator[Path]:
    state = cache("snapshots") / f"live-{digest(system.filling)[:16]}"
    # Two memories may name one outside store, so all of those share a lock.
    with FileLock(state.with_name("outside.lock") if system.settings.store else f"{state}.lock"):
        shutil.rmtree(state, ignore_errors=True)
        try:
            yield state
        finally:
            shutil.rmtree(state, ignore_errors=True)


def _restore(launch: Launch, snapshot: Path) -> None:
    if snapshot.exists():
        shutil.copytree(snapshot, launch.state, symlinks=True)
    else:
        launch.state.mkdir()
    if store := launch.system.settings.store:
        launch.run(store.reset)
        if any(snapshot.glob("*")):
            launch.run(store.restore)


def _start(launch: Launch, opening: Opening, snapshot: Path) -> Memory:
    def restore() -> None:
        shutil.rmtree(launch.state, ignore_errors=True)
        _restore(launch, snapshot)

    settings = launch.system.settings
    if settings.builtin:
        return _BUILT_IN[settings.builtin](opening)
    if settings.python:
        from outcome_bench.memory.python import PythonMemory

        return PythonMemory(launch, settings.python, opening.room, restore)
    from outcome_bench.memory.mcp import McpMemory

    assert settings.mcp
    return McpMemory(launch, settings.mcp, opening.room, restore)
