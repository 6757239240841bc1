"""Arms with their own model or agent."""

import json
import re
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.experiment.resolve import resolved
from outcome_bench.setup.loading import load_arm
from outcome_bench.store.run_dir import RunDir
from tests.support.command import lines, options, run
from tests.support.hosted import Hosted
from tests.support.programs import Saying, against, bash_agent
from tests.support.provider import Provider, give_up

TWO = {"families": "introduced", "limit": 2, "repeats": 1}
KEYS = {"RUN_KEY": "key-of-the-run", "ARM_KEY": "key-of-the-arm"}
THE_RUNS = {
    "model": "openai-compatible/m",
    "base_url": "http://127.0.0.1:1/v1",
    "api_key_env": "RUN_KEY",
    "effort": "high",
    "price": (3, 15),
}
"""For tests that call no model."""


def arm(name="cheap", /, **settings):
    Path(f"{name}.toml").write_text(
        "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items())
    )
    return f"{name}.toml"


@pytest.fixture
def other(monkeypatch):
    """A second provider."""
    for variable, key in KEYS.items():
        monkeypatch.setenv(variable, key)
    with Provider() as running:
        yield running


def cheap(provider, **more):
    own = {"model": "openai-compatible/small", "base_url": provider.url, "api_key_env": "ARM_KEY"}
    return f"{arm(**own | more)},none"


def setups(history, **given):
    with resolved(options(history, **given)) as experiment:
        return {setup.arm.name: setup for setup in experiment.setups}


@pytest.fixture
def docker_is_said_to_answer(monkeypatch):
    monkeypatch.setattr("outcome_bench.sandbox.engine.choose_sandbox", lambda **_: ("docker", ""))


def test_each_provider_gets_its_own_key_and_is_paid_its_own_price(sample, provider, other):
    given = TWO | {"api_key_env": "RUN_KEY", "price": "3,15", "arms": cheap(other, price=[1, 2])}
    run(sample, provider, **given)

    for server, key in zip((provider, other), KEYS.values(), strict=True):
        assert [re.findall("key-of-[a-z-]+", each) for each in server.headers] == [[key]] * 2
    assert [each | {"model": "m"} for each in other.requests] == provider.requests
    assert {(t["arm"], t["model"], round(t["cost"] * 1e6)) for t in lines("run/trials.jsonl")} == {
        ("cheap", "openai-compatible/small", 100 * 1 + 10 * 2),
        ("none", "openai-compatible/m", 100 * 3 + 10 * 15),
    }
    own, control = json.loads(Path("run/manifest.json").read_text())["design"]["arms"]
    assert own.keys() - control.keys() == {"model"}

    entry = api.publish("run")
    published = "".join(p.read_text() for p in entry.parent.rglob("*") if p.is_file())
    assert "127.0.0.1" not in published
    assert "openai-compatible/small and openai-compatible/m" in published
    assert [each.base_url for each in RunDir(entry).manifest().design.models] == ["URL", "URL 2"]
    assert api.verify(entry).problems == ()


@pytest.mark.parametrize(
    ("own", "kept"),
    [
        ({"model": "anthropic/claude-haiku-4-5"}, ""),
        ({"model": "openai-compatible/small", "base_url": THE_RUNS["base_url"]}, ""),
        ({"base_url": "http://127.0.0.1:2/v1"}, "model effort"),
        ({"effort": "low"}, "model base_url api_key_env price context_tokens"),
        ({"model": "openai-compatible/m"}, "base_url api_key_env price effort context_tokens"),
    ],
)
def test_an_arm_inherits_nothing_that_is_of_another_model_or_address(sample, own, kept):
    given = THE_RUNS | {"context_tokens": 900_000}
    setup = setups(sample, arms=f"{arm(**own)},none", **given)["cheap"]
    found = dict(setup.model) | {"model": setup.model.name, "context_tokens": setup.context_tokens}
    expected = {name: given[name] for name in kept.split()} | own
    assert {name: found[name] for name in given if found[name]} == expected


@pytest.mark.usefixtures("unreported")
def test_the_usual_key_of_a_provider_does_not_go_to_an_arms_address(sample, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["RUN_KEY"])
    with Hosted(Saying(), "no-key-given") as hosted:
        arms = f"{arm('a', base_url=hosted.url)},{arm('b', model='script/git')}"
        run(sample, model="openai/gpt-6.2-sol", arms=arms, max_tokens=10**9, **TWO)
    assert {each["authorization"] for each in hosted.headers} == {"Bearer no-key-given"}


@pytest.mark.parametrize(
    ("own", "given", "said"),
    [
        ({"model": "nobody/x"}, {}, "In the arm file of cheap: Unknown model"),
        ({"model": "openai-compatible/x"}, {}, "cheap: openai-compatible/x needs `base_url`"),
        ({"model": "openai/x"}, THE_RUNS | {"model": "openai/y"}, "Say where openai/x is too"),
        ({"model": "anthropic/x"}, {}, "Set ANTHROPIC_API_KEY, or name another .* `api_key_env`"),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, THE_RUNS, "must be a plain http"),
        ({"api_key_env": "sk-secret"}, {}, "cheap.toml: api_key_env: must be the name of a"),
        ({"price": 3}, {}, "cheap.toml: price: give two numbers"),
        ({"modle": "script/git"}, {}, "modle: no such setting"),
        ({"model": "script/guess"}, {"primary": "tokens"}, "needs one model in all arms"),
        ({"agent": "nobody"}, {}, "In the arm file of cheap: Unknown agent"),
        ({"agent": "codex"}, {}, "codex runs only in a container"),
        ({"agent": "codex", "model": "anthropic/x"}, {}, "codex cannot speak to .* Give `model`"),
    ],
)
def test_what_cannot_work_is_refused_in_the_files_own_words(sample, own, given, said):
    with pytest.raises(api.InputError, match=said) as refusal:
        run(sample, arms=f"{arm(**own)},none", **given)
    assert "secret" not in str(refusal.value)
    assert not Path("run").exists()


def test_a_paid_arm_beside_a_free_model_needs_a_cap_a_price_and_preflight(sample, other, caplog):
    caplog.set_level("INFO")
    with pytest.raises(api.InputError, match="needs --max-cost"):
        run(sample, arms=cheap(other), **TWO)
    assert "the keys score 100" in caplog.text
    with pytest.raises(api.InputError, match=r"price of openai-compatible/small .* Give `price`"):
        run(sample, arms=cheap(other), max_cost=9, **TWO)
    assert not other.requests


@pytest.mark.usefixtures("unreported")
@pytest.mark.parametrize("unused", [api.Options().model, "anthropic/claude-opus-5-6"])
def test_a_model_that_no_arm_has_needs_no_key_download_or_cap(sample, unused):
    arms = f"{arm('a', model='script/git')},{arm('b', model='script/guess')}"
    for _ in range(2):
        path = run(sample, model=unused, arms=arms, out=None, **TWO).path
    assert [each.name for each in Path("runs").iterdir()] == [path.name]
    assert {(t.model, t.correct) for t in RunDir(path).trials()} == {
        ("script/git", True),
        ("script/guess", False),
    }
    with pytest.raises(api.InputError, match="--effort is of --model, which no arm has"):
        run(sample, model=unused, arms=arms, effort="high")


@pytest.mark.usefixtures("unreported")
def test_one_cap_holds_over_both_providers_and_the_run_resumes(sample, provider, other):
    given = TWO | {"price": "0,1000", "arms": cheap(other, price="0,2000"), "call_tokens": 10}
    with pytest.raises(api.Stopped, match="The cap is reached"):
        run(sample, provider, max_cost=0.045, **given)
    assert 0.03 <= 0.01 * len(provider.requests) + 0.02 * len(other.requests) <= 0.045

    cheap(other, price="0,2000", model="openai-compatible/smaller")
    with pytest.raises(api.InputError, match="a change to the model of the arm cheap"):
        run(sample, provider, max_cost=1, **given)
    cheap(other, price=[0, 2000])
    run(sample, provider, max_cost=1, **given)
    assert (len(provider.requests), len(other.requests)) == (2, 2)


def test_the_fingerprint_follows_what_an_arm_resolves_to(sample):
    def fingerprint(**own):
        given = options(sample, arms=f"{arm(builtin='none', **own)},none", **THE_RUNS)
        with resolved(given) as experiment:
            return experiment.design.fingerprint

    assert fingerprint() == fingerprint(agent="builtin", **THE_RUNS)
    changes = [{}, {"model": "script/git"}, {"effort": "low"}, {"price": [1, 2]}]
    changes += [{"base_url": "http://127.0.0.1:2/v1"}, {"api_key_env": "ARM_KEY"}]
    assert len({fingerprint(**own) for own in changes}) == len(changes)


@pytest.mark.usefixtures("unreported")
def test_a_mended_address_is_used_by_a_run_that_has_no_trial_yet(sample, provider, other):
    given = options(sample, arms=cheap(provider), max_tokens=1, **TWO)
    with pytest.raises(api.Stopped):
        api.run(given.replace(model="script/guess"))
    cheap(other)
    api.run(given.replace(model="script/guess", max_tokens=10**9))
    assert (len(provider.requests), len(other.requests)) == (0, 2)


def test_preflight_prices_each_arm_by_its_own_model_and_its_own_part_of_a_pilot(
    sample, provider, other
):
    def wordy(request):
        reply = give_up(request)
        reply.body["usage"] = {"prompt_tokens": 5000, "completion_tokens": 100}
        return reply

    other.script = wordy
    given = TWO | {"price": "3,15", "arms": cheap(other, price=[1, 2])}
    pilot = run(sample, provider, **given).path
    checked = api.preflight(options(sample, provider, pilot=pilot, **given))
    spent = sum(trial["cost"] for trial in lines("run/trials.jsonl"))
    assert checked.projection.likely_cost == pytest.approx(spent)
    assert not [each for each in checked.warnings if "its model" in each]
    assert [each.metric for each in checked.projection.power] == ["correct", "turns", "cost"]

    given |= {"arms": cheap(other, model="openai-compatible/new")}
    checked = api.preflight(options(sample, provider, pilot=pilot, **given))
    assert checked.projection.cost is None
    assert "The price of openai-compatible/new is unknown." in checked.projection.assumptions
    assert any("this run's is openai-compatible/new" in each for each in checked.warnings)


@pytest.mark.usefixtures("unreported")
def test_lives_go_to_the_arms_own_model(sample, provider, other):
    arms = cheap(other).replace(",none", "+recall,recall")
    run(sample, provider, arms=arms, memory_from="experience", **TWO)
    assert (len(provider.requests), len(other.requests)) == (2, 2)
    assert [t["step"] for t in lines("run/trials.jsonl") if t["arm"] == "cheap+recall"] == [0, 1]


@pytest.mark.usefixtures("docker_is_said_to_answer")
def test_arms_get_the_same_limits_and_tools_unless_a_model_is_small(sample):
    arms = [
        arm("program", agent="claude-code", model="anthropic/claude-haiku-4-5"),
        arm("free", model="ollama/x"),
        arm("small", model="local/SmolLM2-135M-Instruct"),
    ]
    given = THE_RUNS | {"sandbox": "auto", "output_characters": 500}
    found = setups(sample, arms=[*arms, "none"], **given)
    assert found["none"].limits == found["free"].limits == found["program"].limits
    assert [found[name].limits.turns for name in ("none", "small")] == [50, 3]
    assert [each.tools for each in found.values()] == ["shell", "guided", "guided", "guided"]

    found = setups(sample, arms=[arm(effort="low"), "none"], **given)
    assert found["cheap"].limits == found["none"].limits
    assert found["cheap"].tools == "shell"


@pytest.mark.usefixtures("docker_is_said_to_answer")
def test_a_version_is_of_the_runs_agent_and_an_arms_agent_is_resumed_as_its_own(sample):
    arms = [arm("same", agent="codex"), arm(agent="claude-code"), arm("b", agent="builtin"), "none"]
    given = TWO | {"agent": "codex", "agent_version": "0.0.1", "sandbox": "auto", "arms": arms}
    path = api.plan_run(options(sample, **given))
    design = RunDir(path).manifest().design
    assert [each.agent for each in design.arms] == [None, "claude-code", "builtin", None]
    programs = [design.for_arm(each.name).program or {} for each in design.arms]
    assert [each.get("version") == "0.0.1" for each in programs] == [True, False, False, True]
    assert api.plan_run(options(sample, **given)) == path

    arm(agent="mini-swe-agent")
    with pytest.raises(api.InputError, match="a change to the agent of the arm cheap"):
        api.plan_run(options(sample, **given))


def test_files_join_unless_two_choose_the_same_thing(tmp_path):
    arm(model="openai-compatible/small", base_url="http://127.0.0.1:1/v1")
    arm("keyed", api_key_env="ARM_KEY")
    arm("brief", effort="low", builtin="recall")
    joined = load_arm("both=cheap.toml+brief.toml")
    assert (set(joined.overrides.given), joined.memory.name) == (
        {"model", "base_url", "effort"},
        "brief",
    )
    assert load_arm("other=cheap.toml").attachments == ()
    for entry in ("cheap.toml+keyed.toml", arm("outer", model="a/b", **{"with": "cheap.toml"})):
        with pytest.raises(api.InputError, match="each choose the model"):
            load_arm(entry)

    Path("x").mkdir()
    Path("x/own.gguf").touch()
    own = load_arm(arm("x/a", agent="mine.toml", model="local/own.gguf")).overrides
    assert (own.agent, own.model) == (f"{tmp_path}/x/mine.toml", f"local/{tmp_path}/x/own.gguf")


def test_the_control_is_the_arm_that_another_adds_to(sample):
    arms = f"{arm(model='script/guess')},cheap.toml+recall"
    assert list(setups(sample, arms=arms)) == ["cheap+recall", "cheap"]


@pytest.mark.usefixtures("engine", "unreported")
def test_two_agent_files_of_one_name_run_beside_the_built_in_agent(sample, monkeypatch):
    for name in "ab":
        Path(name).mkdir()
        bash_agent(f"""ask "" "" '"I am {name}."' > /dev/null; answer""", name=f"{name}/mine")
        arm(f"{name}/{name}", agent="mine.toml")
    with Hosted(Saying()) as hosted:
        given = TWO | against(hosted, monkeypatch) | {"sandbox": "docker", "limit": 1}
        run(sample, arms="a/a.toml,b/b.toml,none", **given)
    assert sorted(re.findall(r"I am (\w)\.", str(hosted.requests))) == ["a", "b"]
    agents = {trial["arm"]: trial["agent"] for trial in lines("run/trials.jsonl")}
    assert agents == {"a": "mine", "b": "mine", "none": "builtin"}
