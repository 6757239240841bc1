"""Outlines by blob: parsed at most once, and where possible on another core."""

import functools
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.outline import VERSION, Outline, parse
from outcome_bench.corpus.history.repository import Repository

Source = tuple[str, Language]
"""The id of a blob, and its language."""

_MOST_THREADS = 4


class Outliner:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.of = functools.lru_cache(4096)(self._of)
        self._pool: ThreadPoolExecutor | None = None
        self._started: dict[Source, Future[Outline]] = {}

    @contextmanager
    def in_parallel(self) -> Iterator[None]:
        """Parsing is most of the work, and tree-sitter lets other threads run meanwhile."""
        spare = min(max(1, (os.cpu_count() or 1) - 1), _MOST_THREADS)
        self._pool = ThreadPoolExecutor(spare, "parse")
        try:
            yield
        finally:
            self._pool.shutdown(cancel_futures=True)
            self._pool, self._started = None, {}

    def expect(self, sources: Iterable[Source]) -> None:
        """These will probably be asked for."""
        if not self._pool:
            return
        for blob, language in (source for source in sources if source not in self._started):
            if not self._repository.notes.has(_topic(language), blob):
                started = self._pool.submit(parse, self._content(blob), language)
                self._started[blob, language] = started

    def _of(self, source: Source) -> Outline:
        blob, language = source
        notes = self._repository.notes.of(_topic(language), [blob], lambda _: self._parse(source))
        return Outline.from_json(notes[blob])

    def _parse(self, source: Source) -> Outline:
        started = self._started.pop(source, None)
        if started and not started.cancel():
            return started.result()
        return parse(self._content(source[0]), source[1])

    def _content(self, blob: str) -> bytes:
        found = self._repository.blob(blob)
        return found[1] if found else b""


def _topic(language: Language) -> str:
    return f"outline {VERSION} {language.grammar}"
