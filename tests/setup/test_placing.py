"""Several instruction files, for a program that reads one file of the project."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Site
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.placing import placements


def placed_for(agent, entry, files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    site = Site(None, AgentSpec.named(agent, None, None), "git", None, lambda path: False, {})
    return list(placements(load_arm(entry), site))


def test_they_share_the_file_that_the_program_reads_and_keep_their_imports():
    files = {"a.md": "First. @c.md", "b.md": "Second. @c.md", "c.md": "Shared."}
    _, last = placed_for("claude-code", "a.md+b.md", files)
    assert last.placed.files == {"CLAUDE.md": "First. @c.md\n\nSecond. @c.md", "c.md": "Shared."}
    assert last.placed.instructions == "Second. @c.md\nShared."


def test_the_point_where_the_program_stops_reading_counts_them_all():
    first, last = placed_for("codex", "a.md+b.md", {"a.md": "a" * 32_000, "b.md": "b" * 1000})
    assert (first.placed.instructions, last.placed.instructions) == ("a" * 32_000, "b" * 766)
    assert "files before it, and not the other 234." in next(last.attachment.review([last.site]))


@pytest.mark.parametrize("other", ["Another.", "One. And more."])
def test_two_imports_cannot_take_the_same_place(other):
    files = {"x/a.md": "A @c.md", "x/c.md": "One.", "y/b.md": "B @c.md", "y/c.md": other}
    with pytest.raises(api.InputError, match=r"each have their own c\.md"):
        placed_for("claude-code", "x/a.md+y/b.md", files)
