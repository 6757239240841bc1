"""How an arm is written: `A+B`, `NAME=`, and `with` in an arm file."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.setup.arm import with_the_control_last
from outcome_bench.setup.loading import load_arm, load_arms

CLASS = "class Notes:\n    pass\n"


@pytest.fixture(autouse=True)
def rules():
    saved({"a.md": "Be brief.\n", "b.md": "Be kind.\n"})


def saved(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def parts(entry):
    arm = load_arm(entry)
    return arm.name, [f"{each.kind} {each.name}" for each in arm.attachments]


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("a.md+recall", "a.md+recall"),
        ("a.md  + recall", "a.md+recall"),
        ("both = ./a.md + recall", "both"),
        ("a.md+none+recall", "a.md+none+recall"),
    ],
)
def test_a_plus_joins_attachments(entry, name):
    assert parts(entry) == (name, ["instructions a.md", "memory recall"])
    assert load_arm(entry).sha256 == load_arm("a.md+recall").sha256


def test_a_plus_in_the_name_of_a_real_file_or_arm_joins_nothing():
    saved({"a.md+b.md": "One file.", "c++/x + y.md": "Deep.", "c++/m.py": CLASS})
    saved({"arms/recall+.toml": 'builtin = "recall"'})
    assert load_arm("a.md+b.md").text == "One file."
    assert parts("recall+") == ("recall+", ["memory recall+"])
    assert parts("recall++c++/x + y.md")[1] == ["memory recall+", "instructions x + y.md"]
    assert parts("c++/m.py:Notes+a.md")[1] == ["memory Notes", "instructions a.md"]


def test_a_file_may_have_only_with_and_its_paths_start_at_its_folder():
    saved({"x/a.md": "Nearer.", "x/y/m.py": CLASS, "x/y/inner.toml": 'with = "m.py:Notes"'})
    saved({"x/outer.toml": 'with = ["a.md + ../b.md", "y/inner.toml"]'})
    arm = load_arm("x/outer.toml")
    assert (arm.name, arm.text) == ("outer", "Nearer.\n\nBe kind.\n")
    assert (arm.memory.name, arm.memory.folder) == ("Notes", Path("x/y").absolute())


@pytest.mark.parametrize("own", ['builtin = "recall"', 'extends = "recall"'])
def test_with_beside_a_files_own_memory_is_the_same_as_a_plus(own):
    saved({"x/mine.toml": f'With = "../a.md"\n{own}'})
    assert parts("x/mine.toml") == ("mine", ["instructions a.md", "memory mine"])
    assert load_arm("x/mine.toml").sha256 == load_arm("a.md+recall").sha256
    assert load_arm("x/mine.toml").memory.sha256 == load_arm("recall").sha256


def test_the_order_and_every_text_are_part_of_what_an_arm_is():
    entries = ["a.md", "a.md+b.md", "b.md+a.md", "a.md+instructions", "instructions+a.md"]
    specs = [load_arm(entry).spec for entry in [*entries, "a.md+recall", "a.md+placebo"]]
    assert len({(spec.sha256, spec.file_sha256) for spec in specs}) == len(specs)


@pytest.mark.parametrize(
    ("entry", "files", "said"),
    [
        ("recall+oracle", {}, "has recall and oracle, which both keep state"),
        ("claude-code-memory+recall", {}, "both keep state"),
        ("x.toml", {"x.toml": 'builtin = "recall"\nwith = "oracle"'}, "oracle and x, which both"),
        ("a.md+./a.md", {}, "has a.md twice"),
        ("a.md+c.md", {"c.md": "Be brief.\n"}, "has a.md twice, once as c.md"),
        ("recall+x.toml", {"x.toml": 'with = "recall"'}, "has recall twice"),
        ("x.toml", {"x.toml": 'with = "x.toml"'}, r"x.toml has x.toml, so .* circle"),
        (
            "x.toml",
            {"x.toml": 'with = "d/y.toml"', "d/y.toml": 'with = "../x.toml"'},
            "x.toml has y.toml, which has x.toml",
        ),
        ("0.toml", {f"{n}.toml": f'with = "{n + 1}.toml"' for n in range(60)}, "than 50 parts"),
        ("a.md+" * 10_000, {}, "than 50 parts"),
        ("a.md+", {}, "joins nothing"),
        ("+recall", {}, "joins nothing"),
        ("recal+a.md", {}, "Unknown arm 'recal'.* or a .toml file or a .md file"),
        ("x.toml", {"x.toml": 'with = "recal"'}, "Unknown arm in .*x.toml: 'recal'"),
        ("recall+/no/c++/gone.md", {}, r"There is no file /no/c\+\+/gone.md"),
        ("x.toml", {"x.toml": "with = []"}, "give exactly one of .* or only `with`"),
        ("x.toml", {"x.toml": "with = [1]"}, "with.0: must be text"),
        ("x.toml", {"x.toml": "[with.mcp]"}, "with: must be a list"),
        ("x.toml", {"x.toml": 'with = "recall"\ndelivery = "push"'}, "or only `with`"),
        ("x.toml", {"x.toml": 'builtin = "none"\ndelivery = "push"'}, "delivery cannot go with"),
        ("none=a.md+recall", {}, "Reports find none by its name"),
        (f"{'x' * 150}.md+{'y' * 150}.md", {f"{c * 150}.md": c for c in "xy"}, "too long"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_joined_is_refused(entry, files, said):
    saved(files)
    with pytest.raises(api.InputError, match=said):
        load_arm(entry)


@pytest.mark.parametrize(
    ("given", "ordered"),
    [
        ("a.md+recall,a.md", "a.md+recall,a.md"),
        ("a.md,a.md+recall", "a.md+recall,a.md"),
        ("a.md,a.md+b.md,a.md+b.md+recall", "a.md+b.md,a.md+b.md+recall,a.md"),
        ("a.md,recall", "a.md,recall"),
        ("a.md,b.md+recall", "a.md,b.md+recall"),
        ("none,a.md,a.md+recall", "none,a.md,a.md+recall"),
    ],
)
def test_the_control_is_not_another_arm_with_more_added(given, ordered):
    arms = with_the_control_last(load_arms(given.split(",")))
    assert ",".join(arm.name for arm in arms) == ordered


def test_each_path_of_a_joined_arm_in_a_config_starts_at_its_folder():
    saved({"c++/a.md": "Nearer.", "c++/m.py": CLASS, "c++/x+y.md": "Odd."})
    saved({"c++/run.toml": 'arms = "both = a.md + m.py:Notes, x+y.md+recall"'})
    both, odd = load_arms(api.Options.gathered({}, Path("c++/run.toml")).arms)
    assert (both.name, both.text, odd.name, odd.text) == (
        "both",
        "Nearer.",
        "x+y.md+recall",
        "Odd.",
    )
    assert both.memory.settings.python.name == f"{Path('c++').absolute()}/m.py:Notes"


@pytest.mark.parametrize(
    ("given", "shared"),
    [
        ("/home/me/a.md + /home/me/m.toml,/home/me/a.md", "a.md+m.toml,a.md"),
        ("x=a.md+recall,y=recall", "x=a.md+recall,y=recall"),
        ("x=/p/a.md+recall,y=/q/a.md+recall", "x=x/a.md+recall,y=y/a.md+recall"),
        ("x=/me/p/a.md+/me/q/a.md,none", "x=p/a.md+q/a.md,none"),
    ],
)
def test_a_published_command_has_each_part_without_its_folder(given, shared):
    assert ",".join(api.Options(arms=given).shareable().arms) == shared


def test_the_list_of_arms_says_what_one_joins():
    saved({"arms/mine.toml": 'with = ["../a.md", "recall"]'})
    assert api.available("arms")["mine"] == "With ../a.md + recall."
