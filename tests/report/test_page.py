"""The HTML report, in a browser, as a reader uses it."""

import re
import shlex
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from outcome_bench import api
from tests.support.arms import class_arm
from tests.support.command import bench, lines, run, write_lines
from tests.support.lives import LIFE, workshop
from tests.support.provider import chat

LONG = "a-memory-whose-name-goes-on-and-on-WWWWWWWWWW"
WIDTHS = pytest.mark.parametrize("width", [1280, 360], ids=["desktop", "phone"])
CLIPPED = """() => [...document.querySelectorAll("svg text")].filter(text => {
    const [inner, outer] = [text, text.closest("svg")].map(each => each.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def four_arms(tmp_path_factory, scrubbed_environment):
    """`recall` finds all 30 tools. The other memory keeps only the first ten."""
    folder = tmp_path_factory.mktemp("four")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("OUTCOME_BENCH_CACHE", str(folder / "cache"))
        class_arm("""
            def ingest(self, episode):
                if kept := episode.message.startswith("Add tool 1"):
                    (self.state / episode.id).write_text(episode.text)
                return kept
            def recall(self, query):
                notes = (path.read_text() for path in self.state.iterdir())
                return [note for note in notes if [*query.split("`")[1:], query][0] in note]
        """)
        settings = {"model": "script/reader", "history": "none", "families": "introduced"}
        arms = f"recall,{LONG}=own.toml,placebo,none"
        run(workshop(folder / "shop"), arms=arms, limit=30, repeats=1, **settings)
    return folder / "run"


def opened(page, run, address="", width=1280):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((run / "report.html").absolute().as_uri() + address)


@WIDTHS
def test_the_first_screen_says_whether_memory_helped_how_surely_and_at_what_cost(
    four_arms, page, width
):
    opened(page, four_arms, width=width)
    cards = page.locator("#verdict .card")
    expect(cards).to_have_count(2)
    said = "recall helped: the agent got 100.0% of tasks right with it, and 0.0% without it."
    expect(cards.first.locator("h3")).to_have_text(said)
    expect(cards.first.locator(".whisker").first).to_be_in_viewport()
    expect(cards.first).to_contain_text(
        re.compile(r"true change is likely between .* times the tokens")
    )
    expect(cards.nth(1).locator("h3")).to_contain_text("33.3% of tasks right")
    bar, track = (cards.nth(1).locator(x).first.bounding_box() for x in (".bar.with", ".track"))
    assert bar["width"] / track["width"] == pytest.approx(1 / 3, abs=0.01)
    expect(page.locator("#checks .card h3")).to_contain_text(["placebo made no clear difference"])
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CLIPPED) == []
    page.get_by_role("link", name="Method").click()
    expect(page.locator("#command")).to_be_in_viewport()


@WIDTHS
def test_a_task_has_its_answer_in_words_and_the_arms_side_by_side(four_arms, page, width):
    (task,) = (t for t in lines(four_arms / "tasks.jsonl") if t["subject"]["name"] == "use_tool_35")
    opened(page, four_arms, f"#task={task['id']}", width)
    commit = task["key"]["commit"]
    expect(page.locator("dialog")).to_contain_text(f"Right answercommit: {commit[:12]}")
    heads = page.locator("dialog h4")
    expect(heads).to_contain_text(["recall: ✓ correct", "✗ wrong", "✗ wrong", "none: ✗ wrong"])
    assert len({heads.nth(n).bounding_box()["y"] for n in range(4)}) == 1
    expect(page.locator("dialog pre.memory mark")).to_contain_text([commit[:7]])
    first = page.locator("dialog article").first
    first.get_by_text("System prompt").click()
    expect(first.get_by_text("You answer a question")).to_be_visible()
    expect(first.locator("details").nth(1)).to_contain_text("recall: Search your memory")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()
    assert "task=" not in page.url


def test_the_address_keeps_filters_and_task_through_back_forward_and_reload(four_arms, page):
    def shows(tasks, task_open):
        expect(page.locator("#shown")).to_have_text(f"{tasks} of 30 tasks")
        expect(page.locator("dialog")).to_be_visible(visible=task_open)

    opened(page, four_arms)
    page.get_by_role("link", name="10 tasks gained").click()
    shows(10, False)
    page.get_by_label("Search").press_sequentially("tool_12")
    page.locator("#rows a").click()
    shows(1, True)
    page.reload()
    shows(1, True)
    for tasks, search, arm in ((1, "tool_12", LONG), (10, "", LONG), (30, "", "")):
        page.go_back()
        shows(tasks, False)
        expect(page.get_by_label("Search")).to_have_value(search)
        expect(page.locator("[name=arm]")).to_have_value(arm)
    for tasks, task_open in ((10, False), (1, False), (1, True)):
        page.go_forward()
        shows(tasks, task_open)
    page.keyboard.press("Escape")
    shows(1, False)
    page.go_forward()
    shows(1, True)


def test_the_list_sorts_searches_and_gives_each_arm_its_own_cause(four_arms, page):
    opened(page, four_arms, "#sort=subject&outcome=no-such&task=no-such")
    rows = page.locator("#rows tr")
    expect(rows.first).to_contain_text("use_tool_10")
    causes = ["introduced definition", "not stored", "not retrieved"]
    expect(rows.last.locator("small")).to_have_text(causes)
    page.get_by_label("Outcome").select_option("lost")
    expect(rows).to_have_count(0)
    page.get_by_label("Outcome").select_option("")
    commit = lines(four_arms / "tasks.jsonl")[0]["key"]["commit"]
    for words, tasks in (("FIRST added", 30), (commit[:9], 1), ("definition", 30), ("zebra", 0)):
        page.get_by_label("Search").fill(words)
        expect(rows).to_have_count(tasks)


@WIDTHS
def test_a_life_has_its_curves_and_leads_to_the_steps_that_it_drew_on(tmp_path, page, width):
    life = LIFE | {"families": "introduced", "limit": 8, "revisit": 0.5}
    done = run(workshop(tmp_path / "shop"), arms=f"{LONG}=recall,none", **life)
    opened(page, done.path, "#search=again", width)
    expect(page.locator("#suite figcaption").first).to_contain_text("Accuracy against none")
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.locator("#rows a").first.click()
    page.locator("a.earlier").first.click()
    expect(page.locator("#story > .remark")).to_contain_text(", first")
    page.go_back()
    expect(page.locator("#story > .remark")).to_contain_text(", again")


def test_another_harnesss_table_has_a_page_with_its_cost_and_time(page):
    rows = [
        f"t{n},{arm},{arm == 'mine' or n < 5},{cost}"
        for n in range(20)
        for arm, cost in (("mine", "$0.30,12 s"), ("none", "$0.20,8 s"))
    ]
    Path("theirs.csv").write_text("\n".join(["task,arm,correct,cost,seconds", *rows]))
    page.goto(Path(bench("view", "theirs.csv", "--no-browser").stdout.strip()).as_uri())
    card = page.locator(".card")
    expect(card).to_contain_text("mine helped")
    expect(card).to_contain_text("cost $0.30, against $0.20 (1.50 times the dollars, clearly more)")
    expect(card).to_contain_text("A task took 12.0 seconds, against 8.0")
    page.get_by_role("link", name="15 tasks gained").click()
    page.locator("#rows a").first.click()
    expect(page.locator("dialog article").first).to_contain_text("12.0 seconds · $0.30")


def test_a_task_that_is_set_apart_says_so_and_is_neither_gained_nor_lost(page):
    rows = [
        {"task": f"t{n}", "arm": arm, "correct": (arm == "mine") == (n > 0), "apart": n < 3}
        for n in range(10)
        for arm in ("mine", "none")
    ]
    page.goto(api.page(write_lines("trials.jsonl", rows)).as_uri())
    apart = page.locator("#rows tr", has_text="set apart")
    expect(apart).to_have_count(3)
    expect(apart.locator(".correct, .wrong")).to_have_count(0)
    for outcome, tasks in (("gained", 7), ("lost", 0)):
        page.get_by_label("Outcome").select_option(outcome)
        expect(page.locator("#shown")).to_have_text(f"{tasks} of 10 tasks")


def test_ten_thousand_trials_open_and_filter_at_once(four_arms, page):
    large = shutil.copytree(four_arms, Path("large"))
    tasks, trials = (lines(large / name) for name in ("tasks.jsonl", "trials.jsonl"))
    copies = range(84)
    write_lines(
        large / "tasks.jsonl", [t | {"id": f"{t['id']}-{n}"} for n in copies for t in tasks]
    )
    more = [t | {"task": f"{t['task']}-{n}"} for n in copies for t in trials]
    write_lines(large / "trials.jsonl", more)
    assert len(more) > 10_000
    api.page(large)
    started = time.monotonic()
    opened(page, large)
    expect(page.locator("#shown")).to_have_text("2520 of 2520 tasks")
    assert time.monotonic() - started < 10  # With room for a busy machine.
    expect(page.locator("#rows tr")).to_have_count(100)
    # By the processor's time, which other tests do not lengthen.
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def spent():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    def searching(search):
        before = spent()
        page.evaluate("search => go({search, sort: 'gain'})", search)
        return spent() - before

    took = min(map(searching, ("tool_1", "tool_2", "tool_3")))
    expect(page.locator("#shown")).to_have_text("840 of 2520 tasks")
    assert 0 < took < 0.2


def test_the_command_on_the_page_gives_the_same_fingerprint(sample, provider, page):
    Path("my arms").mkdir()
    Path("my arms/m.toml").write_text('builtin = "recall"')
    provider.replies(chat("answer", {"value": "1"}))
    tasks = write_lines("my arms/own.jsonl", [{"question": "How many?", "key": {"value": 1}}])
    done = run(sample, provider, arms="new=my arms/m.toml,none", tasks=tasks, repeats=1)
    opened(page, done.path)
    command = page.locator("#command").inner_text()
    assert command in bench("report", "run").stdout
    bench(*shlex.split(command)[1:])
    fingerprint = done.report.provenance["fingerprint"]
    assert api.report(Path("runs", fingerprint)).comparisons == done.report.comparisons
    entry = api.publish("run")
    assert not any(str(Path.cwd()) in file.read_text() for file in entry.iterdir())
    assert "in place of URL" in api.report(entry).reproduction.advice
