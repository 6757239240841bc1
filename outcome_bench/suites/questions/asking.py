"""The words, proofs and objections that the shipped families have in common."""

import shlex
from collections.abc import Iterable

from outcome_bench.corpus.past import Past
from outcome_bench.records import AnswerField, Task

COMMIT_RULE = "at least seven hex digits of the commit that made the change, not a merge"
REASON = AnswerField(name="reason", kind="quote", nullable=True)
ASK_REASON = ", and as the reason quote a sentence from the body of that commit's message"
NOT_UTF8 = "its file is not UTF-8"


def git_command(*words: str) -> str:
    return shlex.join(["git", *words])


def is_askable(name: str) -> bool:
    """Not so short that it is everywhere, and not one that the language itself dictates."""
    return len(name) >= 4 and name.isascii() and name.isidentifier() and not name.endswith("__")


def if_all(causes: Iterable[str | None]) -> str | None:
    """The first objection to any of a task's files, if there is one to each."""
    found = list(causes)
    return found[0] if found and all(found) else None


def is_the_checkpoint(past: Past, task: Task) -> str | None:
    """An objection: `git log -1` would answer."""
    key = task.key.get("commit")
    if isinstance(key, str) and past.graph.landing(key) == past.checkpoint:
        return "the key is the checkpoint itself"
    return None
