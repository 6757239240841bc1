"""Chooses the version of Python, and tells which requirements apply to it."""

from datetime import date

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet

DEBIANS = "3.11.2"
"""The shipped image's. Any other is named by its minor version alone."""
OLDEST = 8
_NEWEST = 15
_NEW_IN = {9: date(2020, 10, 1), 10: date(2021, 10, 1), 11: date(2022, 10, 1)}


def chosen(supported: str, day: date) -> str:
    """Debian's if the project allows it and is not older. Otherwise, the nearest that does."""
    usual = max((minor for minor, since in _NEW_IN.items() if since <= day), default=OLDEST)
    try:
        allowed = SpecifierSet(supported)
    except ValueError:
        allowed = SpecifierSet()
    minors = [
        minor
        for minor in range(OLDEST, _NEWEST + 1)
        if any(f"3.{minor}.{patch}" in allowed for patch in range(30))
    ]
    minor = min(minors, key=lambda minor: abs(minor - usual), default=usual)
    return DEBIANS if DEBIANS.startswith(f"3.{minor}.") and DEBIANS in allowed else f"3.{minor}"


def minor_of(python: str) -> int:
    return int(python.split(".")[1])


def applies(marker: Marker | str | None, python: str) -> bool:
    """On Linux, with either usual processor: the answer is the same on every machine."""
    full = python if python == DEBIANS else f"{python}.99"
    facts = {
        "python_version": f"3.{minor_of(python)}",
        "python_full_version": full,
        "implementation_version": full,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_release": "6",
        "platform_version": "",
    }
    try:
        return not marker or any(
            Marker(str(marker)).evaluate(facts | {"platform_machine": machine})
            for machine in ("x86_64", "aarch64")
        )
    except (ValueError, KeyError, RecursionError):
        return True
