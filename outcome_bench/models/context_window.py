"""Whether a long text fits a model."""

from collections.abc import Iterable
from contextlib import suppress

from outcome_bench.errors import InputError
from outcome_bench.models.llama import CONTEXT_TOKENS
from outcome_bench.records import Limits, ModelSpec

_BYTES_PER_TOKEN = 3  # Fewer than English takes, so that what passes surely fits.
_PROMPT_TOKENS = 2000


def check_fit(
    model: ModelSpec, limits: Limits, declared: int | None, texts: Iterable[str], what: str
) -> None:
    """Cutting the text instead would make a reference arm look worse than it is."""
    size = 0
    if not (window := declared or _context_tokens(model)):
        raise InputError(
            f"full-context needs to know the context of {model.name}. Give --context-tokens."
        )
    reserve = model.max_output_tokens + _PROMPT_TOKENS
    for text in texts:
        size += len(text.encode())
        if size // _BYTES_PER_TOKEN + reserve > window:
            raise InputError(
                f"{what} does not fit the {window:,} tokens of {model.name}. Leave out "
                "full-context, or use a larger model."
            )
    # A call starts only if it would fit the trial's allowance at a token a byte.
    if (needed := round(1.1 * size) + reserve) > limits.tokens:
        raise InputError(f"full-context on {what} needs --trial-tokens {needed} or more.")


def check_prompt_fits(
    model: ModelSpec, limits: Limits, declared: int | None, text: str, arm: str
) -> None:
    """For a text that every call of an arm carries. A window that is unknown is taken to fit."""
    size = len(text.encode())
    window, reserve = declared or _context_tokens(model), model.max_output_tokens + _PROMPT_TOKENS
    if window and size // _BYTES_PER_TOKEN + reserve > window:
        raise InputError(
            f"The text of {arm} does not fit the {window:,} tokens of {model.name}. Shorten it, "
            "or use a larger model."
        )
    if (needed := round(1.1 * size) + reserve + _PROMPT_TOKENS) > limits.tokens:
        raise InputError(f"The text of {arm} needs --trial-tokens {needed} or more.")


def _context_tokens(model: ModelSpec) -> int | None:
    if model.traits.runs_weights:
        return model.context_tokens or CONTEXT_TOKENS
    if model.traits.has_listed_prices:
        import genai_prices

        with suppress(LookupError):
            name = model.name.partition("/")[2]
            return genai_prices.calc_price(
                genai_prices.Usage(), name, provider_id=model.provider
            ).model.context_window
    return None
