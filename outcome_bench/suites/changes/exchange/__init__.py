"""Tasks and patches in the formats of Harbor and SWE-bench."""
