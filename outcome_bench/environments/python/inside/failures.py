"""Words a failure for someone who cannot see the test: the statement that failed, and why."""

from __future__ import annotations

import ast
import functools
import re
import textwrap
import traceback
from pathlib import Path

ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
_NOISE = re.compile(
    r"\x1b\[[\d;]*m|(?s:\n\s*Full diff:.*)|\n *(\? .*)?(?=\n|$)|/tmp/pytest-of-\w+/pytest-\d+/"
)
_EXPECTS = re.compile(r"\s*with .*(raises|warns|assertRaises\w*)\(")
_WRAPPERS = ("CollectError", "ConftestImportFailure")
_LINES, _WIDTH, _STATEMENT_LINES = 14, 700, 8


def described(error: BaseException, root: str, file: str) -> str:
    while type(error).__name__ in _WRAPPERS and (inner := error.__cause__ or error.__context__):
        error = inner
    said = "".join(traceback.format_exception_only(type(error), error)).strip()
    said = re.sub(r"^(AssertionError: (?=assert )|(_pytest\.outcomes|builtins)\.)", "", said)
    if type(error).__name__ == "FixtureLookupError":
        said = f"fixture {getattr(error, 'argname', '')!r} not found"
    lines = _NOISE.sub("", ADDRESS.sub("", said)).replace(f"{root}/", "").split("\n")
    lines = [_cut(line) for line in lines[:_LINES]] + ["..."] * (len(lines) > _LINES)
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == f"{root}/{file}"
    ]
    return "\n".join([*(_statement(*frames[-1]) if frames else []), *lines])


def _cut(line: str) -> str:
    half = _WIDTH // 2
    return line if len(line) <= _WIDTH else f"{line[:half]} ... {line[-half:]}"


@functools.lru_cache(4)
def _parsed(path: str) -> tuple[list[str], list[ast.stmt]]:
    source = Path(path).read_bytes()
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    return source.decode(errors="replace").split("\n"), statements


def _statement(path: str, line: int) -> list[str]:
    try:
        source, statements = _parsed(path)
        around = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
        # A `with` that expects an exception says more than the call inside it.
        expecting = (each for each in around if _EXPECTS.match(source[each.lineno - 1]))
        node = next(expecting, around[-1])
    except Exception:  # The test may have left the disk faked, or the file changed.
        return []
    is_block = hasattr(node, "body") and not isinstance(node, ast.With)
    lines = source[node.lineno - 1 : node.lineno if is_block else node.end_lineno]
    shown = textwrap.dedent("\n".join(lines)).splitlines()
    shown = shown[:_STATEMENT_LINES] + ["..."] * (len(shown) > _STATEMENT_LINES)
    return [f"> {_cut(each)}" for each in shown]
