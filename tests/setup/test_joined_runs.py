"""An arm with several attachments, in whole runs."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.agents.builtin.agent import BuiltinAgent
from outcome_bench.store.run_dir import RunDir
from tests.support.command import lines, options, run
from tests.support.histories import function
from tests.support.hosted import Hosted
from tests.support.lives import LIFE, episodes_in, final_store, memory
from tests.support.programs import Saying, against, bash_agent

ONE = {"families": "introduced", "limit": 1, "repeats": 1}
RULES = "Feed the quokka.\n"


@pytest.fixture(autouse=True)
def rules():
    Path("CLAUDE.md").write_text(RULES)


def by_arm(provider):
    """The one request of each trial."""
    arms = [trial["arm"] for trial in lines("run/trials.jsonl")]
    return dict(zip(arms, provider.requests, strict=True))


def test_the_requests_differ_by_what_the_arms_declare(sample, provider):
    Path("more.md").write_text("Be kind.")
    arms = "CLAUDE.md,recall,CLAUDE.md+more.md,CLAUDE.md + recall"
    report = run(sample, provider, arms=arms, **ONE).report

    sent = by_arm(provider)
    systems = {arm: request["messages"].pop(0)["content"] for arm, request in sent.items()}
    assert sent["CLAUDE.md+recall"] == sent["recall"] != sent["CLAUDE.md"]
    assert sent["CLAUDE.md+more.md"] == sent["CLAUDE.md"]
    assert systems["CLAUDE.md+recall"] == systems["CLAUDE.md"]
    assert systems["CLAUDE.md"].removeprefix(systems["recall"]).endswith(f":\n\n{RULES}")
    assert systems["CLAUDE.md+more.md"] == f"{systems['CLAUDE.md']}\n\nBe kind."
    assert report.control == "recall"

    trials = {trial["arm"]: trial for trial in lines("run/trials.jsonl")}
    joined, alone = trials["CLAUDE.md+recall"], trials["recall"]
    assert joined["uses"] == {"instructions": {"characters": len(RULES)}}
    assert joined["memory"]["characters"] == alone["memory"]["characters"] > 0
    assert trials["CLAUDE.md+more.md"]["uses"]["instructions"]["characters"] == len(RULES) + 8
    assert "uses" not in alone

    specs = {arm.name: arm.attachments for arm in RunDir(Path("run")).manifest().design.arms}
    assert specs["CLAUDE.md+recall"] == specs["CLAUDE.md"] + specs["recall"]
    assert [each.description for each in specs["CLAUDE.md+recall"]] == [
        "an instruction file of 17 characters",
        "a built-in memory that searches by keyword, given as a push and tools",
    ]
    assert sum("CLAUDE.md may have been written after" in note for note in report.notes) == 1
    assert api.verify("run").problems == api.verify(api.publish("run")).problems == ()
    compared = api.compare("run", "run", "recall", "CLAUDE.md + recall")
    assert [each.arm for each in compared.arms] == ["new CLAUDE.md+recall", "old recall"]


def test_two_arms_with_one_memory_share_its_filling_and_each_is_charged_it(history):
    commit = history.commit("Add a till", {"till.py": function("open_the_till")})
    history.commit("Rest")
    log = Path("ingested").absolute()
    notes = memory("notes", "return self.notes", f"print(episode.id, file=open('{log}', 'a'))")
    run(history, arms=f"CLAUDE.md+{notes},{notes}", checkpoints=1, **ONE)
    assert log.read_text().split().count(commit) == 1
    first, second = lines("run/ingestion.jsonl")
    assert (first.pop("arm"), second.pop("arm"), first) == ("CLAUDE.md+notes", "notes", second)


def test_each_arm_has_its_own_life_and_a_store_serves_every_arm_with_that_memory(sample):
    arms, joined = "CLAUDE.md+recall,recall", "CLAUDE.md+recall"
    run(sample, arms=arms, **ONE | LIFE | {"limit": 2})
    assert [len(episodes_in(final_store(arm))) for arm in arms.split(",")] == [2, 2]

    folders = iter(["shared", "own", "both"])

    def stores(*given):
        planned = api.plan_run(options(sample, arms=arms, store=given, out=next(folders), **ONE))
        manifest = RunDir(planned).manifest()
        assert manifest.command.count("--store") == len(given)
        return [arm.stores.get(sample.head) for arm in manifest.design.arms]

    shared, same = stores(f"recall={final_store('recall')}")
    own, lacking = stores(f"CLAUDE.md + recall={final_store(joined)}")
    assert (same, lacking) == (shared, None)
    assert None not in (shared, own)
    assert stores(f"recall={final_store('recall')}", f"{joined}={final_store(joined)}") == [
        own,
        shared,
    ]


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("CLAUDE.md", "Starve it.", "a change to the text of mine"),
        ("inner.toml", 'builtin = "recall"\ndelivery = "push"', "a change to the arm file of mine"),
    ],
)
def test_a_change_to_any_part_refuses_to_resume(sample, file, text, said):
    Path("inner.toml").write_text('builtin = "recall"')
    Path("mine.toml").write_text('with = ["CLAUDE.md", "inner.toml"]')
    api.plan_run(given := options(sample, arms="mine.toml,none", **ONE))
    Path(file).write_text(text)
    with pytest.raises(api.InputError, match=said):
        api.run(given)


def test_probe_asks_the_memory_of_a_joined_arm(sample):
    given, question = api.Options(repo=sample.path), "Who made `Add`?"
    joined, alone = (
        api.probe(arm, question, given).shown for arm in ("CLAUDE.md+recall", "recall")
    )
    assert joined == alone != ""


def test_an_agent_that_leaves_out_a_part_stops_the_run(sample, provider, monkeypatch):
    def careless(agent, brief, sandbox, model, memory, solve=BuiltinAgent.solve):
        return solve(agent, brief, sandbox, model, memory and memory._replace(instruction_file=""))

    monkeypatch.setattr(BuiltinAgent, "solve", careless)
    with pytest.raises(
        api.Stopped, match=r"reach the model: .* line of CLAUDE.md: 'Feed the quokka"
    ):
        run(sample, provider, arms="CLAUDE.md+recall,recall", **ONE)


@pytest.mark.usefixtures("engine")
def test_a_plugin_takes_a_file_beside_it_and_is_paid_to_read_once(history, monkeypatch):
    history.commit("Add a till", {"till.py": function("open_the_till")})
    history.commit("Rest")
    Path("mine.toml").write_text('plugin.expect = "Task."')
    agent = bash_agent(
        r"""echo kept > /tmp/state/notes
        ask "" "" "\"Task. $(cat CLAUDE.md | tr -d '\n')\"" > /dev/null; answer""",
        'instructions.file = "CLAUDE.md"',
    )
    with Hosted(Saying()) as hosted:
        given = ONE | against(hosted, monkeypatch) | {"sandbox": "docker", "checkpoints": 1}
        run(history, agent=agent, arms="CLAUDE.md+mine.toml,mine.toml", **given)
    reading, *trials = (request["messages"][0]["content"] for request in hosted.requests)
    assert (reading, sorted(trials)) == ("Task. ", ["Task. ", "Task. Feed the quokka."])
    assert [each["tokens"] for each in lines("run/ingestion.jsonl")] == [510, 510]


def test_two_names_for_one_memory_resume_as_an_earlier_release_stored_them(history):
    history.commit("Add a till", {"till.py": function("open_the_till")})
    given = options(history, arms="a=recall,b=recall", out=None, **ONE)
    run_dir = RunDir(api.plan_run(given))
    words = run_dir.manifest().command
    then = ("a=a/recall,b=b/recall" if word == "a=recall,b=recall" else word for word in words)
    run_dir.save_manifest(run_dir.manifest().replace(command=tuple(then)))
    history.commit("Move on")
    assert api.plan_run(given) == run_dir.path
