"""What a plain search of history finds for a person's words."""

import re

from outcome_bench.base.text import keywords
from outcome_bench.corpus.messages.numbers import without_numbers
from outcome_bench.corpus.past import Past

_CODE = re.compile(r"`+([^`]+)`")
_A_NAME = re.compile(r"\w*(?:[^\W_]_|_[^\W_]|[a-z][A-Z])\w*")
_PHRASE = 3
_RECENT = 300


def was_written(past: Past, words: str) -> bool:
    """Whether a diff has them, in any markup and over any lines."""
    wanted, patch = _bare(words), past.sources.repository.archive.patch
    return any(wanted in _bare(patch(commit)) for commit in past.candidates(words))


def solves(past: Past, words: str, key: str) -> bool:
    """Whether `git log` lists only `key`, for `--grep` of a phrase or a name, or `-S` of a name."""
    names = set(_A_NAME.findall(words))
    each = words.lower().rstrip(".").split()
    phrases = (" ".join(each[at : at + _PHRASE]) for at in range(len(each) - _PHRASE + 1))
    own = past.graph[key].message.lower()
    in_its_message = [text for text in (*phrases, *map(str.lower, names)) if text in own]
    others = [c.message.lower() for c in past.graph if c.id != key and len(c.parents) < 2]
    if any(not any(text in message for message in others) for text in in_its_message):
        return True
    return any(past.candidates(name) == [key] for name in names)


def names_fit(past: Past, entry: str, commit: str) -> bool:
    """A number may be mistyped. So if an entry quotes names, the commit must have one of them."""
    names = re.findall(r"[A-Za-z_]\w+", " ".join(_CODE.findall(without_numbers(entry))))
    sources = past.sources
    texts = [past.graph[commit].message, sources.repository.archive.patch(commit)]
    texts += [sources.text(commit, change.path) for change in sources.changes(commit)[:20]]
    return not names or any(name in text for name in names for text in texts)


def has_a_rival(past: Past, words: str, key: str) -> bool:
    """Whether the subject of another recent commit has most of the words, and more than the key's."""
    wanted = set(keywords(words))

    def shared(text: str) -> int:
        return len(wanted.intersection(keywords(text)))

    least = max(shared(past.graph[key].message), len(wanted) // 2, _PHRASE - 1)
    recent = (past.graph[commit] for commit in past.graph.order[-_RECENT:])
    subjects = (commit.subject for commit in recent if len(commit.parents) < 2)
    return any(shared(subject) > least for subject in subjects)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
