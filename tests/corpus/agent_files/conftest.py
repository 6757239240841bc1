import pytest

from tests.support.histories import History, function


@pytest.fixture(scope="session")
def guided(tmp_path_factory, scrubbed_environment):
    """A project whose instruction files, and nothing else, hold the word `quokka`."""
    shop = History.started(tmp_path_factory.mktemp("guided") / "shop")
    for name in ("open_till", "count_stock"):
        shop.marks[name] = shop.append("Add a step", "shop.py", function(name))
    shop.marks["before"] = shop.head
    # So alike that git keeps one as a delta of the other.
    prose = "".join(f"Rule {n} is that {n * 7919} comes first.\n" for n in range(60))
    rules = "Always feed the quokka before you start.\n" + prose
    (shop.path / "CLAUDE.md").symlink_to("AGENTS.md")
    shop.commit(
        "Add a step, and guide agents",
        {
            "AGENTS.md": rules + "See @docs/style.md and @setup.cfg\n",
            "docs/style.md": "Name no quokka twice.\n",
            "docs/plain.md": prose,
            "setup.cfg": "[shop]\n",
            "labels.py": function("print_label"),
            'caf\u00e9 "x"/CLAUDE.md': "A nested quokka.\n",
            ".claude/rules/tests.md": "Test the quokka.\n",
            "copy of rules": "Test the quokka.\n",
        },
    )
    shop.marks["print_label"] = shop.head
    shop.branch("side")
    shop.append("Say more", "AGENTS.md", "A quokka from the side.\n")
    shop.switch()
    shop.append("Say other things", "AGENTS.md", "A quokka from main.\n")
    merged = rules + "A quokka of the merge. See @docs/style.md and @setup.cfg\n"
    shop.merge("side", files={"AGENTS.md": merged})
    shop.marks["close_till"] = shop.append("Add a last step", "shop.py", function("close_till"))
    shop.git("gc", "-q", "--aggressive")
    return shop
