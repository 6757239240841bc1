"""A coding agent that is a program of its own, run in the container behind the gateway."""
