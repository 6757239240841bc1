"""Memories that run inside the agent's container: plugins, hooks, servers, or the agent's own."""
