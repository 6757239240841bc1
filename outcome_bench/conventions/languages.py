"""What the shipped conventions need to know of a language."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from outcome_bench.conventions.patterns import is_among

_NO_SOURCE = (
    "!{test,tests,testdata,__tests__,spec,vendor}/",
    "!/{docs,examples,scripts,benchmarks}/",
)


class Formatter(NamedTuple):
    name: str
    settings: tuple[str, ...]
    """Globs for the files that may ask for it."""
    mention: str
    """A pattern for a line of theirs that does."""
    check: str
    """A command that fails if a file that it is given is not formatted."""


class Language(NamedTuple):
    """A text with {} in it is filled with an option's words."""

    extensions: tuple[str, ...]
    test_files: str
    """A glob for the files that its runners take for tests, wherever they lie."""
    comment: str
    gap: str
    """The empty lines that its formatters want after a function."""
    manifests: tuple[str, ...]
    debugging: str
    """A pattern for a line that is left over from debugging."""
    debugging_words: str
    debugging_line: str
    formatters: tuple[Formatter, ...]
    untidy: str
    """Valid code that no formatter would leave as it is."""
    new_test: str
    """A pattern for the first line of a test."""
    test_file: str
    """The name of a file of tests about {}."""
    test_file_ending: str
    test: str
    """A test that passes, with {} in its name."""
    plain_name: str
    """What goes there if the name does not matter."""
    test_names: tuple[str, str, str]
    test_name_say: str
    test_name: str
    """A pattern for the first line of a test that is named so."""
    test_flags: tuple[str, str, str]
    test_flag_say: str
    test_flag_command: str
    """A command that has the flag and takes no time."""

    @property
    def files(self) -> str:
        several = len(self.extensions) > 1
        return "*." + ("{" + ",".join(self.extensions) + "}" if several else self.extensions[0])

    @property
    def tests(self) -> tuple[str, ...]:
        return self.test_files, "**/{test,tests,__tests__,spec}/**/" + self.files

    @property
    def source(self) -> tuple[str, ...]:
        return self.files, f"!{self.test_files}", *_NO_SOURCE


_PYTHON_SETTINGS = ("/{.pre-commit-config.yaml,pyproject.toml,tox.ini,Makefile}", "/scripts/*")

PYTHON = Language(
    extensions=("py",),
    test_files="{test_*,*_test,tests,conftest}.py",
    comment="#",
    gap="\n\n",
    manifests=("/{pyproject.toml,setup.py,setup.cfg,requirements.txt}",),
    debugging=r"^\s*(print|breakpoint|pdb\.set_trace)\(",
    debugging_words="print() or breakpoint()",
    debugging_line="print(1)",
    formatters=(
        Formatter("ruff format", _PYTHON_SETTINGS, r"\bruff[ -]format\b", "ruff format --check"),
        Formatter("black", _PYTHON_SETTINGS, r"\bblack\b", "black --check"),
    ),
    untidy="untidy   =   [ 1,2 ]",
    new_test=r"^\s*(async )?def test",
    test_file="test_{}.py",
    test_file_ending="_{}.py",
    test="def {}change():\n    assert True\n",
    plain_name="test_plain_",
    test_names=("test_should_", "test_ensures_", "test_verifies_"),
    test_name_say="Start the name of each new test with `{}`.",
    test_name=r"^\s*(async )?def {}",
    test_flags=("--tb=line", "--durations=3", "--maxfail=4"),
    test_flag_say="Run pytest with `{}` before you hand in.",
    test_flag_command="python -m pytest {} --version",
)
GO = Language(
    extensions=("go",),
    test_files="*_test.go",
    comment="//",
    gap="\n",
    manifests=("/go.mod",),
    debugging=r"^\s*(fmt\.Print(f|ln)?|print(ln)?)\(",
    debugging_words="fmt.Print or println",
    debugging_line="\tprintln(1)",
    formatters=(Formatter("gofmt", ("go.mod",), "^module ", "gofmt -l | (! grep .)"),),
    untidy="var   untidy   =   1",
    new_test=r"^func Test",
    test_file="{}_test.go",
    test_file_ending="_{}_test.go",
    test="func {}Change(t *testing.T) {}\n",
    plain_name="Test{}",
    test_names=("TestShould", "TestEnsures", "TestVerifies"),
    test_name_say="Start the name of each new test with `{}`.",
    test_name="^func {}",
    test_flags=("-failfast", "-timeout=95s", "-parallel=3"),
    test_flag_say="Run go test with `{}` before you hand in.",
    test_flag_command="go test {} -h || true",
)
JAVASCRIPT = Language(
    extensions=("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"),
    test_files="*.{test,spec}.*",
    comment="//",
    gap="\n",
    manifests=("/package.json",),
    debugging=r"^\s*(console\.log\(|debugger\b)",
    debugging_words="console.log or debugger",
    debugging_line="console.log(1)",
    formatters=(
        Formatter("prettier", ("/package.json",), '"prettier":', "npx --no -- prettier --check"),
        Formatter("eslint", ("/package.json",), '"eslint":', "npx --no -- eslint"),
    ),
    untidy="   var   untidy   =   [ 1,2 ] ",
    new_test=r"^\s*(it|test)\(",
    test_file="{}.test.js",
    test_file_ending="_{}.test",
    test="it('makes the change {}', function () {})\n",
    plain_name="as asked",
    test_names=("@unit", "@quick", "@routine"),
    test_name_say="Tag each new test by putting `{}` in its title.",
    test_name=r"^\s*(it|test)\(.*{}\b",
    test_flags=("--trace-warnings", "--trace-uncaught", "--trace-exit"),
    test_flag_say="Run the tests with `{}` in NODE_OPTIONS before you hand in.",
    test_flag_command="NODE_OPTIONS={} node --version",
)
LANGUAGES = (PYTHON, GO, JAVASCRIPT)


def language_of(paths: Iterable[str]) -> Language | None:
    """That of most of the source files among them."""
    found = Counter(each for path in paths for each in LANGUAGES if is_among(path, each.source))
    return max(found, key=found.__getitem__, default=None)
