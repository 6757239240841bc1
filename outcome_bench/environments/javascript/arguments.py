"""Keeps those of a project's arguments to its runner that say what the tests are and need."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from outcome_bench.environments.javascript.commands import Call


class _Options(NamedTuple):
    valued: str
    """Those whose value may be the next word."""
    kept: str
    takes_filters: bool = True


_MOCHA_DROPPED = (
    "R|reporter|O|reporter-options?|t|timeouts?|j|jobs|watch.*|w|b|bail|p|parallel|forbid-.*|c"
    "|colors?|G|growl|inspect.*|debug.*|no-timeouts?"
)
_JEST = "c|config|env|testEnvironment|rootDir|roots|preset|setupFiles.*|testMatch|testRegex|selectProjects"
_VITEST = "c|config|r|root|dir|environment|project|mode|pool|exclude|workspace"
_NODE = "r|require|import|loader|experimental-loader|C|conditions|env-file.*|test-global-setup"
_OPTIONS = {
    # Mocha's other values and its files stay in their order, so it need not be known which is which.
    "mocha": _Options(
        "R|reporter|O|reporter-options?|t|timeouts?|j|jobs|watch-(files|ignore|extensions)",
        f"(?!({_MOCHA_DROPPED})$).*",
        takes_filters=False,
    ),
    "jest": _Options(
        f"{_JEST}|w|maxWorkers|reporters|coverage[A-Z].*|collectCoverageFrom|testTimeout|outputFile"
        "|t|testNamePattern|testPathIgnorePatterns|shard|seed|workerIdleMemoryLimit",
        f"{_JEST}|testPathIgnorePatterns",
    ),
    "vitest": _Options(
        rf"{_VITEST}|reporter|outputFile.*|coverage\.(?!enabled).*|bail|retry|t|shard|m..Workers"
        "|(test|hook)-?[tT]imeout",
        f"{_VITEST}|globals|dom",
    ),
    "node": _Options(
        f"{_NODE}|test-(reporter.*|concurrency|timeout|shard|isolation|.*-pattern|coverage-.*)",
        "test-global-setup|(?!test-|watch|experimental-test-(coverage|isolation)).*",
    ),
}
_VITEST_COMMANDS = ("run", "watch", "dev")


def sorted_out(call: Call) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The arguments for every run, and those that choose the tests of a whole one."""
    options = _OPTIONS[call.program]
    kept: list[str] = []
    filters: list[str] = []
    for name, words in _grouped(call.arguments, options.valued):
        if name is None and options.takes_filters:
            filters += [word for word in words if word not in _VITEST_COMMANDS]
        elif name is None or re.fullmatch(options.kept, name):
            joined = call.program == "jest" and len(words) == 2  # Or a list would swallow files.
            kept += ["=".join(words)] if joined else words
    return tuple(kept), tuple(filters)


def _grouped(words: Sequence[str], valued: str) -> Iterator[tuple[str | None, list[str]]]:
    """Each option's name and words. Any other word has no name."""
    rest = list(words)
    while rest:
        word = rest.pop(0)
        name, equals, _ = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            yield None, [word]
        elif not equals and re.fullmatch(valued, name) and rest and not rest[0].startswith("-"):
            yield name, [word, rest.pop(0)]
        else:
            yield name, [word]
