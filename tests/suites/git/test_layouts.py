"""`script/reader` gives the same answer for the same retrieval, however a memory lays it out."""

import json
import subprocess

import pytest

from outcome_bench import api
from outcome_bench.records.chat import ANSWER, Conversation, Tool
from outcome_bench.suites.changes.scripts import apply_what_is_shown, patches_in
from outcome_bench.suites.git.scripts.reader import read_memory
from outcome_bench.suites.scoring.typed_fields import score
from tests.support.histories import History, function, storied
from tests.support.layouts import LAYOUTS, Shown, wrapped

FAMILIES = "described,reverted,proposal,attempt,constant,introduced"
UNRELATED = [
    Shown("1" * 40, "2020-09-01", "Paint a wall\ndiff --git a/a.py b/a.py\n@@ -0,0 +1 @@\n+x = 1"),
    Shown("f" * 40, "2020-12-01", "Merge a branch\n\nIt mends what broke in 5ca1ab1."),
]
CHANGE_LINES = ("a line each", "one line", "rewrapped", "date first, id last")


def shown(history, commit):
    day, _, text = history.git("show", "--format=%cs%n%B", commit).partition("\n")
    return Shown(commit, day, text)


def excerpt(hit):
    subject, *lines = hit.text.split("\n")
    lines = [x for x in lines if x.strip("+- ") and not x.startswith(("@@", "+++", "---", "index"))]
    return hit._replace(text="\n  ".join([subject, *(x for x in lines if "file mode" not in x)]))


@pytest.fixture(scope="module")
def asked(tmp_path_factory, scrubbed_environment):
    """Each task that needs history, with the commits that answer it and the tree that it is asked at."""
    folder = tmp_path_factory.mktemp("layouts")
    shop = storied(folder / "shop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTCOME_BENCH_CACHE", str(folder))
        tasks = api.mine(api.Options(repo=shop.path, families=FAMILIES), everything=True).tasks
    tasks = [task for task in tasks if task.key.get("commit")]
    assert {task.family for task in tasks} == set(FAMILIES.split(","))
    return [
        (
            task,
            [shown(shop, commit) for commit in task.evidence],
            shop.git("grep", "-n", "", task.checkpoint).replace(f"{task.checkpoint}:", ""),
        )
        for task in tasks
    ]


def answer(task, pushed="", tree="", system=""):
    """In a checkout without history."""
    fields = Tool.taking(ANSWER, "", {field.name: {} for field in task.fields})
    asking = Conversation(system=system, question=task.question, pushed=pushed, tools=(fields,))
    play, result = read_memory(asking), None
    try:
        while True:
            tool, arguments = play.send(result)
            wanted = {"search_code": arguments.get("text"), "read_file": arguments.get("path")}
            found = [x for x in tree.split("\n") if tool in wanted and wanted[tool] in x]
            result = "\n".join(found)
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_answer_is_found_alone_and_among_other_commits(asked, layout):
    wrong = [
        (task.id, len(hits), form.__name__)
        for task, evidence, tree in asked
        for hits in (evidence, [UNRELATED[0], *evidence, UNRELATED[1]], [*UNRELATED, *evidence])
        for form in (excerpt, Shown._make)
        if task.family != "described" or len(hits) == 1  # It shares no word with its commit.
        if not score(task, answer(task, LAYOUTS[layout](list(map(form, hits))), tree)).correct
    ]
    assert wrong == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_unrelated_text_gains_nothing(asked, layout):
    """Not even where it repeats the question, and names the right commit without showing it."""
    for task, evidence, tree in asked:
        other = UNRELATED[1]._replace(text=f"Tidy up\n\nThis reverts commit {evidence[0].id}.")
        said = f"You asked: {task.subject.name}\n\n" + LAYOUTS[layout]([UNRELATED[0], other])
        assert not score(task, answer(task, said, tree)).correct


def test_a_plus_in_a_subject_or_an_expression_is_no_added_line(asked):
    undone = next(task for task, *_ in asked if task.family == "reverted")
    question = undone.question.replace(undone.subject.name, "Allow + in routes")
    said = 'commit 1234abc (2020-01-02) Revert "Allow + in routes"'
    assert answer(undone.replace(question=question), said)["commit"] == "1234abc"
    removed = next(task for task, *_ in asked if task.subject.name == "cache_prices")
    said = (
        "commit 1234abc (2020-01-02) Drop\n-def cache_prices(a):\n- b = 'c' + cache_prices(d) + e"
    )
    assert answer(removed, said)["commit"] == "1234abc"


@pytest.mark.parametrize("form", [str, wrapped, json.dumps, repr, "| 1 | x | {} |".format])
def test_an_answer_that_was_right_before_is_found(asked, form):
    task = next(task for task, *_ in asked if task.family == "introduced")
    said = f"On `{task.subject.name}`, the answer was right: {json.dumps(task.key)}"
    assert answer(task, form(said)) == task.key


@pytest.mark.parametrize(
    "notes",
    [
        "- `other`: 1234abc\n- `{name}`: {commit}",
        "- {commit} added the helper\n  `{name}`.\n- 1234abc added `other`.",
        "- `{name}` came in {commit}.\nSee 1234abc, and not deadbee.",
        "| `other` | 1234abc |\n| `{name}` | {commit} |",
        "## `other`\n\nCommit 1234abc.\n\n## `{name}`\n\nCommit {commit}.",
        "`other` came with 1234abc.\n`{name}` came with {commit}.",
    ],
)
def test_a_note_in_an_instruction_file_is_found(asked, notes):
    task = next(task for task, *_ in asked if task.family == "introduced")
    system = notes.format(name=task.subject.name, commit=task.key["commit"][:7])
    assert score(task, answer(task, system=system)).correct


@pytest.fixture(scope="module")
def mended(tmp_path_factory, scrubbed_environment):
    """A checkout, a commit of its past, and the change that it needs."""
    history = History.started(tmp_path_factory.mktemp("mended") / "shop")
    old = history.commit("Open", {"a.py": function("ring") + "x = 1\n"})
    fix = history.commit("Mend", {"a.py": function("ring", 'return "<2|\\n>"') + "x = 1\n"})
    history.git("checkout", "-q", old)
    return history, shown(history, old), shown(history, fix)


@pytest.mark.parametrize("layout", [x for x in LAYOUTS if not x.startswith(CHANGE_LINES)])
def test_a_patch_is_found_wherever_its_lines_are_kept(mended, layout):
    history, old, fix = mended
    _, patch = patches_in(LAYOUTS[layout]([old, fix]))
    history.git("apply", "--check", "--ignore-whitespace", stdin=patch)
    assert '+    return "<2|\\n>"\n' in patch


def test_of_several_patches_the_one_that_fits_is_applied(mended, tmp_path):
    history, old, fix = mended
    pushed = LAYOUTS["json lines"]([old, fix, UNRELATED[0]])
    for _, call in apply_what_is_shown(
        Conversation(system="", question="", pushed=pushed, tools=())
    ):
        command = call["command"].replace("/tmp/shown", str(tmp_path / "shown"))
        subprocess.run(["sh", "-c", command], cwd=history.path, check=True, capture_output=True)
    left = history.git("diff", fix.id)
    history.git("checkout", "-q", ".")
    assert left == ""
