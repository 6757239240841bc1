"""For each language: where a commit's tests can run, and how to run them."""
