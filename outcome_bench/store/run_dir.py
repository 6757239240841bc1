"""The layout of a run directory. Nothing else knows the names of its files."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from filelock import FileLock, Timeout

from outcome_bench.base.files import read_text, write_atomically
from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, R, Record, digest, validated
from outcome_bench.errors import InputError
from outcome_bench.records import Conversation, Design, Episode, Ingestion, Slot, Task, TrialRecord
from outcome_bench.records.ablation import Trimmed
from outcome_bench.store.judgements import Judgement
from outcome_bench.store.lines import read_lines, set_damage_aside, set_lines_aside, warn_of_damage
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.packs import StoredPack
from outcome_bench.store.spare import SpareJournal, restore
from outcome_bench.store.spending import Charge

log = logging.getLogger(__name__)

RUNS = Path("runs")
"""Where a run without --out goes, into a folder named by its fingerprint."""


class Transcript(Record):
    format: Format = FORMAT
    task: str
    arm: str
    repeat: int
    conversation: Conversation
    given: Annotated[tuple[Episode, ...] | None, ONLY_IF_SET] = None
    """What the memory of a life took in at this step."""


def as_lines(records: Iterable[Record]) -> str:
    return "".join(f"{record.model_dump_json()}\n" for record in records)


def tasks_sha256(tasks: Sequence[Task]) -> str:
    return hashlib.sha256(as_lines(tasks).encode()).hexdigest()


def read_json(path: Path, kind: type[R]) -> R:
    try:
        return validated(kind, json.loads(read_text(path)), path)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged: it is not JSON. Restore it from a copy.") from None


def write_json(path: Path, record: Record) -> None:
    write_atomically(path, record.model_dump_json(indent=2) + "\n")


class RunDir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "manifest.json"
        self._spare_manifest_path = path / ".manifest.json"
        """Without its manifest, nobody could tell what a journal is of."""
        self.tasks_path = path / "tasks.jsonl"
        self.journal_path = path / "trials.jsonl"
        self.spare_journal = SpareJournal(path / ".trials.jsonl")
        self.spend_path = path / "spend.jsonl"
        self.ingestion_path = path / "ingestion.jsonl"
        self.packs_path = path / "packs.jsonl"
        self.judgements_path = path / "judgements.jsonl"
        self.packets_path = path / "packets"
        self.database_path = path / "results.duckdb"
        self.trimmed_path = path / "trimmed.json"
        self.trimmed_folder = path / "trimmed"
        self.stores_path = path / "stores"
        self._lives_path = path.absolute() / "lives"

    @classmethod
    def existing(cls, path: Path) -> "RunDir":
        run = cls(path)
        if not run.exists():
            raise InputError(
                f"{path} is not a run directory. `outcome-bench list runs` shows yours."
            )
        return run

    def exists(self) -> bool:
        return self.manifest_path.is_file() or self._spare_manifest_path.is_file()

    def is_finished(self) -> bool:
        lines = read_lines(self.journal_path, TrialRecord)  # Two of one trial may yet be mended.
        manifest = self.manifest()
        # After an early stop no lost trial is run again, which could only unsettle the decision.
        done = {
            t.slot
            for t in lines
            if t.correct is not None or (manifest.looks and manifest.looks.stopped)
        }
        return len(done) >= manifest.due_trials

    def store_copy(self, design: Design, arm: str, commit: str) -> Path:
        return self.stores_path / design.fingerprint / arm / commit

    def life_path(self, arm: str, corpus: str, stretch: int | None, repeat: int) -> Path:
        name = quote(corpus, safe="") + (f"@{stretch}" if stretch else "")
        return self._lives_path / arm / f"{name}-{repeat}"

    def set_aside(self, path: Path) -> Path:
        """Move a part of the run out of its way. Nothing reads or removes it afterwards."""
        inside = path.absolute().relative_to(self.path.absolute())
        place = self.path / "set-aside" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}" / inside
        place.parent.mkdir(parents=True, exist_ok=True)
        return path.rename(place)

    def instruction_copy(self, arm: str, checkpoint: str | None = None) -> Path:
        """The text that an arm gave the agent: at every checkpoint, or at one."""
        return self.path / "instructions" / (f"{arm}@{checkpoint}" if checkpoint else arm)

    def report_path(self, extension: str) -> Path:
        return self.path / f"report.{extension}"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the run against other processes. The system lets go of it if this one dies."""
        lock = self.path / ".lock"
        if self.path.exists() and not (self.exists() or lock.exists() or _is_empty(self.path)):
            raise InputError(f"{self.path} holds something other than a run. Choose another --out.")
        if not self.exists() and any(map(Path.exists, (self.journal_path, self.spend_path))):
            raise InputError(
                f"{self.manifest_path} is missing, so nobody can tell what that run was. Restore "
                f"it, or choose another --out. `outcome-bench report {self.journal_path}` still "
                "reads its trials."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(lock).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another process is writing {self.path}. Wait for it to end."
            ) from None
        with held:
            yield

    def create(self, manifest: Manifest, tasks: Sequence[Task]) -> None:
        for left in filter(Path.exists, (self._lives_path, self.spare_journal.path)):
            log.info("Moved %s, of another run, to %s.", left, self.set_aside(left))
        # Transcripts quote the repository and the user's own sessions: keep them out of commits.
        write_atomically(self.path / ".gitignore", "*\n")
        write_atomically(self.tasks_path, as_lines(tasks))
        self.save_manifest(manifest)  # Last, because it marks the run as existing.

    def manifest(self) -> Manifest:
        if self._spare_manifest_path.exists() and not _is_json(self.manifest_path):
            return read_json(self._spare_manifest_path, Manifest)
        return read_json(self.manifest_path, Manifest)

    def save_manifest(self, manifest: Manifest) -> None:
        for path in (self.manifest_path, self._spare_manifest_path):
            write_json(path, manifest)

    def mend(self) -> None:
        """Put back a lost manifest, and set damaged lines aside, so that their work is done again."""
        manifest = self.manifest()
        if not _is_json(self.manifest_path):
            log.warning("%s was lost or damaged. Restored it from its copy.", self.manifest_path)
            self.save_manifest(manifest)
        self._mend_journal(manifest.design)
        set_damage_aside(self.spend_path, Charge)
        set_damage_aside(self.packs_path, StoredPack)
        set_damage_aside(self.judgements_path, Judgement)

    def _mend_journal(self, design: Design) -> None:
        tasks, arms = {task.id for task in self.tasks()}, {arm.name for arm in design.arms}
        repeats, copies = range(design.task_set.repeats), self.spare_journal.trials()

        def is_whole(trial: TrialRecord) -> bool:
            is_planned = trial.task in tasks and trial.arm in arms and trial.repeat in repeats
            others = (trial.replace(repeat=n) for n in repeats if n != trial.repeat)
            is_as_written = copies.get(trial.slot, trial) == trial and not any(
                copies.get(other.slot) == other for other in others
            )
            return is_planned and (trial.correct is None or is_as_written)

        set_damage_aside(self.journal_path, TrialRecord, is_whole)
        if design.life:
            scored = {trial.slot for trial in self.trials() if trial.correct is not None}
            restore(self.journal_path, [copies[slot] for slot in copies if slot not in scored])
            self.spare_journal.save(self.trials())

    def withdraw(self, slots: Collection[Slot]) -> None:
        """Take trials out of the journal, so that they are run again. NAME.damaged keeps them."""
        self.spare_journal.save(trial for trial in self.trials() if trial.slot not in slots)
        set_lines_aside(self.journal_path, TrialRecord, lambda trial: trial.slot not in slots)

    def tasks(self) -> list[Task]:
        return list(read_lines(self.tasks_path, Task))

    def due_tasks(self) -> list[Task]:
        """Without those that an early stop spared."""
        spared = self.manifest().spared
        return [task for task in self.tasks() if task.id not in spared]

    def trials(self) -> list[TrialRecord]:
        """The trials that count: a lost one only until it has been run again."""
        latest: dict[Slot, TrialRecord] = {}
        for trial in read_lines(self.journal_path, TrialRecord):
            if trial.slot in latest and latest[trial.slot].correct is not None:
                raise InputError(f"{self.journal_path} has the trial {trial.slot} twice. Keep one.")
            latest[trial.slot] = trial
        return list(latest.values())

    def ingestions(self) -> list[Ingestion]:
        return list(read_lines(self.ingestion_path, Ingestion))

    def packs(self) -> list[StoredPack]:
        return list(read_lines(self.packs_path, StoredPack))

    def judgements(self) -> list[Judgement]:
        """The last word on each case: a failure counts only until the judge was asked again."""
        return list(
            {each.slot: each for each in read_lines(self.judgements_path, Judgement)}.values()
        )

    def trimmed(self) -> Trimmed | None:
        return read_json(self.trimmed_path, Trimmed) if _is_json(self.trimmed_path) else None

    def save_ingestions(self, ingestions: Iterable[Ingestion]) -> None:
        write_atomically(self.ingestion_path, as_lines(ingestions))

    def transcript(self, trial: TrialRecord) -> Transcript | None:
        path = self._transcript_path(trial)
        try:
            return read_json(path, Transcript) if path.exists() else None
        except InputError:
            warn_of_damage(str(path))
            return None

    def save_transcript(
        self, trial: TrialRecord, conversation: Conversation, given: Sequence[Episode] = ()
    ) -> None:
        transcript = Transcript(
            task=trial.task,
            arm=trial.arm,
            repeat=trial.repeat,
            conversation=conversation,
            given=tuple(given) or None,
        )
        write_atomically(self._transcript_path(trial), transcript.model_dump_json(indent=1))

    def _transcript_path(self, trial: TrialRecord) -> Path:
        return self.path / "transcripts" / f"{file_stem(trial)}.json"


def file_stem(trial: TrialRecord) -> str:
    """A name for a trial's file. A user's task id may hold anything, so a hash keeps it unique."""
    readable = "".join(
        c if c.isascii() and c.isalnum() else "-" for c in f"{trial.task}-{trial.arm}"
    )
    return f"{readable[:80]}-{trial.repeat}-{digest(*trial.slot)[:8]}"


def _is_json(path: Path) -> bool:
    """Whether it holds a record of some release."""
    try:
        return "format" in json.loads(read_text(path))
    except (InputError, ValueError, TypeError, RecursionError):
        return False


def _is_empty(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
