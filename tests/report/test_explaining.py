"""A reader who asks "why?": one page, of a made-up run whose attempts differ."""

import itertools
import random
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import pytest
from playwright.sync_api import expect

from outcome_bench import api
from outcome_bench.store.redaction import HASHED, public_task, public_trial
from outcome_bench.store.run_dir import RunDir, as_lines
from tests.report.test_page import CLIPPED, WIDTHS, opened
from tests.support.attempts import ARMS, MARKUP, TEST, made_up, patch_of, with_a_decision
from tests.support.command import bench, lines

LISTED = """addresses => addresses.map(address => {
    history.replaceState(null, "", address);
    draw();
    return [...document.querySelectorAll("#rows a")].map(link => link.text.split(" ").at(-1));
})"""
FOLLOWED = """links => links.map(link => {
    link.click();
    return [link.text, link.hash, ...["shown", "times"].map(id => document.getElementById(id).value)];
})"""


def with_its_page(make, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTCOME_BENCH_CACHE", str(folder / "cache"))
        return api.page(make(folder / "run")).parent


@pytest.fixture(scope="module")
def run(tmp_path_factory, scrubbed_environment):
    return with_its_page(made_up, tmp_path_factory.mktemp("attempts"))


@pytest.fixture(scope="module")
def decision(tmp_path_factory, scrubbed_environment):
    return with_its_page(with_a_decision, tmp_path_factory.mktemp("decision"))


def fits(page, width):
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("dialog").evaluate("each => each.scrollWidth <= each.clientWidth")


@WIDTHS
def test_a_failed_change_stands_beside_the_real_one_with_each_miss_at_its_line(run, page, width):
    opened(page, run, "#task=t1", width)
    work = page.locator("dialog article")
    expect(work.locator("h4")).to_have_text("mine: ✗ wrong")
    expect(work).to_contain_text(f"Test failed: {TEST}assert 5 == 3 {MARKUP}")
    files = work.locator(".file")
    expect(files.locator("> summary")).to_have_text(
        [
            "shop/till.py 3 lines unlike",
            "NEWS only in the real change",
            "tests/test_till.py only in the real changehidden tests",
            "shop/rows.py only in its change",
        ]
    )
    assert files.first.bounding_box()["width"] > 0.85 * width
    unlike = files.first.locator(".pair", has_text=">= floor")
    expect(unlike.locator("mark")).to_have_text(["="])
    ours, theirs = (unlike.locator(".added").nth(n).bounding_box() for n in range(2))
    assert (ours["y"] == theirs["y"]) == (width > 360)
    both = files.first.locator(".added:visible", has_text="floor=0")
    expect(both).to_have_count(2 if width > 360 else 1)

    comment, debugging = (
        files.first.locator(".pair:has(.offending) + .why").nth(n) for n in range(2)
    )
    expect(files.first.locator(".offending")).to_contain_text(["# Motive:", "print(found)"])
    expect(comment.locator(".tag")).to_have_text(["not retrieved", "misled"])
    expect(comment).to_contain_text(
        "A reviewer had said, after step 0About comments: we have changed"
    )
    expect(comment.locator(".match")).to_have_text(
        "About comments: Start a comment with `Motive:`."
    )
    expect(debugging.locator(".tag")).to_have_text(["shown and not followed", "did it again"])
    expect(debugging.locator(".match")).to_have_text(f"Leave no print(). {MARKUP}")
    work.get_by_text("Broke pushing.").click()
    expect(work.locator(".why", has_text="Broke pushing.")).to_contain_text("pytest && git push")
    whole = work.locator(".why").first
    expect(whole).to_contain_text("not retrieved")
    expect(whole).to_contain_text('The agent called, in turn 1recall {"query": "till"}')
    expect(whole).not_to_contain_text("shell")

    long = files.last
    expect(long.locator(".added")).to_have_count(0)
    long.locator("summary").click()
    long.get_by_role("button", name="Show 200 more lines").click()
    expect(long.locator(".added")).to_have_count(700)
    fits(page, width)
    assert page.locator("img").count() == 0

    work.get_by_role("button", name="See it in shop/till.py").last.click()
    expect(debugging).to_be_in_viewport()
    debugging.get_by_role("link", name="See step 0").click()
    expect(page.locator("#title")).to_contain_text("till 0")
    expect(work.locator("h4")).to_contain_text("mine")


def test_the_filters_choose_the_attempt_and_the_address_keeps_another(run, page):
    opened(page, run, "#arm=theirs&outcome=failed")
    first, second = page.locator("#rows a").all_inner_texts()[:2]
    page.locator("#rows a").first.click()
    expect(page.locator("dialog h4")).to_have_text("theirs: ✗ wrong")
    page.locator(".tries tr").last.locator("a").last.click()
    page.reload()
    expect(page.locator("dialog h4")).to_contain_text("none")
    expect(page.locator("#title")).to_have_text(first)
    page.get_by_role("button", name="Next task").click()
    expect(page.locator("#title")).to_have_text(second)
    expect(page.locator("dialog h4")).to_have_text("theirs: ✗ wrong")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#arm=theirs&outcome=failed$"))


def faults(trial):
    """Each as a label and what it is about, by the rules of docs/method.md."""
    if trial["memory"] and not trial["correct"]:
        was_shown = trial["memory"]["evidence_recalled"]
        yield "retrieved but not used" if was_shown else "not retrieved", "task"
    for name, kept in trial["conventions"].items():
        heard = trial["heard"][name]
        if kept or trial["apart"]:
            continue
        if trial["misled"].get(name):
            yield "misled", heard["origin"]
        if trial["memory"] and not heard["shown"] and heard["step"] is not None and heard["stored"]:
            yield "not retrieved", heard["origin"]


def expected(trials, arm, outcome, cause, search, sort):
    chosen = [arm] if arm else ARMS
    (label, _, about), found = cause.partition("/"), {}
    for task, own in itertools.groupby(trials, lambda each: each["task"]):
        own = list(own)
        of = {name: [each for each in own if each["arm"] == name] for name in ARMS}
        right = {name: sum(each["correct"] for each in of[name]) for name in ARMS}
        gain = {name: (right[name] - right["none"]) * (not own[0]["apart"]) for name in ARMS}

        def meets(name, task=task, of=of, right=right, gain=gain):
            its = {fault for each in of[name] for fault in faults(each)}
            words = {"": True, "FRONT": int(task[1:]) % 2}
            return (
                {
                    "": True,
                    "gained": gain[name] > 0,
                    "lost": gain[name] < 0,
                    "differ": gain[name],
                    "failed": right[name] < 2,
                    "never": all(right[each] == 0 for each in chosen),
                    "always": all(right[each] == 2 for each in chosen),
                }[outcome]
                and (not label or any(a == label and about in ("", b) for a, b in its))
                and words.get(search, any(a == search for a, _ in its))
            )

        if any(map(meets, chosen)):
            tokens = sum(round(sum(each["tokens"] for each in of[name]) / 2) for name in chosen)
            found[task[1:]] = {"": 0, "tokens": -tokens, "loss": sum(map(gain.get, chosen))}[sort]
    return sorted(found, key=found.get)


def test_every_combination_of_filters_lists_what_the_stored_trials_say(run, page):
    combinations = list(
        itertools.product(
            ("", *ARMS),
            ("", "gained", "lost", "differ", "failed", "never", "always"),
            ("", "not retrieved", "not retrieved/team", "retrieved but not used", "misled"),
            ("", "not retrieved", "FRONT"),
            ("", "tokens", "loss"),
        )
    )

    def address(arm, outcome, cause, search, sort):
        cause, _, about = cause.partition("/")
        return "#" + urlencode(
            {
                "arm": arm,
                "outcome": outcome,
                "cause": cause,
                "about": about,
                "search": search,
                "sort": sort,
            }
        )

    opened(page, run)
    # A browser allows only so many changes of address.
    listed = page.evaluate(
        """addresses => addresses.map(address => filtered(
            {...NO_FILTERS, ...Object.fromEntries(new URLSearchParams(address.slice(1)))}
        ).map(({task}) => task.id.slice(1)))""",
        [address(*each) for each in combinations],
    )
    trials = lines(run / "trials.jsonl")
    wanted = {each: expected(trials, *each) for each in combinations}
    assert dict(zip(combinations, listed, strict=True)) == wanted
    assert len(set(map(tuple, listed))) > 100
    assert "3" in wanted["mine", "always", "", "", ""]  # Though the control failed it.
    drawn = random.Random(1).sample([each for each in combinations if wanted[each]], 60)
    assert page.evaluate(LISTED, [address(*each) for each in drawn]) == list(map(wanted.get, drawn))


def follows_every_count(page):
    """Returns the causes that there were links to."""
    causes = set()
    for text, address, shown, times in page.locator("a.count").evaluate_all(FOLLOWED):
        number, cause = text.split()[0], dict(parse_qsl(address[1:])).get("cause")
        assert (times.split()[-2] if cause else shown.split()[0]) == number, address
        causes.add(cause)
    return causes


@WIDTHS
def test_every_count_leads_to_just_so_many_and_each_result_has_its_picture(run, page, width):
    opened(page, run, "#search=zebra", width)
    wanted = {"misled", "did it again", "not stored", "not retrieved", "kept", "used", "mergeable"}
    assert follows_every_count(page) > wanted
    page.locator("#diagnosis tr", has_text="retrieved but not used").get_by_role(
        "link"
    ).first.click()
    expect(page.locator("#rows tr").first).to_be_in_viewport()
    expect(page.locator("#rows td:nth-child(2)", has_not_text="retrieved but not")).to_have_count(0)
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#shown")).to_have_text("12 of 12 tasks")
    for figure in ("share", "conventions", "lives"):
        expect(page.locator(f"[data-figure={figure}] svg").first).to_be_visible()
    assert page.evaluate(CLIPPED) == []
    fits(page, width)


def test_each_side_of_an_alignment_is_that_sides_own_patch(run, page):
    chance = random.Random(7)

    def edited(lines):
        lines = list(lines)
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(lines) + 1)
            new = chance.choices(["a", "b", "", "-- c", "@@ -1 +1 @@"], k=chance.randrange(4))
            lines[at : at + chance.randrange(3)] = new
        return lines

    olds = [[f"line {n}" for n in range(chance.choice([0, 1, 30]))] for _ in range(300)]
    news = [(edited(old), edited(old)) for old in olds]

    def hunks(old, new):
        patch = patch_of("f", old, new, context=chance.choice([0, 3]))
        return patch[patch.index("\n@@") : -1] if old != new else ""

    opened(page, run)
    pairs = [[hunks(old, new) for new in both] for old, both in zip(olds, news, strict=True)]
    # Between the rows lie old lines that neither changed.
    found = page.evaluate("pairs => pairs.map(pair => aligned(...pair))", pairs)
    for old, both, rows in zip(olds, news, found, strict=True):
        for new, side in zip(both, ("ours", "theirs"), strict=True):
            own = [row[side] for row in rows if row[side]]
            seen = {old[line["number"] - 1] for line in own if line["sign"] != "+"}
            shown = [line for line in new if line in seen or line not in old]
            assert [line["text"] for line in own if line["sign"] != "-"] == shown


@WIDTHS
def test_a_decision_has_its_sessions_and_what_the_memory_showed_of_them(decision, page, width):
    opened(page, decision, "#cause=cut off", width)
    assert follows_every_count(page) > {"cut off", "misled"}
    page.locator("#diagnosis").get_by_role("link").first.click()
    page.locator("#rows a").click()
    why = page.locator(".why")
    expect(why.locator("summary")).to_contain_text("It used the outdated choice, least.")
    titles = ["Said, and later revised, in session", "Settled in session", "The memory showed"]
    expect(why.locator(".who")).to_contain_text(titles)
    expect(why.locator("pre").nth(1)).to_have_text("user: On second thoughts, call it `floor`.")
    expect(why.locator(".match")).to_have_text(re.compile(r"^session \w+ \S+\s+user: On second$"))
    expect(page.locator(".pair mark")).to_have_text(["least", "floor"])
    fits(page, width)
    page.locator(".tries a", has_text="correct").click()
    expect(page.locator(".why.met .match")).to_contain_text("call it `floor`")


def test_show_gives_the_same_grounds_and_an_entry_without_text_gives_no_hash(run, decision):
    said = bench("show", run, "t1").stdout
    assert "shop/till.py:     # Motive: small amounts" in said
    assert "A reviewer had said, after step 0" in said
    for each, task in ((run, "t1"), (decision, "t0")):
        bare = RunDir(
            shutil.copytree(each, Path(task), ignore=shutil.ignore_patterns("transcripts"))
        )
        tasks = {own.id: own for own in bare.tasks()}
        trials = [public_trial(t, tasks[t.task], with_text=False) for t in bare.trials()]
        bare.journal_path.write_text(as_lines(trials))
        bare.tasks_path.write_text(as_lines(map(public_task, tasks.values())))
        whys = api.show(bare.path, task).attempts[0].whys
        assert "misled" in {label for why in whys for label in why.labels}
        assert HASHED not in str([why.parts for why in whys])
