"""Plumbing that knows nothing of benchmarks: files, text, time, processes and records."""
