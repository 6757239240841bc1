"""The settings that a local model gets where the user gives none."""

from outcome_bench.errors import InputError
from outcome_bench.models import weights
from outcome_bench.records import Limits, ModelSpec

SMALL_LIMITS = Limits(turns=3, output_characters=700)
"""A model that reads 40 tokens a second into a context of 8,192 needs everything short."""
SECONDS_OF_A_PROGRAM = 3600
"""For a call and for a trial. A processor may read an agent's own prompt for half of that."""
_TEMPERATURE = 0.3
_CALL_TOKENS = 1024
_CONTEXT_TOKENS = 32_768  # All of it is held in memory from the start: 2.4 GB for SmolLM3.


def with_local_settings(
    spec: ModelSpec, small_call_tokens: int, context: int | None, *, for_a_program: bool
) -> ModelSpec:
    """A program needs the model's own tool calls. The built-in agent uses those that are known."""
    # Not every program has a setting for the temperature.
    own = {"call_seconds": SECONDS_OF_A_PROGRAM} if for_a_program else {"temperature": _TEMPERATURE}
    spec = spec.replace(**own)
    known = weights.checkpoint(spec.name.partition("/")[2])
    if not (for_a_program or (known and known.template)):
        return spec.replace(max_output_tokens=small_call_tokens)
    if known and context and context > known.context_tokens:
        raise InputError(
            f"{spec.name} has a context of {known.context_tokens:,} tokens. Lower --context-tokens."
        )
    usual = min(_CONTEXT_TOKENS, known.context_tokens) if known else _CONTEXT_TOKENS
    return spec.replace(max_output_tokens=_CALL_TOKENS, context_tokens=context or usual)
