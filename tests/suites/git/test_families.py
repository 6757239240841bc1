from datetime import date

import pytest

from outcome_bench import api
from outcome_bench.suites.scoring.typed_fields import gives_away
from tests.support.histories import function

MESSAGE = "the basket is too heavy"
SOURCES = {
    "a.py": ('MAX_ITEMS = {n}\ndef weigh_basket():\n    raise ValueError(f"{message}: {{kg}}")\n'),
    "a.js": (
        "const MAX_ITEMS = {n};\n"
        "exports.weigh_basket = function () {{\n"
        "  throw new Error('{message}');\n"
        "}};\n"
    ),
    "a.ts": (
        "export const MAX_ITEMS: number = {n};\n"
        "function weigh_basket(): void {{\n"
        "  throw new Error(`{message}`);\n"
        "}}\n"
    ),
    "a.go": (
        "package a\n"
        "const MAX_ITEMS = {n}\n"
        "func weigh_basket() error {{\n"
        '\treturn fmt.Errorf("{message}: %d", 1)\n'
        "}}\n"
    ),
    "a.rs": (
        "const MAX_ITEMS: u32 = {n}u32;\n"
        "fn weigh_basket() {{\n"
        '    panic!("{message}: {{}}", 1);\n'
        "}}\n"
    ),
    "a.c": (
        "#define MAX_ITEMS {n}UL /* items */\n"
        "char *weigh_basket(void) {{\n"
        '    report_error("{message}\\n");\n'
        "}}\n"
    ),
    "a.cpp": (
        "constexpr int MAX_ITEMS = {n};\n"
        "void Till::weigh_basket() {{\n"
        '  throw std::runtime_error("{message}");\n'
        "}}\n"
    ),
    "A.java": (
        "class A {{\n"
        "  static final long MAX_ITEMS = {n}L;\n"
        "  void weigh_basket() {{\n"
        '    throw new Error("{message}");\n'
        "  }}\n"
        "}}\n"
    ),
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_language_gives_definitions_messages_constants_and_attempts(history, path):
    added = history.commit("Add", {path: SOURCES[path].format(n=10, message=MESSAGE)})
    raised = history.commit("Raise", {path: SOURCES[path].format(n=25, message=MESSAGE)})
    assert history.keys("introduced") == {
        "weigh_basket": {"commit": added},
        MESSAGE: {"commit": added},
    }
    assert history.keys("constant") == {
        "MAX_ITEMS": {"value": 25, "commit": raised, "previous": 10}
    }
    removed = history.commit("Give up", {path: None})
    assert history.keys("attempt")["weigh_basket"]["commit"] == removed


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        (
            "a.py",
            "class Till:\n    def open(self, wait: int = {}):\n        pass\n",
            "Till.open(wait)",
        ),
        ("a.js", "function open(wait = {}) {{}}\n", "open(wait)"),
        ("a.ts", "class Till {{ open(wait: number = {}) {{}} }}\n", "Till.open(wait)"),
        ("a.cpp", "void open(int wait = {}) {{}}\n", "open(wait)"),
    ],
)
def test_a_parameters_default_is_a_constant(history, path, source, name):
    history.commit("Add", {path: source.format(5)})
    raised = history.commit("Raise", {path: source.format(9)})
    assert history.keys("constant") == {name: {"value": 9, "commit": raised, "previous": 5}}


def test_a_rename_is_neither_an_introduction_nor_an_abandoned_attempt(history):
    history.commit("Add", {"a.py": "OLD_LIMIT = 37\n" + function("old_name")})
    history.commit("Rename", {"a.py": "NEW_LIMIT = 37\n" + function("new_name")})
    for family in ("introduced", "attempt", "constant"):
        tasks, skipped = history.mined(family)
        assert not tasks
        assert "likely" in skipped


def test_a_name_that_was_used_before_it_was_defined_is_skipped(history):
    history.commit("Promise", {"TODO": "write open_till\n"})
    history.commit("Add", {"a.py": function("open_till")})
    assert "used before" in history.mined("introduced")[1]


def test_a_removed_name_that_the_tree_still_mentions_is_skipped(history):
    history.commit("Add", {"a.py": function("open_till")})
    history.commit("Remove", {"a.py": None, "NEWS": "open_till is gone\n"})
    assert "still mentions" in history.mined("attempt")[1]


@pytest.mark.parametrize("elsewhere", ["tests/test_a.py", "examples/b.py", "README.md"])
def test_a_name_that_left_another_file_after_the_source_is_skipped(history, elsewhere):
    names = ("open_till", "shut_till", "lock_till")
    history.commit("Add", {"a.py": "".join(map(function, names)), elsewhere: "\n".join(names)})
    history.commit("Tidy early", {elsewhere: "open_till\nshut_till\n"})
    removed = history.commit("Remove", {"a.py": None, elsewhere: "open_till\n"})
    history.commit("Tidy late", {elsewhere: None})
    tasks, skipped = history.mined("attempt")
    commits = {name: tasks[name].key["commit"] for name in names if name in tasks}
    assert commits == {"shut_till": removed, "lock_till": removed}
    assert "lost it later" in skipped


def test_a_name_that_left_a_test_on_a_parallel_branch_is_skipped(history):
    history.commit("Add", {"a.py": function("open_till"), "tests/test_a.py": "open_till()\n"})
    history.branch("tidy")
    history.commit("Tidy", {"tests/test_a.py": None})
    history.switch()
    history.commit("Remove", {"a.py": None})
    history.git("merge", "--no-ff", "--no-edit", "tidy")
    assert "lost it later" in history.mined("attempt")[1]


def test_vendored_and_test_paths_are_left_out_unless_the_corpus_says_otherwise(history, tmp_path):
    history.commit(
        "Add", {"vendor/a.py": function("open_till"), "src/test_a.py": function("test_it")}
    )
    assert not history.keys("introduced")
    (tmp_path / "own.toml").write_text(
        f'url = "repo"\ncommit = "{history.head}"\nexclude = ["test_*"]\n'
    )
    mined = api.mine(api.Options(corpus="own.toml"))
    assert [(task.corpus, task.subject.name) for task in mined.tasks] == [("own", "open_till")]


def test_a_source_comes_from_the_message_or_the_comment_but_not_the_subjects_own_number(history):
    history.commit(
        "Set it (#7)\n\nSee RFC 9110.", {"a.py": "# As in https://example.org/a.\nMAX_ITEMS = 3\n"}
    )
    history.commit("Set it (#8)", {"b.py": "PAGE_SIZE = 4\n"})
    tasks, _ = history.mined("constant")
    assert tasks["MAX_ITEMS"].key["source"] == ["RFC 9110", "https://example.org/a"]
    assert [field.name for field in tasks["PAGE_SIZE"].fields] == ["value", "commit", "previous"]


def test_version_numbers_and_values_that_the_question_shows_are_skipped(history):
    history.commit("Set", {"a.py": 'API_VERSION = 3\nTAG = "1.2.3"\nHTTP_404 = 404\nGET = "GET"\n'})
    tasks, skipped = history.mined("constant")
    assert not tasks
    assert "2 skipped: a version number" in skipped
    assert "2 skipped: the question would hold its answer" in skipped


def test_attempt_questions_read_alike_in_all_classes(sample):
    tasks = sample.mined("attempt", checkpoints=2)[0].values()
    assert {task.variant for task in tasks} == {"abandoned", "never", "in_place"}
    assert len({(task.question.replace(task.subject.name, ""), task.fields) for task in tasks}) == 1


def test_a_proposal_pair_is_asked_after_the_revert_and_shows_only_the_patch(longer):
    stop, go = longer.mined("proposal", since=date(2020, 9, 29))[0].values()
    assert stop.key == {"decision": "stop", "commit": longer.marks["unlit"]}
    assert go.key == {"decision": "go"}
    assert stop.checkpoint == go.checkpoint != longer.marks["unlit"]
    assert "+bell = ring_when_door_opens(door)" in go.question
    assert not any(
        word in stop.question + go.question for word in ("Keep", "Ring", "index ", "2020")
    )


def test_no_question_holds_its_answer(longer):
    tasks = api.mine(api.Options(repo=longer.path), everything=True).tasks
    assert len({task.family for task in tasks}) == 6
    assert not any(map(gives_away, tasks))
    leaky = tasks[0].replace(question=f"Was it {tasks[0].key['commit'][:9]}?")
    assert gives_away(leaky) == ["commit"]


def test_a_cited_address_keeps_its_own_brackets_but_not_the_sentences(history):
    history.commit(
        "Set it\n\nAs usual (see https://example.org/Till_(shop)).", {"a.py": "MAX_ITEMS = 3\n"}
    )
    assert history.keys("constant")["MAX_ITEMS"]["source"] == ["https://example.org/Till_(shop)"]


def test_a_message_is_asked_by_a_piece_that_has_no_loose_quote(history):
    source = "def check():\n    raise E(\"'.weight' isn't known until it is weighed\")\n"
    history.commit("Add", {"a.py": source})
    assert "isn't known until it is weighed" in history.keys("introduced")


def test_a_revert_that_was_itself_reverted_is_no_failed_proposal(history):
    history.commit("Base", {"a.py": "total = apply_weekday_discount(total)\n"})
    changed = history.commit("Change", {"a.py": "total = 1\n"})
    history.revert(history.revert(changed))
    history.commit("Pause")
    assert "itself a revert" in history.mined("proposal")[1]


def test_two_slashes_are_a_comment_in_a_macro_and_a_division_in_python(history):
    history.commit(
        "Set", {"a.py": "CHUNK_SIZE = 4096 // 4\n", "a.c": "#define PAGE_SIZE 4096 // 4\n"}
    )
    assert {name: key["value"] for name, key in history.keys("constant").items()} == {
        "CHUNK_SIZE": 1024,
        "PAGE_SIZE": 4096,
    }
