"""What the removal of a definition or a line means: given up, tidied away, or only moved."""

import functools
import re
from datetime import timedelta

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.outline import bodies
from outcome_bench.corpus.code.ownership import BULK
from outcome_bench.corpus.messages import authored
from outcome_bench.corpus.past import Past
from outcome_bench.records import Subject

SHORT_LIVED = timedelta(days=90)

_GIVES_UP = re.compile(
    r"\b(?:revert\w*|roll(?:s|ed|ing)? ?back|back(?:s|ed|ing)? out|undo\w*|abandon\w*|g[ai]ve up"
    r"|(?:did|does)(?: not|n't) (?:work|help)|bad idea|mistake)\b",
    re.I,
)
_TIDIES = re.compile(
    r"\b(?:un(?:used|needed|necessary)|dead|useless|redundant|duplicat\w+|obsolete|deprecat\w+"
    r"|clean\w*|tid(?:y|ie)\w*|refactor\w*|simplif\w+|inlin\w+|renam\w+|mov(?:e[ds]?|ing)|lint\w*"
    r"|(?:no longer|not|never) (?:used|needed|called))\b",
    re.I,
)
_NAME_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_TELLING = 16
"""A line of so many characters is not written twice by chance."""


def is_abandoned(past: Past, name: str, commit: str) -> bool:
    """A revert or a message that gives up, or else a short life that no tidying ended."""
    message = past.graph[commit].message
    if commit in past.reverts or _GIVES_UP.search(past.graph[commit].subject):
        return True
    if _speaks_of_tidying(message):
        return False
    born = past.graph[past.candidates(name)[0]].time
    return past.graph[commit].time - born < SHORT_LIVED


@functools.lru_cache(4096)
def _speaks_of_tidying(message: str) -> bool:
    return bool(_TIDIES.search(authored.own_words(message)))


def why_none(past: Past, subject: Subject, commit: str) -> str | None:
    """Why `commit` did not take the project's own code out, if it did not."""
    name, parent = subject.name, past.parent(commit)
    # A reader may count a test or an example as source, and then name another commit.
    later = (c for c in past.candidates(name) if not past.graph.is_ancestor(c, commit))
    if any(past.removing(each, name) for each in later):
        return "a test, an example or a document lost it later"
    if len(past.sources.hints[commit].paths) > BULK:
        return "it went with hundreds of files"
    if re.search(r"version\W+v?\d+\.\d+", name, re.I):
        return "a version number"
    if any(language_of(change.path) for change in past.adding(commit, name)):
        return "moved out of the source"
    paths = [change.path for change in past.changing(commit, whole(name), name)]
    before = Past(past.sources, parent)
    if all(causes := [before.why_not_own(path, name) for path in paths]):
        return causes[0]
    if subject.kind == "definition" and any(_lives_on(past, name, commit, p) for p in paths):
        return "likely moved and renamed"
    return None


def _lives_on(past: Past, name: str, commit: str, path: str) -> bool:
    """Whether another file got a like name or much of its body from `commit`, or has that now."""
    sources, language = past.sources, language_of(path)
    text = sources.text(past.parent(commit), path)
    if not language or name not in language.declared(text):
        return False
    others = [c for c in sources.all_changes(commit) if c.path != path and language_of(c.path)]
    parts = name_parts(name)
    new = [
        each
        for change in others
        if (its := sources.language(change.path))
        for each in its.declared(change.added) - its.declared(change.removed)
    ]
    if any(2 * len(parts & name_parts(each)) >= max(len(parts), 1) for each in new):
        return True
    body = [line.strip() for line in bodies(text.encode(), language).get(name, "").split("\n")[1:]]
    lines = [line for line in body if len(line) >= _TELLING and text.count(line) == 1]
    if not lines:
        return bool(new) and commit not in past.reverts
    added = "\n".join(change.added for change in others)
    longest = sorted(lines, key=len)[-3:]
    return 3 * sum(line in added for line in lines) >= len(lines) or all(
        map(past.files_with, longest)
    )


def name_parts(name: str) -> set[str]:
    return {part.lower() for part in _NAME_PART.findall(name)}
