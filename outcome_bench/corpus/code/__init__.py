"""A corpus's source files: what they define, and whose they are."""
