"""Where the state that a memory starts a trial from comes from."""
