"""Only a life's own past reaches its memory."""

import json
import uuid
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.models.scripted import ScriptedModel
from tests.support.command import bench, lines, options, run, write_lines
from tests.support.histories import History, function
from tests.support.hosted import Hosted
from tests.support.lives import LIFE, episodes_in, final_store, memory, trials_of
from tests.support.programs import against


def singing(conversation):
    yield "search_code", {"text": f"canary{uuid.uuid4().hex}"}
    return {"commit": "0000000"}


def test_a_canary_is_found_in_its_own_lifes_later_steps_and_nowhere_else(tools, monkeypatch):
    arms = [memory(name, "return self.notes") for name in ("one", "two")]
    given = {"families": "introduced", "limit": 3, "repeats": 2, "jobs": 2, "arms": [*arms, "none"]}
    with Hosted(ScriptedModel("singing", singing)) as hosted:
        run(tools, **LIFE | given | against(hosted, monkeypatch))
    steps = {trial["task"]: trial["step"] for trial in lines("run/trials.jsonl")}
    told = {}
    for file in Path("run/transcripts").iterdir():
        each = json.loads(file.read_text())
        told[each["arm"], each["repeat"], steps[each["task"]]] = each["conversation"]
    assert len(told) == 18
    for (arm, repeat, step), conversation in told.items():
        canary = json.loads(conversation["steps"][0]["reply"]["calls"][0]["arguments"])["text"]
        heard_by = {slot for slot, other in told.items() if canary in other["pushed"]}
        assert heard_by == {(arm, repeat, later) for later in range(step + 1, 3) if arm != "none"}


def test_a_memory_that_keeps_its_notes_outside_its_state_is_refused(tools, tmp_path_factory):
    """Or a second life would be shown the first one's answers to the very same tasks."""
    shared = f"type(self.state)({str(tmp_path_factory.mktemp('shared'))!r})"
    notes = f"return [path.read_text() for path in {shared}.iterdir()]"
    arm = memory("stray", notes, ingest=f"({shared} / episode.id).write_text(episode.text)")
    with pytest.raises(InputError, match="stray keeps what it learns outside its state"):
        run(tools, **LIFE | {"repeats": 2}, arms=f"{arm},none", families="introduced", limit=2)
    assert not trials_of("stray")


def test_history_lands_between_tasks_and_never_early(tools):
    given = {"memory_from": "history,experience", "families": "introduced", "limit": 8}
    run(tools, **LIFE | given, feedback="solution", arms="recall,oracle,none")
    tasks, past = lines("run/tasks.jsonl"), tools.git("rev-list", "--reverse", "HEAD").split()
    places = [past.index(task["checkpoint"]) for task in tasks]
    assert places == sorted(places)
    assert len(set(places)) == 4
    expected, had = [], 0
    for place in places:
        expected += [*past[had : place + 1], "attempt", "solution"]
        had = place + 1
    stored = episodes_in(final_store("recall"))
    assert [each.id if each.kind == "commit" else each.kind for each in stored] == expected
    assert all(trial["memory"]["evidence_stored"] for trial in trials_of("oracle"))

    step = next(n for n, place in enumerate(places) if place != places[0])
    shown = bench("show", "run", "--step", step).stdout
    assert tasks[step]["id"] in shown
    assert shown.count("given to the memory") == 3
    assert past[places[step]][:7] in shown.partition("episodes of history")[2]
    assert "steps 0 to 7" in bench("show", "run", "--step", 8, status=2).stderr


def test_a_task_on_a_branch_meets_no_commit_of_another(tmp_path):
    history = History.started(tmp_path / "repo")
    fork = history.commit("Fork", {"a.py": function("at_the_fork")})
    history.branch("side")
    side = history.commit("Aside", {"b.py": function("on_the_side")})
    history.switch()
    history.commit("Go on", {"c.py": function("on_main")})
    main = history.commit("Go further", {"d.py": function("further_on")})
    merged = history.merge("side")
    tasks = [
        {"question": f"Which commit added `at_the_fork` ({n})?", "key": {"commit": fork}}
        | {"checkpoint": checkpoint}
        for n, checkpoint in enumerate((merged, main, side))
    ]
    given = {"memory_from": "history,experience", "feedback": "solution"}
    run(history, **LIFE | given, tasks=write_lines("tasks.jsonl", tasks))
    assert [task["checkpoint"] for task in lines("run/tasks.jsonl")] == [side, main, merged]
    stored = [e.id if e.kind == "commit" else e.id[7:] for e in episodes_in(final_store("recall"))]
    assert stored.index("0001") < min(stored.index(side), stored.index("0000-solution"))
    assert stored.index("0000") < stored.index(main) < stored.index("0001")


@pytest.mark.parametrize("feedback", ["none", "outcome", "solution"])
def test_a_memory_learns_only_what_the_feedback_allows(tools, feedback):
    given = {"model": "script/guess", "families": "introduced", "limit": 2, "feedback": feedback}
    run(tools, **LIFE | given)
    stored = "\n".join(each.text for each in episodes_in(final_store("recall")))
    key = lines("run/tasks.jsonl")[0]["key"]["commit"]
    assert ("wrong" in stored, key in stored) == (feedback != "none", feedback == "solution")


@pytest.mark.parametrize("name", ["recall", "own"])
def test_a_final_store_starts_another_life_or_a_plain_run(tools, name):
    arm = memory(name, "return self.notes") if name == "own" else name
    given = {"families": "introduced", "arms": f"{arm},none", "limit": 3}
    middle = tools.git("rev-parse", "HEAD~20")
    run(tools, **LIFE | given, rev=middle)
    last = lines("run/tasks.jsonl")[-1]
    store = f"{name}={final_store(name)}@{last['checkpoint']}"
    plain = LIFE | given | {"memory_from": "history", "tasks": write_lines("asked.jsonl", [last])}
    run(tools, **plain, store=store, out="plain")
    assert [t["turns"] for t in lines("plain/trials.jsonl") if t["arm"] == name] == [1]

    run(tools, **LIFE | given, store=store, out="later")
    later = tools.git("rev-list", f"{last['checkpoint']}^..HEAD").split()
    assert all(task["checkpoint"] in later for task in lines("later/tasks.jsonl"))
    longer = final_store(name, run="later")
    assert len(episodes_in(longer) if name == "recall" else list(longer.iterdir())) == 6
    early = write_lines("early.jsonl", lines("run/tasks.jsonl")[:1])
    with pytest.raises(InputError, match="not in the past of every task"):
        run(tools, **LIFE | given, store=store, tasks=early, out="early")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("--revisit 0.3", "need --memory-from experience"),
        ("--memory-from dreams", "'history' or 'experience'"),
        ("--memory-from experience --revisit 30", "0.5"),
        ("--memory-from experience --suite continuity", "not for the continuity suite"),
        (
            "--memory-from experience --revisit 0.5 --checkpoints 1 --families introduced",
            "No subject",
        ),
    ],
)
def test_what_cannot_be_a_life_is_refused(tools, given, said):
    usual = ("--repo", tools.path, "--model", "script/reader", "--sandbox", "host")
    assert said in bench("run", *usual, *given.split(), status=2).stderr


def test_preflight_projects_the_disk(tools):
    small, large = (
        api.preflight(options(tools, **LIFE | {"repeats": repeats})) for repeats in (1, 3)
    )
    assert not small.problems
    assert large.projection.disk == pytest.approx([3 * end for end in small.projection.disk])
    assert any(line.startswith("Disk") for line in small.lines())
