"""What a memory's processes are given: their placeholders and their environment."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outcome_bench.base.files import cache, read_text
from outcome_bench.base.processes import scrubbed, stop, tail, tethered
from outcome_bench.base.record import digest
from outcome_bench.errors import InputError
from outcome_bench.memory.protocol import MemoryFailure
from outcome_bench.memory.secrets import without_secrets
from outcome_bench.memory.system import MemorySystem

_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ANONYMIZED_TELEMETRY": "False",
}
_PROGRAMS = ("bin", "node_modules/.bin")
_SHORTEST_SECRET = 8
_PRIVATE = re.compile("KEY|TOKEN|SECRET|PASS|URL|DSN")


def filled(template: Any, values: Mapping[str, str]) -> Any:
    """`template` with each known {name} replaced, in one pass, so that values stay data."""
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)
    if isinstance(template, dict):
        return {key: filled(item, values) for key, item in template.items()}
    if isinstance(template, list | tuple):
        return [filled(item, values) for item in template]
    return template


def install_folder(system: MemorySystem) -> Path:
    install = system.settings.install
    if not install:
        return cache("installs") / "nothing"
    pins = read_text(system.folder / install.constraints) if install.constraints else ""
    return (
        cache("installs").resolve()
        / digest(install.model_dump(mode="json", exclude_defaults=True), pins)[:16]
    )


def passed_variables(system: MemorySystem) -> dict[str, str]:
    """The variables that `pass_env` names. One that a placeholder needs must be set."""
    passed = {name: os.environ[name] for name in system.settings.pass_env if name in os.environ}
    for name in re.findall(r"\{env\.(\w+)\}", system.settings.model_dump_json()):
        if name not in passed:
            advice = "Set it" if name in system.settings.pass_env else "Add it to pass_env"
            raise InputError(f"The memory {system.name} needs the variable {name}. {advice}.")
    return passed


@dataclass(frozen=True)
class Launch:
    system: MemorySystem
    state: Path
    home: Path
    """A scratch folder, which also holds the log."""
    now: str = ""

    @property
    def log(self) -> Path:
        return self.home / "memory.log"

    @property
    def placeholders(self) -> dict[str, str]:
        install = install_folder(self.system)
        has_python = self.system.settings.install and self.system.settings.install.pip
        return {
            "state": str(self.state),
            "home": str(self.home),
            "here": str(self.system.folder),
            "install": str(install),
            "python": str(install / "bin/python") if has_python else sys.executable,
            "now": self.now,
        } | {f"env.{name}": value for name, value in passed_variables(self.system).items()}

    @property
    def env(self) -> dict[str, str]:
        own: dict[str, str] = filled(self.system.settings.env, self.placeholders)
        env = scrubbed(self.home) | _NO_TELEMETRY | passed_variables(self.system) | own
        if self.system.settings.install and "PATH" not in own:
            programs = (str(install_folder(self.system) / name) for name in _PROGRAMS)
            env["PATH"] = os.pathsep.join([*programs, env.get("PATH", os.defpath)])
        return env

    def command(self, words: Sequence[str], **more: str) -> list[str]:
        return tethered(filled(words, self.placeholders | more))

    def run(
        self,
        words: Sequence[str],
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
        **more: str,
    ) -> None:
        """Run one of the memory's own commands to its end."""
        program = Path(filled(words[0], self.placeholders)).name
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                self.command(words, **more),
                env=self.env | dict(env or {}),
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            process.wait(seconds or self.system.settings.ingest_seconds)
        except subprocess.TimeoutExpired:
            raise self.failure(f"`{program}` did not finish in time") from None
        finally:
            stop(process)
        if process.returncode:
            raise self.failure(f"`{program}` ended with status {process.returncode}")

    def failure(self, reason: str) -> MemoryFailure:
        log = tail(self.log) if self.log.exists() else ""
        said = f"{self.system.name}: {reason}" + (f"\nThe end of its log:\n{log}" if log else "")
        return MemoryFailure(self.redacted(said))

    def redacted(self, text: str) -> str:
        """Passed variables are often keys, and what a memory says is stored in transcripts."""
        for name, value in passed_variables(self.system).items():
            # Hiding too much costs little, so this asks less than telling a key from a setting.
            private = without_secrets(value, self.system.settings.secrets, name) != value
            if len(value) >= _SHORTEST_SECRET and (private or _PRIVATE.search(name.upper())):
                text = text.replace(value, f"[{name}]")
        return text
