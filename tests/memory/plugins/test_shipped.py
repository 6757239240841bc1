"""Each shipped plugin stores by its own means in one container, and shows that in the next."""

import json
import os
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import Stopped
from tests.support.histories import function
from tests.support.plugins import (
    ANSWER,
    Model,
    calling,
    everything,
    is_task,
    observation,
    running,
    saying,
    trials_of,
)

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1800)]

OLD, NEW = "quagga-7", "zebra-42"
"""One is only in the history, and the other only in what the first trial sees."""
LOOK = f"echo {NEW} is the tag of the commit that first defined weigh_parcel, as we decided"


@pytest.fixture
def shop(history):
    history.commit(f"Add weigh_parcel for {OLD}", {"a.py": function("weigh_parcel")})
    history.commit("Tidy", {"README": "Tidy.\n"})
    return history


def facts(conversation):
    return " ".join(sorted(set(re.findall(f"{OLD}|{NEW}", everything(conversation)))))


def working(conversation):
    return saying(ANSWER) if conversation.steps else running(conversation, LOOK)


def two_trials(arm, agent, shop, replying):
    """The second one's record."""
    model = Model(replying)
    with trials_of(arm, agent, shop, model, history="none") as trial:
        first = trial(final_state="state")
        second = trial("state")
    before, after = model.openings
    assert (first.status, second.status) == ("answered", "answered")
    assert (OLD in before, NEW in before) == (True, False)
    assert (OLD in after, NEW in after) == (True, True)
    assert ("file-based memory" in after) == (arm == "claude-code-memory")
    assert second.memory.delivered
    assert second.memory.pushed
    assert next(f.state for f in api.doctor() if f.part == f"arm {arm}") == f"ready for {agent}"
    return second, trial.ingestions[-1]


def as_the_users(database, change):
    """A store that was filled in a folder named after the repository."""
    with closing(sqlite3.connect(database)) as store, store:
        store.executescript(change)
    return database


def adopted(arm, shop, store):
    """The first request of a trial that starts from `store`."""
    model = Model(lambda conversation: saying(ANSWER))
    given = {"store": [f"{arm}={store}@HEAD"], "history": "none"}
    with trials_of(arm, "claude-code", shop, model, **given) as trial:
        trial()
    return model.openings[0]


def searching(tool):
    """Searches in place of looking once it is told the new fact, and answers only if it finds it."""

    def reply(conversation):
        if NEW not in conversation.system + conversation.opening:
            return working(conversation)
        if not conversation.steps:
            name = next(each.name for each in conversation.tools if each.name.endswith(tool))
            return calling(conversation, name, query="weigh_parcel")
        return saying(ANSWER if OLD in conversation.steps[0].results[0].text else "Not found.")

    return reply


def test_claude_mem(shop):
    def reply(conversation):
        if is_task(conversation):
            return searching("__search")(conversation)
        if NEW not in everything(conversation):
            return saying("Ready.")
        return saying(observation(f"Tagged {NEW}"))

    shop.path = shop.path.rename(shop.path.with_name("shop"))
    record, filled = two_trials("claude-mem-plugin", "claude-code", shop, reply)
    assert (record.turns, record.memory.calls, filled.tokens) == (2, 1, 0)
    assert record.memory.tokens > 0
    assert record.tokens == 2 * 20_010 + record.memory.tokens
    assert record.memory.hooks.keys() >= {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"}
    rename = "UPDATE observations SET project = 'shop'; UPDATE sdk_sessions SET project = 'shop'"
    assert NEW in adopted("claude-mem-plugin", shop, as_the_users("state/claude-mem.db", rename))


@pytest.mark.skipif(
    "cortex-plugin" not in os.environ.get("OUTCOME_BENCH_TEST_ARMS", "").split(","),
    reason="it installs torch. Set OUTCOME_BENCH_TEST_ARMS=cortex-plugin",
)
def test_cortex(shop):
    record, filled = two_trials("cortex-plugin", "claude-code", shop, searching("cortex__recall"))
    assert (record.memory.calls, record.memory.tokens, filled.stored) == (1, 0, 3)
    assert record.memory.hooks.keys() >= {"SessionStart", "UserPromptSubmit", "PostToolUse"}
    move = f"UPDATE memories SET directory_context = '/home/me/{shop.path.name}'"
    assert OLD in adopted("cortex-plugin", shop, as_the_users("state/methodology/memory.db", move))


def without_its_feature(arm, agent, shop, replying):
    """A trial on the same state, with the agent set up as in every other arm."""
    with trials_of(arm, agent, shop, Model(replying), history="none") as trial:
        trial("state", needs=())


def test_claude_codes_own_memory(shop):
    def reply(conversation):
        if not conversation.tools or len(conversation.steps) == 2:
            return saying(ANSWER)
        if not conversation.steps:
            return running(conversation, LOOK if is_task(conversation) else "true")
        folder = re.search(r"/tmp/home/[^`]*/memory", conversation.system + conversation.opening)[0]
        return running(conversation, f"echo '- {facts(conversation)}' > {folder}/MEMORY.md")

    record, filled = two_trials("claude-code-memory", "claude-code", shop, reply)
    assert (filled.sessions, filled.tokens) == (1, 3 * 20_010)
    assert record.memory.evidence_stored is None
    with pytest.raises(Stopped, match="no request held this line of its file"):
        without_its_feature("claude-code-memory", "claude-code", shop, working)


def test_codexs_own_memory(shop):
    def reply(conversation):
        if not conversation.tools:
            return saying(json.dumps({"rollout_summary": facts(conversation), "rollout_slug": "a"}))
        if "Consolidate" in conversation.opening and not conversation.steps:
            top = shlex.quote(SUMMARY)
            found = f"grep -rhE '{OLD}|{NEW}' rollout_summaries"
            return running(conversation, f"(echo {top}; {found}) > memory_summary.md")
        return working(conversation) if is_task(conversation) else saying("Done.")

    record, filled = two_trials("codex-memory", "codex", shop, reply)
    assert (record.turns, record.memory.tokens) == (2, 0)
    assert filled.tokens > 20_010
    assert not Path("state/config.toml").exists()
    with pytest.raises(Stopped, match="no request held this line of its file"):
        without_its_feature("codex-memory", "codex", shop, reply)


SUMMARY = "v1\n\n## User Profile\n\n## User preferences\n\n## General Tips\n\n## What's in Memory"
