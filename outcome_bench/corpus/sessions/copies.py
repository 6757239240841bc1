"""A forked or resumed conversation starts with a copy of its past. This keeps the original."""

from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.base.record import digest
from outcome_bench.corpus.sessions.episodes import Said
from outcome_bench.corpus.sessions.transcript import Entry, Transcript


def once(transcripts: Sequence[Transcript], skipped: Counter[str]) -> list[list[Said]]:
    families = _families(transcripts)
    sessions: list[list[Said]] = []
    # Each line that was kept: its session, and how long that was after it.
    seen: dict[str, tuple[list[Said], int]] = {}
    # A copy is never dated before its original.
    for transcript in sorted(transcripts, key=lambda t: [e.said[0].time for e in t.entries]):
        session: list[Said] = []
        length, copied = 0, None
        family = families[transcript.lineage[0]] if transcript.lineage else None
        for entry, names in _named(transcript.entries, family):
            if original := next((seen[name] for name in names if name in seen), None):
                skipped["repeated from another session"] += 1
                (session, length), copied = original, entry
            else:
                if not session or length < len(session):  # It goes its own way from here.
                    asked_again = copied and copied.is_prompt and not entry.is_prompt
                    sessions.append(session := copied.said[-1:] if copied and asked_again else [])
                session += entry.said
                length = len(session)
            seen |= dict.fromkeys(names, (session, length))
    return sessions


def _named(entries: list[Entry], family: str | None) -> Iterator[tuple[Entry, list[str]]]:
    """A line is known by its ids, and by all that led up to it.

    Codex dates a copy anew and gives its lines no ids, so within a family the times do not count.
    """
    past = family
    for entry in entries:
        words = digest(*(f"{said.role}: {said.text}" for said in entry.said))
        past = digest(past, words, None if family else entry.said[0].time.isoformat())
        yield entry, [past, *(name + words for name in entry.ids)]


def _families(transcripts: Sequence[Transcript]) -> dict[str, str]:
    """One name for all conversations that have an ancestor in common."""
    families: dict[str, set[str]] = {}
    for transcript in transcripts:
        family = set(transcript.lineage).union(*(families.get(n, ()) for n in transcript.lineage))
        families |= dict.fromkeys(family, family)
    return {name: min(family) for name, family in families.items()}
