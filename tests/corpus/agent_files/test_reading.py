"""An instruction file is read as people save it, and nothing of it is lost in silence."""

import os
from pathlib import Path

import pytest

from outcome_bench.errors import InputError
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Site
from outcome_bench.setup.loading import load_arm

TEXT = "# Caf\u00e9\n\nUse `make`.\n"


def saved(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_way_of_saving_gives_the_same_text(encoding):
    saved({"a.md": TEXT.replace("\n", "\r\n").encode(encoding)})
    assert load_arm("a.md").files[0].text == TEXT


def test_each_way_of_naming_a_file_gives_its_text_and_a_name(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    saved({"home/Rules (1).MD": TEXT, "x/AGENTS.md": TEXT})
    saved({"x/plain.toml": 'instructions = "AGENTS.md"'})
    saved({"x/a b!.toml": 'name = "terse"\ninstructions = "~/Rules (1).MD"'})
    Path("CLAUDE.md").symlink_to("x/AGENTS.md")
    given = ["~/Rules (1).MD", "CLAUDE.md", "x/plain.toml", "x/a b!.toml"]
    assert [(arm.name, arm.files[0].text) for arm in map(load_arm, given)] == [
        (name, TEXT) for name in ("Rules _1_.MD", "CLAUDE.md", "plain", "terse")
    ]


def test_any_arm_file_may_give_a_name_which_is_no_part_of_its_hash():
    saved({"x.toml": 'name = "baseline"\nextends = "recall"'})
    arm = load_arm("x.toml")
    assert (arm.name, arm.sha256) == ("baseline", load_arm("recall").sha256)


def test_imports_follow_once_and_none_comes_from_outside_the_project():
    code = "`@docs/b.md`\n```\n@docs/b.md\n```\nAsk @maintainers, or me@docs/b.md.\n"
    saved({"p/CLAUDE.md": f"Read @docs/a.md, @gone.md and @../secret.md\n@link.md\n{code}"})
    saved({"p/docs/a.md": "Then @c.md. Back to @../CLAUDE.md", "p/docs/c.md": "The end."})
    saved({"p/docs/b.md": "unwanted", "secret.md": "private"})
    Path("p/link.md").symlink_to("../secret.md")
    file = load_arm("p/CLAUDE.md").files[0]
    assert file.text == (
        f"Read docs/a.md, @gone.md and @../secret.md\n@link.md\n{code}"
        "\n\nThe file docs/a.md:\n\nThen c.md. Back to ../CLAUDE.md"
        "\n\nThe file docs/c.md:\n\nThe end."
    )
    assert set(file.left_out) == {"gone.md", "../secret.md", "link.md"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See @docs/style guide.md first", ["docs/style guide.md"]),
        ("See @docs/old guide.md first", ["docs/old guide.md"]),
        ("见 @docs/a.md。然后", ["docs/a.md"]),
        ("见@docs/a.md", ["docs/a.md"]),
        ('(@docs/a.md) and @"docs/style guide.md"', ["docs/a.md", "docs/style guide.md"]),
        ("<important>\n@docs/a.md\n</important>", ["docs/a.md"]),
        ("Types are in @src/types.ts, rules in @docs/b.mdc.", ["docs/b.mdc", "src/types.ts"]),
        ("Ask @bob about notes.md. Use @scope/name, @pytest.fixture and me@example.org", []),
        ("`@docs/a.md`\n\n    @docs/a.md\n\n<!-- @docs/a.md -->", []),
    ],
)
def test_a_path_that_claude_code_would_not_import_is_named(text, named):
    saved({"a.md": text} | {f"docs/{n}": "Unseen." for n in ("a.md", "b.mdc", "style guide.md")})
    file = load_arm("a.md").files[0]
    assert (file.text, sorted(file.left_out)) == (text, named)


def test_a_draft_is_put_at_the_top_of_the_project_and_still_finds_its_imports():
    saved({".git/HEAD": "", "drafts/new.md": "@a.md @../AGENTS.md", "drafts/a.md": "A."})
    saved({"AGENTS.md": "Shared."})
    (draft,) = load_arm("drafts/new.md").attachments

    def files(agent):
        site = Site(None, AgentSpec.named(agent, None, None), "", None, lambda path: False, {})
        return draft.place(site).files

    assert files("claude-code") == {
        "CLAUDE.md": "@./drafts/a.md @./AGENTS.md",
        "drafts/a.md": "A.",
        "AGENTS.md": "Shared.",
    }
    assert files("codex")["AGENTS.md"] == draft.file.text


def test_no_dotfile_is_imported_unless_it_is_markdown():
    saved({"a.md": "@.env @.git/config @.claude/b.md", ".claude/b.md": "Wanted."})
    saved({".env": "private", ".git/config": "private"})
    file = load_arm("a.md").files[0]
    assert ("Wanted." in file.text, "private" in file.text) == (True, False)
    assert file.left_out == (".env", ".git/config")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.md": "\ufeff \r\n"}, "is empty"),
        ({"a.md": "Use make.".encode("utf-16-le")}, "is not text"),
        ({"a.md": TEXT.encode("cp1252")}, "line 1: not UTF-8"),
        ({"a.md": "x" * 150_000 + " @b.md", "b.md": "x" * 50_000}, "200,000 characters"),
        ({"a.md/inside": "x"}, "There is no file"),
        ({"a.toml": 'instructions = "a.md"\ndelivery = "push"'}, "delivery cannot go with"),
        ({"a.toml": 'name = "../up"\nbuiltin = "none"'}, "name: may have letters"),
    ],
)
def test_a_file_that_cannot_be_given_whole_is_refused(files, said):
    saved(files)
    with pytest.raises(InputError, match=said):
        load_arm(next(iter(files)).partition("/")[0])


def test_a_pipe_is_not_waited_for():
    os.mkfifo("a.md")
    with pytest.raises(InputError, match="There is no file"):
        load_arm("a.md")
