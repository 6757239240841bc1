"""What an arm's file gives it in place of the run's agent and model."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, PositiveInt

from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Variable, Word
from outcome_bench.base.record import Record
from outcome_bench.errors import InputError
from outcome_bench.records import Rates
from outcome_bench.records.providers import traits_of

OF_A_SERVER = ("base_url", "api_key_env", "price", "context_tokens")
"""These hold for one model at one address, and for no other."""
_FROM_ONE_FILE = (("model", *OF_A_SERVER), ("effort",), ("agent",))


class Overrides(Record):
    """Each is the option of the same name."""

    model_config = ConfigDict(allow_inf_nan=False)

    agent: str | None = None
    model: str | None = None
    effort: Word | None = None
    base_url: str | None = None
    api_key_env: Variable | None = None
    price: Rates | None = None
    context_tokens: PositiveInt | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(Overrides.model_fields), exclude_none=True)

    def from_folder(self, folder: Path) -> "Overrides":
        """With its paths starting there."""
        given = self.given
        if self.agent and self.agent.lower().endswith(".toml"):
            given["agent"] = str(folder / with_home(self.agent))
        provider, _, file = (self.model or "").partition("/")
        if traits_of(provider).runs_weights and os.path.isfile(folder / file):  # noqa: PTH113  It never raises.
            given["model"] = f"{provider}/{folder / file}"
        return Overrides(**given)

    @classmethod
    def joined(cls, parts: Sequence[tuple[str, "Overrides"]]) -> Self:
        """Of named parts. One file's key must never meet another's address."""
        joined: dict[str, Any] = {}
        for keys in _FROM_ONE_FILE:
            said = [
                (name, {k: v for k, v in own.given.items() if k in keys}) for name, own in parts
            ]
            said = [(name, values) for name, values in said if values]
            for name, values in said:
                if values != said[0][1]:
                    raise InputError(
                        f"{said[0][0]} and {name} each choose the {keys[0]}, and an arm has one. "
                        f"Keep {', '.join(said[0][1] | values)} in one of the two files."
                    )
                joined |= values
        return cls(**joined)

    @contextmanager
    def explaining(self, arm: str) -> Iterator[None]:
        """Advice about a flag is no use to an arm that the flag may not reach."""
        try:
            yield
        except InputError as error:
            if not self.given:
                raise
            flags = "|".join(name.replace("_", "-") for name in Overrides.model_fields)
            said = re.sub(
                rf"--({flags})(?![\w-])", lambda flag: f"`{flag[1].replace('-', '_')}`", str(error)
            )
            raise InputError(f"In the arm file of {arm}: {said}") from None
