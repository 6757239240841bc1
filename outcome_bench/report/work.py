"""A task that changes code, and what came of a trial of it, as titled texts."""

from collections.abc import Iterable

from pydantic import JsonValue

from outcome_bench.records import Task, TrialRecord

REAL_PATCH, PATCH = "The real change", "Its change"
"""The page sets these two side by side."""
_MOST_LINES = 40


def facts(task: Task) -> list[tuple[str, str]]:
    said = (f"{each.episode.heading}\n{each.text}" for each in task.sessions or ())
    return _filled(
        ("Statement", task.question),
        ("Said in earlier sessions, which were written by rule", "\n\n".join(said)),
        ("Tests that must come to pass", _lines(task.key.get("fail_to_pass"))),
        (REAL_PATCH, _patch(task.key.get("patch"))),
        ("Proof", "\n".join(task.proof)),
        ("Asked at", f"{task.corpus} {task.checkpoint}"),
    )


def findings(trial: TrialRecord) -> list[tuple[str, str]]:
    work = trial.answer or {}
    if not isinstance(tests := work.get("tests"), dict):
        return []
    broken = (
        name + " (it kept the outdated one)" * (trial.misled or {}).get(name, False)
        for name, kept in (trial.conventions or {}).items()
        if not kept
    )
    return _filled(
        ("Its choice", f"The {trial.choice} one." if trial.choice not in (None, "other") else ""),
        ("Conventions broken", ", ".join(broken)),
        ("Problem", str(work.get("problem") or "")),
        (
            "Tests that did not pass",
            _lines([f"{end}: {test}" for test, end in tests.items() if end != "passed"]),
        ),
        ("What they said", _lines(work.get("messages"), "\n\n")),
        (PATCH, _patch(work.get("patch")) or "None."),
        ("Tests and settings that it changed, which did not count", _lines(work.get("not_scored"))),
    )


def _lines(items: JsonValue | Iterable[str], between: str = "\n") -> str:
    lines = list(map(str, items)) if isinstance(items, list) else []
    more = [f"[cut: {len(lines) - _MOST_LINES} more]"] * (len(lines) > _MOST_LINES)
    return between.join([*lines[:_MOST_LINES], *more])


def _patch(patch: JsonValue) -> str:
    """A null character starts a byte that is no UTF-8."""
    return str(patch or "").replace("\0", "\\x").rstrip("\n")


def _filled(*parts: tuple[str, str]) -> list[tuple[str, str]]:
    return [part for part in parts if part[1]]
