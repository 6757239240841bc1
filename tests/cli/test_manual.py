"""The manual agrees with the program."""

import re

import pytest

from tests.conftest import CHECKOUT
from tests.support.reference import reference

PAGES = [*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").glob("*.md")]
REFERENCE = CHECKOUT / "docs/commands.md"


def test_the_command_reference_is_the_real_help():
    assert "## publish" in (real := reference())
    assert REFERENCE.read_text() == real, "Run `make docs`."


def test_every_flag_in_an_example_exists():
    known = dict(re.findall(r"(?s)## (\w+)\n\n```(.*?)```", REFERENCE.read_text()))
    known["preflight"] = known["run"]
    text = "\n".join(page.read_text().replace("\\\n", "") for page in PAGES)
    examples = re.findall(r"outcome-bench (\w+) ([^`\n]*--[^`\n]*)", text)
    assert len(examples) > 20
    for command, words in examples:
        assert set(re.findall(r"--[\w-]+", words)) <= set(re.findall(r"--[\w-]+", known[command]))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
