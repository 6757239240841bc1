"""A repository, and all that can be read from it."""
