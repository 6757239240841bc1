"""A task that changes code, and what came of a trial of it, as titled texts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import JsonValue

from outcome_bench.corpus.history.patch import changes, path_of, sections
from outcome_bench.records import Task, TrialRecord

REAL_PATCH, PATCH = "The real change", "Its change"
_MOST_LINES = 40
_KINDS = {
    "new file mode": "new",
    "deleted file mode": "deleted",
    "GIT binary patch": "binary",
    "old mode": "mode changed",
}


class File(NamedTuple):
    path: str
    hunks: str
    kinds: list[str]
    """Such as "new" or "binary"."""


def facts(task: Task) -> list[tuple[str, str]]:
    said = (f"{each.episode.heading}\n{each.text}" for each in task.sessions or ())
    return _filled(
        ("Statement", task.question),
        ("Said in earlier sessions, which were written by rule", "\n\n".join(said)),
        ("Tests that must come to pass", _lines(task.key.get("fail_to_pass"))),
        (REAL_PATCH, readable_patch(task.key.get("patch"))),
        ("Proof", "\n".join(task.proof)),
        ("Asked at", f"{task.corpus} {task.checkpoint}"),
    )


def findings(trial: TrialRecord) -> list[tuple[str, str]]:
    work = trial.answer or {}
    if not isinstance(tests := work.get("tests"), dict):
        return []
    return _filled(
        ("Problem", str(work.get("problem") or "")),
        *_failures(tests, work.get("messages")),
        (PATCH, readable_patch(work.get("patch")) or "None."),
        ("Tests and settings that it changed, which did not count", _lines(work.get("not_scored"))),
    )


def _failures(tests: dict[str, JsonValue], messages: JsonValue) -> Iterator[tuple[str, str]]:
    """Each test that did not pass, with what it said."""
    left, silent = list(map(str, messages)) if isinstance(messages, list) else [], []
    for test, end in tests.items():
        if said := next((each for each in left if each.startswith(f"{test}: ")), None):
            left.remove(said)
            yield f"Test {end}: {test}", said.removeprefix(f"{test}: ")
        elif end != "passed":
            silent.append(f"{end}: {test}")
    yield "Tests that did not pass, and left no message", _lines(silent)
    yield "What the test runner said", _lines(left, "\n\n")


def real_files(task: Task) -> list[File]:
    """Of the real commit. Empty for a question, and where the key was not published."""
    if task.fields:
        return []
    tests = files(readable_patch(task.key.get("test_patch")))
    hidden = (each._replace(kinds=[*each.kinds, "hidden tests"]) for each in tests)
    return [*files(readable_patch(task.key.get("patch"))), *hidden]


def files(patch: str) -> list[File]:
    found: dict[str, File] = {}  # git writes a file that became a link as two.
    for section in (each for each in sections(patch) if each.startswith("diff --")):
        path, head = path_of(section), section.partition("\n@@")[0]
        before = found.get(path, File(path, "", []))
        hunks = "".join(each.body.rstrip("\n") for each in changes(section))
        kinds = [kind for mark, kind in _KINDS.items() if f"\n{mark}" in head]
        found[path] = File(path, before.hunks + hunks, before.kinds + kinds)
    return list(found.values())


def readable_patch(patch: JsonValue) -> str:
    """A null character starts a byte that is no UTF-8."""
    return str(patch or "").replace("\0", "\\x").rstrip("\n")


def _lines(items: JsonValue | Iterable[str], between: str = "\n") -> str:
    lines = list(map(str, items)) if isinstance(items, list) else []
    more = [f"[cut: {len(lines) - _MOST_LINES} more]"] * (len(lines) > _MOST_LINES)
    return between.join([*lines[:_MOST_LINES], *more])


def _filled(*parts: tuple[str, str]) -> list[tuple[str, str]]:
    return [part for part in parts if part[1]]
