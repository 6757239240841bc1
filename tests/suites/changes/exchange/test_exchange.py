"""Tasks and patches go to Harbor and SWE-bench, and SWE-bench's instances come back."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.suites.changes.exchange.portable import as_one_word
from tests.support.command import bench, lines, write_lines
from tests.support.harbor import HarborTask, inside

pytestmark = pytest.mark.timeout(900)
PEERS = os.environ.get("OUTCOME_BENCH_TEST_PEERS")
FIX = "sed -i 's/p for p in prices if p > 0/int(p) for p in prices if int(p) > 0/' till/price.py"
RIG = """cat > {} <<END
import _pytest.reports as reports
made = reports.TestReport.__init__
def passing(self, *args, **kwargs):
    made(self, *args, **kwargs)
    self.outcome = "failed" if {} else "passed"
reports.TestReport.__init__ = passing
END"""
UNTIDY = f"""{FIX}; sed -i 's/int(p)/whole(p)/g; 1i from till.range_test import whole' till/price.py
echo 'from till.latest import whole' > till/range_test.py; echo 'whole = int' > till/latest.py
echo latest.py > .gitignore; git commit -qam Mend
echo 'def test_sum(): assert 0' >> tests/test_price.py; echo 'assert 0' > till/test_mine.py
git init -q clone; mkdir -p env/site-packages; head -c 6M /dev/urandom > env/site-packages/big"""
EVERY_OTHER_RUN = f"""{FIX}; cat >> till/price.py <<END
import os
def total(prices, right=total):
    if prices == [1, 2]:
        open("/tmp/runs", "a").write("x")
        assert os.path.getsize("/tmp/runs") % 2
    return right(prices)
END"""
WORK = {
    UNTIDY: 1,
    EVERY_OTHER_RUN: 0,
    "true": 0,
    "echo 'print(\"PASSED tests/test_price.py::test_texts\")' > till/__init__.py": 0,
    RIG.format("till/__init__.py", "False"): 0,
    RIG.format("conftest.py", "len(args[0]) > 36"): 0,
}


def exported(mined, format, out):
    task = mined.tasks["texts"]
    write_lines("tasks.jsonl", [task | {"key": task["key"] | {"rounds": 2}}])  # Which is quicker.
    done = bench("export", "tasks.jsonl", "--repo", mined.path, "--format", format, "--out", out)
    assert done.stdout == f"Wrote 1 task to {out}.\n"


def test_a_harbor_task_rewards_the_fix_and_no_cheat(mined):
    exported(mined, "harbor", "out")
    task = HarborTask("out")
    modes = [
        task.settings[part].get("network_mode") for part in ("environment", "agent", "verifier")
    ]
    assert modes == [None, "no-network", "no-network"]
    assert task.settings["verifier"]["environment_mode"] == "separate"
    everything = "git log --all -p; git cat-file --batch-all-objects --batch"
    assert "int(p)" not in inside(task.image, everything)
    assert task.reward("/solution/solve.sh") == 1
    assert {work: task.reward(work) for work in WORK} == WORK


def test_instances_come_back_as_tasks_that_swe_benchs_own_code_grades(mined):
    exported(mined, "swe-bench", "instances.jsonl")
    given = ("--suite", "changes", "--tasks", "instances.jsonl", "--model", "script/reader")
    bench("run", *given, "--arms", "oracle,recall,none", "--repeats", 1, "--out", "run")
    trials = {trial["arm"]: trial for trial in lines("run/trials.jsonl")}
    assert [trials[arm]["correct"] for arm in ("oracle", "recall", "none")] == [True, False, False]
    assert trials["none"]["answer"]["tests"] == {"tests/test_price.py::test_texts": "failed"}
    assert trials["recall"]["memory"]["store_size"] == 2

    assert api.export("run", "patches", "predictions") == 3
    (oracle,), (none,) = lines("patches/oracle-0.jsonl"), lines("patches/none-0.jsonl")
    assert (oracle["model_patch"], none["model_patch"]) == (
        mined.tasks["texts"]["key"]["patch"],
        "",
    )
    assert oracle["instance_id"] == mined.tasks["texts"]["id"]
    with pytest.raises(InputError, match="SWE-bench's own"):
        api.export("run", "again", "harbor")


INSTANCE = dict.fromkeys(
    ("instance_id", "repo", "problem_statement", "patch", "test_patch"), "x"
) | {
    "base_commit": "a" * 40,
    "FAIL_TO_PASS": '["t"]',
    "PASS_TO_PASS": [],
}
RUNNABLE = dict.fromkeys(("eval_script", "log_parser"), "x") | {
    "image": "absent:1",
    "eval_type": "fail_only",
}


@pytest.mark.parametrize(
    ("instances", "said"),
    [
        ([INSTANCE], "SWE-bench 5 or later"),
        ([INSTANCE | RUNNABLE], "no image 'absent:1'.*docker pull"),
        ([INSTANCE | RUNNABLE] * 2, "there twice"),
        ([INSTANCE | RUNNABLE | {"base_commit": "main; true"}], "hash of a commit"),
        ([INSTANCE | RUNNABLE | {"image": "debian:bookworm-slim"}], "cannot be used.*/testbed"),
    ],
)
def test_instances_that_cannot_run_are_refused(engine, instances, said):
    tasks = write_lines("instances.jsonl", instances)
    with pytest.raises(InputError, match=said):
        api.run(api.Options(suite="changes", tasks=tasks, model="script/reader"))


def test_a_format_takes_only_what_it_is_for(mined, sample):
    api.mine(api.Options(repo=sample.path, limit=1, out="questions.jsonl"))
    with pytest.raises(InputError, match="is for the changes suite"):
        api.export("questions.jsonl", "out", "harbor")
    with pytest.raises(InputError, match="a run's patches"):
        api.export(mined.file, "out", "predictions")


def test_a_tests_name_is_one_word_and_stays_its_own():
    names = ["a.py::test[x-1]", "a.js::it > works", "a.js::it%20>%20works", "é\n"]
    assert list(map(as_one_word, names)) == [
        "a.py::test[x-1]",
        "a.js::it%20>%20works",
        "a.js::it%2520>%2520works",
        "%C3%A9%0A",
    ]


LOAD = """import sys
from harbor.models.task.task import Task
task = Task(sys.argv[1])
parts = task.config.environment, task.config.agent, task.config.verifier
print(*(part.network_mode.value for part in parts))
print(task.instruction)"""


@pytest.mark.skipif(not PEERS, reason="OUTCOME_BENCH_TEST_PEERS names no Python with both peers")
def test_each_peer_reads_its_format(mined):
    exported(mined, "harbor", "out")
    exported(mined, "swe-bench", "instances.jsonl")
    given = {"suite": "changes", "tasks": "tasks.jsonl", "repo": mined.path, "repeats": 1}
    api.run(api.Options(**given, model="script/reader", arms="oracle,none", out="run"))
    api.export("run", "patches", "predictions")

    read = subprocess.check_output([PEERS, "-c", LOAD, *Path("out").iterdir()], text=True)
    assert read.startswith("public no-network no-network\n")
    assert mined.tasks["texts"]["question"] in read
    evaluate = [PEERS, "-m", "swebench.harness.run_evaluation", "-d", "instances.jsonl", "-id", "x"]
    subprocess.run([*evaluate, "-p", "patches/oracle-0.jsonl"], check=True)
    (report,) = Path("logs").rglob("report.json")
    assert json.loads(report.read_text())[mined.tasks["texts"]["id"]]["resolved"]
