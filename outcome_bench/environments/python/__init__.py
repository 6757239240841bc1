"""Python projects, whose tests pytest runs."""
