"""A small project with habits, in each language, and its commits as tasks that nothing validated."""

from contextlib import ExitStack
from typing import NamedTuple

from outcome_bench import api
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.records import Subject, Task
from outcome_bench.suites.changes.commits.candidates import candidate
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.suite import ChangesSuite
from tests.support.command import write_lines
from tests.support.commits import GO, JAVASCRIPT, PYTHON
from tests.support.histories import History
from tests.support.till import RECENTLY


class Layout(NamedTuple):
    files: dict[str, str]
    source: str
    function: str
    tests: str
    test: str


LAYOUTS = {
    "python": Layout(
        PYTHON | {".pre-commit-config.yaml": "- id: ruff-format\n"},
        "shop/sums.py",
        "\n\ndef add_N(a):\n    return a + N\n",
        "tests/test_sums.py",
        "\n\ndef test_N():\n    from shop.sums import add_N\n\n    assert add_N(0) == N\n",
    ),
    "go": Layout(
        GO | {"sums.go": "package shop\n", "sums_test.go": 'package shop\n\nimport "testing"\n'},
        "sums.go",
        "\nfunc AddN(a int) int {\n\treturn a + N\n}\n",
        "sums_test.go",
        "\nfunc TestN(t *testing.T) {\n\tif AddN(0) != N {\n\t\tt.Fail()\n\t}\n}\n",
    ),
    "javascript": Layout(
        {"package.json": JAVASCRIPT["package.json"].replace('{"mocha', '{"eslint": "8", "mocha')},
        "lib/sums.js",
        "exports.addN = (a) => a + N\n",
        "test/sums.js",
        "it('adds N', () => require('assert').equal(require('../lib/sums').addN(0), N))\n",
    ),
}
FUNCTIONS = 12


def with_habits(path, language="python", functions=FUNCTIONS):
    """Each function comes with a test, an entry in the changelog and a line in the manual."""
    history, layout = History(path), LAYOUTS[language]
    history.clock = RECENTLY
    history.commit("Start", layout.files | {"CHANGES.md": "# Changes\n", "docs/sums.md": ""})
    for n in range(functions):
        texts = {
            layout.source: layout.function,
            layout.tests: layout.test,
            "CHANGES.md": "- Add N.\n",
            "docs/sums.md": "It adds N.\n",
        }
        before = {p: f.read_text() if (f := history.path / p).exists() else "" for p in texts}
        files = {name: before[name] + text.replace("N", str(n)) for name, text in texts.items()}
        history.marks[n] = history.commit(f"Add {n}", files)
    return history


def task_file(history, numbers=range(6, FUNCTIONS)):
    with Repository.open(locate(history.path), [history.head]) as repository:
        tasks = [_task(repository, history.marks[n], n) for n in numbers]
    return str(write_lines("tasks.jsonl", [task.model_dump(mode="json") for task in tasks]))


def _task(repository, commit, n):
    found = candidate(repository, repository.commits[commit])
    key = Key(
        commit=commit,
        fail_to_pass=(f"{found.test_files[0]}::test_{n}",),
        pass_to_pass=(),
        patch=found.patch,
        test_patch=found.test_patch,
        runner=found.project.runner.model_dump(mode="json"),
        environment="",
        rounds=1,
    )
    return Task(
        id=f"add-{n}",
        family="ordinary",
        corpus="shop",
        checkpoint=found.checkpoint,
        checkpoint_time=repository.commits[found.checkpoint].time,
        cluster=commit,
        question=f"Add a way to add {n}",
        subject=Subject(name=f"add {n}"),
        fields=(),
        key=key.model_dump(mode="json"),
        proven=True,
    )


def opened(history, stack: ExitStack, **more):
    usual = {
        "suite": "changes",
        "repo": history.path,
        "tasks": more.get("tasks") or task_file(history),
    }
    return ChangesSuite.open(api.Options(**usual | more), [], stack, None)


def tasks_of(history, **more):
    with ExitStack() as stack:
        return opened(history, stack, **more).suite.tasks()
