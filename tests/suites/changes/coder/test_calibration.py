"""Under `script/coder`, memories whose worth is known are measured at that worth."""

from pathlib import Path

import pytest

from outcome_bench.store.run_dir import RunDir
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


def test_memories_are_measured_at_their_known_worth(grocer):
    """All in one run, which is the dear part."""
    arms = [*memories(*MEMORIES), "placebo", "none"]
    with in_folders():
        report = run(grocer, **USUAL, tasks=file_of(grocer.tasks), arms=arms).report
    assert outcomes("placebo") == outcomes("none")
    assert outcomes("json") == outcomes("quoted") == outcomes("plain")
    assert any("the most that an agent could use" in note for note in report.notes)
    for kind, by_chance in (("decision", 0.17), ("team", 0.06)):  # Two standard errors.
        some = report.oracle_share("plain", kind)
        print(some, report.remembering("first", kind))
        assert some.oracle_mean == 1
        assert some.control_mean == pytest.approx(1 / 3, abs=by_chance)
        assert report.oracle_share("placebo", kind).share == 0
        assert some.share == pytest.approx(0.4, abs=0.2)
        assert some.interval[0] < 0.4 < some.interval[1] < 1
        first = outcomes("first")[kind]
        assert set(first) == {(False, True, False), (True, False, True)}
        misled, revised = report.remembering("first", kind).misled, first.count((True, False, True))
        assert (misled.hits, misled.cases) == (revised, revised)
        assert report.remembering("oracle", kind).misled.hits == 0

    for arm in ("oracle", "placebo"):
        gate = ("compare", "run", "run", "--arm", f"first,{arm}", "--fail-if-worse")
        bench(*gate, status=int(arm == "placebo"))


def test_containers_give_what_folders_do(grocer, engine, unreported):
    given = {"tasks": file_of(grocer.tasks[:2]), "arms": "oracle,none"}
    run(grocer, **USUAL, **given, out=Path("contained"))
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
