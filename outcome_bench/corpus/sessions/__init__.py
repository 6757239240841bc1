"""Reads the transcripts that Claude Code and Codex keep, as episodes."""

from outcome_bench.corpus.sessions.episodes import Sessions
from outcome_bench.corpus.sessions.folder import RULES, read_sessions

__all__ = ["RULES", "Sessions", "read_sessions"]
