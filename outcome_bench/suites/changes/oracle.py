"""Where the control can only guess, a memory is measured against the oracle. So such a run has one."""

import logging
from pathlib import Path

from outcome_bench.analysis.terms import ORACLE, Terms
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.loading import load_arm
from outcome_bench.suites.tasks.files import json_entries

log = logging.getLogger(__name__)


def has_decisions(file: Path) -> bool:
    """Whether what --tasks names has a task with one."""
    entries = json_entries(file) if file.is_file() and file.suffix.lower() != ".toml" else ()
    return any(isinstance(entry, dict) and entry.get("decision") for _, entry in entries)


def with_oracle(arms: list[Arm]) -> list[Arm]:
    """It has the control's model and agent. The first arm and the control stay the same."""
    by_name = {arm.name: arm for arm in arms}
    if ORACLE in by_name:
        return arms
    control = by_name[Terms("", list(by_name)).control]
    oracle = load_arm(ORACLE).replace(overrides=control.overrides)
    log.info("Added the arm oracle, which is shown just what holds now. --no-oracle leaves it out.")
    return [*arms[:-1], oracle, control] if control is arms[-1] else [*arms, oracle]
