"""The HTML report of an ablation, in a browser."""

from pathlib import Path

from playwright.sync_api import expect

from tests.report.test_page import CLIPPED, opened
from tests.support.ablations import ablated, knows_if_told


def test_it_leads_with_the_sections_and_marks_no_task_as_gained_or_lost(sample, provider, page):
    provider.script = knows_if_told
    ablated(sample, provider)
    for width in (360, 1280):
        opened(page, Path("run"), width=width)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(CLIPPED) == []
    expect(page.locator("h1")).to_have_text("Which sections of CLAUDE.md matter?")
    expect(page.locator("#verdict tbody tr").nth(1)).to_contain_text("keep")
    expect(page.locator("[data-figure=sections]").first).to_contain_text("Till")
    expect(page.locator("#next")).to_contain_text("--fresh-from run")
    expect(page.locator("#rows tr")).to_have_count(18)
    expect(page.locator("#rows .correct, #rows .wrong")).to_have_count(0)
    expect(page.locator("select[name=arm]")).to_be_hidden()
    page.locator("#rows a").first.click()
    expect(page.locator("#story")).to_contain_text("The sections that it got")
