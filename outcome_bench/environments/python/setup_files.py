"""Reads setup.cfg, and setup.py without running it."""

import ast
import functools

from outcome_bench.environments.parsing import Table, lines, table, text
from outcome_bench.environments.python.manifest import Manifest

_MAX_STEPS = 20_000
"""Names that are defined by each other could otherwise take for ever."""


def read_cfg(into: Manifest, file: Table) -> None:
    options = table(file, "options")
    extras = table(file, "options.extras_require") | table(file, "extras")
    folders = (line.partition("=") for line in lines(options, "package_dir"))
    arguments = {
        "name": text(file, "metadata", "name"),
        "install_requires": _or_files(text(options, "install_requires")),
        "extras_require": {name: _or_files(value) for name, value in extras.items()},
        "entry_points": table(file, "options.entry_points") | table(file, "entry_points"),
        "package_dir": {package.strip(): folder for package, _, folder in folders},
    }
    _read(into, options | arguments)


def read_py(into: Manifest, source: str) -> None:
    _read(into, _arguments(source))


def _or_files(value: str) -> list[str]:
    if value.startswith("file:"):
        return [f"-r {file.strip()}" for file in value.removeprefix("file:").split(",")]
    return lines(value)


def _read(into: Manifest, arguments: Table) -> None:
    into.name = into.name or text(arguments, "name")
    into.python = into.python or text(arguments, "python_requires")
    into.dependencies += lines(arguments, "install_requires")
    into.add_extras(table(arguments, "extras_require"))
    into.add_group("test", lines(arguments, "tests_require"))
    into.add_entry_points(table(arguments, "entry_points"))
    into.roots += lines(arguments, "package_dir", "")
    for setting in ("write_to", "version_file"):
        into.generated += lines(arguments, "use_scm_version", setting)


@functools.lru_cache(32)
def _arguments(source: str) -> Table:
    """Of the call of `setup`."""
    try:
        module = ast.parse(source)
        values = _Values(module)
        for node in ast.walk(module):
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "setup":
                return values.keywords(node)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return {}


class _Values:
    """What expressions come to, as far as literals and names tell. The unknown is None."""

    def __init__(self, module: ast.Module) -> None:
        self._names: Table = {}
        self._steps = 0
        statements = [node for node in ast.walk(module) if isinstance(node, ast.stmt)]
        for statement in sorted(statements, key=lambda node: node.lineno):
            match statement:
                case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._names[name] = self.of(value)
                case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))], value):
                    self._names[name] = table(self._names, name) | {key: self.of(value)}
                # One that is indented has a condition, which is mostly for another platform.
                case ast.AugAssign(ast.Name(name), ast.Add(), value) if not statement.col_offset:
                    self._names[name] = self._joined(self._names.get(name), self.of(value))

    def keywords(self, call: ast.Call) -> Table:
        found: Table = {}
        for keyword in call.keywords:
            value = self.of(keyword.value)
            found |= {keyword.arg: value} if keyword.arg else table(value)
        return found

    def of(self, node: ast.expr | None) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._names.get(name)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return self._joined(*map(self.of, parts))
            case ast.Starred(inner):
                return self.of(inner)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined(self.of(left), self.of(right))
            case ast.Dict(keys, values):
                return {
                    text(self.of(k)): self.of(v) for k, v in zip(keys, values, strict=True) if k
                }
            case ast.Subscript(whole, key):
                return table(self.of(whole)).get(text(self.of(key)))
            case ast.Call(ast.Name("dict")):
                return self.keywords(node)
            case ast.Call() | ast.ListComp():  # Such as read("requirements.txt").splitlines().
                texts = (text(p.value) for p in ast.walk(node) if isinstance(p, ast.Constant))
                return [f"-r {each}" for each in texts if each.endswith((".txt", ".in"))]
        return None

    def _joined(self, *values: object) -> list[str]:
        found = [line for value in values for line in lines(value)]
        self._steps += len(found)
        return found if self._steps < _MAX_STEPS else []
