"""Tasks whose name, message or value was settled in an earlier session, and is not told again."""
