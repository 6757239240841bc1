"""Measures whether an agent's memory improves its outcomes. Start at `outcome_bench.api`."""
