"""Runs a commit's tests before and after it, to learn which of them can judge a patch."""
