"""The calls that a run makes beside its trials, as a projection assumes them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from outcome_bench.base.text import count
from outcome_bench.records import Design, ModelSpec, Usage
from outcome_bench.setup.setup import Setup
from outcome_bench.suites.scoring.judging import SAMPLE

CHARACTERS_PER_TOKEN = 4
_A_SESSION, _A_COMMAND, _FEEDBACK, _A_PACK = (1, 3, 8), (1, 2, 4), (1, 2, 3), (0, 3, 8)
"""The fewest calls, the likely number, and the most."""
_A_NOTE, _A_VERDICT = Usage(input=3000, output=400), Usage(input=400, output=100)
_CHECKS_OF_A_JUDGE = 3


class SideWork(NamedTuple):
    name: str
    model: ModelSpec
    times: int
    calls: tuple[int, int, int]
    """Of each time."""
    usage: Usage
    """Of each call."""
    is_filling: bool = False
    """Whether it is all paid before the first trial."""

    @property
    def assumption(self) -> str:
        fewest, likely, most = self.calls
        reach = f" ({fewest} to {most})" if fewest < most else ""
        return (
            f"{self.name}: {self.times:,} times {count(likely, 'call')}{reach} "
            f"of {self.usage.total:,} tokens."
        )


def of_plugin(
    design: Design, setup: Setup, trials: int, unread: tuple[int, int], *, piloted: bool
) -> Iterator[SideWork]:
    """`unread` is the characters that it has still to be filled with, and in how many sessions."""
    arm, plugin, program, model = setup.arm, setup.arm.plugin, setup.agent.program, setup.model
    assert plugin
    assert program
    characters, sessions = unread
    if sessions:
        read = round(characters / sessions / CHARACTERS_PER_TOKEN)
        calls, prompt = (_A_COMMAND, 0) if plugin.ingest else (_A_SESSION, program.prompt_tokens)
        usage = _A_NOTE.replace(input=prompt + read)
        yield SideWork(f"Filling {arm.name}", model, sessions, calls, usage, is_filling=True)
    told = trials if design.life and design.life.feedback != "none" else 0
    if told:
        usage = Usage(input=program.prompt_tokens, output=100)
        yield SideWork(f"Feedback to {arm.name}", model, told, _FEEDBACK, usage)
    if "{memory_token}" not in plugin.model_dump_json(exclude={"ingest"}):
        return
    name = f"{arm.name}'s own calls"
    if sessions and not plugin.ingest:
        yield SideWork(f"{name} while filled", model, sessions, _A_SESSION, _A_NOTE, True)
    if later := told + (0 if piloted else trials):  # A pilot's tokens include those of a trial.
        yield SideWork(name, model, later, _A_SESSION, _A_NOTE)


def of_packs(setups: Sequence[Setup], handoffs: int) -> Iterator[SideWork]:
    writers = Counter(s.model for s in setups if handoffs and s.arm.memory and not s.arm.omits)
    for model, memories in writers.items():
        yield SideWork("Writing packs", model, handoffs * memories, _A_PACK, _A_NOTE)


def of_judge(design: Design, tasks: int) -> Iterator[SideWork]:
    if judge := design.judge:
        answers = tasks * design.task_set.repeats * len(design.arms)
        cases = answers * judge.rounds + _CHECKS_OF_A_JUDGE * min(SAMPLE, answers)
        yield SideWork("Judging", judge.models[0], cases, (0, 1, 1), _A_VERDICT)
