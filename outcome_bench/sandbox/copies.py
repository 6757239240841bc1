"""Makes a new copy of a checkout fit to work in."""

from outcome_bench.sandbox.protocol import Sandbox

COPY_SECONDS = 600

# The index describes the original's files, so `git apply --index` would take each copy for edited.
SETTLE_GIT = """
export GIT_DIR=.git
git update-index -q --refresh
git config user.name Agent
git config user.email agent@example.invalid
"""


def settle_git(box: Sandbox) -> None:
    """A folder that is no repository, or an image without git, is left as it is."""
    box.run(["sh", "-c", SETTLE_GIT], {}, COPY_SECONDS, 10_000)
