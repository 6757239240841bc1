"""What can be known about a run before paying for it."""
