"""Sets up the pinned environment of a memory, once."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from outcome_bench.base.catalog import with_home
from outcome_bench.base.files import scratch, write_atomically
from outcome_bench.base.processes import scrubbed
from outcome_bench.errors import InputError
from outcome_bench.memory.launch import Launch, install_folder
from outcome_bench.memory.system import Install, MemorySettings, MemorySystem

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 3600
# How this machine reaches package registries and the model hub. Memories themselves get none of it.
_NETWORK = (
    "PIP_",
    "NPM_CONFIG_",
    "HF_HUB_",
    "HF_ENDPOINT",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
)
_CERTIFICATES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


def is_installed(system: MemorySystem) -> bool:
    """Programs write beside themselves, so only a file that has gone or is empty is damage."""
    folder = install_folder(system)
    try:
        listed = (folder / "installed").read_bytes().splitlines() if system.settings.install else []
        return all((folder / os.fsdecode(name)).stat().st_size for name in listed)
    except (OSError, ValueError):
        return False


def install(system: MemorySystem) -> None:
    wanted, folder = system.settings.install, install_folder(system)
    if not wanted or is_installed(system):
        return
    if wanted.npm and not shutil.which("npm"):
        raise InputError(
            f"The memory {system.name} needs Node.js and npm. Install them, then try again."
        )
    # A virtual environment cannot be moved, so it is built in place and marked when it is whole.
    with FileLock(f"{folder}.lock"), scratch("install") as home:
        if is_installed(system):
            return
        title = " ".join(wanted.pip[:1] + wanted.npm[:1])
        log.info("Installing %s for the memory %s. This happens once.", title, system.name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        # Its own variables are for running it, and often forbid downloads.
        bare = system.replace(settings=MemorySettings.model_construct(install=wanted))
        launch = Launch(bare, home / "state", home)
        network = _network_settings()
        for step in _steps(wanted, system.folder):
            launch.run(step, network, _PATIENCE_SECONDS)
        write_atomically(folder / "installed", "\n".join(_programs_files(folder)))


def _steps(wanted: Install, here: Path) -> Iterator[Sequence[str]]:
    if wanted.pip:
        yield _interpreter(wanted), "-m", "venv", "{install}"
        pins = ["--constraint", str(here / wanted.constraints)] if wanted.constraints else []
        yield "{python}", "-m", "pip", "install", "--no-compile", *pins, *wanted.pip
    if wanted.npm:
        options = "--prefix", "{install}", "--ignore-scripts", "--no-audit"
        yield "npm", "install", *options, *wanted.npm
    yield from wanted.prepare


def _programs_files(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        lasting = path.suffix not in (".pyc", ".lock", ".log") and name.isprintable()
        if lasting and path.is_file() and path.stat().st_size:
            yield name


def _network_settings() -> dict[str, str]:
    """With the files in which the user may have chosen a mirror, which the scratch home hides."""
    files = (
        ("PIP_CONFIG_FILE", "~/.config/pip/pip.conf"),
        ("PIP_CONFIG_FILE", "~/Library/Application Support/pip/pip.conf"),
        ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
    )
    paths = [(name, Path(path).expanduser()) for name, path in files]
    given = {n: v for n, v in os.environ.items() if n.upper().startswith(_NETWORK + _CERTIFICATES)}
    return {name: str(path) for name, path in paths if path.exists()} | given


def _interpreter(wanted: Install) -> str:
    """This Python, or else the first on the PATH, that is the one wanted and passes its check."""
    if not (wanted.python or wanted.python_check):
        return sys.executable
    checks, own, names = ["import ensurepip, sys"], [sys.executable], ["python3"]
    if re.fullmatch(r"3\.\d+", wanted.python or ""):
        checks.append(f"assert sys.version.startswith('{wanted.python}.')")
        names.insert(0, f"python{wanted.python}")
    elif wanted.python:
        own, names = [], [with_home(wanted.python)]
    on_path = (shutil.which(name, path=folder) for name in names for folder in os.get_exec_path())
    code = "; ".join(filter(None, [*checks, wanted.python_check]))
    for python in dict.fromkeys([*own, *filter(None, on_path)]):
        if not subprocess.run(
            [python, "-I", "-c", code], capture_output=True, env=scrubbed(Path(os.devnull))
        ).returncode:
            return str(Path(python).absolute())
    check = f" and can run `{wanted.python_check}`" if wanted.python_check else ""
    raise InputError(
        f"No {names[0]} on the PATH has venv{check}. Install it with its venv package, or give "
        "another Python as `python` under [install]."
    )
