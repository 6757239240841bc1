"""Gets each memory's pack: from the user's files, its own export, or a model that reads it."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from outcome_bench.agents.builtin.agent import BuiltinAgent
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.recall import shows_any
from outcome_bench.base.files import read_text
from outcome_bench.base.parsing import read_toml, within_limits
from outcome_bench.base.progress import track
from outcome_bench.base.record import validated
from outcome_bench.errors import InputError, Stopped
from outcome_bench.memory.protocol import Memory
from outcome_bench.memory.session import open_memory
from outcome_bench.models.meter import Meter
from outcome_bench.records import AnswerField, Spent
from outcome_bench.runner.budget import Budget
from outcome_bench.runner.executors.protocol import Executor
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.store.lines import Appender
from outcome_bench.store.packs import FIELDS, Pack, StoredPack
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import Handoff

_SYSTEM = "You must stop work on a git repository, and leave a handoff for the agent after you."
_ASK = (
    "The work so far is in the trace, and ends at commit {commit}:\n{subjects}\n"
    "Read what you need, then answer with a sentence or two for each field. State signatures and "
    "values as they stand, and name the commits that show them."
)


def with_packs(
    groups: Sequence[TrialGroup],
    handoffs: Mapping[str, Handoff],
    run: RunDir,
    executor: Executor,
    budget: Budget,
) -> list[TrialGroup]:
    """`groups`, with each memory's pack in its trials. A pack is made once, and kept in the run."""
    needing = {
        (t.arm.base, t.task.id): t
        for group in groups
        for t in group.trials
        if t.snapshot and t.briefing is None and t.task.id in handoffs
    }
    if not needing:
        return list(groups)
    packs = {(stored.arm, stored.task): stored for stored in run.packs()}
    seed = run.manifest().design.task_set.seed
    missing = [key for key in needing if key not in packs]
    with closing(Appender(run.packs_path)) as file, track("Writing packs", len(missing)) as advance:
        for key in missing:
            packs[key] = _make(needing[key].replace(seed=seed), handoffs[key[1]], executor, budget)
            file.add(packs[key])
            advance()

    def briefed(trial: Trial) -> Trial:
        if not (stored := packs.get((trial.arm.base, trial.task.id))):
            return trial
        room = trial.setup.limits.recall_characters
        return trial.replace(
            briefing=stored.pack.shown(room, trial.arm.omits) if stored.pack else ""
        )

    return [group.each(briefed) for group in groups]


def _make(trial: Trial, handoff: Handoff, executor: Executor, budget: Budget) -> StoredPack:
    started, meter = time.monotonic(), None
    where = f"The pack of {trial.arm.base} at {handoff.boundary[:7]}"
    pack: Pack | None
    if handoff.files:
        source, pack = "file", pack_from_file(handoff.files, trial.arm.base, handoff)
    else:
        with open_memory(trial.memory, trial.opening) as memory:
            if (exported := memory.handoff(handoff.trace)) is not None:
                source, pack = "memory", _checked(exported, handoff, where)
            else:
                meter = executor.meter(trial, budget)
                source, pack = "model", _written(trial, handoff, memory, meter)
    made = {
        "source": source,
        "pack": pack,
        "valid": pack is not None,
        **(meter.counted if meter else Spent(None))._asdict(),
        "seconds": round(time.monotonic() - started, 3),
    }
    return StoredPack.model_validate({"arm": trial.arm.base, "task": trial.task.id, **made})


def pack_from_file(folder: Path, arm: str, handoff: Handoff) -> Pack:
    def candidates() -> Iterator[Path]:
        for place in (folder / arm, folder):
            alike = sorted(place.glob(f"{handoff.boundary[:7]}*"))
            yield from (path for path in alike if handoff.boundary.startswith(path.stem))

    if not (path := next(candidates(), None)):
        raise InputError(
            f"{folder} has no pack for {arm} at {handoff.boundary[:7]}. Write "
            f"{handoff.boundary[:7]}.json or .toml."
        )
    return _checked(
        read_toml(path) if path.suffix == ".toml" else read_text(path), handoff, str(path)
    )


def _checked(given: object, handoff: Handoff, where: str) -> Pack:
    try:
        given = (
            within_limits(partial(json.loads, given), where) if isinstance(given, str) else given
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not JSON: {error.msg}, at line {error.lineno}.") from None
    if isinstance(given, dict):
        given = {str(name).lower(): value for name, value in given.items()}
    pack = validated(Pack, given, where)
    if shows_any(pack.model_dump_json(), handoff.later):
        raise InputError(
            f"{where} names a commit from after its boundary. Write it from the trace alone."
        )
    return pack


def _written(trial: Trial, handoff: Handoff, memory: Memory, meter: Meter) -> Pack | None:
    """The arm's own model writes the pack, seeing only the trace up to the boundary and the memory."""
    limits = trial.setup.limits
    subjects = "\n".join(f"{e.heading} {e.subject[:100]}" for e in handoff.trace)
    brief = trial.brief.replace(
        system=_SYSTEM,
        question=_ASK.format(commit=handoff.boundary[:7], subjects=subjects),
        fields=tuple(AnswerField(name=name, kind="text") for name in FIELDS),
        trace=handoff.trace,
    )
    attached = AttachedMemory.asked(
        trial.arm.name,
        trial.memory,
        memory,
        subjects,
        room=limits.recall_characters,
        seconds=limits.seconds,
    )
    with meter.timing(since=attached.seconds):
        attempt = BuiltinAgent().solve(brief, None, meter, attached)
    if attempt.fault:
        raise Stopped(f"A pack could not be written: {attempt.fault}")
    try:
        return _checked(attempt.answer, handoff, "")
    except InputError:
        return None
