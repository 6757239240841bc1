"""Statements that were not made by rule: a user's own, and those that a model rewrites."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from outcome_bench.base.parsing import read_toml
from outcome_bench.base.text import clip
from outcome_bench.corpus.history.patch import changes
from outcome_bench.errors import InputError
from outcome_bench.records import Task
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.decisions import gap
from outcome_bench.suites.changes.key import BY_THE_USER, Key, restated
from outcome_bench.suites.changes.wording.hints import has_hints
from outcome_bench.suites.changes.wording.redaction import Redactor, without
from outcome_bench.suites.changes.wording.statement import HIDDEN_TESTS

_TEST_CHARACTERS = 12_000
_PROMPT = """Below are notes on a change to a project, and the tests that came with the change.
Write the issue that a user could have filed before it: what is wrong or wanted, with each
behaviour that the tests check as a general rule. Do not say how to implement it. Do not name or
quote a test, an assertion or a failure, and do not use the tests' own inputs and results as examples.
Reply with the issue alone.

<notes>
{notes}
</notes>

<tests>
{tests}
</tests>"""


def read_statements(path: Path) -> dict[str, str]:
    """By a commit's hash, or its first seven digits or more."""
    statements: dict[str, str] = {}
    for name, text in read_toml(path).items():
        commit = name.strip().lower().removeprefix("change-")
        if not re.fullmatch("[0-9a-f]{7,64}", commit):
            raise InputError(f'{path}: {name} is no commit. Write 1a2b3c4 = "What is wanted."')
        if not (isinstance(text, str) and text.strip()):
            raise InputError(f"{path}: the statement of {name} must be text, in quotes.")
        if any(other.startswith(commit) or commit.startswith(other) for other in statements):
            raise InputError(f"{path}: the commit {name} is there twice. Keep one.")
        statements[commit] = text.strip()
    return statements


def with_own(tasks: Sequence[Task], statements: Mapping[str, str]) -> list[Task]:
    def own(task: Task) -> str | None:
        return next((name for name in statements if str(task.key["commit"]).startswith(name)), None)

    if unused := statements.keys() - map(own, tasks):
        raise InputError(
            f"--statements has {min(unused)}, which is not the commit of any of these tasks. "
            "Remove it, or raise --limit."
        )

    def in_own_words(task: Task, name: str) -> Task:
        if statement := _fit_for(task, statements[name]):
            return restated(task, statement, BY_THE_USER)
        raise InputError(
            f"--statements: that of {name} gives away what its task leaves out, or one of the "
            "options for it. Say what it is for instead."
        )

    return [in_own_words(task, name) if (name := own(task)) else task for task in tasks]


def _fit_for(task: Task, statement: str) -> str | None:
    """Without the task's decision, if that can be taken out."""
    with suppress(Skip):
        return gap.restated(task.decision, statement) if task.decision else statement
    return None


def rewritten(task: Task, ask: Callable[[str], str], model: str) -> Task:
    """The model is not shown the fix. If nothing of its reply can be used, the statement stays."""
    key = Key.of(task)
    if key.statement_by == BY_THE_USER:
        return task
    tests = clip(key.test_patch.replace("\0", ""), _TEST_CHARACTERS).text
    issue = ask(_PROMPT.format(notes=task.question, tests=tests)).strip()
    if not has_hints(task.question):
        issue = Redactor((*key.fail_to_pass, *key.pass_to_pass), key.test_patch)(issue)
    if not issue:
        return task
    # It may know the project by heart.
    added = {line.strip() for change in changes(key.patch) for line in change.added.split("\n")}
    issue = without((line for line in added if len(line) > 30), issue)
    facts = task.question.rpartition(HIDDEN_TESTS)[2]
    statement = _fit_for(task, f"{issue}\n\n{HIDDEN_TESTS}{facts}")
    return restated(task, statement, model) if statement else task
