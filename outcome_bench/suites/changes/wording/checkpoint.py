"""What an agent can find in the code that it is given."""

from contextlib import suppress

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import GitError
from outcome_bench.environments.protocol import Role
from outcome_bench.suites.changes.commits.candidates import is_code
from outcome_bench.suites.changes.commits.parsed import Parsed


def files_with(parsed: Parsed, *texts: str, as_words: bool = False) -> list[str]:
    """The checkpoint's files of code, apart from tests, that have any of `texts`."""
    candidate, how = parsed.candidate, ["--word-regexp"] * as_words
    patterns = (word for text in texts for word in ("-e", text.replace("\0", "")))
    with suppress(GitError):  # No match.
        listed = parsed.repository.git("grep", "-lzIF", *how, *patterns, candidate.checkpoint)
        paths = (each.partition(":")[2] for each in decode(listed).split("\0")[:-1])
        role = candidate.project.runner.role
        return [path for path in paths if is_code(path) and role(path) is Role.SOURCE]
    return []
