"""What an agent is told of a change: all that it needs, and nothing of the fix or the tests."""
