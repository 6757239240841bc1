"""Child processes that see none of the user's secrets and do not outlive this one."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

_HARMLESS = ("PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")
_TETHER = Path(__file__).with_name("tether.py")
_OPEN_FILES = 10240
"""The most that every macOS allows."""


def allow_many_files() -> None:
    """Each job holds a dozen, and macOS starts a process with room for 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < (wanted := min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def usable_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


def scrubbed(home: Path) -> dict[str, str]:
    """An environment with a scratch home and nothing that names a key, an account or a service."""
    return {name: os.environ[name] for name in _HARMLESS if name in os.environ} | {
        "HOME": str(home)
    }


def tethered(command: Sequence[str], report: int | None = None) -> list[str]:
    """Wrap `command` so that it and its descendants end when this process does.

    A daemon that it leaves behind runs until then. With `report`, a descriptor to write the
    command's status to, the wrapper stays as long as any descendant, so stopping it ends them all.
    """
    to = "-" if report is None else str(report)
    psutil = find_spec("psutil")
    assert psutil
    libraries = str(Path(str(psutil.origin)).parents[1])
    return [sys.executable, "-I", "-S", str(_TETHER), libraries, str(os.getpid()), to, *command]


def stop(process: "subprocess.Popen[bytes]") -> None:
    """End a tethered process, if it has not ended."""
    process.send_signal(signal.SIGTERM)
    process.wait()


def tail(log: Path, lines: int = 20) -> str:
    """The end of a child's log, to show beside its failure."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-lines:])
