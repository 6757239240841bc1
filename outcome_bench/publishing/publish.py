"""`publish`: add a run to a ledger, whole and for good."""

import shutil
from pathlib import Path

from outcome_bench.analysis.results import Report
from outcome_bench.base.files import built_once, file_sha256, read_text, scratch, write_atomically
from outcome_bench.errors import InputError, unknown
from outcome_bench.publishing.auditing import rereading
from outcome_bench.report.index import as_index
from outcome_bench.report.markdown import as_markdown
from outcome_bench.results.reporting import report
from outcome_bench.store import redaction
from outcome_bench.store.ledger import NOTES, Ledger, Listing, edits, entry_name, is_entry, seal
from outcome_bench.store.run_dir import RunDir, as_lines, read_json, write_json
from outcome_bench.suites.scoring.judging import cases

LEDGER = Path("analysis/results")


def register(run: str | Path, ledger: str | Path = LEDGER) -> str:
    """List a run that `plan_run` froze, before its first trial. Returns its name in the ledger."""
    source, book = RunDir.existing(Path(run)), _ledger(ledger)
    manifest = redaction.public_manifest(source.manifest())
    if manifest.starts or source.trials():
        raise InputError(
            f"{source.path} has started, so it is too late to register. "
            "Next time, use `run --plan` first."
        )
    listing = Listing.of(manifest, "registered")
    with book.writing():
        if all(each.run != listing.run for each in book.listings()):
            book.add(listing)
        _write_index(book)
    return listing.run


def publish(
    run: str | Path,
    ledger: str | Path = LEDGER,
    *,
    with_text: bool = False,
    supersedes: str | None = None,
    defect: str | None = None,
    notes: str | Path | None = None,
) -> Path:
    """Add a finished run to a ledger. Returns the folder of its entry.

    `notes` is a Markdown file. If `run` is an entry already, only its notes are replaced.
    """
    text = _notes(Path(notes)) if notes else None
    if text and is_entry(Path(run)):
        if with_text or supersedes or defect:
            raise InputError(f"{run} is published, so only its notes can change.")
        entry = Path(run)
    else:
        entry = _add(run, ledger, with_text, supersedes, defect)
    if text:
        book = _ledger(entry.resolve().parent)
        with book.writing():
            write_atomically(entry / NOTES, text)
            _write_index(book)
    return entry


def _notes(path: Path) -> str:
    if not (text := read_text(path).strip()):
        raise InputError(f"{path} is empty. Write the notes there, or leave out --notes.")
    return "\n".join([*text.splitlines(), ""])


def _add(
    run: str | Path, ledger: str | Path, with_text: bool, supersedes: str | None, defect: str | None
) -> Path:
    source, book = RunDir.existing(Path(run)), _ledger(ledger)
    manifest = source.manifest()
    if bool(supersedes) != bool(defect):
        raise InputError(
            "--supersedes and --defect go together: name the earlier run, and what was wrong in it."
        )
    if len(source.trials()) < manifest.due_trials or _awaits_its_judge(source):
        raise InputError(
            f"{source.path} is unfinished. Repeat its command to finish it, then publish."
        )
    if file_sha256(source.tasks_path) != manifest.tasks_sha256:
        raise InputError(f"{source.tasks_path} is not the one that the run began with. Restore it.")
    entry = book.path / entry_name(manifest)
    with book.writing(), scratch("entry") as draft:
        published = [each.run for each in book.listings() if each.event == "published"]
        if entry.name in published:
            raise InputError(
                f"{entry} is published already, and an entry is never overwritten. "
                "To add notes, give that folder with --notes."
            )
        if supersedes and supersedes not in published:
            raise unknown("published run", supersedes, published)
        _write_entry(source, RunDir(draft), with_text)
        sealed = seal(draft)
        # After a kill between these two steps, the folder is there but not yet listed.
        if entry.exists() and (any(edits(entry)) or seal(entry) != sealed):
            raise InputError(f"{entry} holds something else, and an entry is never overwritten.")
        built_once(entry, lambda folder: shutil.copytree(draft, folder, dirs_exist_ok=True))
        entry.chmod(book.path.stat().st_mode)
        Path(f"{entry}.lock").unlink(missing_ok=True)
        listing = Listing.of(redaction.public_manifest(manifest), "published")
        book.add(listing.replace(checksums_sha256=sealed, supersedes=supersedes, defect=defect))
        _write_index(book)
    return entry


def _awaits_its_judge(run: RunDir) -> bool:
    judge, asked = run.manifest().design.judge, {each.slot for each in run.judgements()}
    return bool(
        judge and any(c.slot not in asked for c in cases(run.tasks(), run.trials(), judge.rounds))
    )


def _ledger(path: str | Path) -> Ledger:
    book = Ledger(Path(path))
    if book.index_path.exists() and not book.list_path.exists():
        raise InputError(
            f"{book.path} is no ledger, and its README.md would be replaced. Give --ledger "
            "a folder of its own."
        )
    return book


def _write_entry(source: RunDir, entry: RunDir, with_text: bool) -> None:
    manifest, tasks = source.manifest(), {task.id: task for task in source.tasks()}
    trials = source.trials()
    write_json(entry.manifest_path, redaction.public_manifest(manifest, with_text=with_text))
    entry.save_ingestions(each.replace(health={}) for each in source.ingestions())
    shown = tasks.values() if with_text else map(redaction.public_task, tasks.values())
    write_atomically(entry.tasks_path, as_lines(shown))
    public = (
        redaction.public_trial(trial, tasks[trial.task], with_text=with_text) for trial in trials
    )
    write_atomically(entry.journal_path, as_lines(public))
    packs = (stored if with_text else stored.replace(pack=None) for stored in source.packs())
    for path, lines in (
        (entry.packs_path, as_lines(packs)),
        (entry.judgements_path, as_lines(source.judgements())),
    ):
        if lines:
            write_atomically(path, lines)
    for trial in trials if with_text else ():
        if transcript := source.transcript(trial):
            conversation = redaction.public_conversation(transcript.conversation)
            entry.save_transcript(trial, conversation, transcript.given or ())
    for path in entry.path.rglob("*.json*") if with_text else ():
        text = path.read_text(encoding="utf-8")
        write_atomically(
            path, redaction.without_local_folders(text, manifest.repositories.values())
        )
    found = report(entry.path)
    write_json(entry.report_path("json"), found)
    write_atomically(entry.report_path("md"), as_markdown(found))


def _write_index(book: Ledger) -> None:
    listings = book.listings()
    published = (each.run for each in listings if each.event == "published")
    reports = {
        name: read_json(RunDir(book.path / name).report_path("json"), Report) for name in published
    }
    with_notes = [name for name in reports if (book.path / name / NOTES).exists()]
    today = {name: text for name in reports if (text := rereading(RunDir(book.path / name)))}
    write_atomically(book.index_path, as_index(listings, reports, with_notes, today))
