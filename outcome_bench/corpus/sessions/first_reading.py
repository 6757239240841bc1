"""Transcripts as the first release read them. A run holds a hash of its episodes, so it ends so."""

import json
from collections import Counter
from pathlib import Path

from outcome_bench.corpus.sessions import claude, codex
from outcome_bench.corpus.sessions.episodes import Said, Sessions
from outcome_bench.corpus.sessions.transcript import MALFORMED, said_in


def read(folder: Path, repository: Path, elsewhere: Counter[str]) -> Sessions:
    sessions, roots = Sessions(), (repository, repository.resolve())
    for path in sorted(folder.rglob("*.jsonl")):
        kept: list[Said] = []
        place = None
        # Not `files.decoded`, which would add the sessions in UTF-16 that these rules left out.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for text in filter(str.strip, file):
                try:
                    cwd, said = _line(text, sessions.skipped)
                except MALFORMED:
                    sessions.skipped["unreadable"] += 1
                    continue
                place = cwd or place
                if place and any(map(Path(place).is_relative_to, roots)):
                    kept += said
                elif said:
                    elsewhere[place or "an unknown folder"] += 1
        if kept:
            sessions.kept.append(kept)
    return sessions


def _line(text: str, skipped: Counter[str]) -> tuple[str | None, list[Said]]:
    line = json.loads(text)
    kind, payload = line["type"], line.get("payload") or {}
    cwd, parts = line.get("cwd") or payload.get("cwd"), []
    if kind in ("user", "assistant"):
        parts = list(claude.parts(kind, line["message"]["content"]))
    elif kind == "response_item":
        parts = list(codex.parts(payload))
    if not parts and kind != "session_meta":
        skipped[f"of type {payload.get('type') if kind == 'response_item' else kind}"] += 1
    return cwd if isinstance(cwd, str) else None, said_in(line, parts)
