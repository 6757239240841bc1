"""A run that a release left half finished is found and finished by the same command."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.files import file_sha256
from outcome_bench.errors import InputError
from outcome_bench.store.run_dir import RunDir, tasks_sha256
from outcome_bench.suites.git.suite import GitSuite
from tests.conftest import CHECKOUT
from tests.support.arms import bare_arm
from tests.support.command import bench, flags, lines, options, run, write_lines
from tests.support.lives import episodes_in, final_store, trials_of
from tests.support.looks import boxes, with_notes
from tests.support.provider import Raw, give_up
from tests.support.release import using

STORED_RUNS = sorted(
    path.parent
    for folder in ("tests/store", "analysis/results")
    for path in (CHECKOUT / folder).rglob("manifest.json")
)


def a_class(sample):
    shutil.copy(CHECKOUT / "examples/notes.py", "notes.py")
    return {"arms": "notes.py:Notes,placebo,none"}


def a_server(sample):
    return {"arms": bare_arm()}


def own_tasks(sample):
    asked = [{"question": f"How many in {n}?", "key": {"value": 7}} for n in "ab"]
    return {"tasks": write_lines("own.jsonl", asked)}


def transcripts(sample):
    said = {"type": "user", "cwd": str(sample.path), "timestamp": "2020-09-20T10:00:00Z"}
    Path("sessions").mkdir()
    write_lines(
        "sessions/one.jsonl",
        [
            said | {"message": {"content": "Why is the till slow?"}},
            said | {"isMeta": True, "message": {"content": "A note by the program."}},
        ],
    )
    return {"transcripts": Path("sessions")}


def a_price_and_an_effort(sample):
    return {"price": "3,15", "effort": "high", "max_cost": 100}


def an_instruction_file(sample):
    Path("CLAUDE.md").write_text("Look at the history first.\n")
    return {"arms": "CLAUDE.md,none"}


@pytest.mark.parametrize(
    ("by", "given"),
    [
        *(("release", given) for given in (a_class, a_server, own_tasks, transcripts)),
        *(("latest", given) for given in (a_price_and_an_effort, an_instruction_file, transcripts)),
    ],
)
def test_a_paid_run_that_was_stopped(request, sample, provider, by, given):
    release = request.getfixturevalue(by)
    command = flags(sample, provider, out=None, limit=2, **given(sample))
    provider.script = lambda call: Raw({}, 401) if provider.requests[3:] else give_up(call)
    bench(*command, status=3, env=using(release))
    (folder,) = Path("runs").iterdir()
    before = (folder / "trials.jsonl").read_text()
    provider.script = give_up

    bench(*command)
    planned = RunDir(folder).manifest().trials
    assert list(Path("runs").iterdir()) == [folder]
    assert (folder / "trials.jsonl").read_text().startswith(before)
    assert (before.count("\n"), len(lines(folder / "trials.jsonl"))) == (3, planned)
    assert len({r.get("max_tokens") or r["max_completion_tokens"] for r in provider.requests}) == 1

    bench(*command)
    assert len(provider.requests) == planned + 1


def test_a_large_paid_run_goes_on_without_the_looks_that_a_new_one_takes(latest, sample, provider):
    def knowing(call):
        return with_notes(call, helps=lambda box: True)

    given = boxes(30) | {"price": None, "out": None}
    provider.script = lambda call: Raw({}, 401) if provider.requests[3:] else knowing(call)
    bench(*flags(sample, provider, **given), status=3, env=using(latest))
    (folder,) = Path("runs").iterdir()
    provider.script = knowing

    for same in ({}, {"looks": 1}):
        done = run(sample, provider, **given | same)
        assert (done.path, done.report.looks, done.report.trials) == (folder, None, 60)
    assert len(provider.requests) == 61
    new = RunDir(api.plan_run(options(sample, provider, **given | {"out": "new"})))
    assert new.manifest().looks.planned == 5


def test_a_life_that_was_stopped_goes_on_uncut_with_its_store(latest, history, provider):
    history.commit("Add a limit", {"limits.py": "LIMIT = 1\n"})
    asked = [{"question": f"How many in box {n + 100}?", "key": {"value": 7}} for n in range(52)]
    given = {"tasks": write_lines("own.jsonl", asked), "memory_from": "experience", "out": None}
    command = flags(history, provider, repeats=1, **given)
    provider.script = lambda call: Raw({}, 401) if provider.requests[99:] else give_up(call)
    bench(*command, status=3, env=using(latest))
    (folder,) = Path("runs").iterdir()
    before = (folder / "trials.jsonl").read_text()
    provider.script = give_up

    bench(*command)
    assert list(Path("runs").iterdir()) == [folder]
    assert (folder / "trials.jsonl").read_text().startswith(before)
    assert [trial["step"] for trial in trials_of("recall", folder)] == list(range(52))
    assert len(episodes_in(final_store("recall", run=folder))) == 52
    assert api.report(folder).finished


def test_a_free_run_that_was_killed(release, sample):
    command = flags(sample, out=None)
    bench(*command, env=using(release))
    (journal,) = Path("runs").glob("*/trials.jsonl")
    whole = lines(journal)
    write_lines(journal, whole[:11])
    bench(*command)
    assert list(Path("runs").iterdir()) == [journal.parent]
    assert [(t["task"], t["arm"], t["seed"], t["correct"]) for t in lines(journal)] == [
        (t["task"], t["arm"], t["seed"], t["correct"]) for t in whole
    ]


def test_a_resumed_run_reads_its_frozen_tasks_and_does_not_mine(sample, monkeypatch):
    journal = run(sample, out=None).path / "trials.jsonl"
    write_lines(journal, lines(journal)[:5])
    monkeypatch.setattr(GitSuite, "tasks", None)
    assert run(sample, out=None).report.trials == len(lines(journal)) == 24


@pytest.mark.parametrize("path", STORED_RUNS, ids=lambda path: path.name)
def test_a_stored_design_still_has_its_fingerprint(path):
    stored = json.loads((path / "manifest.json").read_text())
    assert RunDir(path).manifest().design.fingerprint == stored["fingerprint"]


@pytest.mark.parametrize("path", STORED_RUNS, ids=lambda path: path.name)
def test_stored_tasks_still_have_their_hash(path):
    stored = RunDir(path)
    assert tasks_sha256(stored.tasks()) == file_sha256(stored.tasks_path)


def test_a_run_that_was_given_the_rules_goes_on_without_that_flag(latest, sample):
    command = flags(sample, out=None, limit=2, repeats=1)
    bench(*command, "--rules", 1, env=using(latest))
    (journal,) = Path("runs").glob("*/trials.jsonl")
    write_lines(journal, lines(journal)[:1])

    assert "--rules was removed. Leave it out" in bench(*command, "--rules=1", status=2).stderr
    Path("old.toml").write_text("rules = 1\n")
    with pytest.raises(InputError, match=r"old\.toml.*--rules was removed"):
        api.Options.gathered({}, Path("old.toml"))

    done = run(sample, out=None, limit=2, repeats=1)
    assert (done.path, len(lines(journal))) == (journal.parent, 4)
    assert "--rules" not in done.report.reproduction.command
