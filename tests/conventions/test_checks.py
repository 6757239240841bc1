"""What a program makes of a patch and of the commands that were run."""

import json
import time

import pytest

from outcome_bench.conventions.checks import Done, commit_keeps, keeps
from outcome_bench.conventions.commands import commands_in
from outcome_bench.conventions.patterns import is_among, only
from outcome_bench.records import Check, Conversation, Reply, Step, ToolCall, ToolResult


@pytest.mark.parametrize(
    ("globs", "within", "outside"),
    [
        (["src/**/*.py"], ["src/a.py", "src/b/c/d.py"], ["a.py", "lib/src/a.py", "src/a.pyc"]),
        (["src/*.py"], ["src/a.py"], ["src/b/a.py"]),
        (["CHANGES.rst"], ["CHANGES.rst", "sub/CHANGES.rst"], ["CHANGESxrst", "OLD-CHANGES.rst"]),
        (["/a.py", "./b.py"], ["a.py", "b.py"], ["sub/a.py", "sub/b.py"]),
        (["docs", "site/"], ["docs/a/b.md", "site/a", "docs"], ["site", "mydocs/a"]),
        (["*.{js,ts}", "!*.test.*"], ["a.js", "b/c.ts"], ["a.test.js", "a.json"]),
        (["v[0-9]?.md"], ["v1a.md"], ["va1.md", "v1/.md"]),
        ([only("app/[id]/(é) *.js")], ["app/[id]/(é) *.js"], ["app/i/(é) a.js"]),
    ],
)
def test_globs_are_read_as_in_gitignore(globs, within, outside):
    assert [path for path in (*within, *outside) if is_among(path, globs)] == within


@pytest.fixture
def done(history):
    history.commit("Before", {"src/a.py": "print(0)\nx = 1\n", "CHANGES.rst": "Old.\n"})
    files = {
        "src/a.py": "print(0)\r\nx = 2\r\n++y\r\n",
        "tests/test é.py": "print(1)  # noqa\n",
        "logo.png": b"\0\1",
        "CHANGES.rst": None,
    }
    history.commit("After", files)
    patch = history.git("diff", "--binary", "HEAD~", "HEAD") + "\n"
    return Done.of(patch, ["cd src\nruff check \\\n --fix ."])


@pytest.mark.parametrize(
    ("check", "kept"),
    [
        ({"require": {"path": "tests/test é.py"}}, True),
        ({"require": {"path": "*.png"}}, True),
        ({"require": {"path": "CHANGES.rst"}}, False),
        ({"forbid": {"path": "CHANGES.rst"}}, False),
        ({"require": {"added": "^x = 2$"}}, True),
        ({"require": {"added": r"^\+\+y"}}, True),
        ({"forbid": {"added": "x = 1|a/src|Old"}}, True),
        ({"forbid": {"added": r"print\(1"}}, False),
        ({"forbid": {"added": r"print\(1"}, "paths": "src/"}, True),
        ({"forbid": {"added": r"print\(1", "unless": "noqa"}}, True),
        ({"require": {"command": "^ruff check +--fix"}}, True),
        ({"require": {"command": "ruff", "path": "docs/"}}, False),
        ({"forbid": {"command": "pytest", "path": "*.png"}}, False),
    ],
)
def test_a_check_sees_the_whole_patch_and_the_commands(done, check, kept):
    assert keeps(done, Check(**check)) is kept


def test_a_commit_says_nothing_of_commands(done):
    assert commit_keeps(done, Check(require={"command": "make"})) is None
    assert commit_keeps(done, Check(require={"command": "make", "path": "src/"})) is True


def test_no_pattern_or_glob_hangs():
    done, started = Done({"a" * 200: ["a" * 1_000_000 + "!"]}), time.process_time()
    assert keeps(done, Check(forbid={"added": "^(a+)+$", "path": "*a" * 30 + "b"}))
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": 'make "a b"'},
        {"cmd": 'make "a b"'},
        {"command": ["bash", "-lc", 'make "a b"']},
        {"input": 'text((await tools.exec_command({ cmd: "make \\"a b\\"" })).output)'},
        {"input": "await tools.exec_command({cmd: 'make \"a b\"', tty: false})"},
    ],
)
def test_commands_are_read_from_any_agents_calls(arguments):
    def step(arguments, *results):
        call = ToolCall(id="1", name="tool", arguments=json.dumps(arguments))
        return Step(reply=Reply(calls=(call,)), results=results)

    steps = (
        step({"path": "Makefile", "new": "make lint"}, ToolResult(text="")),
        step(arguments, ToolResult(text="")),
        step({"command": "never run"}),
    )
    conversation = Conversation(system="", question="", tools=(), steps=steps)
    assert commands_in(conversation) == ['make "a b"']
