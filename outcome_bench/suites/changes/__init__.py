"""Tasks that change code, judged by the repository's own tests."""
