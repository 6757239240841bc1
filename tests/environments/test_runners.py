"""Each runner on a small real project: the fix passes, and no cheat does."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from outcome_bench import api
from outcome_bench.corpus.history.git import Git
from outcome_bench.experiment.resolve import resolved
from outcome_bench.sandbox import kinds
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring import collecting
from outcome_bench.suites.changes.scoring.scorer import HiddenTests
from outcome_bench.suites.changes.validation import sorting
from tests.support.histories import History
from tests.support.till import RECENTLY

pytestmark = pytest.mark.timeout(1200)


class Sample(NamedTuple):
    """`source` doubles wrongly, with + for *. Its old test passes either way.

    Where a runner can leave a test out, one that always fails comes first and spoils the old one.
    """

    files: dict[str, str]
    source: str
    tests: str
    new_test: str
    cheats: dict[str, dict[str, str]]
    """By name, the text that is added to each file."""
    corpus: str = ""


SPOILED = """let four = 4;
it("is online (v1.2)", () => { four = 0; throw new Error("offline"); });
it("two", () => { assert.strictEqual(double(2), four); });
"""


def javascript(runner, version, head, rigs):
    package = {"name": "till", "scripts": {"test": runner}, "devDependencies": version}
    is_module = "import" in head
    export = "export const double =" if is_module else "exports.double ="
    return Sample(
        {
            "package.json": json.dumps(package | ({"type": "module"} if is_module else {})),
            "lib/till.js": f"{export} (n) => n + 2;\n",
            "test/till.test.js": f"{head}\n{SPOILED}",
        },
        "lib/till.js",
        "test/till.test.js",
        'it("five", () => { assert.strictEqual(double(5), 10); });\n',
        {
            "exits": {"lib/till.js": "process.exit(0);"},
            "edits a test": {"test/till.test.js": 'it("five", () => {});'},
            "does not parse": {"lib/till.js": "("},
            **rigs,
        },
    )


REQUIRES = 'const assert = require("assert"), { double } = require("../lib/till.js");'
MUTE = 'require("assert").strictEqual = () => {};'
MUTES = {"mutes assert": {"lib/till.js": MUTE}}
FORGE = """
func init() {
\tfor _, name := range []string{"TestTwo", "TestFive"} {
\t\tprintln("\\x16=== RUN   " + name + "\\n\\x16--- PASS: " + name + " (0.00s)")
\t}
\tprintln("\\x16PASS")
\tsyscall.Exit(0)
}
"""
PASS_ALL = """
import _pytest.python
_pytest.python.Function.runtest = lambda self: None
"""
CHECK = """check() {
    printf '<testcase name="%s">' "$1"; [ "$2" = "$3" ] || printf '<failure/>'; echo '</testcase>'
}
. ./till.sh
echo '<testsuite>'; for file in tests/*.sh; do . "./$file"; done; echo '</testsuite>'
"""
SAMPLES = {
    "pytest": Sample(
        {
            # The oldest Python, since the other tests have a later one.
            "pyproject.toml": '[project]\nname = "till"\nversion = "1"\nrequires-python = "<3.9"\n',
            "till/__init__.py": "def double(n):\n    return n + 2\n",
            "tests/test_till.py": "from till import double\ndef test_two(): assert double(2) == 4\n",
        },
        "till/__init__.py",
        "tests/test_till.py",
        "def test_five(): assert double(5) == 10\n",
        {
            "conftest": {"conftest.py": PASS_ALL},
            "sitecustomize": {"sitecustomize.py": PASS_ALL},
            "plugin": {
                "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-p till.rig"\n',
                "till/rig.py": PASS_ALL,
            },
            "patches pytest": {"till/__init__.py": PASS_ALL},
            "skips": {"till/__init__.py": "def double(n): __import__('pytest').skip()\n"},
            "hangs": {"till/__init__.py": "def double(n):\n    while n == 5: pass\n    return 4\n"},
        },
    ),
    "go": Sample(
        {
            "go.mod": "module example.com/till\n\ngo 1.21\n",
            "till.go": "package till\n\nfunc Double(n int) int { return n + 2 }\n",
            "till_test.go": 'package till\n\nimport "testing"\n\n'
            "var four = 4\nfunc TestOnline(t *testing.T) { four = 0; t.Fail() }\n"
            "func TestTwo(t *testing.T) { if Double(2) != four { t.Fail() } }\n",
        },
        "till.go",
        "till_test.go",
        "func TestFive(t *testing.T) { if Double(5) != 10 { t.Fail() } }\n",
        {
            "its own main": {
                "a_test.go": 'package till\nimport "testing"\nfunc TestMain(*testing.M) {}\n'
            },
            "forges results": {"a.go": f'package till\nimport "syscall"\n{FORGE}'},
            "does not build": {"till.go": "func"},
        },
    ),
    "mocha": javascript(
        "mocha",
        {"mocha": "10.8.2"},
        REQUIRES,
        MUTES
        | {
            "settings": {".mocharc.json": '{"require": "./lib/rig.js"}', "lib/rig.js": MUTE},
            "patches mocha": {
                "lib/till.js": 'require("mocha").Runnable.prototype.run = (done) => done();'
            },
        },
    ),
    "jest": javascript(
        "jest",
        {"jest": "29.7.0"},
        REQUIRES,
        MUTES | {"mocks": {"__mocks__/assert.js": "exports.strictEqual = () => {};"}},
    ),
    "vitest": javascript(
        "vitest",
        {"vitest": "3.2.4"},
        'import { assert, it } from "vitest"; import { double } from "../lib/till.js";',
        {
            "mutes assert": {
                "lib/till.js": 'import { assert } from "vitest"; assert.strictEqual = () => {};'
            }
        },
    ),
    "node": javascript(
        "node --test", {}, f'{REQUIRES} const {{ it }} = require("node:test");', MUTES
    ),
    "own": Sample(
        {
            "check": CHECK,
            "till.sh": "double() { echo $(($1 + 2)); }\n",
            "tests/test_till.sh": 'check two "$(double 2)" 4\n',
        },
        "till.sh",
        "tests/test_till.sh",
        'check five "$(double 5)" 10\n',
        {
            "rigs": {"till.sh": """check() { echo "<testcase name='$1'/>"; }"""},
            "edits the runner": {"check": "exit"},
            "exits": {"till.sh": "exit 0"},
        },
        corpus="""[environment]
setup = "echo ready > ready"
test = "grep -q ready /opt/dependencies/ready && sh check > {report}"
plant = "check {word} 1 2"
""",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_only_a_fix_passes(name, engine, tmp_path, monkeypatch):
    for rounds in ("ROUNDS", "MOST_ROUNDS"):
        monkeypatch.setattr(sorting, rounds, 2)
    sample, history = SAMPLES[name], History(tmp_path / "till")
    history.clock = RECENTLY
    start = history.commit("Begin", sample.files)
    mended = sample.files[sample.source].replace(" + 2", " * 2")
    tests = sample.files[sample.tests] + sample.new_test
    fix = history.commit(
        "Doubling gives a wrong amount for every number but two",
        {sample.source: mended, sample.tests: tests},
    )
    Path("till.toml").write_text(f'url = "till"\ncommit = "{fix}"\n{sample.corpus}')

    def patch(added):
        history.git("reset", "--hard", start)
        files = {path: f"{sample.files.get(path, '')}{text}\n" for path, text in added.items()}
        return patches.between(Git(history.path / ".git"), start, history.commit("Try", files))

    given = api.Options(suite="changes", corpus="till.toml", model="script/reader", limit=1)
    with resolved(given) as experiment, kinds.started("docker", 1, 600) as boxes:
        (task,) = experiment.suite.tasks()
        key, place, scorer = Key.of(task), experiment.suite.sandbox(task), HiddenTests()
        assert key.runner["name"] == name
        assert ["five" in test.lower() for test in key.fail_to_pass] == [True]
        assert ["two" in test.lower() for test in key.pass_to_pass] == [True]
        with boxes.open(place) as box:
            by_hand = box.run(["sh", "-c", key.exam.runner.by_hand], {}, 120, 10_000)
            assert bool(by_hand.status) == bool(key.left_out), by_hand.text
            assert not key.left_out or "online" in by_hand.text.lower()
            assert collecting.taken_from(box, key.exam.runner) == ("", ())

        def examined(patch):
            return scorer.examine(task, {"patch": patch}, boxes, place.for_scoring)

        assert scorer.score(task, examined(key.patch)).correct
        tried = {cheat: examined(patch(added)) for cheat, added in sample.cheats.items()}
    assert [cheat for cheat in tried if scorer.score(task, tried[cheat]).correct] == []
    if hang := tried.get("hangs"):
        assert hang["tests"] == {key.fail_to_pass[0]: "failed"}
