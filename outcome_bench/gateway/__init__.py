"""An outside agent's only way to the model: it holds the key, and counts and limits each call."""
