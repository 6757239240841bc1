"""Markdown as people write it, cut into sections."""

import random

import pytest

from outcome_bench.corpus.agent_files.outline import Outline

CASES = {
    "headings": ("## A\na\n### Deep\nd\n## B\nb", ["A", "B"], "", "## A\na\n### Deep\nd\n"),
    "a title": ("# T\n\n## A\na\n## B\nb\n", ["A", "B"], "# T\n\n", "# T\n\n## A\na\n"),
    "two titles": ("# T\n## U\n### A\n### B\n", ["A", "B"], "# T\n## U\n", "# T\n## U\n### A\n"),
    "a preamble": ("Hi.\n# A\n# B\n", ["(opening)", "A", "B"], "", "Hi.\n"),
    "text around a title": (
        "@x.md\n# T\n\nHi.\n\n## A\n",
        ["(opening)", "A"],
        "# T\n\n",
        "@x.md\n# T\n\nHi.\n\n",
    ),
    "a preamble that says nothing": (
        "<!-- a\n\n# note -->\n\n---\n# A\n# B\n",
        ["A", "B"],
        "<!-- a\n\n# note -->\n\n---\n",
        "<!-- a\n\n# note -->\n\n---\n# A\n",
    ),
    "front matter": (
        "---\n# comment\nname: x\n---\n# A\n# B\n",
        ["A", "B"],
        "---\n# comment\nname: x\n---\n",
        "---\n# comment\nname: x\n---\n# A\n",
    ),
    "code and quotes": (
        "# A\n````\n```\n# no\n```\n````\n~~~\n# no\n~~~\n\n    # no\n> # no\n#no\n# B\n",
        ["A", "B"],
        "",
        "# A\n````\n```\n# no\n```\n````\n~~~\n# no\n~~~\n\n    # no\n> # no\n#no\n",
    ),
    "underlined": ("T\n=\nA\n--\na\n\nB\n--\n", ["A", "B"], "T\n=\n", "T\n=\nA\n--\na\n\n"),
    "the same heading twice": ("# A\n# B\n# A\n", ["A (1)", "B", "A (3)"], "", "# A\n"),
    "a skipped level": ("### A\n## B\n### Deep\n## C\n", ["A", "B", "C"], "", "### A\n"),
    "markup in a heading": (
        "# **Run** `make` [now](x) <br> #\n#\n",
        ["Run make now", "(untitled)"],
        "",
        "# **Run** `make` [now](x) <br> #\n",
    ),
    "what only looks like a line's end": ("# A\na\x0c\u2028# b\n# C\n", ["A", "C"], "", None),
    "only a list": (
        "# T\nRules:\n- a\n  - deep\n- b\n",
        ["a", "b"],
        "# T\nRules:\n",
        "# T\nRules:\n- a\n  - deep\n",
    ),
    "one section": ("# T\nJust this.\n", ["T"], "", "# T\nJust this.\n"),
}


@pytest.mark.parametrize(("text", "names", "shared", "first"), CASES.values(), ids=CASES)
def test_sections_are_those_that_a_reader_sees(text, names, shared, first):
    outline = Outline.of(text)
    assert (outline.names, outline.only(())) == (names, shared)
    assert outline.only(range(1, 9)) == text
    assert first is None or outline.only([1]) == first


def test_whatever_is_left_out_the_rest_reads_as_it_did():
    chance = random.Random(0)
    bodies = ["text\n", "```\n# code\n```\n", "- a\n- b\n", "### Deep\ntext\n", "> quote\n"]
    for _ in range(50):
        names = [f"S{n}" for n in range(40)]
        headings = [chance.choice([f"## {name}\n", f"\n{name}\n---\n"]) for name in names]
        outline = Outline.of("# T\n" + "".join(h + chance.choice(bodies) for h in headings))
        kept = sorted(chance.sample(range(1, 41), chance.randint(2, 40)))
        assert outline.names == names
        assert Outline.of(outline.only(kept)).names == [names[n - 1] for n in kept]
