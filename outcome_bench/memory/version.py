"""What decides how a memory behaves, so that no snapshot and no run outlives a change to it."""

import json
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from outcome_bench.base.files import cache, file_sha256, scratch, tree_sha256
from outcome_bench.base.parsing import leaves
from outcome_bench.base.record import digest
from outcome_bench.corpus.history.locate import uncommitted_state
from outcome_bench.errors import InputError
from outcome_bench.memory.launch import Launch, filled, install_folder, passed_variables
from outcome_bench.memory.plugins import parts as plugin_parts
from outcome_bench.memory.python import WORKER
from outcome_bench.memory.recall import RecallMemory
from outcome_bench.memory.references import files_at, is_code, reached
from outcome_bench.memory.secrets import without_secrets
from outcome_bench.memory.system import MemorySystem

log = logging.getLogger(__name__)

_NOT_ABOUT_FILES = {"reduced", "install", "store_paths", "pass_env", "secrets"}


class Version:
    """An installed memory, as it is now."""

    def __init__(self, system: MemorySystem) -> None:
        self._system, settings = system, system.settings
        self.code = code = Code([], [], {}, None, []) if settings.builtin else _code_of(system)
        self.files = self._hashed_files()
        """What it reads, as far as its settings and its code show."""
        packages: Any = list(code.environment.get("packages", ()))
        self.code_sha256 = digest(packages, *map(tree_sha256, code.sources))[:12]
        self._pins = settings.install.pip[:1] + settings.install.npm[:1] if settings.install else ()
        # A server's script may import code that no package and no argument shows.
        is_packaged = bool(code.environment) and not (code.scripts or "PYTHONPATH" in settings.env)
        self.known = bool(
            settings.builtin
            or settings.python
            or (self._pins or settings.version or code.declared or is_packaged)
        )
        """If not, a change to the memory could go unseen, so runs must not share its snapshots."""

    @property
    def visible(self) -> bool:
        """Whether any of its code can be seen. Of a server at a URL, or behind npx, none can."""
        return self.known or any(map(is_code, self.files))

    @property
    def text(self) -> str:
        """For a reader."""
        if self._system.settings.builtin:
            return f"built in, store {RecallMemory.version}"
        code = self.code
        names = [*self._pins, *filter(None, [code.version]), *code.environment.get("names", ())]
        changed = any((state := uncommitted_state(path)) and state[1] for path in code.sources)
        return " ".join([*names, f"code {self.code_sha256}", *["(uncommitted changes)"] * changed])

    @property
    def parts(self) -> dict[str, str]:
        """Each thing that can change it, but for the arm file, by a name that a reader knows."""
        system, parts, from_source = self._system, {}, []
        for path, sha256 in self.files.items():
            name = path.relative_to(system.folder) if path.is_relative_to(system.folder) else path
            parts[f"the file {name}"] = sha256[:16]
        variables = without_secrets(passed_variables(system), system.settings.secrets)
        for name, value in variables.items():
            parts[f"the variable {name}"] = digest(value)[:16]
        for package in self.code.environment.get("packages", ()):
            if not (release := re.fullmatch(r"([\w.-]+)==(\S+)", package)):
                from_source.append(package)
            elif release[1] != "outcome-bench":
                parts[f"the package {release[1]}"] = release[2]
        if any(from_source):
            parts["a package that was installed from source"] = digest(*from_source)[:16]
        if system.settings.install:
            parts["its installation"] = install_folder(system).name
        return parts

    def snapshot_key(self, run: str = "") -> str:
        """Without keys and search settings, so that changing them costs no ingestion.

        `run` tells runs apart.
        """
        settings = self._system.settings
        if settings.builtin:  # They store alike, and differ only in what they recall.
            return digest(self.text, settings.episodes)
        given = self._system.filling
        parts: Any = self.parts
        return digest(
            without_secrets(given, settings.secrets) if settings.relocatable else given,
            parts,
            # A server that cannot be restored is filled once, by whichever command comes first.
            run if self._system.isolated and not self.known else "",
        )

    @contextmanager
    def at_work(self, *, briefly: bool) -> Iterator[None]:
        """Learn which files it writes, such as a log: those are no part of what it is.

        Over a long time, the user may edit a file too. Then only a new one is taken for its own.
        """
        try:
            yield
        finally:
            for path, sha256 in self._hashed_files().items():
                before = self.files.get(path)
                written = sha256 != before if briefly else before is None
                if written and not is_code(path) and path not in self.code.declared:
                    _output_note(path).touch()
                    self.files.pop(path, None)
                    log.info(
                        "%s changed while %s ran, so it is taken for that memory's output. If the "
                        "memory only reads it, name it in the arm file's `source`.",
                        *(path, self._system.name),
                    )

    def _hashed_files(self) -> dict[Path, str]:
        code = self.code
        found = {file for source in code.sources for file in files_at(source)}
        if not code.declared:
            found = reached(found, code.words, self._system.folder)
        outputs = set(cache("outputs").iterdir())
        read = (
            path for path in found if path in code.declared or _output_note(path) not in outputs
        )
        return {path: file_sha256(path) for path in sorted(read) if path.stat().st_size}


def own_files(system: MemorySystem) -> list[Path]:
    """What a memory needs from its folder, which may hold a whole repository besides."""
    if system.settings.plugin:
        return plugin_parts.own_files(system)
    named = re.findall(r'\{here\}/([^"]+)', system.settings.model_dump_json())
    pins = system.settings.install.constraints if system.settings.install else None
    version = Version(system)
    paths = [*version.code.sources, *filter(is_code, version.files)]
    paths += (system.folder / name for name in filter(None, [*named, pins]))
    return sorted({path for path in paths if path.exists() and _is_below(path, system.folder)})


def _is_below(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts


def _output_note(path: Path) -> Path:
    return cache("outputs") / digest(str(path))[:24]


class Code(NamedTuple):
    declared: list[Path]
    scripts: list[Path]
    environment: dict[str, list[str]]
    version: str | None
    words: list[str]
    """Every text of its settings and variables that could name a file."""

    @property
    def sources(self) -> list[Path]:
        return [*self.declared, *map(Path, self.environment.get("sources", ())), *self.scripts]


def _code_of(system: MemorySystem) -> Code:
    settings = system.settings
    with scratch("version") as home:
        launch = Launch(system, home / "state", home)
        declared = [system.folder / path for path in filled(settings.source, launch.placeholders)]
        if missing := [path for path in declared if not path.exists()]:
            raise InputError(
                f"The memory {system.name} names the source {missing[0]}, which is not there."
            )
        command = filled(settings.mcp.command or (), launch.placeholders) if settings.mcp else []
        scripts = [path for path in map(Path, command[1:]) if path.is_absolute() and path.is_file()]
        version = launch.redacted(filled(settings.version or "", launch.placeholders))
        environment = _python_environment(launch, command)
        return Code(declared, scripts, environment, version, _words(system))


def _words(system: MemorySystem) -> list[str]:
    """A memory runs in a scratch folder, so it can be given a file only by an absolute path."""
    settings = system.settings
    given = settings.model_dump(mode="json", exclude=_NOT_ABOUT_FILES, exclude_defaults=True)
    values = leaves([given, without_secrets(passed_variables(system), settings.secrets)])
    texts = [value for value in values if isinstance(value, str)]
    pieces = [piece for text in texts for piece in (text, *re.split(r"[\s=,;:]", text))]
    paths = filter(os.path.isabs, filled(pieces, {"here": str(system.folder)}))
    return [*paths, *(module for flag, module in pairwise(texts) if flag == "-m")]


def _python_environment(launch: Launch, command: list[str]) -> dict[str, list[str]]:
    """The packages and editable sources of the Python that runs the memory, if one does."""
    answer = launch.home / "environment.json"
    if python := launch.system.settings.python:
        launch.run(
            [python.interpreter, str(WORKER), "describe", str(answer), "{here}", python.name]
        )
    elif command and (program := shutil.which(command[0], path=launch.env.get("PATH"))):
        beside = Path(program).with_name("python")
        if beside.exists() and (beside.parent.parent / "pyvenv.cfg").exists():
            launch.run([str(beside), str(WORKER), "describe", str(answer)])
    described: dict[str, list[str]] = json.loads(answer.read_text()) if answer.exists() else {}
    return described


class PluginVersion(Version):
    """Its arm file decides, with what that installs and its own files."""

    def __init__(self, system: MemorySystem) -> None:
        install = plugin_parts.plugin_of(system).install
        self._system, self.known = system, True
        self.code = Code([], [], {}, system.settings.version, [])
        self.files = {path: file_sha256(path) for path in plugin_parts.own_files(system)}
        self._pins = install.pip[:1] + install.npm[:1]
        self.code_sha256 = digest(*self.files.values())[:12]

    @contextmanager
    def at_work(self, *, briefly: bool) -> Iterator[None]:
        """It works on copies, so none of its files is its output."""
        yield


def version_of(system: MemorySystem) -> Version:
    return PluginVersion(system) if system.settings.plugin else Version(system)
