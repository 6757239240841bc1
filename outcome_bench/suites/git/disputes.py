"""Why a maintainer could give another answer than a key that git proves."""

import functools
import re
from collections.abc import Iterator

from outcome_bench.base.text import keywords, whole
from outcome_bench.corpus.code.ownership import COPIED
from outcome_bench.corpus.history.patch import Change
from outcome_bench.corpus.messages.numbers import without_numbers
from outcome_bench.corpus.past import Past
from outcome_bench.records import Task
from outcome_bench.suites.git import undoing
from outcome_bench.suites.git.decisions import LITERAL
from outcome_bench.suites.git.removals import name_parts
from outcome_bench.suites.git.trail import word_of

A_VERSION = "a version number"

_NUMBER = r"v?\d+\.\d+[\w.+-]*"
_RELEASES = re.compile(
    rf"""
    (?:\w+(?:\(\w+\))?:\ |revert\ ")?
    (?: (?:(?:prepar|start|cut|tag|releas|bump|publish)\w*\ )?(?:(?:for|to|release|version)\ )*
        {_NUMBER}(?:\ release)?\W*(?:\(\#\d+\))?$
      | (?:bump|increment|updat|increas)\w*\ (?:the\ )?version(?:\ number)?\b(?!\ (?:check|of|pars))
      | version\ bump
    )""",
    re.I | re.X,
)
_UPGRADES = re.compile(rf"(?:\S+: )?(?:bump|upgrad|updat)\w* .*\b(?:to|from) {_NUMBER}", re.I)
_SETS_A_VERSION = re.compile(
    r"(?:version\w*|release\w*|\b_*(?:build|ver)_*|(?:\b|_)(?:major|minor|micro|patch(?:level)?))"
    r"""["']?(?: ?:[^=]*)? ?:?= ?[("'\[]*v?\d|["']v?\d+\.\d+\.\d+[a-z\d+-]*["']""",
    re.I,
)
_RECENT, _STEM, _LEAST_SHARED, _LEAST_CONTEXT = 300, 5, 2, 4


def of_a_copy(past: Past, task: Task) -> str | None:
    """By the subject's file, or else by the files in which its evidence changed it."""
    sources, subject = past.sources, task.subject
    paths = [subject.path] if subject.path and sources.language(subject.path) else []
    if not paths:
        changes = [change for commit in task.evidence for change in sources.changes(commit)]
        paths = [each.path for each in [c for c in changes if subject.name in c.body] or changes]
    return COPIED if paths and all(path in past.copies for path in paths) else None


def of_a_removal(past: Past, task: Task) -> str | None:
    """A release moves a number, or drops what was due. It gives nothing up."""
    if task.variant != "abandoned":
        return None
    subject = past.graph[str(task.key["commit"])].subject
    is_a_bump = _RELEASES.match(subject) or _UPGRADES.match(subject)
    return A_VERSION if is_a_bump or _SETS_A_VERSION.search(task.subject.name) else None


def of_an_undoing(past: Past, task: Task, tried: str) -> str | None:
    key = task.key.get("commit")
    if tried not in past.graph:
        return None
    effect = undoing.Effect(past.sources, tried)
    if _RELEASES.match(past.graph[tried].subject) or (
        effect.lines and all(_SETS_A_VERSION.search(line) for _, line in effect.lines)
    ):
        return A_VERSION
    if not (isinstance(key, str) and effect.lines):
        return None
    was_begun = effect.share_undone_by(key) < 1 and effect.share_in(past.parent(key)) < 1
    is_shared = len(undoing.claims(past).get(tried, ())) > 1
    return "it was undone in several steps" if was_begun or is_shared else None


def of_a_value(past: Past, task: Task) -> str | None:
    commit, word = str(task.key["commit"]), word_of(task.subject)
    if task.variant == "changed":
        is_a_bump = _SETS_A_VERSION.search(f"{word} = {task.key['value']!r}")
        return A_VERSION if is_a_bump and _RELEASES.match(past.graph[commit].subject) else None
    changes = past.sources.changes(commit)
    if any(_replaces_a_setting(past, task, change) for change in changes) or any(
        _replaces_a_use(word, change) for change in changes if word in change.body
    ):
        return "it may have had another value under another name"
    return None


def of_a_description(past: Past, task: Task) -> str | None:
    """Only its number tied the entry to the key, and the question does not have that."""
    key, wanted = str(task.key["commit"]), _stems(task.subject.name)
    own = _stems(past.graph[key].subject)
    least = max(len(wanted & own), -(-len(wanted) // 2), _LEAST_SHARED)
    for rival in map(_stems, _other_subjects(past, key)):
        if len(wanted & rival) >= least or (rival == own and wanted & own):
            return "another commit fits its words as well"
    return None


def _replaces_a_setting(past: Past, task: Task, change: Change) -> bool:
    """Whether one went from the subject's file as the subject came, or a like one from another."""
    subject, commit, outline = task.subject, str(task.key["commit"]), past.sources.outline
    parts = name_parts(word_of(subject))
    is_its_file = change.path == subject.path or subject.name in change.added
    if not (change.removed and (is_its_file or parts & name_parts(change.removed))):
        return False
    owner = subject.name.partition("(")[0]
    akin = {
        name
        for name in (each.name for each in outline(past.parent(commit), change.path).settings)
        if parts & name_parts(name.rpartition("(")[2])
        or (name.startswith(f"{owner}(") if "(" in name else is_its_file and owner == subject.name)
    }
    places = {change.path, subject.path or ""} if akin else ()
    return bool(akin - {each.name for path in places for each in outline(commit, path).settings})


def _replaces_a_use(word: str, change: Change) -> bool:
    """Whether a line that uses `word` had a literal in its place."""
    removed = [line.strip() for line in change.removed.split("\n")]
    for line in map(str.strip, change.added.split("\n")):
        around = whole(word).split(line)
        if len(around) == 2 and around[0] and len("".join(around)) >= _LEAST_CONTEXT:
            before = re.compile(f"(?:{LITERAL.pattern})".join(map(re.escape, around)))
            if any(before.fullmatch(each) for each in removed if word not in each):
                return True
    return False


def _other_subjects(past: Past, key: str) -> Iterator[str]:
    """Of the recent commits that changed code."""
    for commit in past.graph.order[-_RECENT:]:
        if commit != key and (hints := past.sources.hints.get(commit)) and hints.size:
            yield past.graph[commit].subject


@functools.lru_cache(4096)
def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in keywords(without_numbers(text))}
