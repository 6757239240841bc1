"""Reads and writes a file of conventions."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from outcome_bench.base.fields import Word, shaped
from outcome_bench.base.files import read_text
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import FORMAT, Format, Record, validated
from outcome_bench.conventions.patterns import finder, is_among
from outcome_bench.errors import InputError
from outcome_bench.records import Check, Convention, Patterns

MOST = 200

_ANY_LINES = ("a", "0", "}", " x = f(1)", "git status")
_ANY_PATHS = ("a", "b.py", "c/d/e.md")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]")
_ALWAYS_SUCCEEDS = re.compile(r"(?:^|\|\||;|\n)\s*(?:true|:|exit 0|echo\b[^;&|\n]*)[\s;]*\Z")
_ONLY_FORMATS = re.compile(r"\s*(gofmt|black|ruff format)\b(?!.*--(check|diff|exit))[^;&|\n]*\s*")


class _Entry(Check):
    name: Annotated[Word, shaped(r"\S[^\x00-\x1f]{0,59}", "give from 1 to 60 characters")]
    say: Annotated[str, StringConstraints(max_length=1000)]
    only_if_kept: bool = False


class _File(Record):
    format: Format = FORMAT
    convention: list[dict[str, object]]


def read(path: Path) -> list[Convention]:
    table = read_toml(path)
    if "conventions" in table or isinstance(table.get("convention"), dict):
        raise InputError(f"{path}: start each convention with a line [[convention]].")
    entries = validated(_File, table, path).convention
    if not 0 < len(entries) <= MOST:
        raise InputError(f"{path} has {len(entries):,} conventions. Give from 1 to {MOST}.")
    found: dict[str, Convention] = {}
    for number, given in enumerate(entries):
        entry = _entry(given, _Places(path, number))
        if entry.name in found:
            raise InputError(f"{_Places(path, number).of('name')}: {entry.name} is there twice.")
        found[entry.name] = Convention(
            name=entry.name,
            origin="own",
            say=" ".join(entry.say.split()),
            check=Check(**entry.model_dump(include=set(Check.model_fields))),
            only_if_kept=entry.only_if_kept,
        )
    return list(found.values())


def as_toml(convention: Convention) -> str:
    check = convention.check.model_dump(exclude_defaults=True)
    values = {"name": convention.name, "say": convention.say}
    for key, value in check.items():
        values |= (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    lines = (f"{key} = {_spelt(value)}\n" for key, value in values.items())
    return "".join(["[[convention]]\n", *lines, "only_if_kept = true\n" * convention.only_if_kept])


def _spelt(value: str | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return _spelt(value[0]) if len(value) == 1 else f"[{', '.join(map(_spelt, value))}]"
    if "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


class _Places:
    """Of one entry's keys. tomllib keeps no line numbers, so they are looked for in the text."""

    def __init__(self, path: Path, number: int) -> None:
        self._path, self._number = path, number

    def of(self, key: str) -> str:
        lines = read_text(self._path).split("\n")
        header = re.compile(r"\s*\[\[\s*convention\s*\]\]", re.IGNORECASE)
        starts = [*(at for at, line in enumerate(lines) if header.match(line)), len(lines)]
        if len(starts) < self._number + 2:  # They are written as one list.
            return f"{self._path}, convention {self._number + 1}"
        own = range(starts[self._number], starts[self._number + 1])
        parts = key.split(".")
        spellings = (rf"^[^#=]*\b{re.escape(each)}\s*=" for each in (key, *reversed(parts)))
        found = (at for each in spellings for at in own if key and re.search(each, lines[at]))
        return f"{self._path}, line {next(found, own.start) + 1}"


def _entry(given: dict[str, object], places: _Places) -> _Entry:
    try:
        entry = validated(_Entry, given, "")
    except InputError as error:
        raise InputError(f"{places.of(str(error).partition(':')[0])}: {error}") from None
    for key, fault in _faults(entry):
        raise InputError(f"{places.of(key)}: {key or entry.name}: {fault}.")
    return entry


def _faults(entry: _Entry) -> Iterator[tuple[str, str]]:
    if not entry.say.strip():
        yield "say", "it is empty. Write what a reviewer would say"
    yield from (("paths", fault) for fault in _of_globs(entry.paths))
    for side, patterns in (("require", entry.require), ("forbid", entry.forbid)):
        yield from ((f"{side}.{key}", fault) for key, fault in _of_patterns(patterns))
    yield from _foregone(entry)


def _of_globs(globs: Iterable[str]) -> Iterator[str]:
    globs = list(globs)
    for glob in globs:
        if not glob.strip("!./ ") or ".." in glob.split("/") or re.search(r"\\|^[~^]|\$$", glob):
            yield f"no file of a repository can match {glob!r}. Write a glob, such as src/**/*.py"
        try:
            is_among("", [glob])
        except ValueError as why:
            yield f"{glob!r} is no glob ({why})"
    if globs and all(glob.startswith("!") for glob in globs):
        yield 'it only leaves files out, so none is left. Put "*" first'


def _of_patterns(patterns: Patterns) -> Iterator[tuple[str, str]]:
    yield from (("path", fault) for fault in _of_globs(patterns.path))
    for key in ("added", "command", "unless"):
        if (pattern := getattr(patterns, key)) is not None and (fault := _of_pattern(pattern)):
            yield key, fault
    if patterns.unless and not (patterns.added or patterns.command):
        yield "unless", "it makes an exception to `added` or `command`, so give one of those"
    if patterns.unless and patterns.unless in (patterns.added, patterns.command):
        yield "unless", "it excepts every line that would match"
    if patterns.unless and all(map(finder(patterns.unless), _ANY_LINES)):
        yield "unless", "it excepts every line"


def _of_pattern(pattern: str) -> str | None:
    if not pattern:
        return "it is empty"
    if "\b" in pattern:
        return r"in double quotes, \b is a backspace. Put the pattern in single quotes"
    try:
        finder(pattern)
    except ValueError as why:
        return f"bad pattern: {why}" + ". Use `unless` for an exception" * (
            "look-around" in str(why)
        )
    plain = _ESCAPE_OR_CLASS.sub(lambda found: "\n" if found[0] == r"\n" else "-", pattern)
    if "\n" in plain and "(?x" not in plain:
        return "it is matched against one line at a time, so it can hold no line break"
    if re.search(r"[\w$]\^|\$\w", plain):
        return r"nothing can stand before ^ or after $. For the sign itself, write \^ or \$"
    return None


def _foregone(entry: _Entry) -> Iterator[tuple[str, str]]:
    """What would give every attempt the same result."""
    asked = (entry.require, entry.forbid)
    if entry.run is None and not any(each.path or each.added or each.command for each in asked):
        yield "", "it checks nothing, so it cannot fail. Give it `require`, `forbid` or `run`"
    if entry.run is not None and (not entry.run.strip() or _ALWAYS_SUCCEEDS.search(entry.run)):
        yield "run", "it always succeeds, so it cannot fail"
    if entry.run and _ONLY_FORMATS.fullmatch(entry.run):
        yield "run", "it succeeds on untidy code too. Add --check, or end with `| (! grep .)`"
    for side, patterns, end in zip(("require", "forbid"), asked, ("fail", "pass"), strict=True):
        everything = {
            "path": all(is_among(path, patterns.path) for path in _ANY_PATHS),
            "added": not entry.paths and _matches_any(patterns, patterns.added),
            "command": _matches_any(patterns, patterns.command),
        }
        for key in filter(everything.__getitem__, everything):
            yield f"{side}.{key}", f"it matches everything, so it cannot {end}"
    for key in ("path", "added", "command"):
        both = getattr(entry.require, key), getattr(entry.forbid, key)
        if both[0] and both[0] == both[1] and not entry.forbid.unless:
            yield f"forbid.{key}", "it forbids what is required, so it cannot pass"


def _matches_any(patterns: Patterns, pattern: str | None) -> bool:
    return bool(pattern and not patterns.unless and all(map(finder(pattern), _ANY_LINES)))
