"""Any other project: its corpus file says how its tests are run, or adds to what is inferred."""

import functools
import re
import shlex
from collections.abc import Sequence

from outcome_bench.corpus.sources import path_pattern
from outcome_bench.environments.protocol import REPORT, Environment, Role, Runner
from outcome_bench.environments.reports import BETWEEN
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Recipe
from outcome_bench.sandbox.packages import Packages

FOLDER = "/opt/dependencies"
"""Where `setup` runs. What it leaves there stays, read-only."""
TESTS = (
    *("test_*", "test-*", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*", "*_spec.*"),
    *("*Test.*", "*Tests.*", "*Spec.*", "*.t", "*.bats"),
)
TEST_FOLDERS = ("test/", "tests/", "Tests/", "spec/", "t/*", "__tests__/", "testdata/", "*.Tests/")
SETTINGS = (
    *("[Mm]akefile", "GNUmakefile", "*.mk", "CMakeLists.txt", "*.cmake", "meson.build", "justfile"),
    *("Cargo.toml", "build.rs", "pom.xml", "*.gradle", "*.gradle.kts", "gradlew", "mvnw", "*.sbt"),
    *("Gemfile", "Rakefile", "*.gemspec", "composer.json", "phpunit.xml*", "mix.exs", "go.mod"),
    *("*.csproj", "Directory.Build.*", "Package.swift", "package.json", "*.config.*", "*.lock"),
    *("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "*customize.py", ".*"),
)
"""What is restored besides the corpus's own `settings`."""

_HOME = "/opt/home"
_JUNIT = "/tmp/junit.xml"
_SCRIPT = re.compile(r"(?:^|[\n;&|(])\s*(?:\w+=\S*\s+)*(?:(?:ba)?sh\s+)?(?:\./)?([\w./-]+)")
_GIT = Packages(
    name="git",
    run=(
        """command -v git && exit
command -v apt-get && apt_install git && exit
command -v apk && exec apk add --no-cache git
for installer in dnf microdnf yum; do command -v $installer && exec $installer install -y git; done
echo "The image has no git, and it could not be installed. Add it to the image."; exit 1""",
    ),
)
# Tools look for their caches in the home folder, which in a trial is /tmp.
_LINK_HOME = f"""for kept in {_HOME}/* {_HOME}/.[!.]*; do
    [ ! -e "$kept" ] || [ -e "$HOME/${{kept##*/}}" ] || ln -s "$kept" "$HOME/"
done"""


class Command(Runner):
    """A shell command that writes JUnit XML."""

    name: str = "own"
    test: str
    report: str = ""
    tests: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    template: str = ""
    """Of the test to plant."""

    kinship = (r"[^\[(]*", r".*?::", "")  # Some reporters put a case's title into its class.
    cases = kinship[0]

    @property
    def by_hand(self) -> str:
        return self._command(())

    @property
    def litter(self) -> tuple[str, ...]:
        return (f"/{self.report}",) if self.report and not self.report.startswith("/") else ()

    def customary_role(self, path: str) -> Role:
        # A command that is given no files comes to no harm from a helper among them.
        usual = TESTS if "{files}" in self.test else TESTS + TEST_FOLDERS
        if _matcher(self.tests or usual).match(path):
            return Role.TEST
        restored = (*TEST_FOLDERS, *SETTINGS, *self.settings, *self.litter)
        is_support = _matcher(restored).match(path) or path in _SCRIPT.findall(self.test)
        return Role.SUPPORT if is_support else Role.SOURCE

    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        """Only what the command writes counts: not a report that a patch brought along."""
        glob = (self.report or _JUNIT).replace("**/", "*").rstrip("/")
        glob = glob if glob.startswith("/") else f"./{glob.removeprefix('./')}"
        top = re.sub(r"[^/]*[*?\[].*", "", glob)
        pattern = f"-path {shlex.quote(glob)} -o -path {shlex.quote(f'{glob}/*.xml')}"
        found = rf"find {shlex.quote(top)} -type f \( {pattern} \)"
        joined = f"""for file; do cat "$file"; printf %s '{BETWEEN}'; done"""
        clear = f"{found} -exec rm -f {{}} + 2> /dev/null"
        gather = f"{found} -exec sh -c {shlex.quote(joined)} sh {{}} + > {REPORT}"
        return f"{clear}\nsh -c {shlex.quote(self._command(files))}\n{gather}"

    def plant(self, file: str, word: str) -> str | None:
        text = shlex.quote(self.template.replace("{word}", word))
        return rf"printf '\n%s\n' {text} >> {shlex.quote(f'./{file}')}" if self.template else None

    def _command(self, files: Sequence[str]) -> str:
        safe = (f"./{file}" if file.startswith("-") else file for file in files)
        values = {"report": _JUNIT, "files": shlex.join(safe)}
        return re.sub(r"(?<!\$)\{(report|files)}", lambda found: values[found[1]], self.test)


def runner(recipe: Recipe) -> Command:
    return Command(
        test=recipe.test,
        report=recipe.report.removeprefix("./"),
        tests=recipe.tests,
        settings=recipe.settings + recipe.files,
        template=recipe.plant,
    )


def extended(inferred: Environment, recipe: Recipe, tree: Tree) -> Environment:
    """Debian's packages come first, as the inferred ones may need them to build."""
    env = inferred.env | recipe.env
    layers = [_GIT] if recipe.image or recipe.dockerfile else []
    layers += [Packages(apt=recipe.apt)] if recipe.apt else []
    layers += [*inferred.layers, *([_installing(recipe, tree, env)] if recipe.setup else [])]
    return Environment(
        image=recipe.image or inferred.image,
        dockerfile=recipe.dockerfile,
        layers=tuple(layers),
        env=env,
        on_start="\n".join(filter(None, [inferred.on_start, recipe.setup and _LINK_HOME])),
    )


def _installing(recipe: Recipe, tree: Tree, env: dict[str, str]) -> Packages:
    paths = filter(_matcher(recipe.files).match, tree.paths)
    variables = shlex.join(f"{name}={value}" for name, value in sorted(env.items()))
    return Packages(
        name="the corpus's setup",
        files={f"{FOLDER}/{path}": tree.text(path) for path in paths},
        run=(
            f"mkdir -p {FOLDER} {_HOME}",
            f"cd {FOLDER} && env HOME={_HOME} {variables} /bin/sh -ec {shlex.quote(recipe.setup)}",
            f"chmod -R a+rX {FOLDER} {_HOME}",
        ),
    )


@functools.lru_cache(64)
def _matcher(globs: tuple[str, ...]) -> re.Pattern[str]:
    """As for a corpus's `exclude`, where a star also crosses folders. So `**/` may be none."""
    both = {form for glob in globs for form in (glob, glob.replace("**/", ""))}
    return re.compile("|".join(map(path_pattern, sorted(both))) or "(?!)")
