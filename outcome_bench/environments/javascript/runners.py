"""Runs mocha, jest, vitest or node's own runner under scripts/supervise.cjs."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from outcome_bench.environments.javascript import roles, settings
from outcome_bench.environments.javascript.manifests import matches
from outcome_bench.environments.javascript.node import NODE_BIN
from outcome_bench.environments.programs import program, writing
from outcome_bench.environments.protocol import REPORT, TEST_SECONDS, Role, Runner

_SCRIPTS = "/tmp/runner"


class Tool(NamedTuple):
    command: str
    reporter: str
    oldest_node: int = 0


TOOLS = {
    "mocha": Tool("mocha", "mocha-reporter.cjs"),
    "jest": Tool("jest --runInBand", "jest-reporter.cjs"),
    "vitest": Tool("vitest run", "vitest-reporter.mjs"),
    "node": Tool("node --test", "node-reporter.cjs", 24),  # The first to limit each test's time.
}
"""By a runner's name. scripts/NAME.cjs says how supervise.cjs starts it."""


class JavaScriptRunner(Runner):
    """Its variables, options and arguments are words for the shell, from the project's scripts."""

    folder: str = ""
    """Of the package whose tests are run."""
    variables: tuple[str, ...] = ()
    node_options: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Arguments that choose the tests of a whole run."""
    builds: tuple[str, ...] = ()
    loaded: tuple[str, ...] = ()
    """What the settings have the runner load, without endings."""
    test_globs: tuple[str, ...] = ()

    kinship = (r".*?::(.* > )?", r".*?::")
    can_leave_out = True

    @property
    def by_hand(self) -> str:
        command = TOOLS[self.name].command
        if self.node_options:
            tool, _, rest = command.partition(" ")
            command = f'node {" ".join(self.node_options)} "$(which {tool})" {rest}'.strip()
        words = [*self.variables, command, *self.arguments, *self.filters]
        return " && ".join([*self._preparation, *self.builds, " ".join(words)])

    @property
    def litter(self) -> tuple[str, ...]:
        return (
            "node_modules",
            ".nyc_output/",
            "*.tsbuildinfo",
            posixpath.join("/", self.folder, "coverage/"),
        )

    def customary_role(self, path: str) -> Role:
        if path in self.loaded or settings.stem(path) in self.loaded:
            return Role.SUPPORT
        role = roles.customary(path, self.folder)
        if role is Role.SOURCE and matches(path, self.test_globs):
            role = Role.TEST
        if role is Role.TEST and self.folder and not path.startswith(f"{self.folder}/"):
            return Role.SUPPORT
        return role

    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        plan = {"report": REPORT, "seconds": TEST_SECONDS, "files": list(files)}
        plan["leftOut"] = list(left_out)
        start = f"{self.name}.cjs"
        names = ("supervise.cjs", "journal.cjs", start, TOOLS[self.name].reporter)
        texts = {name: program(f"javascript/scripts/{name}") for name in names}
        texts["plan.json"] = json.dumps(plan)
        words = [
            *("CI=true", *self.variables, "NO_COLOR=1", "FORCE_COLOR=0"),
            *(f"node {_SCRIPTS}/supervise.cjs", start),
            *(*self.node_options, "--", *self.arguments, "--", *self.filters),
        ]
        written = [f"mkdir -p {_SCRIPTS}", *writing(_SCRIPTS, texts)]
        return "\n".join([*written, *self._preparation, *self.builds, " ".join(words)])

    def plant(self, file: str, word: str) -> str:
        """On one line, so that one comment keeps TypeScript from checking it."""
        test = " ".join(
            re.sub(r"(?m)^\s*//.*", "", program("javascript/scripts/planted.js")).split()
        )
        text = f"\n// @ts-ignore\n;{test.replace('WORD', word)}\n"
        if file.endswith(".coffee"):
            text = f"\n`{test.replace('WORD', word)}`\n"
        return f"printf %s {shlex.quote(text)} >> {shlex.quote(file)}"

    @property
    def _preparation(self) -> list[str]:
        """A package of a workspace also has the programs of the folders above it."""
        depth = len(self.folder.split("/")) if self.folder else 0
        programs = ":".join(f"$PWD/{'../' * up}node_modules/.bin" for up in range(depth + 1))
        entering = [f"cd {shlex.quote(f'./{self.folder}')}"] * bool(self.folder)
        return [*entering, f'export PATH="{NODE_BIN}:{programs}:$PATH"']
