"""The commands, grouped by job: their flags and their output."""
