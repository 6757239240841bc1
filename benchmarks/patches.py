"""`python -m benchmarks.patches TASKS [--corpus NAME=PATH]`: is only a right patch scored as right?

Each patch is written in an agent's checkout, taken out and scored, as in a trial. The status is 1
if one is scored as it should not be.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import cast

from outcome_bench import api
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.errors import BenchError
from outcome_bench.experiment.resolve import resolved
from outcome_bench.runner.services import sandboxes
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.changes.commits.parsed import Edit, Parsed
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import scorer
from outcome_bench.suites.changes.suite import ChangesSuite
from outcome_bench.suites.changes.validation import cuts

KINDS = ("real", "empty", "constant", "break")
RIGHT, WRONG, UNLOADED, NONE = "right", "wrong", "unloaded", "-"
"""UNLOADED is wrong because the tests did not load. NONE says that no such patch can be made."""

_TRIES = 12
_CRASH = {".py": "raise RuntimeError", ".go": 'panic("broken")', ".js": "throw new Error()"}


@dataclass(frozen=True)
class Trials:
    key: Key
    parsed: Parsed
    boxes: Sandboxes
    place: SandboxSpec

    def verdicts(self) -> dict[str, str]:
        constant = next(cuts.constants(self.parsed))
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
                found += [
                    (edit, node, named[name])
                    for (name, *_), node in cuts.functions(edit.after)
                    if name in named
                ]
        random.Random(self.key.commit).shuffle(found)
        for edit, function, file in found:
            yield cuts.as_patch([cuts.doing_only(edit, function, _CRASH[edit.path[-3:]])]), file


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
            place, lacking = suite.sandbox(task), suite.repositories.agent_files.lacking(task)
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
