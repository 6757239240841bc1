"""What `--agent` means for the rest of a run's design."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from outcome_bench import catalog
from outcome_bench.agents.external import fit
from outcome_bench.agents.external.program import Program, program_of, read_program
from outcome_bench.agents.registry import file_of
from outcome_bench.design import Design, Limits, ModelSpec
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.options import RunOptions
from outcome_bench.records import BUILT_IN_AGENT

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
        return cls(path.stem, read_program(path, options.agent_version))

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
