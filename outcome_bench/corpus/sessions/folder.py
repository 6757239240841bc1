"""Finds, in a folder of transcripts, the sessions of one repository."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import zstandard

from outcome_bench.base.files import decoded
from outcome_bench.base.record import digest
from outcome_bench.corpus.history.locate import has_commit, worktrees
from outcome_bench.corpus.sessions import first_reading
from outcome_bench.corpus.sessions.claude import Claude
from outcome_bench.corpus.sessions.codex import Codex
from outcome_bench.corpus.sessions.episodes import Said, Sessions
from outcome_bench.corpus.sessions.transcript import MALFORMED, Entry, Transcript
from outcome_bench.errors import InputError

RULES = 3
"""The number of the current way of reading. The third searches the second's sessions for tasks' work."""


def read_sessions(folder: Path, repository: Path, rules: int = RULES) -> Sessions:
    """Every session under `folder` that ran in `repository`, in a worktree of it, or below one."""
    if not folder.is_dir():
        raise InputError(f"--transcripts needs a folder of JSONL files, and {folder} is not one.")
    elsewhere = Counter[str]()
    sessions = (first_reading.read if rules == 1 else _read)(folder, repository, elsewhere)
    sessions.is_searched = rules == RULES
    if not sessions.kept:
        seen = ", ".join(place for place, _ in elsewhere.most_common(3)) or "none"
        skipped = ", ".join(f"{n} {why}" for why, n in sessions.skipped.most_common()) or "nothing"
        raise InputError(
            f"No transcript in {folder} ran in {repository} (folders seen: {seen}; skipped: "
            f"{skipped}). If the repository was elsewhere then, give that path with --transcripts-cwd."
        )
    sessions.skipped += Counter({"of another repository": elsewhere.total()})
    return sessions


def _read(folder: Path, repository: Path, elsewhere: Counter[str]) -> Sessions:
    trees = worktrees(repository)
    roots = {form for root in (repository, *trees) for form in (root, root.resolve())}

    @cache
    def is_ours(cwd: str, commit: str | None) -> bool:
        if not Path(cwd).is_absolute() or "\0" in f"{cwd}{commit}":
            return False
        forms = (Path(cwd), Path(os.path.realpath(cwd)))
        if any(form.is_relative_to(root) for form in forms for root in roots):
            return True
        # git forgets a worktree that is removed, but its session may say what was checked out.
        return bool(
            trees and commit and not os.path.lexists(cwd) and has_commit(repository, commit)
        )

    skipped, transcripts = Counter[str](), []
    for transcript in _transcripts(folder, skipped):
        entries, transcript.entries = transcript.entries, []
        first = next((entry.cwd for entry in entries if entry.cwd), None)
        for entry in entries:
            cwd = entry.cwd or first
            if not entry.said:
                skipped["of the queue of prompts"] += 1
            elif cwd and is_ours(cwd, transcript.commits.get(cwd)):
                transcript.entries.append(entry)
            else:
                elsewhere[cwd or "an unknown folder"] += 1
        transcripts.append(transcript)
    delegated = [
        each.delegated
        for each in transcripts
        if each.delegated and (not each.cwd or is_ours(each.cwd, each.commits.get(each.cwd)))
    ]
    return Sessions(_once(transcripts, skipped), skipped, delegated)


def _transcripts(folder: Path, skipped: Counter[str]) -> Iterator[Transcript]:
    for path in sorted(folder.rglob("*")):
        if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where it may not look.
            if path.is_symlink() or not os.access(path, os.R_OK | os.X_OK):
                skipped["linked or closed folder(s)"] += 1
        elif not path.name.endswith((".jsonl", ".jsonl.zst")):
            skipped["file(s) not named .jsonl or .jsonl.zst"] += 1
        else:
            yield _transcript(path, skipped)


def _transcript(path: Path, skipped: Counter[str]) -> Transcript:
    transcript = Transcript()
    claude, codex = Claude(transcript), Codex(transcript)
    for text in _lines(path, skipped):
        try:
            line = json.loads(text)
            cwd = line.get("cwd") or (line.get("payload") or {}).get("cwd")
            transcript.cwd = cwd if cwd and isinstance(cwd, str) else transcript.cwd
            why = codex.read(line) if "payload" in line else claude.read(line)
        except MALFORMED:
            why = "unreadable"
        if why:
            skipped[why] += 1
    return transcript


def _lines(path: Path, skipped: Counter[str]) -> Iterator[str]:
    opener, read = zstandard.open if path.suffix == ".zst" else open, False
    try:
        with opener(path, "rb") as data, decoded(data, "replace") as file:
            for text in filter(str.strip, file):
                read = True
                yield text
    except (OSError, zstandard.ZstdError):
        read = False
    if not read:
        skipped["empty, damaged or closed file(s)"] += 1


def _once(transcripts: Sequence[Transcript], skipped: Counter[str]) -> list[list[Said]]:
    """A forked or resumed conversation starts with a copy of its past. This keeps the original."""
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
