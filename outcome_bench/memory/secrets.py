"""Tells a key, which only opens a door, from a setting, which changes what a memory does."""

import re
from collections.abc import Collection
from typing import Any

_CREDENTIAL = re.compile(
    r"(API|ACCESS|SECRET|PRIVATE)_?KEY(_ID)?$|SECRET$|PASS(WORD|WD|PHRASE)?$|CREDENTIALS?$"
    r"|(^|_)(TOKEN|AUTH|AUTHORIZATION|PAT|PWD)$"
)
_PLAIN_WORD = re.compile(r"[A-Za-z_]{1,16}|[\d.]{1,7}")
_IN_AN_ADDRESS = re.compile(
    r"(://[^/:@\s]*:)[^/\s]*(?=@)|((?:\b|_)(?:password|token|secret|(?:api_?)?key)=)[^&;\s]+", re.I
)


def is_secret(name: str, value: str, declared: Collection[str] | None) -> bool:
    """`declared` is the arm file's own list. SORT_KEY=date is a setting, and so is MAX_TOKENS."""
    if declared is not None:
        return name in declared
    name = name.upper().replace("-", "_")
    if _CREDENTIAL.search(name) and not name.endswith("BYPASS"):
        return value.lower() not in ("", "0", "1", "true", "false", "on", "off", "yes", "no")
    return name.rpartition("_")[2] == "KEY" and not _PLAIN_WORD.fullmatch(value)


def without_secrets(value: Any, declared: Collection[str] | None, name: str = "") -> Any:
    """Settings of any shape, with every key blanked, also inside an address."""
    if isinstance(value, dict):
        return {key: without_secrets(item, declared, key) for key, item in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, declared) for item in value]
    if not isinstance(value, str):
        return value
    return "*" if is_secret(name, value, declared) else _IN_AN_ADDRESS.sub(r"\1\2*", value)
