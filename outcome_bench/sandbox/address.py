"""Where the user's engine is, by the rules of the `docker` command.

The SDK has other rules: it verifies no certificate where only DOCKER_CERT_PATH is set, uses no TLS
for a context without a client's key, and takes the default engine for a context that is missing.
"""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from outcome_bench.errors import InputError

_USUAL_SOCKET = "unix:///var/run/docker.sock"


class Tls(NamedTuple):
    folder: Path
    """Holds the authority, ca.pem, and the client's cert.pem and key.pem, as far as they exist."""
    verifies: bool


class Address(NamedTuple):
    url: str
    origin: str = ""
    """What named it, unless it is the usual one."""
    tls: Tls | None = None

    def __str__(self) -> str:
        url = re.sub("(?<=://)[^/]*@", "", self.url)
        return f"{url} (from {self.origin})" if self.origin else url


def find_address() -> Address:
    """DOCKER_HOST, else DOCKER_CONTEXT, else the current context, else the usual socket."""
    settings = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
    if url := os.environ.get("DOCKER_HOST", "").strip():
        return Address(_completed(url), "DOCKER_HOST", _tls_by_variables(settings))
    name = os.environ.get("DOCKER_CONTEXT") or _current_context(settings)
    return Address(_USUAL_SOCKET) if name == "default" else _of_context(settings, name)


def _completed(url: str) -> str:
    if url == "unix://":
        return _USUAL_SOCKET
    return url if "://" in url else f"tcp://{url}"


def _tls_by_variables(settings: Path) -> Tls | None:
    verifies = bool(os.environ.get("DOCKER_TLS_VERIFY"))
    if not (verifies or os.environ.get("DOCKER_TLS")):
        return None
    return Tls(Path(os.environ.get("DOCKER_CERT_PATH") or settings), verifies)


def _current_context(settings: Path) -> str:
    try:
        return str(_read(settings / "config.json").get("currentContext") or "default")
    except (OSError, ValueError, AttributeError):  # `docker` goes on without the file, too.
        return "default"


def _of_context(settings: Path, name: str) -> Address:
    key = hashlib.sha256(os.fsencode(name)).hexdigest()
    file = settings / "contexts/meta" / key / "meta.json"
    try:
        endpoint = _read(file)["Endpoints"]["docker"]
        url, skips = _completed(endpoint["Host"]), bool(endpoint.get("SkipTLSVerify"))
    except (OSError, ValueError, LookupError, TypeError) as error:
        absent = isinstance(error, FileNotFoundError)
        problem = "does not exist" if absent else f"cannot be read from {file}"
        raise InputError(
            f"The Docker context {name!r} {problem}. "
            "Choose another with `docker context use` or DOCKER_CONTEXT, or use --sandbox host."
        ) from None
    folder = settings / "contexts/tls" / key / "docker"
    tls = Tls(folder, not skips) if skips or any(folder.glob("*.pem")) else None
    return Address(url, f"the Docker context {name!r}", tls)


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())
