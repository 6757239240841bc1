"""Which arms each --store is for."""

from collections.abc import Sequence

from outcome_bench.errors import InputError, unknown
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.spelling import as_arm_name


def named_by_stores(entries: Sequence[str], arms: Sequence[Arm]) -> dict[str, list[Arm]]:
    """By the name before `=`: an arm's, or a memory's.

    A memory's store is that of every arm that has the memory and is given none of its own. Or
    `CLAUDE.md+notes` and `notes` would differ in more than the file.
    """
    known = {arm.name: arm for arm in arms}
    meant = {}
    for entry in entries:
        typed, _, place = entry.partition("=")
        if not place:
            raise InputError(f"--store {entry} is incomplete. Give ARM=PATH@COMMIT.")
        meant[typed] = as_arm_name(typed, known)
    others = [arm for arm in arms if not (arm.omits or arm.name in meant.values())]
    takers = {}
    for typed, name in meant.items():
        sharing = [arm for arm in others if arm.memory and arm.memory.name == name]
        takers[typed] = [known[name], *sharing] if name in known else sharing
        if not takers[typed]:
            raise unknown("arm in --store", typed, known)
        if not takers[typed][0].memory:
            raise InputError(
                f"{name} has no store of its own to start from. Leave out its --store."
            )
    return takers
