"""The layer with a project's dependencies, and the links to it from a checkout.

npm installs them for every project. A lock file, whoever wrote it, settles the project's own
dependencies. Theirs are as of the half year. So an update deep in a lock file makes no new image.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import Any

from outcome_bench.environments.javascript import locks
from outcome_bench.environments.javascript.manifests import MANIFEST, Manifest
from outcome_bench.environments.javascript.node import NODE_BIN
from outcome_bench.environments.parsing import table
from outcome_bench.environments.programs import program
from outcome_bench.environments.tree import Tree
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.sandbox.packages import Packages

DEPENDENCIES = "/opt/dependencies"
"""Laid out as the repository is, but with only node_modules in it."""

_NOT_FOR_TESTS = re.compile(
    r"""(.*[/@-])?(eslint|tslint|prettier|stylelint|markdownlint|commitlint|commitizen|oxlint|oxfmt
        |biomejs|dprint|cspell|jshint|jscs|husky|typedoc|semantic-release|release-it|size-limit
        |changesets|docusaurus|vitepress|vuepress|storybook|stryker-mutator|cypress|karma)([/-].*)?
    |(neo|semi|ts-)?standard|standard-version|xo|snazzy|lint-staged|pre-commit|simple-git-hooks
    |lefthook|knip|publint|tsd|tstyche|dtslint|flow-bin|@arethetypeswrong/cli|remark-(cli|preset-.*)
    |nyc|c8|istanbul|coveralls|codecov(\.io)?|@vitest/(coverage-.*|ui)
    |jsdoc|jsdoc-to-markdown|documentation|docsify-cli|doctoc|gh-pages|auto-changelog
    |conventional-changelog.*|np|bumpp|changelogen|lerna|turbo|nx|nodemon|npm|pnpm|yarn
    |npm-check-updates|benchmark|tinybench|mitata|autocannon|zuul|airtap""",
    re.VERBOSE,
)
_IN_A_FOLDER = re.compile(r"(?:file:|link:|portal:|(?=\.\.?(?:/|$)))(.*)")
_PEERS_SINCE = 2021
"""From then on, npm installed the peers of a dependency."""


def layer(tree: Tree, packages: Sequence[Manifest]) -> Packages:
    root = packages[0]
    own = _own(packages)
    manifests = {package.folder: _needs(tree, root, package, own) for package in packages}
    manifests[root.folder] |= {
        "workspaces": [posixpath.relpath(f"/{p.folder}", f"/{root.folder}") for p in packages[1:]],
        "overrides": _overrides(root, manifests[root.folder]),
    }
    files = {
        posixpath.join(folder, MANIFEST): _json({"name": f"checkout-{number}"} | manifest)
        for number, (folder, manifest) in enumerate(manifests.items())
    }
    before, peers = _of_its_time(tree, packages)
    files |= {
        "install": program("javascript/scripts/install-dependencies.sh"),
        "disown.cjs": program("javascript/scripts/disown.cjs"),
        "own.json": _json(own),
    }
    return Packages(
        name=f"the dependencies of {root.name or 'the project'}",
        files={f"{DEPENDENCIES}/{path}": text for path, text in files.items()},
        run=(
            f"cd {shlex.quote(posixpath.join(DEPENDENCIES, root.folder))} && "
            f"PATH={NODE_BIN}:$PATH {DEPENDENCIES}/install {before} {peers}",
        ),
    )


def imports(tree: Tree, packages: Sequence[Manifest], package: Manifest) -> dict[str, Packages]:
    root, own = packages[0], _own(packages)
    wanted = {name: wish for name, wish in package.texts("dependencies").items() if name not in own}
    before, peers = _of_its_time(tree, packages)
    install = (
        f"cd {shlex.quote(posixpath.join(DEPENDENCIES, root.folder))} && PATH={NODE_BIN}:$PATH "
        f"npm_config_{peers.lstrip('-').replace('-', '_')}=true {DEPENDENCIES}/install {before}"
    )
    named = map("@".join, locks.locked(tree, root, package, wanted).items())
    return {name: Packages(name=name, run=(f"{install} {shlex.quote(name)}",)) for name in named}


def _of_its_time(tree: Tree, packages: Sequence[Manifest]) -> tuple[str, str]:
    """The day before which versions are taken, and npm's option for peers."""
    files = [package.path(MANIFEST) for package in packages]
    changed = tree.last_changed([*files, *map(packages[0].path, locks.READERS)])
    before = f"{changed.year}-07-01" if changed.month < 7 else f"{changed.year + 1}-01-01"
    return before, "--force" if changed.year >= _PEERS_SINCE else "--legacy-peer-deps"


def on_start(packages: Sequence[Manifest]) -> str:
    """A link for each module, in a real folder, since tools keep their caches in node_modules."""
    folders = shlex.join(package.path("node_modules") for package in packages)
    return (
        f'for to in {folders}; do from="{DEPENDENCIES}/$to"; [ -d "$from" ] || continue\n'
        'mkdir -p "./$to"; find "$from" -mindepth 1 -maxdepth 1 -exec ln -st "./$to" {} + || true\n'
        "done"
    )


def _own(packages: Sequence[Manifest]) -> dict[str, str]:
    """The modules that are in the repository, and their places in a container."""
    folders = {
        name: package.path(found[1])
        for package in packages
        for kind in ("dependencies", "devDependencies")
        for name, wish in package.texts(kind).items()
        if (found := _IN_A_FOLDER.match(wish))
    } | {package.name: package.folder for package in packages}
    return {
        name: posixpath.normpath(posixpath.join(WORKSPACE, folder))
        for name, folder in folders.items()
        if re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", name)
    }


def _needs(tree: Tree, root: Manifest, package: Manifest, own: dict[str, str]) -> dict[str, Any]:
    peers = package.texts("peerDependencies")
    # A plugin for a linter is tested with that linter.
    subjects = set(re.findall("eslint|prettier|stylelint|remark", " ".join([package.name, *peers])))
    tools = {
        name: wish
        for name, wish in package.texts("devDependencies").items()
        if name in peers or not _NOT_FOR_TESTS.fullmatch(name) or any(s in name for s in subjects)
    }
    optional = package.texts("optionalDependencies")
    wanted = {
        n: w for n, w in peers.items() if n not in table(package.fields, "peerDependenciesMeta")
    }
    wanted |= package.texts("dependencies") | tools | optional
    wanted = {n: w for n, w in wanted.items() if n not in own and not w.startswith("workspace:")}
    wanted = locks.locked(tree, root, package, wanted)
    # A tool from some repository or address may be gone, and tests seldom need it.
    spare = {*optional, *(n for n, w in tools.items() if "/" in w and not w.startswith("npm:"))}
    return {
        "dependencies": {name: wish for name, wish in wanted.items() if name not in spare},
        "optionalDependencies": {name: wish for name, wish in wanted.items() if name in spare},
    }


def _overrides(root: Manifest, needs: dict[str, Any]) -> dict[str, str]:
    """Those that hold everywhere. npm refuses one for a dependency of the project itself."""
    pnpm = Manifest(root.folder, table(root.fields, "pnpm"))
    given = root.texts("resolutions") | pnpm.texts("overrides") | root.texts("overrides")
    return {
        name: wish
        for name, wish in given.items()
        if re.fullmatch(r"(@[\w.-]+/)?[\w.-]+", name)
        and re.match(r"[\d^~<>]|npm:.+@", wish)
        and not any(name in names for names in needs.values())
        and not _NOT_FOR_TESTS.fullmatch(name)
    }


def _json(fields: dict[str, Any]) -> str:
    return json.dumps({k: value for k, value in fields.items() if value}, indent=1, sort_keys=True)
