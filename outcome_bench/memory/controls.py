"""Memories that exist to give the others a scale. All read the store of the baseline memory."""

import random

from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.recall import Query, RecallMemory, body_lines, hit, unpacked


class Placebo(RecallMemory):
    """As much text as `recall` would give, in the same form, from episodes that do not match."""

    def __init__(self, opening: Opening) -> None:
        super().__init__(opening)
        self._about_the_question: list[int] = []

    def push(self, question: str) -> str:
        self._about_the_question = self.ranked(Query(question))  # No later query may show these.
        return super().push(question)

    def recall(self, query: Query) -> str:
        matches = self.ranked(query)
        real = self.episodes(matches)
        room, hits = len(self.shown(real, query)), []
        others = self.episodes(self._least_related(query, matches)[: len(real)])
        for index, episode in enumerate(others):
            lines = body_lines(episode)
            matching = dict.fromkeys(query.matching(lines))
            lines = [*(line for line in lines if line not in matching), *reversed(matching)]
            hits.append(hit(episode, lines, room // (len(others) - index), self.room))
            room -= len(hits[-1]) + 1
        return "\n".join(hits)

    def _least_related(self, query: Query, matches: list[int]) -> list[int]:
        """Episodes that match nothing, at random. Where common words match all, the worst matches."""
        related = dict.fromkeys([*self._about_the_question, *matches])
        (size,) = self.db.execute("SELECT coalesce(max(rowid), 0) FROM episodes").fetchone()
        avoided = self.rows(self.opening.avoided)
        related |= dict.fromkeys(avoided)
        rows = random.Random(query.fts).sample(
            range(1, size + 1), min(size, len(related) + self.most)
        )
        best = {*self._about_the_question[: self.most], *matches[: self.most], *avoided}
        return [row for row in rows if row not in related] + [
            row for row in reversed(related) if row not in best
        ]


class GitLog(RecallMemory):
    """What `git log -G` and `--grep` would list: commits with the text, newest first, unranked."""

    def recall(self, query: Query) -> str:
        found = []
        for row in sorted(self.ranked(query), reverse=True):
            (episode,) = self.episodes([row])
            text = "\n".join([episode.subject, *body_lines(episode)])
            if episode.kind == "commit" and any(term in text for term in query.terms):
                found.append(episode)
                if len(found) == self.most:
                    break
        return self.shown(found, query)


class Oracle(RecallMemory):
    """The episodes that prove the key, whatever is asked: what perfect retrieval would give."""

    def recall(self, query: Query) -> str:
        episodes = self.episodes(self.rows(self.opening.evidence))
        hits = []
        for episode in episodes:
            # A reason or a source is in the message, which need not have the question's words.
            matching = query.matching(body_lines(episode))
            message = [line for line in episode.message.split("\n")[1:] if line.strip()]
            lines = list(dict.fromkeys([*matching[:2], *message, *matching]))
            hits.append(hit(episode, lines, self.room // len(episodes), self.room))
        return "\n".join(hits)


class FullContext(RecallMemory):
    """Every episode, whole and in order. The limit on recalled text does not apply to it."""

    def recall(self, query: Query) -> str:
        stored = self.db.execute("SELECT episode FROM episodes ORDER BY rowid")
        return "\n\n".join(unpacked(blob).text for (blob,) in stored)
