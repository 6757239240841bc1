"""What the scripts of several suites share: how they read a question, a result or a memory."""
