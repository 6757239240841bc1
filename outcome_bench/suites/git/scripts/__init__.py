"""Scripts that stand in for a model on the git suite."""
