"""In an ablation, the real Claude Code sends its model just the sections that the trial was given."""

import json
from itertools import islice

import pytest

from tests.agents.external.test_real_agents import MODELS, ONE
from tests.support.attachments import skill
from tests.support.command import lines, run
from tests.support.hosted import Hosted
from tests.support.programs import Saying, against, steps

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(900)]

NAMES = ("feed", "groom", "water")
FILES = {
    "CLAUDE.md": "# Zoo\n\n## Feed\nWhen to feed.\n\n## Groom\n@more/groom.md\n\n"
    "## Water\nWhen to water.\n",
    "more/groom.md": "When to groom.\n",
    **{f".claude/skills/{name}/SKILL.md": skill(name) for name in NAMES},
}


@pytest.mark.parametrize("subject", ["CLAUDE.md", ".claude/skills"])
def test_each_request_has_the_sections_of_its_trial_and_no_others(subject, tmp_path, monkeypatch):
    """The repository has committed the whole file and all the skills, which must stay hidden."""
    history = steps(tmp_path / "zoo", 1, FILES)
    monkeypatch.chdir(history.path)
    # Each trial proves its arm as a rehearsal would, which would double the time.
    monkeypatch.setattr("outcome_bench.preflight.preflight._rehearsals", lambda *_: [])
    with Hosted(Saying()) as hosted:
        given = ONE | against(hosted, monkeypatch, MODELS["claude-code"])
        run(history, agent="claude-code", arms=subject, ablate=True, out=tmp_path / "run", **given)
    trials, requests = lines(tmp_path / "run/trials.jsonl"), iter(hosted.requests)
    assert sorted(n for trial in trials for n in trial["sections_given"]) == [1, 2, 3]
    for trial in trials:
        own = [json.dumps(request) for request in islice(requests, trial["turns"])]
        sent = {tuple(n for n, it in enumerate(NAMES, 1) if f"When to {it}." in r) for r in own}
        assert sent == {tuple(trial["sections_given"])}
    assert next(requests, None) is None
