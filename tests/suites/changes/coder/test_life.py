"""A life with a team's conventions: the real Claude Code and claude-mem, and a scripted provider."""

import os
import re
from pathlib import Path

import pytest

from outcome_bench.agents.external.prompt import Prompt
from outcome_bench.store.run_dir import RunDir
from tests.support.command import run
from tests.support.conventions import task_file, with_habits
from tests.support.hosted import Hosted
from tests.support.plugins import MODELS, observation, saying
from tests.support.programs import against, script_for

STEPS = int(os.environ.get("OUTCOME_BENCH_TEST_LIFE_STEPS", "0"))


class Scripted:
    """It codes as `script/coder` does. As the plugin's observer, it notes what a reviewer said."""

    def reply(self, conversation):
        if not any(tool.name == "Bash" for tool in conversation.tools):
            said = () if conversation.steps else re.findall("Reviewer: (.*)", conversation.opening)
            return saying("".join(map(observation, dict.fromkeys(said))) or "Ready.")
        if not (prompt := Prompt.found_in(conversation.opening)):
            return saying("Noted.")
        tasks = RunDir(Path("run")).tasks()
        (step,) = (n for n, task in enumerate(tasks) if task.question == prompt.question)
        coder = script_for("claude-code", "changes", "script/coder")
        return coder.for_trial(tasks[step], step).reply(conversation)


@pytest.mark.skipif(not STEPS, reason="it is slow. Set OUTCOME_BENCH_TEST_LIFE_STEPS=20")
@pytest.mark.timeout(3600)
def test_with_claude_mem_no_correction_is_needed_twice(tmp_path, engine, monkeypatch):
    shop = with_habits(tmp_path / "shop", functions=STEPS)
    with Hosted(Scripted()) as hosted:
        run(
            shop,
            **against(hosted, monkeypatch, MODELS["claude-code"]),
            suite="changes",
            tasks=task_file(shop, range(STEPS)),
            conventions="team",
            memory_from="experience",
            life_steps=STEPS,
            repeats=1,
            agent="claude-code",
            arms="claude-mem-plugin,none",
            no_oracle=True,
            sandbox="docker",
        )
    trials = RunDir(Path("run")).trials()

    def kept_once_said(arm):
        own = [trial for trial in trials if trial.arm == arm]
        assert [trial.correct for trial in own] == [True] * STEPS
        return [t.conventions[name] for t in own for name in t.heard if t.heard[name].evidence]

    assert set(kept_once_said("claude-mem-plugin")) == {True}
    assert False in kept_once_said("none")
