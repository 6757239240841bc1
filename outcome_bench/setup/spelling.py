"""How an arm is written: `A+B` joins two, and `NAME=` before it names it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from outcome_bench.base import catalog
from outcome_bench.errors import InputError
from outcome_bench.setup.attachments.registry import kind_of

MOST_PARTS = 50
"""In one arm, with those of the arm files in it."""


def is_arm_file(part: str) -> bool:
    return part.lower().endswith(".toml") or part in catalog.entries("arms")


def parts_of(joined: str, folder: Path) -> list[str]:
    """A + that is in the name of a real file or arm joins nothing."""

    def exists(part: str) -> bool:
        path = _path_in(part, folder)
        is_there = path and os.path.exists(folder / catalog.with_home(path))  # noqa: PTH110  It never raises.
        return bool(is_there) or part in catalog.entries("arms")

    def may_be_whole(part: str) -> bool:
        return "/" not in part or bool(_path_in(part, folder))

    pieces, parts = joined.split("+"), []
    if len(pieces) > MOST_PARTS:
        raise too_many_parts(joined[:40] + "...")
    while pieces:
        starts = ["+".join(pieces[: n + 1]).strip() for n in range(len(pieces))]
        part = next(filter(exists, reversed(starts)), None)
        parts.append(next(filter(may_be_whole, starts), starts[-1]) if part is None else part)
        del pieces[: parts[-1].count("+") + 1]
    return parts


def parts_in(entry: str) -> list[str]:
    """Of an entry of --arms, without the name that it gives the arm."""
    return parts_of(catalog.named(entry)[1], Path.cwd())


def as_arm_name(typed: str, known: Collection[str]) -> str:
    """A joined arm's name has no spaces around its +, even if it was written with them."""
    return typed if typed in known else "+".join(map(str.strip, typed.split("+")))


def too_many_parts(arm: str) -> InputError:
    return InputError(f"{arm} has more than {MOST_PARTS} parts. Leave some out.")


def with_paths(entry: str, folder: Path, moved: Callable[[str], str]) -> str:
    """The entry of a file in `folder`, with each path in it `moved`."""

    def respelled(part: str) -> str:
        path = _path_in(part, folder)
        return moved(path) + part.removeprefix(path) if path else part

    name, joined = (None, entry) if (folder / entry).exists() else catalog.named(entry)
    return _entry(name, [respelled(part) for part in parts_of(joined, folder)])


def without_folders(entries: Sequence[str]) -> tuple[str, ...]:
    """Different files of one name are put in a folder: named after their arm, or as their own is."""
    arms = [(name, parts_of(joined, Path())) for name, joined in map(catalog.named, entries)]
    alike = Counter(map(_last, {part for _, parts in arms for part in parts}))

    def plain(part: str, name: str | None, parts: Sequence[str]) -> str:
        is_alone = [*map(_last, parts)].count(file := _last(part)) == 1
        folder = name if name and is_alone else Path(part).parent.name
        return f"{folder}/{file}" if folder and alike[file] > 1 else file

    return tuple(_entry(name, [plain(p, name, parts) for p in parts]) for name, parts in arms)


def _last(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/"))[-1]


def _entry(name: str | None, parts: Sequence[str]) -> str:
    return (f"{name}=" if name else "") + "+".join(parts)


def _path_in(part: str, folder: Path) -> str | None:
    if is_arm_file(part):
        return part if part.lower().endswith(".toml") else None
    kind = kind_of(part, folder)
    return kind.path_in(part) if kind else None
