"""The files that a memory's code and settings name, and those that these name in turn."""

import ast
import functools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from outcome_bench.base.files import cache
from outcome_bench.base.text import decode

_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs")
_LONGEST_CODE = 1 << 20
_WORD = re.compile(r"""[\w.~@+/-]*\.\w+|(?<=["'`])[\w.~@+/-]+(?=["'`])""")
_NOT_FILES = ("/proc/", "/sys/", "/dev/")
_NOT_A_MEMORYS = ("pyvenv.cfg", "trials.jsonl", "tasks.jsonl")
"""A folder with one of these is a Python environment, or a run."""


def is_code(path: Path) -> bool:
    return path.suffix in _CODE or os.access(path, os.X_OK)


def files_at(path: Path) -> Iterator[Path]:
    """The file, or the files of the folder, without what is hidden or derived."""
    if path.is_file():
        yield path
    for top, folders, names in os.walk(path):
        folders[:] = [name for name in folders if _may_be_a_memorys(Path(top, name))]
        yield from filter(Path.is_file, (Path(top, n) for n in names if not n.startswith(".")))


def reached(start: Iterable[Path], words: Iterable[str], folder: Path) -> set[Path]:
    """`start`, what `words` name from `folder`, and all that the code among those names."""
    words = list(words)
    roots = [folder, *_folders(words, [folder])]
    queue, found = [*start, *_named(words, roots), *_modules(words, roots[1:])], set[Path]()
    while queue:
        path = Path(os.path.normpath(queue.pop()))
        if path not in found:
            found.add(path)
            if is_code(path) and (status := path.stat()).st_size <= _LONGEST_CODE:
                modules, texts = _mentions(path, status.st_mtime_ns)
                near = [path.parent, *roots]
                near += _folders(texts, near[:1])
                queue += [*_named(texts, near), *_modules(modules, near)]
    return found


@functools.lru_cache(10_000)
def _mentions(path: Path, modified: int) -> tuple[set[str], set[str]]:
    """The Python modules that a file imports anywhere, and the texts that could be paths."""
    source = path.read_bytes()
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        texts = set(_WORD.findall(decode(source)))
        return set(), texts | {text.lstrip("/") for text in texts} | {"package-lock.json"}
    modules = set()
    for node in nodes:
        match node:
            case ast.Import(names):
                modules |= {alias.name for alias in names}
            case ast.ImportFrom(module, names):
                modules |= {module} if module else {alias.name for alias in names}
            case ast.Call(function, [ast.Constant(str(name)), *_]) if "import" in ast.dump(
                function
            ):
                modules.add(name)
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return modules, {text for text in constants if isinstance(text, str) and "\n" not in text}


def _paths(texts: Iterable[str], roots: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each root, with each place that a text could mean there."""
    texts = [text for text in texts if 0 < len(text) < 250 and text.isprintable()]
    for root in dict.fromkeys(roots):
        for text in texts:
            # Path.expanduser would raise for the name of a user who does not exist.
            path = os.path.normpath(root / os.path.expanduser(text))  # noqa: PTH111
            if not f"{path}/".startswith(_NOT_FILES):
                yield root, Path(path)
                if text.startswith(("./", "../")):  # JavaScript may leave out the extension.
                    yield from ((root, Path(path + end)) for end in (".js", ".ts", "/index.js"))


def _folders(texts: Iterable[str], roots: Iterable[Path]) -> list[Path]:
    found = (path for _, path in _paths(texts, roots) if os.path.isdir(path))  # noqa: PTH112
    return [path for path in found if path != path.parent and _may_be_a_memorys(path)]


def _named(texts: Iterable[str], roots: list[Path]) -> Iterator[Path]:
    """A folder counts whole only if it is inside the first root: any other could be /usr."""
    ours = cache()
    for _, path in _paths(texts, roots):
        if os.access(path, os.R_OK) and not path.is_relative_to(ours):
            inside = roots[0] in path.parents and not (path / ".git").exists()
            if path.is_file() or (inside and _may_be_a_memorys(path)):
                yield from files_at(path)


def _modules(names: Iterable[str], roots: list[Path]) -> Iterator[Path]:
    tops = {top for name in names if (top := name.partition(".")[0]).isidentifier()}
    for _, path in _paths(tops, roots):
        yield from files_at(path.with_suffix(".py"))
        if _may_be_a_memorys(path) and any(path.glob("*.py")):
            yield from files_at(path)


def _may_be_a_memorys(folder: Path) -> bool:
    return not (
        folder.name.startswith(".")
        or folder.name in ("__pycache__", "node_modules")
        or folder == cache()
        or any(os.access(folder / name, os.F_OK) for name in _NOT_A_MEMORYS)
    )
