"""Whatever happens to a run's journal, no store is lost, and the same command finishes the run."""

import shutil
from pathlib import Path

import pytest

from outcome_bench.base import seals
from outcome_bench.errors import InputError
from outcome_bench.memory.sources import genuine, replay
from outcome_bench.store.lines import Appender
from tests.support.command import lines, run
from tests.support.lives import LIFE, episodes_in, final_store, trials_of

SHORT = LIFE | {"families": "introduced", "limit": 3, "checkpoints": 1}
JOURNAL, SPARE = Path("run/trials.jsonl"), Path("run/.trials.jsonl")


pytestmark = pytest.mark.usefixtures("unreported")


def finished(tools, **given):
    """How many trials the journal has afterwards."""
    run(tools, **given)
    return len(lines(JOURNAL))


def damage(step, old=b"{", new=b"x"):
    rows = JOURNAL.read_bytes().splitlines(keepends=True)
    at = next(n for n, t in enumerate(lines(JOURNAL)) if (t["arm"], t["step"]) == ("recall", step))
    assert old in rows[at]
    JOURNAL.write_bytes(b"".join([*rows[:at], rows[at].replace(old, new, 1), *rows[at + 1 :]]))


def test_a_damaged_line_is_restored_and_nothing_is_run_again(tools):
    given = SHORT | {"repeats": 2}
    run(tools, **given)
    trials, store = trials_of("recall"), seals.stamp(Path("run/lives"))
    for step, *change in [
        (0,),
        (1, b"\n", b" "),
        (2, b'"repeat":0', b'"repeat":1'),
        (1, b'"step":1', b'"step":2'),
        (0, b'"store_bytes":', b'"store_bytes":1'),
    ]:
        damage(step, *change)
        run(tools, **given)
        assert (trials_of("recall"), seals.stamp(Path("run/lives"))) == (trials, store)
    JOURNAL.unlink()
    assert finished(tools, **given) == 12
    assert seals.stamp(Path("run/lives")) == store


@pytest.mark.parametrize("step", range(3))
def test_without_a_copy_of_the_line_the_life_is_lived_again_beside_its_store(tools, step):
    """So it is for a run of an earlier release."""
    run(tools, **SHORT)
    store = seals.content_sha256(final_store("recall"))
    SPARE.unlink()
    damage(step)
    assert finished(tools, **SHORT) == 6
    assert [trial["memory"]["store_size"] for trial in trials_of("recall")] == [0, 1, 2]
    assert len(episodes_in(final_store("recall"))) == 3
    (kept,) = Path("run/set-aside").rglob("final")
    assert seals.content_sha256(kept) == store


@pytest.mark.parametrize("file", [JOURNAL, SPARE])
def test_a_kill_between_a_state_and_its_line_loses_nothing(tools, monkeypatch, file):
    real = Appender.add

    def dying(self, record, **more):
        has_moved_on = any(Path("run/lives").glob("*/*/after-1"))
        if has_moved_on and Path(self._file.name).name == file.name:
            raise KeyboardInterrupt
        real(self, record, **more)

    with monkeypatch.context() as patched:
        patched.setattr(Appender, "add", dying)
        with pytest.raises(KeyboardInterrupt):
            run(tools, **SHORT)
    (state,) = Path("run/lives").glob("*/*/after-0")
    mine = shutil.copytree(state, state.with_name("after-0.backup"))
    assert finished(tools, **SHORT) == 6
    assert len(episodes_in(final_store("recall"))) == 3
    assert sorted(state.parent.iterdir()) == [mine, final_store("recall")]


def test_another_run_in_the_same_folder_leaves_the_stores_of_the_first(tools):
    run(tools, **SHORT)
    JOURNAL.unlink()
    assert finished(tools, **SHORT | {"limit": 2}) == 4
    assert [len(episodes_in(each)) for each in Path("run/set-aside").rglob("final")] == [3]


def test_a_runs_copy_of_a_store_outlasts_a_memory_that_fails_to_start(tools, monkeypatch):
    run(tools, **SHORT, out="life")
    given = SHORT | {"memory_from": "history", "checkpoints": None}
    given |= {"store": f"recall={final_store('recall', run='life')}@HEAD"}
    run(tools, **given)
    JOURNAL.write_text(JOURNAL.read_text().partition("\n")[0] + "\n")

    def failing(*args):
        raise InputError("It did not start.")

    monkeypatch.setattr(genuine, "probe_genuine", failing)
    with pytest.raises(InputError, match="did not start"):
        run(tools, **given)
    assert len(list(Path("run/stores").rglob("recall.sqlite"))) == 1


def test_a_kill_as_a_snapshot_gets_its_name_does_not_waste_it(tools, scratch_cache, monkeypatch):
    given, real = SHORT | {"memory_from": "history", "rev": "HEAD~30"}, Path.rename

    def dying(self, target):
        moved = real(self, target)
        if self.parent.suffix == ".parts":
            raise KeyboardInterrupt
        return moved

    with monkeypatch.context() as patched:
        patched.setattr(Path, "rename", dying)
        with pytest.raises(KeyboardInterrupt):
            run(tools, **given)
    monkeypatch.setattr(replay, "_take_in", None)
    assert finished(tools, **given) == 6
