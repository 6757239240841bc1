"""Reads a stored run, or a table of trials."""
