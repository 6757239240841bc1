"""What decides how a plugin behaves: its arm file, what it installs, and its own files."""

from collections.abc import Iterator
from contextlib import contextmanager

from outcome_bench.base.files import file_sha256
from outcome_bench.base.record import digest
from outcome_bench.memory.plugins import parts
from outcome_bench.memory.system import MemorySystem
from outcome_bench.memory.version import Code, Version


class PluginVersion(Version):
    def __init__(self, system: MemorySystem) -> None:
        install = parts.plugin_of(system).install
        self._system, self.known = system, True
        self.code = Code([], [], {}, system.settings.version, [])
        self.files = {path: file_sha256(path) for path in parts.own_files(system)}
        self._pins = install.pip[:1] + install.npm[:1]
        self.code_sha256 = digest(*self.files.values())[:12]

    @contextmanager
    def at_work(self, *, briefly: bool) -> Iterator[None]:
        """It works on copies, so none of its files is its output."""
        yield


def version_of(system: MemorySystem) -> Version:
    return PluginVersion(system) if system.settings.plugin else Version(system)
