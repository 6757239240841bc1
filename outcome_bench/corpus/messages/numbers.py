"""The numbers of issues and pull requests: where a text names one, and which commit resolved it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from outcome_bench.corpus.history.graph import Commit
from outcome_bench.records import Corpus

_LINK = re.compile(
    r"https?://[^/\s]+/([\w.-]+/[\w.-]+)(?:/-)?/(?:issues|pull|merge_requests)/(\d+)[\w/#-]*"
)
_FOREIGN = re.compile(r"[\w.-]+/[\w.-]+#\d+")
_PLAIN = r"(?:(?<![\w&/])#|\b(?:GH-|(?:issue|PR|pull request) (?=\d\d)))(\d+)\b"
_ROLE = r"(?::|\{)(?:issue|pr|pull|gh\w*)(?::|\})`#?(\d+)`"
_NUMBER = re.compile(f"{_ROLE}|{_PLAIN}", re.I)
_MARKDOWN_LINK = re.compile(r"\[([^\]]*)\]\(([^)\s]*)\)|`([^`<]*?)(?: <([^>]*)>)?`_+(?!\w)")
_CLOSES = re.compile(
    r"^.*(?:\b(?:clos|fix|resolv|implement)(?:e[sd]?|s|ing)?|pr-url|pull request resolved)\b"
    r":?(?: for)?(?: issue| bug)?((?:[ ,]+(?:and )?(?:#\d+|GH-\d+|https?://\S+))+)",
    re.I | re.M,
)
_POINTS_BACK = re.compile(
    r"\b(?:revert\w*|follow\w*(?:.up)?(?: to| of| on)?|after|see|since|from|in|of|by|refs?|towards?)"
    r":? (?:pr |issue )?#\d+",
    re.I,
)
_MERGES = re.compile(r"Merge (?:pull request|PR) #(\d+)")


def own_number(reference: str, corpus: Corpus) -> str | None:
    """Of a link to one of the corpus's own issues."""
    link = _LINK.fullmatch(reference)
    return link[2] if link and _is_named_like(link[1], corpus) else None


def home_of(text: str, corpus: Corpus) -> str | None:
    """The repository that a changelog's links lead to: the corpus's namesake, or the commonest."""
    places = [place for place, _ in Counter(p for p, _ in _LINK.findall(text)).most_common()]
    return next((p for p in places if _is_named_like(p, corpus)), next(iter(places), None))


def named_in(text: str, home: str | None = None) -> list[str]:
    """The numbers in `text`. With a `home`, but for those that link to another repository."""

    def of_link(link: re.Match[str]) -> str:
        return f" #{link[2]} " if home in (None, link[1]) else " "

    def of_labelled(link: re.Match[str]) -> str:
        address = link[2] or link[4] or ""
        return address if _LINK.match(address) else link[1] or link[3] or ""

    text = _LINK.sub(of_link, _without_foreign(_MARKDOWN_LINK.sub(of_labelled, text), " "))
    return list(dict.fromkeys(role or plain for role, plain in _NUMBER.findall(text)))


def without_numbers(text: str) -> str:
    """Other links are left as their labels."""
    text = _MARKDOWN_LINK.sub(lambda link: link[1] or link[3] or "", text)
    return _NUMBER.sub("\0", _without_foreign(re.sub(r"<?https?://[^\s)]+", "\0", text), "\0"))


def _without_foreign(text: str, instead: str) -> str:
    """The search is slow, and few texts need it."""
    return _FOREIGN.sub(instead, text) if "#" in text and "/" in text else text


def by_number(
    commits: Iterable[Commit],
    numbers_of: Callable[[Commit], list[str]] = lambda commit: named_in(commit.message),
) -> dict[str, list[Commit]]:
    """The commits whose messages name each number."""
    found: dict[str, list[Commit]] = {}
    for commit in commits:
        for number in numbers_of(commit):
            found.setdefault(number, []).append(commit)
    return found


def resolves(commit: Commit, number: str) -> bool:
    """Whether it says that it is that pull request or closes that issue, and not only refers to it."""
    subject = commit.subject
    if len(commit.parents) > 1:
        return _MERGES.findall(subject) == [number]
    closed = " ".join(_CLOSES.findall(commit.message))
    return number in named_in(f"{_POINTS_BACK.sub('', subject)} {closed}")


def _is_named_like(place: str, corpus: Corpus) -> bool:
    address = (corpus.url or "").lower().removesuffix(".git").rstrip("/")
    return address.endswith(place.lower()) if address else place.endswith(f"/{corpus.name}")
