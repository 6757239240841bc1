"""The built-in agent: one loop and its tools, the same in every arm."""
