"""Infers a JavaScript project's environment and runner from a commit's files."""

from collections.abc import Iterator, Sequence
from functools import partial

from outcome_bench.environments.javascript import arguments, dependencies, manifests, node, settings
from outcome_bench.environments.javascript.commands import Call, bare, calls
from outcome_bench.environments.javascript.manifests import MANIFEST, Manifest
from outcome_bench.environments.javascript.roles import customary
from outcome_bench.environments.javascript.runners import TOOLS, JavaScriptRunner
from outcome_bench.environments.protocol import Environment, Project, Role
from outcome_bench.environments.tree import Tree

_BY_DEPENDENCY = ("vitest", "jest", "mocha")
_TESTS_READ = 3


def javascript(tree: Tree, changed: Sequence[str]) -> Project | None:
    tests = [path for path in changed if customary(path, "") is Role.TEST]
    folders = (
        folder for path in (*tests, *changed, MANIFEST) for folder in manifests.above(tree, path)
    )
    for folder in dict.fromkeys(folders):
        package = manifests.read(tree, folder)
        if found := list(_calls(tree, package, tests)):
            runner = _runner(
                tree, package, max(found, key=lambda call: _names(call, package, tests))
            )
            packages = manifests.workspace(tree, package)
            layers = node.layers(node.release(tree, packages, TOOLS[runner.name].oldest_node))
            environment = Environment(
                layers=(*layers, dependencies.layer(tree, packages)),
                on_start=dependencies.on_start(packages),
            )
            imports = partial(dependencies.imports, tree, packages, package)
            return Project(environment, runner, imports)
    return None


def _calls(tree: Tree, package: Manifest, tests: Sequence[str]) -> Iterator[Call]:
    """Those in its scripts, or else a plain call of a runner that it depends on or imports."""
    if scripted := list(calls(package.texts("scripts"))):
        yield from scripted
        return
    needed = package.texts("dependencies") | package.texts("devDependencies")
    yield from (Call(name) for name in _BY_DEPENDENCY if name in needed)
    if package.fields and any("node:test" in tree.text(path) for path in tests[:_TESTS_READ]):
        yield Call("node")


def _names(call: Call, package: Manifest, tests: Sequence[str]) -> bool:
    """Whether a call seems to run one of `tests`. One that names no file runs them all."""
    kept, filters = arguments.sorted_out(call)
    words = filters if call.program != "mocha" else [w for w in kept if not w.startswith("-")]
    places = [package.path(bare(word)) for word in words]
    globs = [*places, *(f"{place}/**" for place in places)]
    return not places or any(manifests.matches(test, globs) for test in tests)


def _runner(tree: Tree, package: Manifest, call: Call) -> JavaScriptRunner:
    kept, filters = arguments.sorted_out(call)
    return JavaScriptRunner(
        name=call.program,
        folder=package.folder,
        variables=call.variables,
        node_options=call.node_options,
        arguments=kept,
        filters=filters,
        builds=call.builds,
        loaded=settings.loaded(tree, package, call),
        test_globs=settings.test_globs(tree, package, call),
    )
