"""Outlines by blob, each parsed at most once."""

import functools

from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.outline import VERSION, Outline, parse
from outcome_bench.corpus.history.repository import Repository

Source = tuple[str, Language]
"""The id of a blob, and its language."""


class Outliner:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.of = functools.lru_cache(4096)(self._of)

    def _of(self, source: Source) -> Outline:
        blob, language = source
        topic = f"outline {VERSION} {language.grammar}"
        note = self._repository.notes.one(topic, blob, lambda: parse(self._content(blob), language))
        return Outline.from_json(note)

    def _content(self, blob: str) -> bytes:
        found = self._repository.blob(blob)
        return found[1] if found else b""
