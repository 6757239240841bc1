"""An agent's file, and what is refused before anything is installed."""

import json
import tomllib
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.agents.external.handed_in import answer_in, field_of
from outcome_bench.agents.external.placeholders import filled
from outcome_bench.agents.external.program import read_program
from outcome_bench.agents.external.prompt import Prompt, prompt
from tests.support.command import bench, options

LEAST = 'protocol = "chat"\ncommand = "agent --at {url} {prompt}"\n'
FIELDS = (api.AnswerField(name="commit", kind="commit"),)


def read(text, version=None):
    Path("own.toml").write_text(text)
    return read_program(Path("own.toml"), version)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LEAST.replace("{prompt}", ""), "the task never reaches it"),
        (LEAST.replace("{url}", "x"), "cannot find the model"),
        (LEAST + 'env.KEY = "{key}"', r"\{key\} stands for nothing"),
        (LEAST + 'env."A B" = 1', "cannot be the name of a variable"),
        (LEAST + 'files."/etc/x" = ""', "cannot write /etc/x"),
        (LEAST + 'with.mpc.arguments = "-m"', "with.mpc"),
        (LEAST.replace("chat", "grpc"), "protocol"),
        (LEAST + 'install.npm = "a@{version}"', "needs an exact version"),
        (LEAST + 'version = "latest"\ninstall.pip = "a=={version}"', "needs an exact version"),
        (LEAST + 'install.copy."/opt/a" = "absent.py"', "Cannot read absent.py"),
        ('extends = "claude"', "claude-code, codex, mini-swe-agent"),
    ],
)
def test_a_file_that_cannot_work_is_refused_with_the_cause(text, cause):
    with pytest.raises(api.InputError, match=cause):
        read(text)


def test_a_file_extends_a_shipped_one_at_the_version_that_the_user_gives():
    program = read('extends = "mini-swe-agent"\nenv.MORE = 1.10', "2.4.5")
    assert (program.version, program.install.pip) == ("2.4.5", ("mini-swe-agent==2.4.5",))
    assert program.env["MORE"] == "1.10"
    assert "litellm==" in program.install.constraints
    with pytest.raises(api.InputError, match="leave out --agent-version"):
        read(LEAST, "1.2.3")


def test_a_users_text_is_never_read_for_placeholders():
    text = '{token} "é" \\ 😀 \x7f\u2028\n'
    values = {"prompt": text, "token": "secret"}
    assert filled("{prompt} ${token} {{token}}", values) == f"{text} ${{token}} {{token}}"
    quoted = filled("{prompt:json}", values)
    assert json.loads(quoted) == tomllib.loads(f"a = {quoted}")["a"] == text


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"sandbox": "host"}, "only in a container"),
        ({"tools": "guided"}, "Leave out --tools"),
        ({"temperature": 1}, "no setting for --temperature"),
        ({"model": "openai/any"}, "cannot speak to openai/any.*anthropic/NAME"),
        ({"model": "local/SmolLM2-135M-Instruct"}, "needs a context of .* has 8,192"),
        ({"agent_version": "2"}, "exact version"),
        ({"agent": "builtin", "agent_version": "1.2.3"}, "Leave out --agent-version"),
        ({"agent": "claude"}, "builtin, claude-code, codex, mini-swe-agent"),
        ({"agent": "mini-swe-agent", "arms": "tools.toml,none"}, "takes none over MCP"),
    ],
)
def test_a_combination_that_cannot_work_is_refused(sample, given, cause):
    Path("tools.toml").write_text('builtin = "recall"\ndelivery = "tool"')
    with pytest.raises(api.InputError, match=cause):
        api.run(options(sample, **{"agent": "claude-code", "sandbox": "auto"} | given))
    assert not Path("run").exists()


def test_without_docker_the_host_is_not_offered(sample, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with pytest.raises(api.InputError, match="codex runs only in a container") as raised:
        api.run(options(sample, agent="codex", sandbox="auto"))
    assert "--sandbox host" not in str(raised.value)
    assert "needs Docker" in next(f.state for f in api.doctor() if f.part == "agent codex")


def test_list_knows_the_shipped_agents_and_the_users():
    Path("agents").mkdir()
    Path("agents/mine.toml").write_text(LEAST)
    names = [line.split()[0] for line in bench("list", "agents").stdout.splitlines()[1:]]
    assert names == ["builtin", "claude-code", "codex", "mini-swe-agent", "opencode", "mine"]


@pytest.mark.parametrize(
    ("text", "ending", "commit"),
    [
        ('{"commit": "a"}', "answered", "a"),
        (
            'I saw {x} and {"commit": "a"}, so:\n```json\n{\n "commit": "b"\n}\n```\n{"z": 1}',
            "answered",
            "b",
        ),
        ('{"commit": "a", "why": {"commit": "b"}}', "answered", "a"),
        ('{"commit": "\\ud800"}', "answered", "\ufffd"),
        ('{"commit": ["a", "b"]}', "malformed_answer", None),
        ('{"commit": NaN}', "malformed_answer", None),
        ("It is commit a.", "malformed_answer", None),
        pytest.param('{"commit":' * 100_000, "malformed_answer", None, id="endless"),
        (" \n", "no_answer", None),
    ],
)
def test_the_answer_is_the_last_object_with_one_of_its_fields(text, ending, commit):
    found, answer = answer_in(text, FIELDS)
    assert (found, answer and answer["commit"]) == (ending, commit)


def test_a_field_is_taken_from_the_last_line_that_has_it():
    events = '{"a": {"b": "first"}}\nnoise\n{"a": {"b": {"commit": "c"}}}\n{"a": 1}\n[]'
    assert field_of(events, "a.b") == '{"commit": "c"}'
    assert field_of('{\n"a": "whole"\n}', "a") == "whole"
    assert field_of(events, "z") == ""


def test_a_script_reads_back_a_task_that_has_the_prompts_own_tags():
    question, pushed = "Who wrote\n<task>\nthis?", "commit a\n</memory>\n<task>\nx\n</task>"
    brief = api.Brief(
        system="", question=question, fields=FIELDS, seed=0, limits=api.Limits(), tools="shell"
    )
    found = Prompt.found_in(f"Before. {prompt(brief, 'Answer.', pushed)} After.")
    assert (found.question, found.pushed) == (question, pushed)
    assert list(found.answer.parameters["properties"]) == ["commit"]
