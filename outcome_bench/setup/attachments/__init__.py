"""The kinds of attachment. A new one is a module here, with its class listed in `registry.py`."""
