"""For --ablate: the two arms that share out the sections of one attachment."""

import logging
from collections.abc import Sequence

from outcome_bench.errors import InputError
from outcome_bench.records.ablation import ARMS, Numbers
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.attachments.divisible import Divisible
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.spelling import is_arm_file, parts_in

log = logging.getLogger(__name__)

_HOW = "as in --arms CLAUDE.md --ablate, or --arms .claude/skills --ablate"


def two_arms(entries: Sequence[str]) -> list[Arm]:
    """Each has all of the attachment, so every check sees the whole. Only a trial gets less."""
    arms = {entry: load_arm(entry) for entry in entries}
    named = [entry for entry, arm in arms.items() if arm.attachments or arm.overrides.given]
    if len(named) != 1:
        raise InputError(f"--ablate makes both arms out of one. Give just that one, {_HOW}.")
    arm, first = arms[named[0]], parts_in(named[0])[0]
    if is_arm_file(first) or not isinstance(arm.attachments[0], Divisible):
        raise InputError(
            f"--ablate takes a .md file or a folder of skills, and {first} is neither. Name one, "
            f"{_HOW}. What you join to it with + goes whole to both arms."
        )
    for entry in arms.keys() - named:
        log.info("--ablate makes its own two arms, so %s is not run.", entry)
    return [arm.replace(name=name) for name in ARMS]


def subject_of(arm: Arm) -> Divisible:
    first = arm.attachments[0]
    assert isinstance(first, Divisible)
    return first


def narrowed(arm: Arm, numbers: Numbers, agent: AgentSpec) -> Arm:
    whole = subject_of(arm)
    return arm.swapping(whole, whole.only(numbers, agent))
