"""`go test`, through the program in programs/runner."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from outcome_bench.environments.go.environment import RUNNER
from outcome_bench.environments.go.layout import UNSEEN
from outcome_bench.environments.protocol import REPORT, TEST_SECONDS, Role, Runner

_SUPPORT = re.compile(
    r"""(^|/)(
        go\.(mod|sum|work|work\.sum|env)$ | \.git(attributes|modules)$ | [^/]*\.(golden|snap)$
        | (vendor|testdata|tests?|_*(test-?)?fixtures?|mocks?|__snapshots__|\.snapshots)/
        | test_?(util|helper|lib|support|tool)s?/
        | internal/(.*/)?(assert|require|testing|testenv|(?!(la|at|con|pro)test/)\w+test)/
    )""",
    re.VERBOSE,
)
_PACKAGE_CLAUSE = r"s,^package +([[:alnum:]_]+)[[:space:]]*(/[/*].*|;.*)?$,package \1,p"


class GoTest(Runner):
    name: str = "go"
    folder: str = "."
    """Of the module whose tests are run."""
    borrowed: tuple[str, ...] = ()
    """Folders with other people's modules, which a `replace` line names."""
    made_up: bool = False
    """Whether go.mod comes from the environment."""

    cases = r"(.*?::)?[^/]*"
    kinship = (cases,)
    can_leave_out = True

    @property
    def by_hand(self) -> str:
        return f"go {'' if self.folder == '.' else f'-C {shlex.quote(self.folder)} '}test ./..."

    @property
    def litter(self) -> tuple[str, ...]:
        return ("*.test", *["/go.mod"] * self.made_up)

    def customary_role(self, path: str) -> Role:
        if any(path.startswith(f"{folder}/") for folder in self.borrowed):
            return Role.SUPPORT
        if path.endswith("_test.go"):
            is_ours = self.folder == "." or path.startswith(f"{self.folder}/")
            return Role.TEST if is_ours and not UNSEEN.search(path) else Role.SUPPORT
        return Role.SUPPORT if _SUPPORT.search(path) else Role.SOURCE

    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        """A file is run with the rest of its package, since they are built together."""
        folders = {posixpath.relpath(posixpath.dirname(file) or ".", self.folder) for file in files}
        packages = shlex.join(sorted(f"./{folder}" for folder in folders) or ["./..."])
        run = (
            f"root=$PWD; cd ./{shlex.quote(self.folder)} && "
            f'exec {RUNNER} {REPORT} {TEST_SECONDS} "$root" {packages}'
        )
        return "\n".join([*_skipping(left_out), run])

    def plant(self, file: str, word: str) -> str:
        beside = shlex.quote(posixpath.join(".", posixpath.dirname(file), f"{word}_test.go"))
        test = f'import "testing"\nfunc TestA{word}(t *testing.T) {{ t.Error("wrong") }}'
        return (
            f"sed -nE '{_PACKAGE_CLAUSE}' ./{shlex.quote(file)} | head -n 1 > {beside}\n"
            f"echo '{test}' >> {beside}"
        )


def _skipping(tests: Sequence[str]) -> Iterator[str]:
    """Commands that make tests skip themselves. A subtest cannot be left out alone."""
    names = defaultdict(list)
    for folder, _, name in (test.rpartition("::") for test in tests):
        if name.isidentifier():
            names[folder].append(name)
    for folder, skipped in names.items():
        edit = rf"s/^func ({'|'.join(skipped)})\((\w+) \*testing\.T\) *\{{/& \2.SkipNow();/"
        yield f"sed -i -E {shlex.quote(edit)} {shlex.quote(f'./{folder}')}/*_test.go"
