"""`python -m benchmarks.patches TASKS [--corpus NAME=PATH]`: is only a right patch scored as right?

Each patch is written in an agent's checkout, taken out and scored, as in a trial. The status is 1
if one is scored as it should not be.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import cast

from tree_sitter import Node

from outcome_bench import api
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.errors import BenchError
from outcome_bench.experiment.resolve import resolved
from outcome_bench.runner.services import sandboxes
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.parsed import (
    FUNCTIONS,
    Edit,
    Parsed,
    around,
    field,
    text,
    walk,
)
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import scorer
from outcome_bench.suites.changes.suite import ChangesSuite

KINDS = ("real", "empty", "constant", "break")
RIGHT, WRONG, UNLOADED, NONE = "right", "wrong", "unloaded", "-"
"""UNLOADED is wrong because the tests did not load. NONE says that no such patch can be made."""

_TRIES = 12
_LITERAL = re.compile(r"(interpreted_|raw_)?string(_literal)?|integer|number|true|false")
_EXPECTS = re.compile(r"(?i)assert|expect|want|check")
_CRASH = {".py": "raise RuntimeError", ".go": 'panic("broken")', ".js": "throw new Error()"}


@dataclass(frozen=True)
class Trials:
    key: Key
    parsed: Parsed
    boxes: Sandboxes
    place: SandboxSpec

    def verdicts(self) -> dict[str, str]:
        constant = self._constant()
        return {
            "real": self._scored(self.key.patch)[0],
            "empty": self._scored("")[0],
            "constant": self._scored(self.key.patch + constant)[0] if constant else NONE,
            "break": next(self._of_unrelated_breaks(), NONE),
        }

    def _scored(self, patch: str) -> tuple[str, set[str | None]]:
        """With the outcomes of the fail-to-pass tests."""
        is_right, work = scorer.rehearsed(self.key, patch, self.boxes, self.place)
        ends = set(map(work.tests.get, self.key.fail_to_pass))
        return RIGHT if is_right else WRONG if ends <= {PASSED, FAILED} else UNLOADED, ends

    def _constant(self) -> str:
        """Each changed function returns the first value that the new tests expect."""
        value, sections = next(_expected(self.parsed.tests), "0"), []
        for edit in self.parsed.code:
            old = set(map(text, _functions(edit.before)))
            changed = (each for each in _functions(edit.after) if text(each) not in old)
            sections.append(_begun_with(edit, {f: _return(edit, f, value) for f in changed}))
        return "".join(sections)

    def _of_unrelated_breaks(self) -> Iterator[str]:
        """That a test breaks is seen by running its file, and not taken from the task's lists."""
        for crash, file in islice(self._crashes(), _TRIES):
            exam = self.key.exam._replace(files=[file], left_out=(), plant_in=None)
            with_it, without = (
                exam.sit(patch, self.boxes, self.place.for_scoring).results.that(PASSED)
                for patch in (self.key.patch + crash, self.key.patch)
            )
            if without - with_it:
                verdict, ends = self._scored(self.key.patch + crash)
                yield from [verdict] * (ends == {PASSED})

    def _crashes(self) -> Iterator[tuple[str, str]]:
        """Of a function that only other tests than the commit's name, each with such a test file."""
        tree, role = self.parsed.after, self.key.exam.runner.role
        words = {
            p: set(re.findall(r"\w+", tree.text(p))) for p in tree.paths if role(p) is Role.TEST
        }
        related = set().union(*(words.pop(file) for file in self.parsed.candidate.test_files))
        named = {word: file for file in sorted(words) for word in words[file] - related}
        found = []
        for path in sorted(tree.paths):
            if role(path) is Role.SOURCE and path[-3:] in _CRASH and (grammar := language_of(path)):
                edit = Edit(path, grammar, b"", tree.content(path), frozenset())
                found += [(edit, each) for each in _functions(edit.after) if _name(each) in named]
        random.Random(self.key.commit).shuffle(found)
        for edit, function in found:
            yield _begun_with(edit, {function: _CRASH[edit.path[-3:]]}), named[_name(function)]


def _functions(root: Node) -> Iterator[Node]:
    """The outermost ones that have statements."""
    for node in walk(root):
        is_outermost = node.type in FUNCTIONS and not any(n.type in FUNCTIONS for n in around(node))
        if is_outermost and (body := field(node, "body")) and body.type.endswith("block"):
            yield node


def _name(function: Node) -> str:
    return text(field(function, "name"))


def _expected(tests: Iterable[Edit]) -> Iterator[str]:
    for edit in tests:
        lines = edit.new.decode(errors="replace").split("\n")
        for row in sorted(edit.rows):
            there = (n for n in edit.written if n.start_point.row == n.end_point.row == row)
            if _EXPECTS.search(lines[row]):
                yield from [text(n) for n in there if _LITERAL.fullmatch(n.type)][-1:]


def _return(edit: Edit, function: Node, value: str) -> str:
    """In Go, a result of another type than the value's gets its zero."""
    if not edit.path.endswith(".go"):
        return "return" if _name(function) == "__init__" else f"return {value}"
    result = field(function, "result")
    types = [text(result)] if result else []
    if result and result.type == "parameter_list":
        types = [
            text(field(each, "type"))
            for each in result.named_children
            for _ in each.children_by_field_name("name") or [each]
        ]
    fits = {"string": value[0] in '"`', "bool": value in ("true", "false")}
    return "return " + ", ".join(value if fits.get(each) else f"*new({each})" for each in types)


def _begun_with(edit: Edit, statements: Mapping[Node, str]) -> str:
    """A patch that puts a statement first in each function, to apply after the commit's own."""
    source = edit.new
    for function, statement in reversed(list(statements.items())):
        body = cast(Node, field(function, "body"))
        at, new = body.start_byte + 1, f" if (true) {{ {statement} }};"
        if edit.path.endswith(".py"):
            at = body.start_byte
            indent = source[at - body.start_point.column : at].decode()
            new = statement + (f"\n{indent}" if indent.isspace() else "; ")
        source = source[:at] + new.encode() + source[at:]
    return patches.from_to(edit.path, edit.new, source)


def _row(name: str, cells: Iterable[object]) -> str:
    return f"{name:<28}" + "".join(f"{cell!s:>12}" for cell in cells)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.patches", description=__doc__)
    parser.add_argument("tasks", help="a file from `outcome-bench mine --suite changes`")
    parser.add_argument("--corpus", metavar="NAME=PATH", help="an existing clone")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    options = api.Options(suite="changes", model="script/reader", sandbox="docker", **given)
    made, right = Counter[str](), Counter[str]()
    with resolved(options) as experiment, sandboxes(experiment.design, 1) as boxes:
        suite = cast(ChangesSuite, experiment.suite)
        print(_row("", KINDS))
        for task in suite.tasks():
            key, laboratory = Key.of(task), suite.laboratories[task.corpus]
            parsed = Parsed(laboratory.repository, laboratory.stored(key))
            place, lacking = suite.sandbox(task), suite.lacking(task)
            place = place.replace(workspace=lacking.whole) if lacking else place
            verdicts = Trials(key, parsed, boxes, place).verdicts()
            made.update(kind for kind in KINDS if verdicts[kind] != NONE)
            right.update(kind for kind in KINDS if verdicts[kind] == RIGHT)
            print(_row(f"{task.corpus} {task.id}", verdicts.values()), flush=True)
    print(_row(RIGHT, (f"{right[kind]} of {made[kind]}" for kind in KINDS)))
    return int(right != Counter(real=made["real"]))


try:
    sys.exit(main())
except BenchError as error:
    sys.exit(str(error))
