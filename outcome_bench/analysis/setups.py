"""What each arm ran with, and which metrics two such set-ups cannot be compared in."""

from urllib.parse import urlsplit

from outcome_bench.base.record import Record, digest
from outcome_bench.errors import InputError
from outcome_bench.models import prices
from outcome_bench.records import AttachmentSpec, Design, ModelSpec, SourceLabel

COUNTED_BY = {"tokens": "model", "turns": "agent"}
"""Models cut text into tokens differently, and agents ask more or less of one call."""
_IN_WORDS = {
    "name": "model",
    "base_url": "provider",
    "api_key_env": "key in",
    "max_output_tokens": "output cap",
}


class SetupSummary(Record):
    label: SourceLabel | None = None
    """What filled its memory."""
    attachments: tuple[AttachmentSpec, ...] | None = None
    """None for another harness's table. Each hash also covers a memory's code and store."""
    settings: dict[str, str] = {}
    """Its model, agent, limits and tools, as far as they are known."""

    @property
    def lacks_memory(self) -> bool:
        return self.attachments is not None and not self.label

    def unlike(self, other: "SetupSummary") -> list[str]:
        """The metrics that the two do not count alike."""
        return [
            m for m, by in COUNTED_BY.items() if self.settings.get(by) != other.settings.get(by)
        ]


def settings_of(design: Design) -> dict[str, str]:
    """Of one arm's design. A model's address may hold a password, which is left out."""
    model, program = design.model, design.program or {}
    url = model.base_url and urlsplit(model.base_url)
    shown = model.replace(base_url=url and url.netloc.rpartition("@")[2] + url.path)
    settings = {
        **{_IN_WORDS.get(name, name): value for name, value in shown},
        "agent": design.agent_name,
        "agent version": program.get("version"),
        "agent file": digest(program)[:7] if program else None,
        "tools": None if program else design.tools,
        **{f"limit on {name}": value for name, value in design.limits},
    }
    return {
        name.replace("_", " "): f"{value:g}" if isinstance(value, float) else str(value)
        for name, value in settings.items()
        if value is not None
    }


def has_dollars(design: Design) -> bool:
    """Whether some arm's model has a price above nothing."""
    return any(prices.worst_case(model, 1000, 1000).cost for model in design.arm_models)


def require_dollars(design: Design) -> None:
    """Refuse to make them the claim of a run that could have no verdict on them."""
    for model in design.arm_models:
        if not prices.has_a_price(model):
            raise InputError(
                f"--primary cost needs the price of {model.name}. Give --price IN,OUT,READ,WRITE, "
                "or `price` for an arm's own model."
            )
        if lacks_cache_rates(model) and model.traits.has_listed_prices and not model.base_url:
            raise InputError(
                f"--primary cost needs the rates of the prompt cache, which {model.name} always "
                "uses. Give all four, as in --price 3,15,0.3,3.75."
            )
    if not has_dollars(design):
        raise InputError(
            f"--primary cost needs a price, and {design.model_names} is free. Give --price IN,OUT, "
            "or use --primary tokens."
        )


def lacks_cache_rates(model: ModelSpec) -> bool:
    return bool(model.price and not model.price[2:])


def require_comparable(*designs: Design) -> None:
    """Refuse a primary metric, the first design's, that not all their arms count alike."""
    primary = designs[0].registration.primary
    arms = (settings_of(each.for_arm(arm.name)) for each in designs for arm in each.arms)
    if (by := COUNTED_BY.get(primary)) and len(names := {arm[by] for arm in arms}) > 1:
        raise InputError(
            f"--primary {primary} needs one {by} in all arms: the {primary} of "
            f"{' and '.join(sorted(names))} are not alike. Run without it, or with one {by}."
        )
