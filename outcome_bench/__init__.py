"""Measures whether an agent's memory improves its outcomes. Start at `outcome_bench.api`."""

from outcome_bench import moved

moved.install()
