"""Regular expressions and globs whose time is linear in the text, so that none can hang a run."""

import functools
import re
from collections.abc import Callable, Sequence

from pydantic_core import SchemaError, SchemaValidator, core_schema

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_PIECE = re.compile(r"\*\*/?|\[!?[\w.-]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)


@functools.cache
def finder(pattern: str) -> Callable[[str], bool]:
    """Tells whether a line has a match. Raises ValueError, with the reason, for a bad pattern."""
    try:  # pydantic brings Rust's regex, which never backtracks.
        schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        raise ValueError(re.split(r"[Ee]rror: ", str(error))[-1].rstrip(".")) from None


def literal(text: str) -> str:
    return re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", text)


def is_among(path: str, globs: Sequence[str]) -> bool:
    """As in .gitignore, the last glob that matches decides, and `!` before one leaves a path out."""
    for glob in reversed(globs):
        if finder(_of_glob(glob.removeprefix("!")))(path):
            return not glob.startswith("!")
    return False


def only(path: str) -> str:
    """A glob for just this file. A character that would be a wildcard stands for any one."""
    return "/" + re.sub(r"[*\[{\\]", "?", path)


@functools.cache
def _of_glob(glob: str) -> str:
    """One with a slash inside starts at the top. A folder stands for all that it holds."""
    start = "^" if "/" in glob.rstrip("/") else "(?:^|/)"
    end = "/" if glob.endswith("/") else "(?:/|$)"
    return start + _translated(glob.removeprefix("./").strip("/")) + end


def _translated(glob: str) -> str:
    def piece(text: str) -> str:
        if len(text) > 1 and text[0] == "[":
            return text.replace("[!", "[^/", 1)
        if len(text) > 1 and text[0] == "{":
            return f"(?:{'|'.join(map(_translated, text[1:-1].split(',')))})"
        return _WILDCARDS.get(text) or literal(text)

    return "".join(map(piece, _PIECE.findall(glob)))
