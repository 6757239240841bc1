"""What is refused, or told apart, before any container starts."""

import io
import json
import tarfile
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.memory.plugins import archives
from outcome_bench.memory.plugins.folder import Unusable, read_folder
from outcome_bench.memory.plugins.hooks import Watch, Watched
from outcome_bench.memory.version import version_of
from outcome_bench.sandbox.packages import PYTHON
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.setup import layers_by_arm
from tests.support.command import options

HOOK = 'hooks.Stop = "true"\n'


def mine(text):
    Path("mine.toml").write_text(text)
    return version_of(load_arm("mine.toml").memory)


@pytest.mark.parametrize(
    ("arm", "agent", "said"),
    [
        (
            "claude-mem-plugin",
            "codex",
            r"its file has no \[with.plugin\]. Give --agent claude-code\.",
        ),
        ("claude-mem-plugin", "builtin", "not a program. Give --agent claude-code"),
        ("codex-memory", "claude-code", r"with.session-memory.*--agent codex\."),
        ("claude-code-memory", "mini-swe-agent", "with.auto-memory"),
    ],
)
def test_an_agent_without_the_feature_is_refused(arm, agent, said, sample):
    with pytest.raises(InputError, match=said):
        api.run(options(sample, agent=agent, arms=f"{arm},none", sandbox="docker"))
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[plugin]\nbefore = "true"', "nothing would show that it reached the model"),
        ('[plugin]\nhooks.SesionStart = "true"', "SessionStart"),
        ('[plugin]\nhooks.Stop = " "', "must be a shell command"),
        (f'[plugin]\n{HOOK}state = "/repo/notes"', "must be below"),
        (f'[plugin]\n{HOOK}state = "{{home}}/../x"', "must be below"),
        (f'[plugin]\n{HOOK}env."A B" = 1', "cannot be the name"),
        (f'pass_env = "KEY"\n[plugin]\n{HOOK}', "No key enters a container"),
        (f"env.A = 1\n[plugin]\n{HOOK}", r"Use \[plugin.env\]"),
        ('[plugin]\nhooks.Stop = "sh {here}/gone.sh"', "names gone.sh, which is not in"),
        ('[plugin]\nfolder = ".."', "Keep a plugin's files beside"),
        ('[plugin]\nfolder = "/etc"', "Keep a plugin's files beside"),
    ],
)
def test_a_bad_arm_file_says_what_to_do(text, said):
    with pytest.raises(InputError, match=said):
        mine(text)


def test_every_file_of_its_folder_is_part_of_what_it_is():
    (manifest := Path("p/.claude-plugin/plugin.json")).parent.mkdir(parents=True)
    keys = []
    for content, beside in (("1", "a"), ("1", "b"), ("2", "b")):
        manifest.write_text(content)
        Path("unrelated").write_text(beside)
        keys.append(mine('[plugin]\nfolder = "p"').snapshot_key())
    assert keys[0] == keys[1] != keys[2]


def test_the_control_gets_the_python_that_a_plugin_brings_and_not_the_plugin():
    mine(f'[plugin]\n{HOOK}install.pip = "notes"')
    layers = layers_by_arm([load_arm("mine.toml"), load_arm("none")])
    assert layers["none"] == layers["mine"][:-1] == (PYTHON,)


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (None, "it has no .claude-plugin/plugin.json"),
        ("{", "is not JSON"),
        ({"name": "a", "hooks": "./gone.json"}, "lacks gone.json"),
        ({"name": "a", "hooks": {"Stop": ["x"]}}, "not as a plugin gives them"),
        ({"name": "a", "mcpServers": {"s": {"url": "https://a.example"}}}, "has no network"),
    ],
)
def test_a_folder_that_cannot_work_is_named(manifest, said):
    text = json.dumps(manifest) if isinstance(manifest, dict) else manifest
    with pytest.raises(Unusable, match=said):
        read_folder({".claude-plugin/plugin.json": text and text.encode()}.get, Watch(), "/h")


@pytest.mark.parametrize(
    ("matcher", "due"), [("", ["Bash"]), ("*", ["Bash"]), (".*", ["Bash"]), ("Read|Edit", ["Read"])]
)
def test_a_hook_on_tools_is_due_for_those_that_it_names_or_else_for_a_shell(matcher, due):
    hook = Watched("PostToolUse", matcher, in_background=False)
    assert [tool for tool in ("Bash", "Read", "exec") if hook.is_sure_of(tool, ["Bash"])] == due


def test_an_archive_writes_only_regular_files_inside_its_folder(tmp_path):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        for name in ("link/through", "../above", f"{tmp_path}/absolute", "a/../../b", "./a/kept"):
            tar.addfile(tarfile.TarInfo(name))
    archives.unpack(data.getvalue(), tmp_path / "state")
    found = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert found == {"state/link/through", "state/a/kept"}
