"""What a plugin brings into a container: files from beside its arm file, and layers of the image."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from outcome_bench.base.files import read_text
from outcome_bench.base.parsing import leaves
from outcome_bench.errors import InputError
from outcome_bench.memory.plugins.settings import Plugin
from outcome_bench.memory.system import MemorySystem
from outcome_bench.sandbox.packages import Packages

MAX_OWN_BYTES = 50 << 20

_NAMED = re.compile(r"""(?<=["'])\{here\}/([^"'\n]+)(?=["'])|\{here\}/([^\s"';|&<>():]+)""")
_WHILE_INSTALLING = "/opt/arm"
_LEFT_BEHIND = (".git", "__pycache__")


def plugin_of(system: MemorySystem) -> Plugin:
    assert system.settings.plugin
    return system.settings.plugin


def folder_of(plugin: Plugin) -> str | None:
    """With its placeholder: a plain name is beside the arm file."""
    if plugin.folder is None or plugin.folder.startswith(("{here}", "{install}")):
        return plugin.folder
    return f"{{here}}/{plugin.folder}"


def own_files(system: MemorySystem) -> list[Path]:
    """What it names with {here} or in `source`. Hidden files count, since manifests are hidden."""
    plugin = plugin_of(system)
    given = plugin.model_dump(mode="json", exclude={"folder"})
    names = [*_named(given), *system.settings.source, *filter(None, [plugin.install.constraints])]
    if plugin.folder is not None and not plugin.folder.startswith("{install}"):
        names.append(plugin.folder)
    files, size = set[Path](), 0
    for file in (file for name in names for file in _files_at(_beside(system, name))):
        size += 0 if file in files else file.stat().st_size
        files.add(file)
        if size > MAX_OWN_BYTES:
            raise InputError(
                f"The files of {system.name} are over {MAX_OWN_BYTES >> 20} MB. "
                "Install the large ones under [plugin.install]."
            )
    return sorted(files)


def layer(system: MemorySystem) -> Packages:
    install = plugin_of(system).install
    named = {name: _beside(system, name) for name in _named(list(install.run))}
    files = {
        f"{_WHILE_INSTALLING}/{file.relative_to(system.folder)}": read_text(file)
        for path in named.values()
        for file in _files_at(path)
    }
    return install.replace(
        constraints=install.constraints and read_text(_beside(system, install.constraints)),
        files=install.files | files,
        run=tuple(
            command.replace("{here}", _WHILE_INSTALLING).replace("{install}", '"$INSTALL"')
            for command in install.run
        ),
    )


def _named(settings: object) -> list[str]:
    texts = (value for value in leaves(settings) if isinstance(value, str))
    return [quoted or bare for text in texts for quoted, bare in _NAMED.findall(text)]


def _beside(system: MemorySystem, name: str) -> Path:
    relative = Path(os.path.normpath(name.removeprefix("{here}").removeprefix("/") or "."))
    path = system.folder / relative
    if ".." in relative.parts or name.startswith(("/", "~")) or not path.exists():
        raise InputError(
            f"The memory {system.name} names {name}, which is not in {system.folder}. "
            "Keep a plugin's files beside its arm file, or below it."
        )
    return path


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for top, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name not in _LEFT_BEHIND]
        yield from filter(Path.is_file, (Path(top, name) for name in names))
