"""Conventions: what they are for a repository, how work is checked, and how they are told."""
