"""Runs git so that no configuration, attribute file or variable of the user's has any effect.

GitPython cannot do this. It adds to the environment but never removes from it, so that a variable
such as GIT_DIFF_OPTS would change every patch, and its `cat-file` refuses SHA-256 ids. A call
is as fast either way, but importing GitPython starts git, which every command would wait for.
"""

import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from outcome_bench.base.text import decode
from outcome_bench.errors import BenchError, InputError

NEUTRAL = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "HOME": os.devnull,
    "LC_ALL": "C",
}

# Left to itself, each git process maps every pack whole, and keeps 96 MB of objects.
_SETTINGS = (
    "core.quotePath=false",
    "core.precomposeUnicode=false",  # On a Mac, git would respell the paths that it is given.
    "gc.auto=0",
    "core.packedGitWindowSize=4m",
    "core.packedGitLimit=32m",
    "core.deltaBaseCacheLimit=48m",
)

MAX_RECORD_BYTES = 512 << 20
_ENDS = 500
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")

DIFF = ("--no-renames", "--diff-algorithm=myers", "--indent-heuristic", "--full-index")
"""Rename detection is a heuristic that varies between versions of git, so moves are found here."""


def without_credentials(text: str) -> str:
    """`text` without the user and the token of any URL in it."""
    return _CREDENTIALS.sub("", text)


def complaint(stderr: str) -> str:
    """What git said, on one line. The cause may be in any of its lines."""
    lines = (line for line in stderr.splitlines() if not line.startswith("hint:"))
    words = " ".join(line.removeprefix("fatal:").removeprefix("error:") for line in lines).split()
    said = " ".join(words) or "no message"
    return said if len(said) <= 2 * _ENDS else f"{said[:_ENDS]} … {said[-_ENDS:]}"


class GitError(BenchError):
    def __init__(self, command: str, stderr: bytes) -> None:
        self.reason = complaint(decode(stderr))
        super().__init__(f"git {command} failed: {self.reason}")


class Git:
    """git, bound to a repository that this program made."""

    def __init__(self, git_dir: Path, env: Mapping[str, str] | None = None) -> None:
        self.dir = git_dir
        self._env = {"PATH": os.environ["PATH"], "GIT_DIR": str(git_dir), **NEUTRAL, **(env or {})}

    def init(self, object_format: str, *options: str) -> None:
        self(
            "init",
            "--template=",
            "--initial-branch=main",
            f"--object-format={object_format}",
            *options,
        )

    def __call__(self, *args: str, stdin: bytes = b"", passing: tuple[int, ...] = (0,)) -> bytes:
        done = subprocess.run(
            _argv(args), input=stdin, capture_output=True, env=self._env, cwd=self.dir.parent
        )
        if done.returncode not in passing:
            raise GitError(args[0], done.stderr)
        return done.stdout

    def records(self, *args: str, stdin: bytes, separator: bytes) -> Iterator[bytes]:
        """Stream long output, piece by piece. A failure after partial output still raises."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            with subprocess.Popen(
                _argv(args), stdin=given, stdout=subprocess.PIPE, stderr=errors, env=self._env
            ) as process:
                assert process.stdout
                _widen(process.stdout.fileno())
                pending = bytearray()
                while chunk := process.stdout.read(1 << 16):
                    start = max(0, len(pending) - len(separator))
                    pending += chunk
                    while (end := pending.find(separator, start)) >= 0:
                        yield bytes(pending[:end])
                        del pending[: end + len(separator)]
                        start = 0
                    if len(pending) > MAX_RECORD_BYTES:
                        raise InputError(
                            f"The diff of {decode(pending[:8].strip(bytes(1)))} is over the limit of "
                            f"{MAX_RECORD_BYTES >> 20} MB. Give a --rev from before it."
                        )
            if process.returncode:
                errors.seek(0)
                raise GitError(args[0], errors.read())
            yield bytes(pending)

    def talk(self, *args: str) -> "subprocess.Popen[bytes]":
        """Start a command that answers requests until its input is closed."""
        pipe = subprocess.PIPE
        return subprocess.Popen(_argv(args), stdin=pipe, stdout=pipe, env=self._env)


def _widen(pipe: int) -> None:
    """So that git need not wait whenever this process is busy. Only Linux allows it."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _argv(args: tuple[str, ...]) -> list[str]:
    return ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]
