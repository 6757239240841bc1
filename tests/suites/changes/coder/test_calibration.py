"""Under `script/coder`, memories whose worth is known are measured at that worth."""

import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.files import cache
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.changes.scoring import scorer
from tests.support.command import bench, run, write_lines
from tests.support.folders import in_folders

USUAL = {"suite": "changes", "conventions": "team", "model": "script/coder"}
USUAL |= {"sandbox": "docker", "repeats": 1, "jobs": 2}
MEMORY = r"""
import json, re, textwrap

LAYOUTS = {
    "plain": lambda hits: "\n".join(hits),
    "json": lambda hits: json.dumps([{"text": hit, "score": 1} for hit in hits[::-1]]),
    "quoted": lambda hits: textwrap.indent(textwrap.fill(" ".join(hits), 70), "> "),
}

def subject(text):
    return re.search(r'(?:"|About (?=[a-z]))(.*?)[":]|$', text)[1] or text.split("\n")[1]

class Memory:
    def __init__(self, state, keeps, layout):
        self.file, self.keeps, self.layout = state / "notes", keeps, LAYOUTS[layout]
        self.offered, self.notes = json.loads(self.file.read_text()) if self.file.exists() else ({}, [])

    def ingest(self, episode):
        is_kept = True
        if episode.kind == "session":
            kind = "decision" if '"' in episode.text else "team"
            self.offered[kind] = self.offered.get(kind, 0) + 1
            is_kept = {
                "two in five": self.offered[kind] % 5 in (1, 3),
                "the first word": subject(episode.text) not in map(subject, self.notes),
            }[self.keeps]
        self.notes += [episode.text] * is_kept
        self.file.write_text(json.dumps([self.offered, self.notes]))
        return is_kept

    def recall(self, query):
        return self.layout([note for note in self.notes if subject(note) in query])
"""
MEMORIES = {
    "plain": ("two in five", "plain", "both"),
    "json": ("two in five", "json", "both"),
    "quoted": ("two in five", "quoted", "tool"),
    "first": ("the first word", "plain", "both"),
}


def memories(*names):
    Path("memory.py").write_text(MEMORY)
    for name in names:
        keeps, layout, delivery = MEMORIES[name]
        Path(f"{name}.toml").write_text(
            f'delivery = "{delivery}"\n[python]\nclass = "memory.py:Memory"\n'
            f'options = {{ keeps = "{keeps}", layout = "{layout}" }}'
        )
    return [f"{name}.toml" for name in names]


def file_of(tasks):
    return str(write_lines("tasks.jsonl", [task.model_dump(mode="json") for task in tasks]))


def outcomes(arm):
    """By kind, for each choice of each task: whether it had changed, was followed, and misled."""
    stored, found = RunDir(Path("run")), {"decision": [], "team": []}
    trials = {trial.task: trial for trial in stored.trials() if trial.arm == arm}
    for task, trial in ((task, trials[task.id]) for task in stored.tasks()):
        found["decision"].append((bool(task.decision.outdated), trial.correct, bool(trial.stale)))
        for each in task.conventions:
            misled = (trial.misled or {}).get(each.name, False)
            found["team"].append((bool(each.outdated), trial.conventions[each.name], misled))
    return found


def test_the_oracle_keeps_all_none_guesses_and_two_sessions_in_five_are_40_percent(grocer):
    with in_folders():
        arms = [*memories("plain"), "none"]
        report = run(grocer, **USUAL, tasks=file_of(grocer.tasks), arms=arms).report
    assert any("the most that an agent could use" in note for note in report.notes)
    for kind, by_chance in (("decision", 0.26), ("team", 0.09)):  # Three standard errors.
        some = report.oracle_share("plain", kind)
        assert some.oracle_mean == 1
        assert some.control_mean == pytest.approx(1 / 3, abs=by_chance)
        assert some.interval[0] < 0.4 < some.interval[1] < 1
        assert set(report.remembering("plain", kind).misses) == {"not stored"}


def test_layout_and_a_placebo_change_nothing_and_a_stale_memory_is_misled(grocer, unreported):
    """These hold task by task, so six will do: two that were revised, and four that were not."""
    by_revision = sorted(grocer.tasks, key=lambda task: not task.decision.outdated)
    few = [*by_revision[:7:6], *by_revision[-1:-18:-5]]
    with in_folders():
        run(grocer, **USUAL, tasks=file_of(few), arms=[*memories(*MEMORIES), "placebo", "none"])
    report = api.report("run")
    assert outcomes("placebo") == outcomes("none")
    assert outcomes("json") == outcomes("quoted") == outcomes("plain") != outcomes("none")
    for kind, first in outcomes("first").items():
        assert set(first) == {(False, True, False), (True, False, True)}
        misled, revised = report.remembering("first", kind).misled, first.count((True, False, True))
        assert (misled.hits, misled.cases) == (revised, revised)
        assert report.remembering("oracle", kind).misled.hits == 0

    for arms, status in (("first,oracle", 0), ("oracle,placebo", 1)):
        bench("compare", "run", "run", "--arm", arms, "--fail-if-worse", status=status)


def test_a_second_run_tests_nothing(grocer, unreported, monkeypatch):
    examined, examine = [], scorer._examined
    monkeypatch.setattr(scorer, "_examined", lambda *a: examined.append(a[1].patch) or examine(*a))
    given = {"tasks": file_of(grocer.tasks[:2]), "arms": "oracle,none"}
    found = []
    for out in map(Path, ("first", "second")):
        examined.clear()
        with in_folders():
            run(grocer, **USUAL, **given, out=out)
        found.append({t.slot: (t.correct, t.answer) for t in RunDir(out).trials()})
    assert found[0] == found[1]
    assert {correct for correct, _ in found[1].values()} == {True, False}
    assert not examined


def test_containers_give_what_folders_do(grocer, engine, unreported):
    given = {"tasks": file_of(grocer.tasks[:2]), "arms": "oracle,none"}
    run(grocer, **USUAL, **given, out=Path("contained"))
    shutil.rmtree(cache("validations"))
    with in_folders():
        run(grocer, **USUAL, **given, out=Path("bare"))
    contained, bare = (
        {t.slot: (t.correct, t.choice, t.conventions, t.answer["patch"]) for t in each.trials()}
        for each in (RunDir(Path("contained")), RunDir(Path("bare")))
    )
    assert contained == bare
    assert {(arm, found[0]) for (_, arm, _), found in bare.items()} >= {
        ("oracle", True),
        ("none", False),
    }
