"""What `--agent` means for the rest of a run's design."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from outcome_bench.agents.external import fit
from outcome_bench.agents.external.program import Program, program_of, read_program
from outcome_bench.agents.registry import file_of
from outcome_bench.base import catalog
from outcome_bench.base.parsing import read_toml
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.records.design import Design, Limits, ModelSpec
from outcome_bench.records.trials import BUILT_IN_AGENT
from outcome_bench.suites.options import RunOptions

# A program sends its own long prompt with every call, and takes more turns over the same task.
_LIMITS_OF_A_PROGRAM = Limits(turns=50, tokens=3_000_000)


class AgentChoice(NamedTuple):
    name: str
    program: Program | None

    @classmethod
    def of(cls, options: RunOptions, earlier: Design | None = None) -> Self:
        """A run goes on with the shipped file that it began with, whatever a later release ships."""
        if not (path := file_of(options.agent)):
            if options.agent_version:
                raise InputError(
                    f"{options.agent} is not installed by version. Leave out --agent-version."
                )
            return cls(options.agent, None)
        if earlier and earlier.program and path.parent == catalog.shipped("agents"):
            return cls(path.stem, program_of(earlier))
        program = read_program(path, options.agent_version)
        before = program_of(earlier) if earlier else None
        is_same = before and _differs_only_by_its_base(program, before, read_toml(path))
        return cls(path.stem, before if is_same else program)

    @property
    def usual_limits(self) -> Limits:
        return _LIMITS_OF_A_PROGRAM if self.program else Limits()

    @property
    def in_the_design(self) -> dict[str, Any]:
        if not self.program:
            return {"agent": None if self.name == BUILT_IN_AGENT else self.name}
        stored = self.program.model_dump(
            mode="json", by_alias=True, exclude_defaults=True, exclude={"description"}
        )
        return {"agent": self.name, "program": stored}

    def require_fit(self, options: RunOptions, model: ModelSpec) -> None:
        if self.program:
            fit.require_fit(self.name, self.program, options, model)

    def taking(self, arms: Sequence[Arm]) -> list[Arm]:
        for arm in arms:
            fit.require_features(self.name, self.program, arm)
        return [fit.as_taken(self.name, self.program, arm) if self.program else arm for arm in arms]


def _differs_only_by_its_base(now: Program, before: Program, own: Mapping[str, Any]) -> bool:
    """Whether the shipped file that a user's own extends has gained settings, and that is all."""
    if "extends" not in own:
        return False
    gained = now.env.keys() - before.env.keys() - own.get("env", {}).keys()
    now = now.replace(env={name: now.env[name] for name in now.env if name not in gained})
    if now.instructions and not (before.instructions or "instructions" in own):
        replaced = {name: each for name, each in before.features.items() if name == "instructions"}
        now = now.replace(instructions=None, features=replaced | now.features)
    return now.replace(description="") == before
