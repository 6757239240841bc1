"""What a user asks for: the flags of `run`, the keys of a --config file, or Python arguments."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import create_model, field_validator

from outcome_bench.base.catalog import with_home
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import validated
from outcome_bench.errors import InputError
from outcome_bench.experiment.config_paths import following
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.registry import SUITES

log = logging.getLogger(__name__)


def _own_options() -> Iterator[type[RunOptions]]:
    for name in SUITES.names():
        try:
            if (own := SUITES.load(name).options) is not RunOptions:
                yield own
        except InputError as error:  # A broken package must not stop the other suites.
            log.warning("%s", error)


def _as_bases(kinds: list[type[RunOptions]]) -> tuple[type[RunOptions], ...]:
    """One suite's options may extend another's, and then stand for both."""
    extended = {base for kind in kinds for base in kind.__mro__[1:]}
    return tuple(kind for kind in dict.fromkeys(kinds) if kind not in extended)


if TYPE_CHECKING:
    _OfEverySuite = RunOptions
else:
    _OfEverySuite = create_model("Options", __base__=_as_bases([*_own_options(), RunOptions]))


class Options(_OfEverySuite):
    """The shared options and those of every suite. Each field is the flag of the same name."""

    @field_validator("suite")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in SUITES.names():
            raise ValueError(f"choose from {', '.join(SUITES.names())}")
        return name

    @classmethod
    def gathered(cls, flags: dict[str, Any], config: Path | None = None) -> "Options":
        """Flags that were given, over the settings of a --config file."""
        given = {
            name: value
            for name, value in flags.items()
            if value is not False and value not in (None, [], ())
        }
        config = config and Path(with_home(str(config)))
        stored = read_toml(config) if config else {}
        if given.keys() & {"repo", "corpus"}:
            stored = {
                name: value for name, value in stored.items() if name not in ("repo", "corpus")
            }
        options = validated(
            cls, stored | given, f"{config} and the flags" if config else "", flags=True
        )
        own = {name: getattr(options, name) for name in stored if name not in given}
        return options.replace(**following(config, own)) if config else options
