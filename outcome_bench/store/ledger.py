"""A ledger of published runs: a folder for each, and a list that is only ever added to."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock

from outcome_bench.base.files import cache, file_sha256
from outcome_bench.base.record import FORMAT, Format, Record, digest
from outcome_bench.records import Registration
from outcome_bench.store.lines import Appender, read_lines
from outcome_bench.store.manifest import Manifest

CHECKSUMS = "SHA256SUMS"
NOTES = "NOTES.md"
"""What the publisher says of a run. It is no result, so it has no checksum and may be replaced."""


class Listing(Record):
    format: Format = FORMAT
    event: Literal["registered", "published"]
    run: str
    at: datetime
    model: str
    corpora: str
    arms: tuple[str, ...]
    tasks: int
    tasks_sha256: str
    registration: Registration
    command: tuple[str, ...]
    checksums_sha256: str | None = None
    supersedes: str | None = None
    defect: str | None = None

    @classmethod
    def of(cls, manifest: Manifest, event: Literal["registered", "published"]) -> Self:
        design = manifest.design
        return cls(
            event=event,
            run=entry_name(manifest),
            at=datetime.now(UTC),
            model=design.model_names,
            corpora=", ".join(corpus.name for corpus in design.corpora) or design.suite,
            arms=tuple(arm.name for arm in design.arms),
            tasks=manifest.tasks,
            tasks_sha256=manifest.tasks_sha256,
            registration=design.registration,
            command=manifest.command,
        )


def entry_name(manifest: Manifest) -> str:
    """A second try at one design gets another name, so it cannot stand in for the first."""
    return f"{manifest.created:%Y%m%d-%H%M%S}-{manifest.fingerprint}"


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.list_path = path / "ledger.jsonl"
        self.index_path = path / "README.md"

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(cache("locks") / digest(str(self.path.resolve()))):
            yield

    def listings(self) -> list[Listing]:
        return list(read_lines(self.list_path, Listing, strict=True))

    def add(self, listing: Listing) -> None:
        with closing(Appender(self.list_path)) as file:
            file.add(listing)


def is_entry(path: Path) -> bool:
    path = path.resolve()
    listed = (each.run for each in Ledger(path.parent).listings() if each.event == "published")
    return (path / CHECKSUMS).exists() or path.name in listed


def checksums(entry: Path) -> dict[str, str]:
    files = sorted(
        path for path in entry.rglob("*") if path.is_file() and not path.name.startswith(".")
    )
    return {
        path.relative_to(entry).as_posix(): file_sha256(path)
        for path in files
        if path.name != CHECKSUMS and path != entry / NOTES
    }


def seal(entry: Path) -> str:
    """Write the checksums, in the form that `sha256sum -c` reads, and return their own hash."""
    (entry / CHECKSUMS).write_text(
        "".join(f"{sha}  {name}\n" for name, sha in checksums(entry).items())
    )
    return file_sha256(entry / CHECKSUMS)


def edits(entry: Path) -> Iterator[str]:
    """How an entry differs from its checksums, and those from what its ledger lists."""
    if not (entry / CHECKSUMS).exists():
        yield f"{CHECKSUMS} was removed"
        return
    lines = (
        line.partition("  ")
        for line in (entry / CHECKSUMS).read_text(errors="replace").splitlines()
    )
    sealed, found = {name: sha for sha, _, name in lines}, checksums(entry)
    for name in sealed | found:
        if sealed.get(name) != found.get(name):
            yield f"{name} was {'added' if name not in sealed else 'edited' if name in found else 'removed'}"
    entry = entry.resolve()
    listed = {e.checksums_sha256 for e in Ledger(entry.parent).listings() if e.run == entry.name}
    if listed - {None, file_sha256(entry / CHECKSUMS)}:
        yield f"{CHECKSUMS} is not the one that the ledger lists"
