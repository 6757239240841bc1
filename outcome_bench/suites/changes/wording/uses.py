"""The names that a test's new lines use, each traced through its imports to the project's files."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes.commits.parsed import Edit
from outcome_bench.suites.changes.commits.syntax import (
    CALLS,
    MEMBERS,
    around,
    callee,
    field,
    sides,
    text,
    walk,
)
from outcome_bench.suites.changes.wording.declarations import DEFAULT
from outcome_bench.suites.changes.wording.templates import STRINGS

ANYWHERE = "*"

_PATCHERS = ("setattr", "patch", "object", "spyOn", "stub", "spy", "method")
_SCRIPTS = ("", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class How(Enum):
    FROM_A_MODULE = auto()
    AS_A_MEMBER = auto()
    AS_A_KEY = auto()
    """A keyword argument, or a key of a literal."""


class Use(NamedTuple):
    name: str
    how: How
    of: str = ""
    """The module's home, or what a key is given to."""


class _Bound(NamedTuple):
    """What an import makes a name stand for. Without a home, it is not the project's."""

    home: str | None
    name: str | None = None
    """None for the module itself."""


def home_of(path: str) -> str:
    """Where other code finds a file's names: in the file, or in Go in its folder."""
    return posixpath.dirname(path) if path.endswith(".go") else path


def uses(edit: Edit, tree: Tree) -> set[Use]:
    reader = _READERS.get(edit.language.extensions[0], _any_language)
    return {*reader(edit, tree), *keys(edit.written)}


def keys(nodes: list[Node] | Iterator[Node]) -> Iterator[Use]:
    for node in nodes:
        name = node if node.type == "shorthand_property_identifier" else None
        if node.type in ("keyword_argument", "pair", "keyed_element"):
            name = field(node, "name", "key")
        if name and (word := text(name).strip("'\"")).isidentifier():
            given_to = next(
                (n for n in around(node) if n.type in (*CALLS, "composite_literal")), None
            )
            of = callee(given_to) or re.split(r"\W", text(field(given_to, "type")))[-1]
            yield Use(word, How.AS_A_KEY, of)


def faked(edit: Edit) -> Iterator[str]:
    """What its new lines, or the Python tests that they are in, replace with a fake."""
    tests = (node for node in edit.written if node.type == "function_definition")
    for call in (*edit.written, *(node for test in tests for node in walk(test))):
        if callee(call) in _PATCHERS and (given := field(call, "arguments")):
            first = given.named_children[:2]
            if ends := [at + 1 for at, each in enumerate(first) if each.type in STRINGS]:
                yield ".".join(text(each).strip("'\"") for each in first[: ends[0]])


def _members(node: Node) -> tuple[Node, list[str]]:
    """Of `a.b.c`, the node of `a` and the names after it."""
    names: list[str] = []
    while node.type in MEMBERS and (holder := sides(node)[0]):
        names.insert(0, sides(node)[1])
        node = holder
    return node, names


def _chains(edit: Edit) -> Iterator[tuple[Node, list[str]]]:
    """Each longest `a.b.c`, and each name that stands alone."""
    for node in edit.written:
        parent = node.parent
        if parent and (parent.type in (*MEMBERS, "dotted_name") or _is_a_key(node, parent)):
            continue
        if node.type in MEMBERS or node.type.endswith("identifier"):
            yield _members(node)


def _is_a_key(node: Node, parent: Node) -> bool:
    return parent.type in ("keyword_argument", "pair") and node == field(parent, "name", "key")


def _through(bound: _Bound | None, names: list[str]) -> Iterator[Use]:
    """The uses in a chain whose start is `bound`, or else is a local value."""
    if bound and bound.home is None:
        return
    if bound and bound.home is not None:
        first, *rest = [*filter(None, [bound.name]), *names] or [DEFAULT]
        yield Use(first, How.FROM_A_MODULE, bound.home)
        names = rest
    yield from (Use(name, How.AS_A_MEMBER) for name in names)


def _any_language(edit: Edit, tree: Tree) -> Iterator[Use]:
    for node in edit.written:
        if node.type.endswith("identifier") and not node.named_children:
            yield from (
                Use(text(node), How.FROM_A_MODULE, ANYWHERE),
                Use(text(node), How.AS_A_MEMBER),
            )


def _python(edit: Edit, tree: Tree) -> Iterator[Use]:
    modules = _python_modules(tree)

    def resolved(parts: list[str]) -> Iterator[Use]:
        for end in range(len(parts), 0, -1):
            if home := modules.get(".".join(parts[:end])):
                yield from _through(_Bound(home), parts[end:])
                return

    imported: dict[str, list[str]] = {}
    starred: list[list[str]] = []
    for node in walk(edit.after):
        if node.type not in ("import_statement", "import_from_statement"):
            continue
        origin = _python_origin(text(field(node, "module_name")), edit.path)
        starred += [origin] * any(each.type == "wildcard_import" for each in node.children)
        for name in node.children_by_field_name("name"):
            parts = [*origin, *text(field(name, "name") or name).split(".")]
            if alias := text(field(name, "alias")):
                imported[alias] = parts
            else:
                imported[parts[len(origin)]] = parts[: len(origin) + 1]
            if name.start_point.row in edit.rows:
                yield from resolved(parts)
    for start, names in _chains(edit):
        if origin := imported.get(text(start), []):
            yield from resolved([*origin, *names])
            continue
        yield from _through(None, names)
        for origin in starred:
            yield from resolved([*origin, text(start)])
    for node in edit.written:  # As in mock.patch("a.b.c") and setattr(a.b, "c", …).
        if node.type == "string" and re.fullmatch(r"\w+(\.\w+)*", name_in := text(node)[1:-1]):
            holder, *rest = text(node.prev_named_sibling).split(".")
            start_of = [*imported[holder], *rest] if holder in imported else []
            if start_of or "." in name_in:
                yield from resolved([*start_of, *name_in.split(".")])


def _python_modules(tree: Tree) -> dict[str, str]:
    """Each file by every name that it could be imported under."""
    modules = {}
    for path in sorted(tree.paths, key=len, reverse=True):
        if path.endswith(".py"):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for at in range(len(parts)):
                if at == 0 or "/".join([*parts[:at], "__init__.py"]) not in tree.paths:
                    modules[".".join(parts[at:])] = path
    return modules


def _python_origin(module: str, importer: str) -> list[str]:
    dots = len(module) - len(module.lstrip("."))
    package = importer.split("/")[:-dots] if dots else []
    return [*package, *filter(None, module.split("."))]


def _go(edit: Edit, tree: Tree) -> Iterator[Use]:
    modules = {
        found[1]: posixpath.dirname(path)
        for path in tree.paths
        if posixpath.basename(path) == "go.mod"
        and (found := re.search(r'(?m)^module\s+"?([^\s"]+)', tree.text(path)))
    }
    imported: dict[str, _Bound] = {}
    for node in walk(edit.after):
        if node.type == "import_spec":
            path = text(field(node, "path"))[1:-1]
            within = (each for each in modules if f"{path}/".startswith(f"{each}/"))
            module = max(within, key=len, default=None)
            home = (modules[module] + path.removeprefix(module)).lstrip("/") if module else None
            usual = re.sub(r"^go-|\W.*", "", re.sub(r"/v\d+$", "", path).rpartition("/")[2])
            imported[text(field(node, "name")) or usual] = _Bound(home)
    own = [_Bound(home_of(edit.path)), *filter(None, [imported.get(".")])]
    for start, names in _chains(edit):
        yield from _through(imported.get(text(start)), names)
        if text(start) not in imported and text(start) not in _go_locals(start):
            for package in own:
                yield from _through(package, [text(start)])


def _go_locals(node: Node) -> set[str]:
    *_, function, _ = node, node, *around(node)
    return {
        text(name)
        for each in walk(function)
        if each.type in ("short_var_declaration", "range_clause") and (left := field(each, "left"))
        for name in left.named_children
    }


def _javascript(edit: Edit, tree: Tree) -> Iterator[Use]:
    def home(specifier: Node | None) -> str | None:
        return _script_named(text(specifier)[1:-1], edit.path, tree)

    def loaded(node: Node | None) -> _Bound | None:
        """By `require("a")` or `await import("a")`, or `require("a").b`."""
        if node and node.type == "await_expression":
            node = node.named_children[0]
        start, names = _members(node) if node else (None, [])
        if callee(start) in ("require", "import") and (given := field(start, "arguments")):
            return _Bound(home(next(iter(given.named_children), None)), next(iter(names), None))
        return None

    imported: dict[str, _Bound] = {}
    for node in walk(edit.after):
        if node.type == "import_statement":
            imported |= _bindings(node, _Bound(home(field(node, "source"))))
        elif node.type == "variable_declarator" and (bound := loaded(field(node, "value"))):
            imported |= _bindings(field(node, "name") or node, bound)
    for start, names in _chains(edit):
        yield from _through(imported.get(text(start)) or loaded(start), names)


def _bindings(pattern: Node, module: _Bound) -> dict[str, _Bound]:
    bound: dict[str, _Bound] = {}
    for node in walk(pattern):
        if node.type in ("import_specifier", "pair_pattern"):
            local = text(field(node, "alias", "value", "name"))
            bound[local] = module._replace(name=text(field(node, "name", "key")))
        elif node.type == "shorthand_property_identifier_pattern":
            bound[text(node)] = module._replace(name=text(node))
        elif node.type == "identifier":
            bound.setdefault(text(node), module)
    return bound


def _script_named(specifier: str, importer: str, tree: Tree) -> str | None:
    """What a package's own name or an alias leads to depends on its build, so it may be any file."""
    if not specifier.startswith("."):
        with suppress(ValueError, KeyError, TypeError):
            if f"{specifier}/".startswith(json.loads(tree.text("package.json"))["name"] + "/"):
                return ANYWHERE
        return ANYWHERE if specifier.startswith(("@/", "~/", "#")) else None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
    stems = (path, re.sub(r"\.[mc]?js$", "", path), posixpath.normpath(f"{path}/index"))
    files = (stem + ending for stem in stems for ending in _SCRIPTS)
    return next((file for file in files if file in tree.paths), ANYWHERE)


_READERS: dict[str, Callable[[Edit, Tree], Iterator[Use]]] = {
    ".py": _python,
    ".go": _go,
    **dict.fromkeys((".js", ".ts", ".tsx"), _javascript),
}
