"""A pytest plugin that reports each test as it ends, and leaves out what an earlier start has run."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .failures import ADDRESS, described

OPTIONS = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "verbose": 2,  # Or values in assertions are cut short.
    "tbstyle": "native",
    "color": "no",
    "numprocesses": 0,
    "dist": "no",
    "reruns": 0,
    "randomly_seed": 0,
    "random_order_bucket": "none",
    **dict.fromkeys(("randomly_reorganize", "random_order_enabled", "stepwise", "lf"), False),
    **dict.fromkeys(("failedfirst", "newfirst", "usepdb", "looponfail", "doctestmodules"), False),
    **dict.fromkeys(("flake8", "mypy", "black", "pylint", "isort", "ruff", "pep8"), False),
}
"""Whatever the project's settings say."""
if TYPE_CHECKING:  # Python 3.8 cannot evaluate it.
    _Around = Generator[None, Any, None]


class Reporter:
    def __init__(self, run: Any, ended: Counter[str], broken: set[str]) -> None:
        self.run, self.ended, self.broken = run, ended, broken
        self.root = str(Path.cwd())
        self.file = self.outcome = self.message = ""
        self.is_complete = False
        self.left_out = set(json.loads(Path(__file__).with_name("left-out.json").read_bytes()))

    def _file(self, nodeid: str) -> str:
        return os.path.normpath(os.path.join(self.run.folder, nodeid.partition("::")[0]))  # noqa: PTH118

    def _id(self, nodeid: str) -> str:
        name = ADDRESS.sub("", nodeid.partition("::")[2]).replace(f"{self.root}/", "")
        return f"{self._file(nodeid)}::{name}"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> _Around:
        if failure := (yield).excinfo:
            self.run.write(file="", outcome="failed", message=described(failure[1], self.root, ""))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> _Around:
        vars(config.option).update({k: v for k, v in OPTIONS.items() if k in vars(config.option)})
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> _Around:
        if isinstance(collector, pytest.Module) and "::" not in collector.nodeid:
            file = self._file(collector.nodeid)
            if file in self.broken:
                collector.collect = list  # type: ignore[method-assign]
            self.run.at("loading", file)
        if not (yield).excinfo and collector.nodeid.endswith(".py"):
            self.run.at("loading")

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            message = described(call.excinfo.value, self.root, node.nodeid.partition("::")[0])
            self.run.write(file=self._file(node.nodeid), outcome="failed", message=message)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        kept = []
        for item in items:
            test = self._id(item.nodeid)
            if self.ended[test]:
                self.ended[test] -= 1
            elif test in self.left_out:
                continue
            elif type(item).__name__ != "DoctestItem":  # A patch may rewrite those.
                kept.append(item)
        items[:] = kept
        self.is_complete = True

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.outcome, self.message, self.is_complete = "skipped", "", False
        self.run.at("testing", self._file(nodeid), self._id(nodeid))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> _Around:
        made = yield
        if call.excinfo and not self.message and not made.excinfo and made.get_result().failed:
            self.message = described(call.excinfo.value, self.root, item.nodeid.partition("::")[0])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or self.outcome == "failed":
            self.outcome = "failed"
            self.message = self.message or re.sub(r"(?s).*\n(?=.)", "", report.longreprtext)
        elif report.when == "call":
            self.outcome = "passed" if report.passed else "skipped"

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        test, file = self._id(nodeid), self._file(nodeid)
        self.run.write(test=test, file=file, outcome=self.outcome, message=self.message)
        self.run.at("between")
        self.is_complete = True


def run_pytest(run: Any, files: list[str], ended: Counter[str], broken: set[str]) -> None:
    reporter = Reporter(run, ended, broken)
    # That plugin fails whichever test is running when another's garbage is collected.
    arguments = [f"--rootdir={reporter.root}", "-p", "no:unraisableexception", *files]
    if importlib.util.find_spec("pytest_cov"):
        arguments.append("--no-cov")
    sys.argv = [str(Path(sys.executable).with_name("pytest")), *arguments]
    pytest.main(arguments, [reporter])
    if reporter.is_complete:
        run.at("done")
