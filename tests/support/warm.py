"""Imported once, by the process that commands are forked from, so that each starts at once."""

import gc
import importlib
import os
import tempfile
from pathlib import Path
from unittest import mock

from outcome_bench.base.record import Record
from tests.support.command import run
from tests.support.histories import project
from tests.support.provider import Provider
from tests.support.sharing import share_certificates, share_the_cores

SLOW = (
    "pytest",  # A fork runs the top of the test's own program again.
    "outcome_bench.cli.app",
    "outcome_bench.cli.display",
    "outcome_bench.memory.mcp",
    "outcome_bench.report.terminal",
    "distributed",
    "genai_prices.data",
)


def _rehearse():
    """A first run takes twice as long as a second, as it imports, compiles and loads fonts."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, OUTCOME_BENCH_CACHE=folder),
        Provider() as provider,
    ):
        run(project(Path(folder, "shop")), provider, out=Path(folder, "run"), limit=1, repeats=1)
    tempfile.tempdir = None


def _build(kind):
    for each in kind.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build(each)


gc.disable()
for module in SLOW:
    importlib.import_module(module)
share_certificates()
share_the_cores()
_rehearse()
_build(Record)
gc.freeze()
gc.enable()
