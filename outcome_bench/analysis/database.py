"""DuckDB, holding one run's trials. The SQL itself is in the top-level analysis folder."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from outcome_bench.analysis.terms import Mistake, Terms
from outcome_bench.base.catalog import shipped
from outcome_bench.base.files import require_room, scratch
from outcome_bench.base.record import FORMAT, Record
from outcome_bench.errors import BenchError, InputError
from outcome_bench.records import TrialRecord
from outcome_bench.store.filling import Filling
from outcome_bench.store.lines import complete_length, read_lines
from outcome_bench.store.looks import Looks
from outcome_bench.store.run_dir import RunDir, as_lines

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# In bytes. DuckDB sizes each thread's buffers by the longest line that it must expect.
_USUAL_LINE, _LONGEST_LINE = 1 << 20, 64 << 20


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        """For scratch files."""
        self.stored = "attempts"
        """The table that has the trials. For another harness's, `attempts` is a view of it."""
        self.connection = duckdb.connect(
            config={**_OFFLINE, "temp_directory": str(folder / "spill")}
        )
        self.connection.execute("SET enable_progress_bar = false")
        # Give back what one query has freed before the next asks for more.
        self.connection.execute("SET allocator_bulk_deallocation_flush_threshold = '16MB'")

    @classmethod
    @contextmanager
    def open(cls) -> Iterator["Database"]:
        with scratch("analysis") as folder:
            database = cls(folder)
            try:
                with database.connection:
                    yield database
            except (
                duckdb.IOException,
                duckdb.TransactionException,
                duckdb.FatalException,
            ) as error:
                raise BenchError(f"The analysis could not use the disk: {error}") from None

    def rows(self, name: str, **parameters: Any) -> list[dict[str, Any]]:
        """Run analysis/NAME.sql."""
        result = self._run(name, parameters)
        names = [column[0] for column in result.description or ()]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrays(self, name: str, **parameters: Any) -> list[dict[str, Any]]:
        """The same, with each list as an array, for lists that are as long as the run."""
        columns = self.columns(name, **parameters)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def columns(self, name: str, **parameters: Any) -> dict[str, Any]:
        """Each column as an array, for a result that has a row for each task."""
        return self._run(name, parameters).fetchnumpy()

    def _run(self, name: str, parameters: dict[str, Any]) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(
            (shipped("analysis") / f"{name}.sql").read_text(encoding="utf-8"), parameters
        )

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(query, parameters).fetchall()]

    def load_journal(self, path: Path | None) -> None:
        """Make the table `attempts`, from a journal that a run may still be writing, or empty."""
        local = self.folder / "journal.jsonl"  # DuckDB takes * or [ in a path for a pattern.
        if not (path and path.exists()):
            local.write_bytes(b"")
        elif self._read_in_place(path, local):
            return
        else:
            os.truncate(shutil.copyfile(path, local), complete_length(local))
        if not self._read_journal(local, _LONGEST_LINE) and path:
            # Slower, but it names each damaged line and leaves it out.
            local.write_text(as_lines(read_lines(path, TrialRecord)), encoding="utf-8")
            if not self._read_journal(local, _LONGEST_LINE):
                require_room()
                raise InputError(f"{path} is damaged. Restore it from a copy.")

    def load_trials(self, trials: Iterable[TrialRecord]) -> None:
        """The same, of trials that no journal has as they are."""
        (journal := self.folder / "trials.jsonl").write_text(as_lines(trials), encoding="utf-8")
        self.load_journal(journal)

    def _read_in_place(self, path: Path, link: Path) -> bool:
        """The quick way, for a journal that is whole and at rest."""
        length = complete_length(path)
        if path.stat().st_size != length:
            return False
        link.symlink_to(path.absolute())
        try:
            return self._read_journal(link, _USUAL_LINE) and path.stat().st_size == length
        finally:
            link.unlink()

    def _read_journal(self, path: Path, longest: int) -> bool:
        self.connection.execute("DROP TABLE IF EXISTS attempts")
        try:
            self.rows("journal", path=str(path), longest=longest)
        except duckdb.Error:
            return False
        return not self.column(
            "SELECT 1 FROM attempts WHERE format IS DISTINCT FROM ? "
            "OR task || cluster || arm || repeat || status IS NULL LIMIT 1",
            FORMAT,
        )

    def load_run(self, run: RunDir) -> None:
        """Make the tables `attempts` and `tasks`."""
        self.load_journal(run.journal_path)
        self._load("tasks", run.tasks())

    def load_looks(self, looks: Looks) -> None:
        """Make the table `looks`: each task, and the look that adds it."""
        self.rows("looks", tasks=json.dumps(looks.tasks))

    def drop_trials_after(self, look: int) -> None:
        self.connection.execute(
            f"DELETE FROM {self.stored} WHERE task IN (SELECT task FROM looks WHERE look > ?)",
            [look],
        )

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """All that is changed meanwhile is undone."""
        self.connection.begin()
        try:
            yield
        finally:
            self.connection.rollback()

    def pair(self, terms: Terms) -> None:
        """Check the trials, and make the views that set each arm beside its control."""
        for found in self.rows("conflicts"):
            raise InputError(
                f"{terms.source}: {found['problem']}. Correct or remove one of the two."
            )
        contrasts = [(*pair, terms.unlike(*pair)) for pair in terms.contrasts]
        self._table("contrasts", "arm VARCHAR, control VARCHAR, unlike VARCHAR[]", contrasts)
        self._table("mistakes", " VARCHAR, ".join(Mistake._fields) + " VARCHAR", terms.mistakes)
        for name, column, values in (
            ("living", "arm", terms.living),
            ("without_memory", "arm", [arm for arm in terms.arms if terms.setup(arm).lacks_memory]),
            ("families_apart", "family", terms.families_apart),
        ):
            self._table(name, f"{column} VARCHAR", [(each,) for each in values])
        self._table(
            "settings",
            "timed_as VARCHAR, lives_span_corpora BOOLEAN, has_cost BOOLEAN",
            [(terms.timed_as, terms.lives_span_corpora, terms.has_cost)],
        )
        fillings = ((arm, terms.fillings.get(arm, Filling())) for arm in terms.arms)
        self._table(
            "fillings",
            "arm VARCHAR, tokens DOUBLE, cost DOUBLE, is_metered BOOLEAN, is_priced BOOLEAN",
            [(arm, f.tokens, f.cost, f.is_metered, f.is_priced) for arm, f in fillings],
        )
        self._load("judgements", terms.judgements)
        self.rows("views")

    def _table(self, name: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
        self.connection.execute(f"CREATE TABLE {name} ({columns})")
        for row in rows:
            self.connection.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)

    def _load(self, name: str, records: Sequence[Record]) -> None:
        copy = self.folder / f"{name}.jsonl"
        copy.write_text(as_lines(records), encoding="utf-8")
        self.rows(name, path=str(copy))

    def save(self, path: Path) -> None:
        draft = self.folder / "results.duckdb"
        self.connection.execute(f"ATTACH {quoted(draft)} AS saved")
        self.connection.execute("COPY FROM DATABASE memory TO saved; DETACH saved")
        shutil.move(draft, path)


def quoted(text: object) -> str:
    """An SQL string, for the few places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"
