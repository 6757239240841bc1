"""From an entry of --arms to an arm."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from outcome_bench.base import catalog
from outcome_bench.base.fields import Names, Word, shaped
from outcome_bench.base.record import FORMAT, Format, validated
from outcome_bench.errors import InputError, unknown
from outcome_bench.setup.arm import NOTHING, Arm
from outcome_bench.setup.attachments.memory import MemoryAttachment
from outcome_bench.setup.attachments.protocol import Attachment
from outcome_bench.setup.attachments.registry import KINDS, kind_of, spellings
from outcome_bench.setup.attachments.servers import Grantee
from outcome_bench.setup.overrides import Overrides
from outcome_bench.setup.servers.listed import Grant
from outcome_bench.setup.spelling import MOST_PARTS, is_arm_file, parts_of, too_many_parts

_NAME = r"\w[\w.+ -]*"
_LONGEST_NAME = 200
"""In bytes. A run names files after its arms."""
_FOUND_BY_NAME = {"none", "placebo"}


class ArmFile(Overrides):
    """Its other settings describe an attachment of its own."""

    model_config = ConfigDict(extra="allow")

    format: Format = FORMAT
    description: str = ""
    name: Annotated[Word, shaped(_NAME, "may have letters, digits, - and _")] | None = None
    """In place of the file's own name."""
    joins: Names = Field((), alias="with")
    """Written as in --arms, with paths from the file's folder."""
    servers: dict[str, Grant] = {}
    """For the MCP servers in those."""


def load_arms(entries: Sequence[str]) -> list[Arm]:
    arms, by_name = [load_arm(entry) for entry in entries], dict[str, str]()
    for entry, arm in zip(entries, arms, strict=True):
        if (other := by_name.setdefault(arm.name, entry)) != entry:
            raise InputError(
                f"{other} and {entry} would both be the arm {arm.name}, and arms need different "
                f"names. Give them as --arms one={other},other={entry}, or a `name` in an arm file."
            )
    if len(arms) < 2 or len(by_name) < len(arms):
        raise InputError("--arms needs two or more arms with different names, such as recall,none.")
    return arms


def load_arm(entry: str) -> Arm:
    name, joined = catalog.named(entry)
    parts = list(_Reader(joined).parts(joined, Path.cwd(), ()))
    arm = _joined("+".join(part.name for part in parts), parts)
    _require_joinable(arm)
    arm = arm if name in (None, arm.name) else _renamed(arm, name, entry)
    if len(arm.name.encode()) > _LONGEST_NAME:
        raise InputError(f"The name of {arm.name} is too long. Give it a short one, with NAME=.")
    return arm


def _joined(name: str, parts: Sequence[Arm]) -> Arm:
    attachments = tuple(each for part in parts for each in part.attachments)
    overrides = Overrides.joined([(part.name, part.overrides) for part in parts])
    return Arm(name=name, attachments=attachments, overrides=overrides)


def _granted(arm: Arm, grants: Mapping[str, Grant], path: Path) -> Arm:
    for each in arm.attachments:
        arm = arm.swapping(each, each.granted(grants)) if isinstance(each, Grantee) else arm
    taken = {name for each in arm.attachments if isinstance(each, Grantee) for name in each.grants}
    for name in sorted(grants.keys() - taken):
        raise InputError(
            f"{path} has [servers.{name}], and nothing in its `with` has a server of that name. "
            "Check the name, or add the server's list to `with`."
        )
    return arm


def _renamed(arm: Arm, name: str, entry: str) -> Arm:
    if not re.fullmatch(_NAME, name):
        raise InputError(f"{name!r} cannot name an arm. Use letters, digits, - and _.")
    only = arm.memory.settings.builtin if arm.memory and len(arm.attachments) == 1 else None
    is_none = not (arm.attachments or arm.overrides.given)
    if kept := {name, NOTHING["builtin"] if is_none else only} & _FOUND_BY_NAME:
        raise InputError(f"Reports find {kept.pop()} by its name, so {entry} would mislead them.")
    renamed = (
        each.replace(name=name) if each.name == arm.name else each for each in arm.attachments
    )
    return arm.replace(name=name, attachments=tuple(renamed))


def _require_joinable(arm: Arm) -> None:
    if (memories := [a.name for a in arm.attachments if isinstance(a, MemoryAttachment)])[1:]:
        raise InputError(
            f"The arm {arm.name} has {memories[0]} and {memories[1]}, which both keep state. An arm "
            "takes one memory or plugin, as it has one store to fill and one push to show. Give "
            "each an arm of its own."
        )
    seen: dict[str, Attachment] = {}
    for each in arm.attachments:
        if first := seen.get(each.spec.sha256):
            again = f", once as {each.name}" if each.name != first.name else ""
            raise InputError(f"The arm {arm.name} has {first.name} twice{again}. Leave one out.")
        seen[each.spec.sha256] = each


class _Reader:
    """Reads the parts of one arm, and so knows which arm files it has met."""

    def __init__(self, arm: str) -> None:
        self._arm, self._files, self._parts = arm, set[Path](), 0

    def parts(self, joined: str, folder: Path, within: tuple[Path, ...]) -> Iterator[Arm]:
        """`within` has the arm files that led here."""
        for part in parts_of(joined, folder):
            self._parts += 1
            if self._parts > MOST_PARTS:
                raise too_many_parts(self._arm)
            if not part:
                raise InputError(f"{joined} has a + that joins nothing. Write A+B.")
            if is_arm_file(part):
                yield self._file(_found(part, folder), within)
            elif kind := kind_of(part, folder):
                attachment = kind.load(part, folder)
                yield Arm(name=attachment.name, attachments=(attachment,))
            else:
                files = " or ".join(spellings())
                noun = f"arm in {within[-1]}:" if within else "arm"
                raise unknown(noun, part, [*catalog.entries("arms"), f"or {files}"])

    def _file(self, path: Path, within: tuple[Path, ...]) -> Arm:
        table, here = catalog.read_extending("arms", path)
        self._require_new(path, within)
        file = validated(ArmFile, table, path)
        if not re.fullmatch(_NAME, name := file.name or path.stem):
            raise InputError(f"{path.name} cannot name an arm. Use letters, digits, - and _.")
        parts = [p for each in file.joins for p in self.parts(each, path.parent, (*within, path))]
        own, itself = (
            file.model_extra or {},
            Arm(name=name, overrides=file.from_folder(path.parent)),
        )
        if NOTHING.items() <= own.items():
            for other in sorted(own.keys() - NOTHING.keys()):
                raise InputError(f'{path}: {other} cannot go with builtin = "none". Leave it out.')
        elif own or not (parts or file.given or file.servers):
            described = (kind.from_arm_file(own, name, path, here) for kind in KINDS)
            itself = itself.replace(attachments=(next(filter(None, described)),))
        return _granted(_joined(name, [*parts, itself]), file.servers, path)

    def _require_new(self, path: Path, within: tuple[Path, ...]) -> None:
        if path.resolve() in map(Path.resolve, within):
            circle = ", which has ".join(each.name for each in (*within[1:], path))
            raise InputError(f"{within[0]} has {circle}, so its `with` goes in a circle. Break it.")
        if path.resolve() in self._files:
            raise InputError(f"The arm {self._arm} has {path.stem} twice. Leave one out.")
        self._files.add(path.resolve())


def _found(part: str, folder: Path) -> Path:
    is_path = part.lower().endswith(".toml")
    return folder / catalog.with_home(part) if is_path else catalog.find("arms", part)
