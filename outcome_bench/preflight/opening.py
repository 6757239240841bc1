"""Brings a run to its start without a directory of its own, and without calling a model."""

from collections.abc import Iterator
from contextlib import contextmanager

from outcome_bench.base.files import scratch
from outcome_bench.experiment.continuing import with_defaults
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.prepare import prepare
from outcome_bench.experiment.resolve import resolved
from outcome_bench.preflight.pilot import pilot_for
from outcome_bench.preflight.projection import Outlook
from outcome_bench.store.run_dir import RunDir


@contextmanager
def opened(options: Options, identity: str) -> Iterator[Outlook]:
    """Those that are opened with one `identity` share the snapshots of their memories."""
    with resolved(options) as given, scratch("preflight") as folder:
        experiment, chosen = with_defaults(given, options)
        prepared = prepare(experiment, chosen, RunDir(folder), identity)
        yield Outlook(experiment, chosen, prepared, pilot_for(experiment))
