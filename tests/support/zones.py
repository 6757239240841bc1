"""Commits made in other time zones."""

import os
import subprocess


def commit_at(history, stamp):
    """Commit the working tree at `stamp`, an ISO time with its offset."""
    history.git("add", "-A")
    env = {"PATH": os.environ["PATH"], "GIT_AUTHOR_DATE": stamp, "GIT_COMMITTER_DATE": stamp}
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    commit = ("commit", "-q", "--allow-empty", "-m", "Work late")
    subprocess.run(["git", *who, *commit], cwd=history.path, env=env, check=True)
    return history.head
