"""From a history to tasks: each commit is tried, validated, worded and given its family."""
