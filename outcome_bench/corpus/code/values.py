"""Evaluates a literal as any of the supported languages spells it, without `eval`."""

import ast
import math
import operator
import re
import threading
import warnings
from collections.abc import Callable
from typing import Any

from outcome_bench.base.text import well_formed

Value = bool | int | float | str

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_BITWISE: dict[type, Callable[[Any, Any], Any]] = {
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
}
_SUFFIXED = re.compile(
    r"\b(0x[\da-f_]+|0[bo][\d_]+|\d[\d_]*\.?\d*(?:e[-+]?\d+)?)"
    r"(?:[ul]{1,3}|[fdn]|[uif](?:\d+|size))?(?!\w)",
    re.I,
)
_MAX_LENGTH = 200
_MAX_EXPONENT = 256
_FILTERS = threading.Lock()
"""Warning filters belong to the whole process, so two threads would undo each other's."""


def evaluate(text: str, *, leading_zero_is_octal: bool = True) -> Value | None:
    """The value of a number, string or boolean, or of arithmetic on numbers; else None.

    Whatever two languages would evaluate differently is None too.
    """
    text = text.strip()
    if not text or len(text) > _MAX_LENGTH:
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"`[^`$\\]*`", text):
        return text[1:-1]
    if not re.search("['\"]", text):
        text = _SUFFIXED.sub(lambda found: _plain(found[1], leading_zero_is_octal), text)
    try:
        value = _value(_parsed(text))
        if isinstance(value, str):
            return value if well_formed(value) == value else None
        return value if isinstance(value, int | float) and math.isfinite(value) else None
    except (SyntaxError, ValueError, TypeError, ArithmeticError, LookupError, Warning):
        return None


def same(one: object, other: object) -> bool:
    """Equality under which 1 is 1.0, but not true."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _parsed(text: str) -> ast.expr:
    """What Python only warns of, such as an unknown escape, is an error here."""
    with _FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("error", module="<literal>")
        return ast.parse(text, "<literal>", "eval").body


def _plain(number: str, leading_zero_is_octal: bool) -> str:
    if re.fullmatch(r"0\d+", number):
        return f"0o{number}" if leading_zero_is_octal else str(int(number))
    return number.rstrip("_")


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return +_value(operand)
        case ast.BinOp(left, op, right) if _precedence_is_universal(node):
            a, b = _value(left), _value(right)
            if isinstance(a, str) or isinstance(b, str):
                raise ValueError
            if (
                isinstance(op, ast.Pow | ast.LShift)
                and max(abs(b), math.log2(abs(a) or 1)) > _MAX_EXPONENT
            ):
                raise ValueError
            if isinstance(op, ast.Div) and isinstance(a, int) and isinstance(b, int) and a % b:
                raise ValueError  # C truncates where Python does not.
            return (_ARITHMETIC | _BITWISE)[type(op)](a, b)
    raise ValueError


def _precedence_is_universal(node: ast.BinOp) -> bool:
    """Languages rank bitwise operators differently: `1<<4 - 1` is 15 in Go and 8 in C."""
    bare = [
        child
        for child in (node.left, node.right)
        if isinstance(child, ast.BinOp)
        and (child.col_offset == node.col_offset or child.end_col_offset == node.end_col_offset)
    ]
    operators = {type(each.op) for each in (node, *bare)}
    return len(operators) == 1 or operators.isdisjoint(_BITWISE)
