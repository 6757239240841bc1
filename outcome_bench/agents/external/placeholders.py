"""Fills in {name} in an agent's file. What is filled in is never read for placeholders again."""

import json
import re
from collections.abc import Iterable, Mapping

_PLACEHOLDER = re.compile(r"\{(\{[a-z_:]+\})\}|(?<!\$)\{([a-z_]+)(:json)?\}")


def filled(text: str, values: Mapping[str, str]) -> str:
    """{name:json} gives a quoted string, for JSON, TOML or YAML. {{name}} gives {name}."""

    def value(found: re.Match[str]) -> str:
        literal, name, quoted = found.groups()
        if literal:
            return literal
        return _quoted(values[name]) if quoted else values[name]

    return _PLACEHOLDER.sub(value, text)


def require_known(texts: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for _, name, _ in (found for text in texts for found in _PLACEHOLDER.findall(text)):
        if name and name not in known:
            raise ValueError(
                f"{{{name}}} stands for nothing here. Write {{{{{name}}}}} for that text, or use "
                + ", ".join(f"{{{each}}}" for each in known)
            )


def _quoted(text: str) -> str:
    """JSON's own escapes split a character such as an emoji in two, which TOML and YAML refuse."""
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]",
        lambda found: f"\\u{ord(found[0]):04x}",
        json.dumps(text, ensure_ascii=False),
    )
