import json

import pytest

from outcome_bench.agents.builtin.guided import guided_tools
from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.records.chat import ToolCall
from outcome_bench.records.design import Limits
from outcome_bench.sandbox.host import HostSandbox
from tests.support.zones import commit_at


def use(history, tool, limits=None, **arguments):
    toolbox = Toolbox(guided_tools(HostSandbox(history.path), limits or Limits()))
    return toolbox.use(ToolCall(id="1", name=tool, arguments=json.dumps(arguments)))


def test_history_is_listed_oldest_first_with_the_matching_lines(sample):
    lines = use(sample, "search_history", name="PAGE_SIZE").text.split("\n")
    assert lines[0] == "2 commits, oldest first:"
    assert lines[3].startswith(f"commit {sample.marks['resized'][:7]} (2020-09-22) Show more")
    assert lines[4:] == [
        "  removed from settings.py: PAGE_SIZE = 20",
        "  added to settings.py: PAGE_SIZE = 50",
    ]


def test_a_long_listing_keeps_both_ends_says_what_it_cut_and_can_be_paged(history):
    commits = [history.commit("Set", {"a.py": f"LIMIT = {n}\n"})[:7] for n in range(12)]
    small = Limits(output_characters=500)
    first = use(history, "search_history", small, name="LIMIT")
    assert first.cut
    assert len(first.text) <= 500
    assert [commit in first.text for commit in (commits[0], commits[2], commits[-1])] == [
        True,
        False,
        True,
    ]
    assert "[cut: 8 commits; skip=2 shows the next]" in first.text
    assert commits[2] in use(history, "search_history", small, name="LIMIT", skip=2).text


@pytest.mark.parametrize(
    "text", ["--output=written", "a.*[b](c)|\\", ":(top)*", "$(touch written)"]
)
def test_the_models_text_is_only_ever_data(history, text):
    commit = history.commit("Add", {"odd.txt": f"{text}\n"})
    assert commit[:7] in use(history, "search_history", name=text).text
    assert use(history, "search_code", text=text).text == f"odd.txt:1:{text}"
    assert use(history, "search_code", text="project", path=text).text == "No file has this text."
    assert use(history, "read_file", path=text).error
    assert use(history, "show_commit", commit=text).error
    assert not history.git("status", "--porcelain")


def test_no_path_or_link_leads_out_of_the_workspace(history, tmp_path):
    (tmp_path / "outside.txt").write_text("private words")
    (history.path / "link").symlink_to(tmp_path / "outside.txt")
    history.commit("Link")
    for path in ("link", "../outside.txt", str(tmp_path / "outside.txt"), ".git/config"):
        for result in (
            use(history, "read_file", path=path),
            use(history, "search_code", text="r", path=path),
        ):
            assert "private words" not in result.text
            assert "[core]" not in result.text


def test_a_file_is_read_from_a_line_or_at_a_commit_and_a_cut_is_announced(sample):
    assert (
        use(sample, "read_file", path="settings.py", commit=sample.marks["cached"]).text
        == "1: PAGE_SIZE = 20"
    )
    cut = use(sample, "read_file", Limits(output_characters=20), path="shop.py", line=5)
    assert cut.cut
    assert cut.text.startswith("5: def count_stock(o\n[cut: ")


def test_the_host_kills_a_slow_or_endless_command(tmp_path):
    host = HostSandbox(tmp_path)
    assert host.run(["sleep", "30"], {}, 0.2, 100).timed_out
    endless = host.run(["yes"], {}, 30, 100)
    assert (endless.overflowed, len(endless.text)) == (True, 100)


@pytest.mark.parametrize(
    ("stamp", "day"),
    [("2021-03-04T23:30:00-0800", "2021-03-05"), ("2021-03-04T00:30:00+0900", "2021-03-03")],
)
def test_a_commit_made_near_midnight_has_the_day_that_a_memory_shows(history, stamp, day):
    history.write({"a.py": "LIMIT = 1\n"})
    commit = commit_at(history, stamp)
    with Repository.open(locate(history.path), [commit]) as repository:
        heading = repository.episode(commit).heading
    assert heading == f"commit {commit[:7]} ({day})"
    assert heading in use(history, "search_history", name="LIMIT").text
    assert heading in use(history, "show_commit", commit=commit).text
