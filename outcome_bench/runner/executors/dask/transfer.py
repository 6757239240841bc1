"""Folders on their way to a worker and back: packed once, named by their hash, unpacked once."""

import io
import tarfile
import threading
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from outcome_bench.base.files import cache, file_sha256
from outcome_bench.base.seals import kept_whole
from outcome_bench.errors import Fault

_CHUNK_BYTES = 16 << 20


class Packer:
    """The controller's side."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: dict[tuple[Path, ...], str] = {}
        self._lock = threading.Lock()

    def pack(self, root: Path, only: Sequence[Path] | None = None) -> str:
        """Name the archive of `root`, or of `only` those files and folders below it."""
        key = (root, *(only or ()))
        with self._lock:
            if key not in self._names:
                draft = self._folder / "draft"
                # A link in a checkout is content. One among a user's files stands for its target.
                with tarfile.open(draft, "w", dereference=only is not None) as archive:
                    for path in [root] if only is None else only:
                        name = path.relative_to(root)
                        archive.add(path, name, filter=_anonymous if only is None else _source)
                self._names[key] = file_sha256(draft)
                draft.rename(self._folder / self._names[key])
            return self._names[key]

    def pack_once(self, root: Path) -> str:
        """For a state that only one trial reads. Its name is its own, so that it can be removed."""
        draft = self._folder / uuid.uuid4().hex
        with tarfile.open(draft, "w", pax_headers={"comment": draft.name}) as archive:
            archive.add(root, ".", filter=_anonymous)
        return draft.rename(self._folder / file_sha256(draft)).name

    def forget(self, name: str) -> None:
        (self._folder / name).unlink()

    def chunks(self, name: str) -> Iterator[bytes]:
        with (self._folder / name).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _source(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in Path(member.name).parts else _anonymous(member)


def place(name: str) -> Path:
    """Where a worker keeps an archive. It is there whole, or not at all."""
    return cache("transfers") / name


def unpack(received: Path, name: str) -> None:
    def extract(folder: Path) -> None:
        with received.open("rb") as file:
            _extract(file, folder)

    try:
        if file_sha256(received) != name:
            raise Fault(f"the archive {name[:12]} arrived damaged")
        kept_whole(place(name), extract)
    finally:
        received.unlink()


def packed(folder: Path) -> bytes:
    """A memory's state, on its way back to the controller."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.add(folder, ".", filter=_anonymous)
    return data.getvalue()


def unpack_state(data: bytes, folder: Path) -> None:
    _extract(io.BytesIO(data), folder)


def _extract(file: IO[bytes], folder: Path) -> None:
    with tarfile.open(fileobj=file) as archive:
        # The usual filters would refuse a checkout whose links point outside it.
        archive.extraction_filter = lambda member, _: member
        archive.extractall(folder)
