"""Text from a repository, a model or a memory stays text in every medium."""

import csv
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from outcome_bench import api
from tests.support.command import bench, lines, run, write_lines
from tests.support.histories import function
from tests.support.provider import chat, turn_of

HOSTILE = "</script><img src=x onerror=console.error(1)><script>console.error(2)</script> [bold]x[/] \x1b[31m"
FAMILY = "=1+1 <b>|$x$ [a](b) '); --"


@pytest.fixture
def hostile_run(history, provider):
    commit = history.commit(HOSTILE, {"a.py": function("open_till")})
    tasks = [
        {
            "id": "../=first",
            "family": FAMILY,
            "question": f"Who added `open_till`? {HOSTILE}",
            "key": {"commit": commit},
        },
        {"id": "second", "question": "What else?", "key": {"value": 1}},
    ]
    provider.script = lambda r: (
        chat("answer", {"commit": commit, "value": HOSTILE}, model=HOSTILE)
        if turn_of(r)
        else chat("show_commit", {"commit": commit})
    )
    return run(history, provider, tasks=write_lines("own.jsonl", tasks)).path


@pytest.mark.timeout(900)
def test_the_page_sets_a_patch_beside_the_real_one(mined, page):
    task = mined.tasks["floor"]
    tasks = write_lines("tasks.jsonl", [task | {"question": HOSTILE}])
    changes = {"suite": "changes", "sandbox": "docker", "model": "script/reader", "repeats": 1}
    page.goto(api.page(run(mined, **changes, tasks=tasks, arms="oracle,none").path).as_uri())
    page.locator("#rows a").click()
    added = page.locator(".pair .added", has_text="> floor")
    expect(page.locator("dialog h4")).to_have_text("none: ✗ wrong")
    expect(page.locator("dialog article")).to_contain_text(
        "failed: tests/test_price.py::test_floor"
    )
    expect(added).to_have_count(1)
    page.locator(".tries a", has_text="correct").click()
    page.locator(".file", has_text="the same in both").first.click()
    expect(added).to_have_count(2)
    expect(page.locator("dialog pre").first).to_contain_text(HOSTILE[:70])


def test_the_page_filters_and_opens_a_transcript_by_keyboard_offline(hostile_run, page):
    address = Path(bench("view", hostile_run, "--no-browser").stdout.strip()).as_uri()
    page.goto(address)
    expect(page.locator("#rows tr")).to_have_count(2)
    page.get_by_label("Outcome").select_option("never")
    expect(page.locator("#rows tr")).to_contain_text(["What else?"])
    page.get_by_label("Outcome").select_option("")
    page.get_by_label("Search").fill("OPEN_till")
    expect(page.locator("#shown")).to_have_text("1 of 2 tasks")
    page.locator("#rows a").press("Enter")
    expect(page.locator("dialog article")).to_have_count(4)
    expect(page.locator("dialog pre.result").first).to_contain_text(HOSTILE[:70])
    left, right = (page.locator("dialog article").nth(n).bounding_box() for n in (0, 1))
    assert left["y"] == right["y"]
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("svg text", has_text=FAMILY[:12]).first).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (page.locator("img, b").count(), page.requests) == (0, [address])


def test_the_terminal_shows_markup_and_escape_codes_as_text(hostile_run):
    for command in (
        ("show", hostile_run, "first"),
        ("report", hostile_run),
        ("sql", hostile_run, "SELECT question FROM tasks"),
    ):
        said = bench(*command).stdout
        assert r"[bold]x[/] \x1b[31m" in said
        assert "\x1b" not in said


def test_markdown_renders_no_element_of_theirs(hostile_run):
    html = MarkdownIt("commonmark").enable("table").render((hostile_run / "report.md").read_text())
    assert "=1+1 &lt;b&gt;|$x$ [a](b)" in html
    assert not any(tag in html for tag in ("<img", "<script", "<b>", "<a "))


def test_a_spreadsheet_gets_no_formula_and_no_file_leaves_its_folder(hostile_run):
    api.export(hostile_run, "trials.csv")
    with Path("trials.csv").open() as file:
        assert {row["family"] for row in csv.DictReader(file)} == {f"'{FAMILY}", "own"}
    assert (
        len(list((hostile_run / "transcripts").iterdir()))
        == len(lines(hostile_run / "trials.jsonl"))
        == 8
    )
