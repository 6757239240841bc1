"""What works with the built-in agent works with a program: each arm, and each command on its run."""

import base64
import gzip
import json
import re
from pathlib import Path

import pytest

from outcome_bench import api
from tests.conftest import CHECKOUT
from tests.support.command import bench, lines, run
from tests.support.histories import function
from tests.support.hosted import KEY, Hosted
from tests.support.programs import against, script_for

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1200)]

OWN = CHECKOUT / "examples/own-agent.toml"
ONE = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}


def test_its_run_is_viewed_exported_published_and_verified(sample, tmp_path, monkeypatch):
    with Hosted(script_for(OWN)) as hosted:
        run(sample, agent=str(OWN), arms="oracle,none", **ONE | against(hosted, monkeypatch))
    (packed,) = re.findall(r'"packed": "(.*?)"', api.page("run").read_text())
    assert b"log --reverse" in gzip.decompress(base64.b64decode(packed))

    bench("export", "run", "--format", "atif", "--out", "out")
    found = [json.loads(path.read_text()) for path in Path("out").iterdir()]
    assert [each["agent"]["name"] for each in found] == ["own-agent"] * 2
    steps = [step for each in found for step in each["steps"] if step["source"] == "agent"]
    counts = [s["metrics"][f"{kind}_tokens"] for s in steps for kind in ("prompt", "completion")]
    assert (len(steps), sum(counts)) == (hosted.calls, hosted.tokens)
    (looked,) = (step for step in steps if "tool_calls" in step)
    commit = lines("run/tasks.jsonl")[0]["key"]["commit"]
    assert commit[:7] in looked["observation"]["results"][0]["content"]

    for ledger, with_text in (("plain", False), ("full", True)):
        entry = api.publish("run", ledger, with_text=with_text)
        verified = api.verify(entry, api.Options(repo=sample.path))
        assert (verified.checked, verified.problems) == (1, ())
        assert api.report(entry).provenance["agent"] == "own-agent"
        text = "".join(path.read_text() for path in entry.rglob("*") if path.is_file())
        assert ("urllib.request" in text, "log --reverse" in text) == (with_text, with_text)
        assert not [each for each in (KEY, hosted.address, tmp_path, CHECKOUT) if str(each) in text]


def test_each_built_in_arm_reaches_it_and_only_one_has_the_instructions(history, monkeypatch):
    history.commit("Guide agents", {"CLAUDE.md": "Always feed the quokka.\n"})
    for name in ("open_till", "count_stock", "close_till"):
        history.append(f"Add {name}", "shop.py", function(name))
    arms = ["recall", "git-log", "full-context", "placebo", "instructions"]
    with Hosted(script_for(OWN)) as hosted:
        given = ONE | against(hosted, monkeypatch) | {"context_tokens": 100_000}
        run(history, agent=str(OWN), arms=",".join(arms), **given)
    delivered = {t["arm"]: t["memory"]["delivered"] for t in lines("run/trials.jsonl")}
    assert delivered == dict.fromkeys(arms, True)
    openings = [str(request) for request in hosted.requests if len(request["messages"]) == 1]
    assert (len(openings), sum("quokka" in each for each in openings)) == (len(arms), 1)
