"""What Python programs and the command line both call.

The names here are the public interface. Each is imported on first use, because the libraries
behind them take seconds to load.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outcome_bench.experiment.clean import clean as clean
    from outcome_bench.experiment.comparing import compare as compare
    from outcome_bench.experiment.comparing import is_worse as is_worse
    from outcome_bench.experiment.doctor import doctor as doctor
    from outcome_bench.experiment.exploring import export as export
    from outcome_bench.experiment.exploring import show as show
    from outcome_bench.experiment.exploring import sql as sql
    from outcome_bench.experiment.listing import available as available
    from outcome_bench.experiment.mining import mine as mine
    from outcome_bench.experiment.options import Options as Options
    from outcome_bench.experiment.preflight import preflight as preflight
    from outcome_bench.experiment.publishing import publish as publish
    from outcome_bench.experiment.publishing import register as register
    from outcome_bench.experiment.reporting import page as page
    from outcome_bench.experiment.reporting import report as report
    from outcome_bench.experiment.running import plan_run as plan_run
    from outcome_bench.experiment.running import run as run
    from outcome_bench.experiment.verifying import verify as verify

_MODULES = {
    "preflight": ("preflight",),
    "comparing": ("compare", "is_worse"),
    "exploring": ("export", "show", "sql"),
    "doctor": ("doctor",),
    "mining": ("mine",),
    "options": ("Options",),
    "publishing": ("publish", "register"),
    "reporting": ("page", "report"),
    "running": ("plan_run", "run"),
    "listing": ("available",),
    "clean": ("clean",),
    "verifying": ("verify",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"outcome_bench.experiment.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _MODULES.values() for name in names)
