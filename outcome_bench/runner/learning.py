"""One step of a life: a trial, and then what its memory takes in of it."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from outcome_bench.agents.requests import is_named
from outcome_bench.base.files import scratch, tree_bytes
from outcome_bench.errors import Stopped
from outcome_bench.memory.probe import require_kept_in_state
from outcome_bench.memory.protocol import MemoryFailure, Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.memory.sources.experience import episode_id
from outcome_bench.memory.sources.replay import as_offered
from outcome_bench.models.meter import Account
from outcome_bench.records import Conversation, Episode, Intake, Lived, Spent, TrialRecord
from outcome_bench.runner.corrections import corrections
from outcome_bench.runner.plan import Step, Trial
from outcome_bench.runner.result import Result
from outcome_bench.runner.trial import TrialServices, run_trial
from outcome_bench.suites.parts import Tutor

_TOLD = "This is feedback on earlier work. Keep what will be of use later, and reply in a sentence."


def run_step(trial: Trial, services: TrialServices, account: Account) -> Result:
    """A lost trial teaches nothing."""
    step, tutor = trial.step, services.tutor
    assert step
    assert tutor
    with scratch("step") as folder:
        own_state = folder / "state" if step.into and trial.memory.settings.plugin else None
        result = run_trial(trial, services, account, own_state)
        record, conversation = result.record, result.conversation
        if record.correct is None:
            return result
        lived = _placed(trial, step, record, conversation, tutor)
        said = corrections(trial, record, tutor.topic(trial.task))
        lived = lived.replace(corrected={name: each.id for name, each in said.items()} or None)
        reviews = () if trial.arm.traits.avoids_evidence else said.values()
        if not step.into:
            return Result(record.replace(life=lived), conversation)
        started = time.monotonic()
        if own_state:
            given = [*_feedback(trial, step, record, tutor), *reviews]
            intake = _tell(trial, given, own_state, step.into, services, account)
        else:
            given = [_episode(trial, step, result, tutor), *step.solutions, *reviews]
            given, intake = _take_in(trial, given, step.into)
    intake = intake.replace(seconds=time.monotonic() - started, store_bytes=tree_bytes(step.into))
    record = record.replace(life=lived.replace(intake=step.caught_up.plus(intake)))
    return Result(record, conversation, (*step.landed, *given))


def _placed(
    trial: Trial, step: Step, record: TrialRecord, conversation: Conversation, tutor: Tutor
) -> Lived:
    shown = [conversation.pushed, *(r.text for each in conversation.steps for r in each.results)]
    named = {int(number) for number in re.findall(rf"{step.tag}-(\d{{4,6}})", "\n".join(shown))}
    lived = Lived(stretch=step.stretch, drew_on=tuple(sorted(n for n in named if n < step.number)))
    if not step.earlier:
        return lived
    task, before = step.earlier
    lived = lived.replace(earlier=before.step, was_settled=before.correct)
    if trial.task.encounter == "changed":
        return lived.replace(misled=tutor.is_old_answer(task, trial.task, record))
    return lived.replace(repeated=None if before.correct else tutor.is_same_mistake(before, record))


def _outcome(trial: Trial, step: Step, record: TrialRecord, tutor: Tutor) -> Episode:
    assert step.time
    outcome = tutor.outcome(trial.task, record, told=step.is_told)
    return Episode(
        id=episode_id(step.tag, step.number),
        kind="attempt",
        time=step.time,
        message=f"Worked on {tutor.topic(trial.task)}\n\n{outcome}\n\nThe task: {trial.task.question}",
    )


def _episode(trial: Trial, step: Step, result: Result, tutor: Tutor) -> Episode:
    record = result.record
    parts = [*_transcript(result.conversation, result.memory_tools), tutor.work(record)]
    return _outcome(trial, step, record, tutor).replace(detail="\n".join(filter(None, parts)))


def _transcript(conversation: Conversation, recalling: Sequence[str]) -> Iterator[str]:
    """Without what the memory showed, or each episode would come to hold all the others."""
    for step in conversation.steps:
        yield step.reply.text
        results = iter(step.results)
        for call in step.reply.calls:
            yield f"> {call.name} {call.arguments}"
            if (result := next(results, None)) and not any(
                is_named(call.name, t) for t in recalling
            ):
                yield result.text


def _take_in(trial: Trial, episodes: Sequence[Episode], into: Path) -> tuple[list[Episode], Intake]:
    """On a new copy of the snapshot, so that a memory which failed in the trial has no say."""
    offered = [as_offered(trial.memory, episode) for episode in episodes]
    assert trial.step
    given = [episode for episode, _ in offered]
    try:
        opening = Opening(trial.opening.state, trial.opening.now)
        with open_memory(trial.memory, opening, save_to=into) as memory:
            receipts = list(map(memory.ingest, given))
            tokens = [*(receipt.tokens for receipt in receipts), memory.consolidate()]
        if not (trial.step.number or trial.repeat or trial.memory.settings.builtin):
            require_kept_in_state(trial.memory, opening, given[0], trial.task.question)
    except MemoryFailure as failure:
        raise Stopped(
            f"A memory could not take in step {trial.step.number} of its life, so "
            f"that trial will be run again. {failure}"
        ) from None
    return given, Intake(
        offered=len(given),
        dropped=tuple(e.id for e, r in zip(given, receipts, strict=True) if not r.stored),
        cut=sum(cut for _, cut in offered),
        **Spent.sum(map(Spent, tokens))._asdict(),
    )


def _feedback(trial: Trial, step: Step, record: TrialRecord, tutor: Tutor) -> list[Episode]:
    """A plugin has seen the trial for itself."""
    return [_outcome(trial, step, record, tutor), *step.solutions] if step.is_told else []


def _tell(
    trial: Trial,
    feedback: Sequence[Episode],
    state: Path,
    into: Path,
    services: TrialServices,
    account: Account,
) -> Intake:
    if not feedback:
        shutil.move(state, into)
        return Intake()
    from outcome_bench.runner.workshop import ContainerWorkshop  # It loads the gateway.

    shop = ContainerWorkshop(
        trial.setup,
        account,
        boxes=lambda: nullcontext(services.sandboxes),
        model=lambda: nullcontext(services.model),
    )
    taken = shop.read(feedback, state, into, system=_TOLD)
    return Intake(offered=len(feedback), **taken.spent._asdict())
