"""A new kind of attachment is one class, and its line in the registry."""

import runpy
from pathlib import Path
from typing import ClassVar

import pytest

from outcome_bench import api
from outcome_bench.agents.external.program import HOME, Addition
from outcome_bench.agents.requests import unsent_lines
from outcome_bench.base.files import read_text
from outcome_bench.base.record import digest
from outcome_bench.setup.attachments import registry
from outcome_bench.setup.attachments.protocol import Attachment, Placed
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites import options as suite_options
from tests.support.command import lines, options, run
from tests.support.hosted import Hosted
from tests.support.programs import Saying, against, bash_agent

ONE = {"families": "introduced", "limit": 1, "repeats": 1, "sandbox": "docker"}


class Motto(Attachment):
    """A line that a program finds where its file's [attachments.motto] says."""

    kind: ClassVar[str] = "motto"
    spelling: ClassVar[str] = "a .motto file"

    text: str

    @classmethod
    def recognises(cls, spelling, folder):
        return spelling.endswith(".motto")

    @classmethod
    def load(cls, spelling, folder):
        return cls(name=Path(spelling).name, text=read_text(folder / spelling))

    @property
    def sha256(self):
        return digest(self.text)

    @property
    def description(self):
        return "a motto"

    def taken_by(self, agent):
        agent.way_of_taking(self.kind, Addition)
        return self

    def place(self, site):
        way = site.agent.way_of_taking(self.kind, Addition)
        return Placed(files={"MOTTO": self.text}, additions=(way.filled({"home": HOME}),))

    def missing(self, seen):
        return unsent_lines(self.text, self.name, seen.requests)

    def use(self, seen):
        return {"words": len(self.text.split())}


@pytest.fixture(autouse=True)
def registered():
    Path("a.motto").write_text("Slow is {smooth}.")
    registry.KINDS.insert(0, Motto)
    yield
    registry.KINDS.remove(Motto)


def test_the_help_and_the_error_for_an_unknown_arm_say_how_it_is_written(sample):
    with pytest.raises(api.InputError, match=Motto.spelling):
        run(sample, arms="nothing,none")
    anew = runpy.run_path(suite_options.__file__)[
        "RunOptions"
    ]  # As if it had been listed all along.
    assert Motto.spelling in anew.flags()["arms"].help


def test_an_agent_that_cannot_take_it_is_refused_before_any_call(sample, provider):
    for agent, why in (("builtin", "it is not a program"), ("codex", "its file has no")):
        with pytest.raises(api.InputError, match=f"{agent} takes no motto: {why}"):
            run(sample, provider, arms="a.motto+recall,none", agent=agent)
    assert (provider.requests, Path("run").exists()) == ([], False)


@pytest.mark.usefixtures("engine")
def test_it_is_placed_proven_counted_and_part_of_the_run(sample, monkeypatch):
    script = r"""ask "" "" "\"Hear: $(cat $WHERE CLAUDE.md | tr -d '\n')\""; answer"""
    settings = 'attachments.motto.env.WHERE = "{}"\ninstructions.file = "CLAUDE.md"'
    Path("a.md").write_text("Be brief.")
    Path("b.md").write_text("Be kind.")
    with Hosted(Saying()) as hosted:
        given = ONE | against(hosted, monkeypatch) | {"arms": "a.motto+a.md+b.md,none"}
        run(sample, agent=bash_agent(script, settings.format("MOTTO")), **given)
        deaf = options(sample, agent=bash_agent(script, settings.format("README"), "deaf"), **given)
        problems = api.preflight(deaf).problems
    said = {request["messages"][0]["content"] for request in hosted.requests}
    assert said == {"Hear: ", "Hear: Slow is {smooth}.Be brief.Be kind."}
    assert {t["arm"]: t.get("uses") for t in lines("run/trials.jsonl")} == {
        "a.motto+a.md+b.md": {"motto": {"words": 3}, "instructions": {"characters": 17}},
        "none": None,
    }
    assert RunDir(Path("run")).manifest().design.arms[0].attachments[0].description == "a motto"
    assert "The motto of a.motto+a.md+b.md did not reach the model" in problems[0]
