"""A user's file of conventions, and the command that writes one."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.conventions import files
from outcome_bench.errors import InputError
from tests.support.command import bench
from tests.support.conventions import LAYOUTS, opened, tasks_of

GOOD = """[[convention]]
name = "changelog"
say = "Every change gets a line in CHANGES.md."
require.path = "CHANGES.md"
"""


def written(text, name="rules.toml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("forbid.added = '('", "line 8: forbid.added: bad pattern: unclosed group"),
        ("forbid.added = 'a(?!b)'", "line 8: .* Use `unless`"),
        ('forbid.added = "\\bprint"', "line 8: .*single quotes"),
        ("forbid.added = 'a\\nb'", "line 8: .*one line at a time"),
        ("forbid.command = 'rm $HOME'", "line 8: .*after \\$"),
        ("forbid.added = 'a{1000}{1000}'", "line 8: .*size limit"),
        ("forbid.aded = 'a'", "line 8: forbid.aded: no such setting"),
        ("[convention.forbid]\npath = 'a'\nline = 'a'", "line 10: forbid.line: no such setting"),
        ("run = 'make'\nwhen = 'a'", "line 9: when: no such setting"),
        ("paths = 'src/'", "line 5: second: it checks nothing, so it cannot fail"),
        ("require.added = '.*'", "line 8: .*cannot fail"),
        ("require.path = '**'", "line 8: .*cannot fail"),
        ("require.command = 'lint|'", "line 8: .*cannot fail"),
        ("forbid.added = '.'", "line 8: .*cannot pass"),
        ("forbid.path = '../a'", "line 8: .*no file of a repository can match"),
        ("forbid.path = '!a'", "line 8: .*none is left"),
        ("forbid.added = 'a'\nforbid.unless = '.*'", "line 9: .*excepts every line"),
        ("require.added = 'a'\nforbid.added = 'a'", "line 9: .*cannot pass"),
        ("run = 'ruff check . || true'", "line 8: run: it always succeeds"),
        ("run = 'gofmt -l .'", "line 8: run: it succeeds on untidy code too"),
        ("run = 'ruff check .; echo done'", "line 8: run: it always succeeds"),
        (f"run = 'make'\n{GOOD}", "line 10: changelog is there twice"),
    ],
)
def test_a_fault_is_refused_with_its_place(last, said):
    text = f'{GOOD}[[convention]]\nname = "second"\nsay = "So."\n{last}\n'
    with pytest.raises(InputError, match=f"^rules.toml, {said}"):
        files.read(Path(written(text)))


@pytest.mark.parametrize(
    "check",
    [
        r"forbid.added = '\s+$|^\$\w|[$^]a|\\n'",
        "forbid.added = '^$'",
        "paths = 'CHANGES.md'\nrequire.added = '.'",
        "run = 'ruff format --check .'",
        "run = 'test -f a && echo yes'",
        "run = 'make || { echo no; exit 1; }'",
    ],
)
def test_a_check_that_can_go_both_ways_is_taken(check):
    assert files.read(Path(written(f'[[convention]]\nname = "a"\nsay = "So."\n{check}')))


def test_a_run_is_known_by_what_its_file_asks_and_not_by_its_name(shop):
    def data(conventions):
        with ExitStack() as stack:
            return opened(shop, stack, conventions=conventions).data

    same = written(f"# Ours.\n{GOOD}".replace("\n", "\r\n"), "other/ours.toml")
    assert data(f"team,{written(GOOD)}") == data(f"{same}, team")
    edited = written(GOOD.replace("Every", "Each"), "edited.toml")
    assert len(set(map(data, [(), "team", "observed", "rules.toml", edited]))) == 5
    published = api.Options(suite="changes", conventions=f"team,{same}").shareable()
    assert published.conventions == ("team", "ours.toml")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"conventions": "teem"}, "observed, team or a .toml file"),
        ({"conventions": "absent.toml"}, "Cannot read absent.toml"),
        ({"conventions": "team", "memory_from": "experience", "feedback": "none"}, "nobody would"),
        ({"conventions": "rules.toml"}, "No convention applies to any task"),
    ],
)
def test_what_cannot_be_measured_is_refused(shop, more, said):
    written(f"{GOOD}paths = 'vendor/'")
    with pytest.raises(InputError, match=said):
        tasks_of(shop, **more)


@pytest.mark.parametrize("language", LAYOUTS)
def test_the_written_file_asks_what_the_history_keeps(shops, language):
    options = api.Options(repo=shops(language).path, out="rules.toml")
    found = api.conventions(options)
    kinds = [each.name.partition("-")[0] for each in found.in_force]
    assert kinds == [
        "tests",
        "changelog",
        "together",
        "formatted",
        "dependencies",
        "debugging",
        "line",
    ]
    assert [(each.name, each.say, each.check) for each in files.read(Path("rules.toml"))] == [
        (each.name, each.say, each.check) for each in found.in_force
    ]


def test_a_habit_needs_four_changes_in_five(history):
    def changelog():
        found = api.conventions(api.Options(repo=history.path))
        (habit,) = (each for each in found.habits if each.convention.name == "changelog")
        return habit.kept, habit.of, habit.holds, '\nname = "changelog"' in found.as_toml

    def change(n, log):
        history.commit("Change", {"a.py": f"a = {n}\n", "test_a.py": f"b = {n}\n"} | log)

    for n, log in enumerate(["CHANGES.rst"] * 3 + ["NEWS.md"]):
        change(n, {log: f"{n}\n"})
    assert changelog() == (4, 4, False, False)
    change(4, {"CHANGES.rst": None, "NEWS.md": "4\n"})
    change(5, {})
    assert changelog() == (5, 6, True, True)
    change(6, {})
    assert changelog() == (5, 7, False, False)


def test_the_command_writes_the_words_that_a_run_begins_with_and_overwrites_nothing(shop):
    command = ("conventions", f"team,{written(GOOD)}", "--repo", shop.path, "--seed", 4)
    said = bench(*command, "--instructions", "RULES.md").stdout
    assert "kept by 12 of 12 changes" in said
    first = tasks_of(shop, conventions="team,rules.toml", seed=4)[0]
    rules = Path("RULES.md").read_text()
    assert set(re.findall("- (.*)", rules)) == {each.say for each in first.conventions}

    options = api.Options(repo=shop.path, out="new.toml")
    with pytest.raises(InputError, match=r"RULES\.md exists"):
        api.conventions(options, instructions="RULES.md")
    assert (Path("RULES.md").read_text(), Path("new.toml").exists()) == (rules, False)
