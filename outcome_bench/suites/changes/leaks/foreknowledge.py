"""Whether a text that was written later holds a part of a change's solution."""

import re
from collections.abc import Container, Iterator

from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.records import Task, episode_label
from outcome_bench.suites.changes.key import Key

_WORD = re.compile(r"\w+")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_COINED = re.compile(r"\b\w*(?:[^\W_]_+[^\W_]|[a-z][A-Z])\w*|(?<![\w-])--\w[\w-]+")
"""A name that is no word of any language, such as open_till, openTill or --till."""


def holds_the_fix(text: str, task: Task, repository: Repository, hidden: Container[str]) -> bool:
    """It does if it names the commit, or has a line, a name or quoted code that the commit brought.

    The commit brought whatever its patch and tests add and no file of the checkpoint has.
    """
    key = Key.of(task)
    if key.commit and episode_label(key.commit) in text.lower():
        return True
    made = (each for each in changes(key.patch + key.test_patch) if each.path not in hidden)
    added = "\n".join(each.added for each in made)
    return any(
        not repository.files_with(task.checkpoint, piece)
        for piece in dict.fromkeys(_shared(text, added))
        if "\0" not in piece
    )


def _shared(text: str, added: str) -> Iterator[str]:
    yield from set(_COINED.findall(text)).intersection(_COINED.findall(added))
    for span in _CODE_SPAN.findall(text):
        if len(_WORD.findall(span)) > 1 and span in added:
            yield span
    unspaced = "".join(text.split())
    for line in map(str.strip, added.split("\n")):
        # A line of two words, such as `import os`, is anybody's.
        if len(_WORD.findall(line)) > 2 and "".join(line.split()) in unspaced:
            yield line
