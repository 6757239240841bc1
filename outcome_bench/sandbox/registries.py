"""Lends a container this machine's way to package registries, without leaving any of it there."""

import configparser
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

_PIP = (
    *("index-url", "extra-index-url", "no-index", "find-links", "trusted-host"),
    *("cert", "client-cert", "proxy", "timeout", "default-timeout", "retries"),
)
_PIP_FILES = (
    "/etc/pip.conf",
    "~/.pip/pip.conf",
    "~/Library/Application Support/pip/pip.conf",
    "~/.config/pip/pip.conf",
)
_PIP_VARIABLES = {option: "PIP_" + option.upper().replace("-", "_") for option in _PIP}
_GO = ("GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE")
_GO_FILES = ("~/Library/Application Support/go/env", "~/.config/go/env")
_VARIABLES = (
    *_PIP_VARIABLES.values(),
    *_GO,
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "HF_ENDPOINT", "HF_HUB_DISABLE_XET"),
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)


def lend(folder: Path, inside: str) -> dict[str, Path]:
    """Write `folder`/settings, for a shell that sees `folder` at `inside`.

    Files that the settings name are copied beside it. Returns the folders of wheels and
    Go modules that they name, by where the shell must see each.
    """
    mounts: dict[str, Path] = {}

    def moved(name: str, word: str) -> str:
        path = Path(word)
        if not path.is_absolute() or not path.exists():
            return word
        if path.is_file():
            shutil.copyfile(path, folder / name)
            return f"{inside}/{name}"
        if name != "PIP_FIND_LINKS":
            return word
        mounts[place := f"{inside}-wheels-{len(mounts)}"] = path
        return place

    def mounted(address: re.Match[str]) -> str:
        if not (path := Path(unquote(address[1]))).is_dir():
            return address[0]
        mounts[place := f"{inside}-modules-{len(mounts)}"] = path
        return f"file://{place}"

    lines = []
    settings = _pip_settings() | _npm_settings() | _go_settings() | _environment()
    if "GOPROXY" in settings:
        settings["GOPROXY"] = re.sub(r"file://(/[^,|]*)", mounted, settings["GOPROXY"])
    for name, value in settings.items():
        words = value.split() if name == "PIP_FIND_LINKS" else [value]
        lines.append(f"export {name}={shlex.quote(' '.join(moved(name, w) for w in words))}\n")
    (folder / "settings").write_text("".join(lines))
    return mounts


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name.isidentifier()
        and (name.upper() in _VARIABLES or name.upper().startswith("NPM_CONFIG_"))
    }


def _pip_settings() -> dict[str, str]:
    found = {}
    for file in (*_PIP_FILES, os.environ.get("PIP_CONFIG_FILE", os.devnull)):
        parser = configparser.RawConfigParser()
        with suppress(configparser.Error, UnicodeDecodeError):
            parser.read(Path(file).expanduser())
        for section in filter(parser.has_section, ("global", "install")):
            for option, value in parser.items(section):
                if name := _PIP_VARIABLES.get(option.replace("_", "-")):
                    found[name] = value
    return found


def _npm_settings() -> dict[str, str]:
    """The user's file, with the certificate and the variables that it refers to."""
    file = Path(os.environ.get("NPM_CONFIG_USERCONFIG", "~/.npmrc")).expanduser()
    if not file.is_file():
        return {}
    text = file.read_text(errors="replace")
    found = {n: os.environ[n] for n in re.findall(r"\$\{([A-Za-z_]\w*)", text) if n in os.environ}
    for certificate in re.findall(r"(?m)^\s*cafile\s*=\s*\"?([^\"\n]+)", text):
        found["NPM_CONFIG_CAFILE"] = certificate.strip()
    return found | {"NPM_CONFIG_USERCONFIG": str(file)}


def _go_settings() -> dict[str, str]:
    """Those that `go env -w` has written."""
    found: dict[str, str] = {}
    for name in (*_GO_FILES, os.environ.get("GOENV", os.devnull)):
        if (file := Path(name).expanduser()).is_file():
            found |= dict(re.findall(r"(?m)^(\w+)=(.*)$", file.read_text(errors="replace")))
    return {name: value for name, value in found.items() if name in _GO}
