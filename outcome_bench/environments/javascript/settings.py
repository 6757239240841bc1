"""Finds the files that a runner's settings name: those it loads first, and its tests."""

import json
import re
from collections.abc import Iterator

from outcome_bench.environments.javascript.commands import Call, bare
from outcome_bench.environments.javascript.manifests import Manifest
from outcome_bench.environments.tree import Tree

_FILES = re.compile(
    r"(\.mocharc|\.babelrc|(jest|vitest|vite|babel)(\.[\w-]+)*\.(config|workspace))(\.\w+)?"
    r"|test/mocha\.opts"
)
_LOADING = (
    "require|r|import|loader|experimental-loader|file|config|c|opts|ui|extends|env-file|preset"
    r"|setupFiles\w*|setupTestFrameworkScriptFile|global-?[sS]etup|globalTeardown|test-global-setup"
    "|testEnvironment|environment|testRunner|runner|resolver|snapshotResolver|snapshotSerializers"
    "|testSequencer|transform|plugins|presets"
)
_REAL_SOURCE = re.compile(r"(?!.*(setup|test|jest|mocha))(src|lib|source)(/|$)", re.IGNORECASE)


def loaded(tree: Tree, package: Manifest, call: Call) -> tuple[str, ...]:
    """Without their endings. Modules count too: mocha prefers a file of the same name."""
    words = " ".join(map(bare, (*call.variables, *call.node_options, *call.arguments)))
    names = set(_options(words))
    named = (tree.text(package.path(name)) for name in sorted(names))
    for text in (*_settings(tree, package), *named):
        names |= {*_options(text), *_values(text, _LOADING)}
        names |= set(re.findall(r"""(?:from|import|require)[\s(]*['"](\.[^'"]*)""", text))
    relative = (re.sub(r"^(<rootDir>/|\./)", "", name) for name in names)
    plain = (name for name in relative if re.fullmatch(r"[\w@./-]*\w", name))
    stems = {stem(package.path(name)) for name in plain if not _REAL_SOURCE.match(name)}
    return tuple(sorted(stems))


def test_globs(tree: Tree, package: Manifest, call: Call) -> tuple[str, ...]:
    """Only those that tell tests by more than their ending, since others also match source."""
    globs = {bare(word) for word in call.arguments if not word.startswith("-")}
    for text in _settings(tree, package):
        globs |= set(_values(text, "spec|testMatch"))
    telling = (glob for glob in globs if "*" in glob and re.search("(?i)test|spec", glob))
    return tuple(sorted(package.path(glob.removeprefix("<rootDir>/")) for glob in telling))


def stem(path: str) -> str:
    return re.sub(r"(/index)?\.([cm]?[jt]sx?|json|node)$", "", path)


def _settings(tree: Tree, package: Manifest) -> Iterator[str]:
    yield json.dumps([package.fields.get(field) for field in ("mocha", "jest", "babel")])
    prefix = f"{package.folder}/" if package.folder else ""
    for path in tree.paths:
        if path.startswith(prefix) and _FILES.fullmatch(path.removeprefix(prefix)):
            yield tree.text(path)


def _options(text: str) -> list[str]:
    return re.findall(rf"""(?:^|[\s="'])--?(?:{_LOADING})[ =]+([^\s"'-][^\s"']*)""", text)


def _values(text: str, keys: str) -> Iterator[str]:
    """Of JSON, JavaScript or YAML, none of which is run."""
    value = r"""\[[^\]]*|\{[^}]*|(?:\r?\n *- .*)+|'[^']*'|"[^"]*"|.*"""
    for found in re.findall(rf"""(?<![\w-])(?:{keys})['"]?: *({value})""", text):
        quoted = re.findall(r"""['"`]([^'"`\n]+)['"`]""", found)
        yield from quoted or re.findall(r"[\w@.*][^\s,\]]*", found)
