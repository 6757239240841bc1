"""The only code that talks to git on the host."""
