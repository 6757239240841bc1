"""The default cap on the output of one call. It bounds what a call reserves, and is no verdict."""

from outcome_bench.records import ModelSpec

CALLS_IN_AN_ALLOWANCE = 7
"""A trial's tokens leave room for so many calls that meet the cap."""
_USUAL, _HIGHEST = 16_000, 128_000
_LITTLE_EFFORT = (None, "none", "minimal", "low")
_BY_EFFORT = {"medium": 32_000, "high": 64_000}
"""An effort that is not named here or above is taken to be higher."""


def with_room_to_think(spec: ModelSpec, *bounds: int | None) -> ModelSpec:
    """`bounds` are the limits in tokens that the user set: of a trial, and of the context."""
    share = min((each // CALLS_IN_AN_ALLOWANCE for each in bounds if each), default=_HIGHEST)
    if spec.effort in _LITTLE_EFFORT:  # Many models think unasked.
        cap = max(spec.max_output_tokens, min(_USUAL, share))
    else:
        cap = max(_USUAL, min(_BY_EFFORT.get(spec.effort or "", _HIGHEST), share))
    return spec.replace(max_output_tokens=cap, output_ceiling=_HIGHEST)
