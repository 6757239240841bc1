"""Corrects the roles that files have by their names, from what a commit's code says about them.

Data that only tests read must be restored like a test, wherever it lies. A module that the code
imports is source, whatever it is called.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from outcome_bench.environments.protocol import Role, Runner
from outcome_bench.environments.tree import Tree

_CODE = re.compile(
    r"\.(pyi?|pyx|[cm]?[jt]sx?|coffee|vue|svelte|go|rs|c|h|cc|[ch]pp|cxx|hh|mm?|s|java|kts?|scala"
    r"|groovy|clj[cs]?|cs|fs|vb|swift|rb|php|p[lm]|lua|r|jl|exs?|erl|hs|mli?|dart|zig|nim|el|lisp"
    r"|scm|tcl|awk|sql|(ba|z|fi)?sh|ps1)$|(^|/)s?bin/[^./]+$",
    re.IGNORECASE,
)
_TOOLING = re.compile(r"^(docs?|examples?|samples?|scripts?|tools?|hack|ci|bench\w*|\.[^/]*)/")
_FOR_TESTS = re.compile(
    r"[._]*(\w+[-_])?(fixtures?|goldens?|snapshots?|cassettes|baselines?)([-_](files|data))?_*"
    r"|(test|expected)[-_]?(data|files|cases|inputs?|outputs?|resources|assets|vectors)|expected",
    re.IGNORECASE,
)
_SAMPLES = re.compile(r"(example|sample|case|input)s?|corpus", re.IGNORECASE)
_LOADED_UNNAMED = re.compile(r"(^|/)(templates?|views|static|public|locales?|migrations)(/|$)")
"""Frameworks look in these folders by themselves."""
_EXPECTED = re.compile(r"\.(golden|snap|ambr|expected|approved|verified)(\.\w+)?$")
_TO_COMPARE_WITH = re.compile(r"(?i)(^|[-_.])(expected|golden|fixture|snapshot)s?[-_.]")
_HELPER = re.compile(r"util|help|base|common|support|setup|lib|tool|case|fixture|mock|data")
_CHECKS = re.compile(r"\b(import|from) +(pytest|unittest)\b|\b(describe|it|test)\(\s*['\"`]")
_ASSERTS = re.compile(r"(?i)assert|expect|should|check|fail")

_IMPORTING = "import|require|include|source|use|mod|load|from"
_IMPORT = re.compile(
    rf"(?m)^[ \t#]*(?:pub |export .*)?(?:(?:{_IMPORTING}|require_\w+)\b|\. ).*"
    r"|(?:\b(?:require|import|import_module) *\(|\} *from\b).*|^\s*\w+,$"
)
_OF_PATHS = "/|path|dir|folder|root|file|open|read|load|join|glob|resource|fixture|golden"
_NAMES_A_PATH = re.compile(rf"(?i){_OF_PATHS}|\w\.\w+['\"`]")
_WORTH_READING = rf"{_OF_PATHS}|{_IMPORTING}|\.[a-z0-9]+['\"`]|^ *\. "
_COMMENT = re.compile(r"\s*(#(?! *include)|//(?!go:embed)|/?\*|--)")
_PATH = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`|//go:embed (.*)|(\S+/\S*)""")


def module(path: str) -> str:
    """The name by which a file is imported."""
    return PurePosixPath(path).stem


def imported(code: str) -> set[str]:
    """Every name on the lines that import something, in any language."""
    words = {word for line in _IMPORT.findall(code) for word in re.findall(r"\w[\w.-]*", line)}
    return {name for word in words for name in (word, module(word), *word.split("."))}


def named(code: str) -> set[str]:
    """The files and folders in the paths that the code spells out."""
    lines = (line for line in code.split("\n") if _NAMES_A_PATH.search(line))
    found = (path for line in lines if not _COMMENT.match(line) for path in _PATH.findall(line))
    return {name for path in found for name in re.findall(r"[\w.@+-]+", "".join(path))}


def corrected(runner: Runner, tree: Tree) -> Runner:
    usage = _Usage(tree, runner)
    return runner.replace(
        test_data=tuple(sorted(set(usage.test_data()))) or None,
        code=tuple(sorted(usage.code())) or None,
    )


class _Said(NamedTuple):
    """By one side: the project's code, or its tests."""

    names: set[str]
    imports: set[str]


@dataclass(frozen=True)
class _Usage:
    tree: Tree
    runner: Runner

    def code(self) -> Iterator[str]:
        for path in self._with(Role.TEST):
            name, beside = module(path), posixpath.join(posixpath.dirname(path), "other")
            if self.runner.role(beside + PurePosixPath(path).suffix) is not Role.SOURCE:
                continue
            if name in self._source.imports:
                if not _CHECKS.search(self.tree.text(path)):
                    yield path
            elif name in self._tests.imports and not _HELPER.search(name):
                text = self.tree.text(path)
                if not (_CHECKS.search(text) or _ASSERTS.search(text)):
                    yield path

    def test_data(self) -> Iterator[str]:
        is_data: dict[str, bool] = {}
        for path in self._with(Role.SOURCE):
            for folder in _folders(path):
                if folder not in is_data:
                    is_data[folder] = self._is_a_folder_of_data(folder)
                if is_data[folder]:
                    yield f"{folder}/"
                    break
            else:
                yield from [path] * self._is_a_file_of_data(path)

    def _is_a_folder_of_data(self, folder: str) -> bool:
        parent, name = posixpath.split(folder)
        is_named, is_usual = name in self._tests.names, bool(_FOR_TESTS.fullmatch(name))
        if name in self._source.names:
            return False
        if folder not in self._above_code:
            return is_usual or (is_named and not self._may_be_loaded(folder))
        # The inputs of a compiler or a linter are code. So is a package that is called `snapshots`.
        return (
            (is_usual or (is_named and bool(_SAMPLES.fullmatch(name))))
            and not parent
            and folder not in self._above_tests
            and name not in self._source.imports
            and any(not path.startswith(f"{folder}/") for path in self._code)
        )

    def _is_a_file_of_data(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        if name in self._source.names:
            return False
        if _EXPECTED.search(name):
            return True
        if name not in self._tests.names or "." not in name or _CODE.search(name):
            return False
        return (
            not folder
            or folder in self._above_tests
            or bool(_TO_COMPARE_WITH.search(name))
            or self._is_read_by_tests_alone(folder)
        )

    def _is_read_by_tests_alone(self, folder: str) -> bool:
        name, source = module(folder), self._source
        is_a_package = folder in self._above_code and name in source.imports | self._tests.imports
        if is_a_package or name not in self._tests.names:
            return False
        # Code may ask for a package's data as "shop.words".
        is_known = name in source.imports or any(name in each.split(".") for each in source.names)
        return not (self._may_be_loaded(folder) and (is_known or _LOADED_UNNAMED.search(folder)))

    def _may_be_loaded(self, folder: str) -> bool:
        """A package may read the folders in it without spelling out their names."""
        parent = posixpath.dirname(folder)
        is_in_a_package = parent in self._above_code and parent not in self._above_tests
        return is_in_a_package or bool(_LOADED_UNNAMED.search(folder))

    def _with(self, role: Role) -> Iterator[str]:
        return (path for path in self._roles if self._roles[path] is role)

    @cached_property
    def _roles(self) -> dict[str, Role]:
        return {path: self.runner.role(path) for path in self.tree.paths}

    @cached_property
    def _code(self) -> set[str]:
        return {path for path in self._with(Role.SOURCE) if _CODE.search(path)}

    @cached_property
    def _above_code(self) -> set[str]:
        return {folder for path in self._code for folder in _folders(path)}

    @cached_property
    def _above_tests(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._with(Role.TEST)}

    @cached_property
    def _lines(self) -> list[tuple[str, str]]:
        return list(self.tree.lines(_WORTH_READING))

    @cached_property
    def _source(self) -> _Said:
        """Not by a script that writes the golden files anew, nor by those files themselves."""
        return self._said(
            path
            for path in self._code
            if not (_TOOLING.match(path) or _FOR_TESTS.fullmatch(path.partition("/")[0]))
        )

    @cached_property
    def _tests(self) -> _Said:
        helpers = filter(_CODE.search, self._with(Role.SUPPORT))
        ours = (path for path in helpers if not re.search(r"(^|/)(vendor/|setup\.py$)", path))
        return self._said([*self._with(Role.TEST), *ours])

    def _said(self, paths: Iterable[str]) -> _Said:
        files = set(paths)
        text = "\n".join(line for path, line in self._lines if path in files)
        return _Said(named(text), imported(text))


def _folders(path: str) -> list[str]:
    """Those that it is in, from the top."""
    return [path[:at] for at, character in enumerate(path) if character == "/"]
