"""Measures the harness beside a floor or a peer. docs/performance.md has the figures."""
