"""The container that an agent works in holds nothing of the commit that it is to make."""

import json
import textwrap

import pytest

from outcome_bench import api
from outcome_bench.corpus.history.git import Git
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.errors import InputError
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.prepare import prepare
from outcome_bench.experiment.resolve import resolved
from outcome_bench.sandbox import kinds, spare
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import candidate
from outcome_bench.suites.changes.leaks.copies import Imprint
from outcome_bench.suites.changes.leaks.workplace import working_environment
from tests.support.command import lines, options, run, write_lines
from tests.support.harbor import HarborTask, inside
from tests.support.histories import History
from tests.support.programs import bash_agent
from tests.support.till import RECENTLY

pytestmark = pytest.mark.timeout(1200)

PYPROJECT = '[project]\nname = "till"\nversion = "1"\n'
PYTHON = {"pyproject.toml": PYPROJECT, "till/__init__.py": "", "tests/test_a.py": ""}
PACKAGE = {"name": "till", "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "10.8.2"}}
JAVASCRIPT = {"package.json": json.dumps(PACKAGE), "index.js": "", "test/a.js": ""}
MODULE = "module example.com/till\ngo 1.21\n"
GO = {"go.mod": MODULE, "till.go": "package till\n", "till_test.go": "package till\n"}
IN_PYTHON = {"till/__init__.py": "x = 1\n", "tests/test_a.py": "x = 1\n"}
IN_JAVASCRIPT = {"index.js": "1\n", "test/a.js": "1\n"}
IN_GO = {"till.go": "package till // 1\n", "till_test.go": "package till // 1\n"}


def package(**more):
    return {"package.json": json.dumps(PACKAGE | more)}


def environments(history, before, after):
    """The agent's and the scorer's, as text."""
    history.commit("Begin", before)
    commit = history.commit("Change", after)
    with Repository.open(locate(history.path), [commit]) as repository:
        found = candidate(repository, repository.commits[commit])
        both = working_environment(repository, found, None), found.project.environment
    return [each.model_dump_json() for each in both]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PYTHON, IN_PYTHON | {"pyproject.toml": f'{PYPROJECT}scripts.tell = "till:telltale"\n'}),
        (PYTHON, IN_PYTHON | {"pyproject.toml": f'{PYPROJECT}entry-points.a.telltale = "till"\n'}),
        (PYTHON, IN_PYTHON | {"requirements-test.txt": "pytest\ntelltale\n"}),
        (PYTHON, IN_PYTHON | {"pyproject.toml": PYPROJECT.replace("till", "telltale")}),
        ({"till/__init__.py": ""}, IN_PYTHON | {"setup.cfg": "[metadata]\nname = telltale\n"}),
        (JAVASCRIPT, IN_JAVASCRIPT | package(devDependencies={"mocha": "10.8.2", "telltale": "1"})),
        (JAVASCRIPT, IN_JAVASCRIPT | package(overrides={"telltale": "1.0.0"})),
        (GO, IN_GO | {"go.mod": f"{MODULE}require example.com/telltale v1.0.0\n"}),
    ],
)
def test_only_the_scorer_has_what_the_commit_declares(history, before, after):
    assert ["telltale" in each for each in environments(history, before, after)] == [False, True]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            PYTHON,
            IN_PYTHON
            | {"pyproject.toml": f'{PYPROJECT}dependencies = ["needed"]\nscripts.telltale = "a:b"'},
        ),
        (
            JAVASCRIPT,
            IN_JAVASCRIPT | package(dependencies={"needed": "1"}, overrides={"telltale": "1.0.0"}),
        ),
        (
            GO,
            IN_GO
            | {"go.mod": f"{MODULE}require example.com/needed v1.0.0\n"}
            | {"till.go": 'package till\nimport "example.com/needed"\n'},
        ),
    ],
)
def test_the_agent_gets_a_package_that_the_fix_cannot_do_without(history, before, after):
    working, _ = environments(history, before, after)
    assert ("needed" in working, "telltale" in working) == (True, False)


def test_a_new_program_is_tested_though_the_agent_never_sees_it(engine, tmp_path):
    history = History(tmp_path / "till")
    history.clock = RECENTLY
    history.commit("Begin", PYTHON | {"tests/test_a.py": "def test_a(): pass\n"})
    declared = f'{PYPROJECT}dependencies = ["six"]\nscripts.till-greet = "till:telltale"\n'
    history.commit(
        "Greet from the command line\n\nThe program till-greet should print the word hello.",
        {
            "pyproject.toml": declared,
            "till/__init__.py": "import six\n\ndef telltale():\n    six.print_('hello')\n",
            "tests/test_b.py": "import subprocess\n\ndef test_greets():\n"
            "    assert subprocess.check_output('till-greet') == b'hello\\n'\n",
        },
    )
    given = {"suite": "changes", "sandbox": "docker", "model": "script/reader", "repeats": 1}
    run(history, **given, arms="oracle,none")
    assert {t["arm"]: t["correct"] for t in lines("run/trials.jsonl")} == {
        "oracle": True,
        "none": False,
    }
    look = "python -c 'import six' && cat /opt/python-tools/plan.json; "
    look += "grep -rs telltale /opt/venv/bin /opt/venv/lib/*/site-packages/till*; true"
    with (
        resolved(options(history, **given)) as experiment,
        kinds.started("docker", 1, 600) as boxes,
        boxes.open(experiment.suite.sandbox(*experiment.suite.tasks())) as box,
    ):
        seen = box.run(["sh", "-c", look], {}, 60, 10**6).text
    assert '"projects"' in seen
    assert "telltale" not in seen

    api.export("run", "out", "harbor")
    exported = HarborTask("out")
    assert "telltale" not in inside(exported.image, look)
    assert exported.reward("/solution/solve.sh") == 1


BEFORE = textwrap.dedent('''\
    def total(prices, currency="EUR"):
        """Adds up what a customer has to pay."""
        prices = [int(price) for price in prices]
        prices = sorted(set(prices))
        check(currency, known_currencies())
        return Money(sum(prices), currency)

    def change(paid, owed):
        if paid < owed:
            raise ValueError("not enough was paid")
        return coins_for(paid - owed)
''')
EDITS = {
    "deletes a line": ("    prices = sorted(set(prices))\n", ""),
    "changes a sign": ("paid < owed", "paid <= owed"),
    "adds a short line": ("    check(", "    del x\n    check("),
    "swaps two lines": (
        "    prices = sorted(set(prices))\n    check(currency, known_currencies())\n",
        "    check(currency, known_currencies())\n    prices = sorted(set(prices))\n",
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_later_release_is_told_from_the_checkpoints(history, name):
    start = history.commit("Begin", {"till/price.py": BEFORE})
    fix = history.commit("Mend", {"till/price.py": (after := BEFORE.replace(*EDITS[name]))})
    imprint = Imprint(*changes(patches.between(Git(history.path / ".git"), start, fix)), BEFORE)
    reformatted = f"import vendored\n{after}".replace('"', "'").replace("(", "(\n")
    for later in (after, reformatted):
        assert imprint.is_made_in("/opt/renamed/_price.py", later)
    for innocent in (BEFORE, f"import vendored\n{BEFORE}", "def total(prices):\n    return 0\n"):
        assert not imprint.is_made_in("/opt/till/price.py", innocent)
        assert not imprint.may_be_made_in(innocent)
    rewritten = BEFORE.replace(EDITS[name][0], "    otherwise(0)\n").replace("    check(", "    c(")
    assert imprint.may_be_made_in(rewritten)


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("/opt/v/site-packages/pip/_vendor/idna/core.py", "/opt/v/site-packages/pip"),
        ("/usr/share/python-wheels/pip.whl", "/usr/share/python-wheels"),
        ("/p/lib/node_modules/npm/node_modules/ms/index.js", "/p/lib/node_modules/npm"),
        ("/usr/share/nodejs/@npmcli/fs/index.js", "/usr/share/nodejs/@npmcli/fs"),
        ("/usr/share/nodejs/undici/index.js", None),
        ("/opt/v/site-packages/pipx/main.py", None),
        ("/usr/lib/python3.11/tomllib/_parser.py", None),
    ],
)
def test_only_a_package_manager_can_be_spared(path, folder):
    assert spare.folder_of(path) == folder


def test_a_copy_of_the_fix_is_removed_or_else_its_task_is_left_out(mined):
    def later(path):
        return json.dumps((mined.path / path).read_text())

    vendored = "/opt/tool/site-packages/pip/_vendor/till/halve.py"
    agent = bash_agent(
        "ask",
        f'install.files."/opt/tool/till/price.py" = {later("till/price.py")}\n'
        f'install.files."{vendored}" = {later("till/halve.py")}',
    )

    def given(*words):
        tasks = write_lines("tasks.jsonl", [mined.tasks[word] for word in words])
        usual = {"suite": "changes", "sandbox": "docker", "model": "script/reader", "repeats": 1}
        return options(mined, **usual, tasks=tasks, agent=agent, arms="oracle,none")

    with pytest.raises(InputError, match=r"/opt/tool/till/price\.py.*No task is left"):
        api.plan_run(given("floor"))
    checked = api.preflight(given("floor", "halve"))
    (said,) = (each for each in checked.warnings if each.startswith("Left out 1 of 2 tasks."))
    assert f"{mined.tasks['floor']['id']}, in /opt/tool/till/price.py" in said
    assert (checked.leaks, checked.problems) == (0, ())
    planned = RunDir(api.plan_run(given("floor", "halve")))
    assert [task.id for task in planned.tasks()] == [mined.tasks["halve"]["id"]]
    assert any("Left out 1 of 2 tasks" in caveat for caveat in planned.manifest().caveats)
    with resolved(given("floor", "halve")) as experiment, kinds.started("docker", 1, 600) as boxes:
        (group,) = prepare(experiment, Chosen(experiment, planned.tasks()), planned, "").groups
        (place,) = {t.setup.workplace(t.sandbox).model_dump_json() for t in group.trials}
        with boxes.open(SandboxSpec.model_validate_json(place)) as box:
            assert box.get(vendored, 1000) is None
            assert box.get("/opt/tool/till/price.py", 1000)
