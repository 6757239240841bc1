"""Programs that run in the container. Here they are only read as text."""
