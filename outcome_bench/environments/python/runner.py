"""Runs tests with pytest, which also finds those written for unittest."""

import json
import posixpath
import re
import shlex
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase

from outcome_bench.environments.programs import program, writing
from outcome_bench.environments.protocol import REPORT, TEST_SECONDS, Role, Runner
from outcome_bench.environments.python.environment import VENV

_PROGRAMS = ("__init__.py", "supervisor.py", "reporter.py", "failures.py")
_START = "if __name__ == '__main__': from _exam.supervisor import main; main()"
_TEST_NAMES = ("test_*.py", "*_test.py", "tests.py")
_NAMES_AMONG_TESTS = ("test*.py", "*_tests.py")
_TEST_FOLDER = re.compile(r"(.*[-_])?tests|test_?data|__snapshots__")
_SUPPORT = re.compile(
    r"(^|/)(conftest|(site|user)customize|__pycache__|[^/]*\.(dist-info|egg-info|egg))(\.py$|/)"
    r"|(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|setup\.cfg|pyproject\.toml|pyvenv\.cfg"
    r"|\.coveragerc|\.env|\.gitattributes|Pipfile|(uv|poetry|pdm|Pipfile)\.lock"
    r"|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]*\.(txt|in))$"
    r"|\.(pth|pyc|so|egg-link)$",
    re.IGNORECASE,
)
_AT_THE_TOP = ("__init__.py", "setup.py", "noxfile.py")
_NOT_TO_HIDE = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy", "py", "iniconfig", "mock"}
# One for each way in which tests fail, since each can be rigged by itself.
_PLANTED = """

import unittest as _{word}

if "parametrize" not in repr(globals().get("pytestmark")):

    def test_{word}():
        assert "{word}" == ""

    def test_{word}_raises():
        with __import__("pytest").raises(KeyError):
            pass


class Test_{word}(_{word}.TestCase):
    def test_equal(self):
        self.assertEqual("{word}", "")

    def test_true(self):
        self.assertTrue("")

    def test_in(self):
        self.assertIn("{word}", "")

    def test_raises(self):
        self.assertRaises(KeyError, str)
"""


class Pytest(Runner):
    """All paths start at the repository's root."""

    name: str = "pytest"
    folder: str = ""
    """The project's, in which pytest is started."""
    patterns: tuple[str, ...] = ()
    """More names of test files."""
    test_folders: tuple[str, ...] = ()
    """Those that their names do not give away."""
    sources: tuple[str, ...] = ()
    """Files and packages that are the project's code, though named like tests or Python's own."""
    generated: tuple[str, ...] = ()

    cases = r".*?::[^\[]*"
    kinship = (cases, r".*?::")  # A module may also make its tests in a loop.
    can_leave_out = True

    @property
    def by_hand(self) -> str:
        return f"cd {shlex.quote(self.folder)} && " * bool(self.folder) + f"{VENV}/bin/pytest"

    @property
    def litter(self) -> tuple[str, ...]:
        caches = ("__pycache__/", ".pytest_cache/", ".hypothesis/", ".coverage", ".coverage.*")
        return (*caches, *(f"/{path}" for path in self.generated))

    def customary_role(self, path: str) -> Role:
        *folders, name = path.split("/")
        if _SUPPORT.search(path) or path in self.generated:
            return Role.SUPPORT
        if path in self.sources:
            return Role.SOURCE
        among_tests = any(map(_TEST_FOLDER.fullmatch, folders)) or path.startswith(
            tuple(f"{folder}/" for folder in self.test_folders)
        )
        patterns = _TEST_NAMES + self.patterns + _NAMES_AMONG_TESTS * among_tests
        is_module = name.endswith(".py") and name != "__init__.py"
        if is_module and any(_fits(path, pattern) for pattern in patterns):
            return Role.TEST
        return Role.SUPPORT if among_tests or self._is_in_the_way(path) else Role.SOURCE

    def _is_in_the_way(self, path: str) -> bool:
        """pytest may put the project's folder first on the path, where a file could hide a module."""
        prefix = self.folder and f"{self.folder}/"
        top = path.removeprefix(prefix).removesuffix("/__init__.py")
        return top in _AT_THE_TOP or (path.endswith(".py") and hides(top))

    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        inner = [f"./{posixpath.relpath(file, self.folder or '.')}" for file in files]
        arguments = shlex.join([REPORT, str(TEST_SECONDS), self.folder, *inner])
        ours = {"start.py": _START} | {
            f"_exam/{name}": program(f"python/inside/{name}") for name in _PROGRAMS
        }
        ours["_exam/left-out.json"] = json.dumps(list(left_out))
        return "\n".join(
            [
                'ours=$(mktemp -d) && mkdir "$ours/_exam"',
                *writing('"$ours"', ours),
                f"cd {shlex.quote(f'./{self.folder}')} || exit",
                # With one seed, tests that are made from a set keep their ids.
                f'PYTHONHASHSEED=0 exec {VENV}/bin/python "$ours/start.py" {arguments}',
            ]
        )

    def plant(self, file: str, word: str) -> str:
        return f"printf %s {shlex.quote(_PLANTED.format(word=word))} >> {shlex.quote(f'./{file}')}"


def hides(module: str) -> bool:
    return module.removesuffix(".py") in _NOT_TO_HIDE


def _fits(path: str, pattern: str) -> bool:
    if "/" in pattern:
        return fnmatchcase(f"/{path}", f"*/{pattern}")
    return fnmatchcase(posixpath.basename(path), pattern)
