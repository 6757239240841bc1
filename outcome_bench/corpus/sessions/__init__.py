"""Reads the transcripts that Claude Code and Codex keep, as episodes."""
