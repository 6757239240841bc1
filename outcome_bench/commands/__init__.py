"""The work of the commands that draw on several packages."""
