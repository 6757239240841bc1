import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.store.ledger import seal
from outcome_bench.store.run_dir import RunDir
from tests.support.command import bench, flags, lines, options, run, write_lines
from tests.support.provider import chat, give_up, question_of

INDEX = Path("analysis/results/README.md")


def favouring(sample, *, memory):
    """A model that is right only with memory, or only without."""
    keys = {task.question: task.key for task in sample.mined("introduced")[0].values()}
    return lambda r: (
        chat("answer", keys[question_of(r)])
        if ("recall" in str(r["tools"])) == memory
        else give_up(r)
    )


def test_a_negative_run_is_published_recomputed_and_listed_like_a_positive_one(sample, provider):
    for out, memory in (("up", True), ("down", False)):
        provider.script = favouring(sample, memory=memory)
        claim = {"families": "introduced", "predict": "0.1..1", "out": out, "seed": int(memory)}
        api.register(api.plan_run(options(sample, provider, **claim)))
        done = run(sample, provider, **claim)
        entry = api.publish(out)
        assert api.report(entry).comparisons == done.report.comparisons
        assert "Verified 6 keys" in bench("verify", entry, "--repo", sample.path).stdout
        subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=entry, check=True)
    up, down = (row.split(" | ") for row in INDEX.read_text().splitlines()[-2:])
    assert "accuracy by +100.0 points (95% interval +29.2 to +100.0: helps)" in up[2]
    assert "accuracy by -100.0 points (95% interval -100.0 to -29.2: hurts)" in down[2]
    assert (up[1], up[4]) == (down[1], "registered before it ran |") == (down[1], down[4])
    assert "Predictions: 1 hit, 1 missed." in INDEX.read_text()


def test_a_registered_run_stays_visible_and_a_started_one_is_too_late(sample):
    bench(*flags(sample), "--plan")
    planned = RunDir(Path("run"))  # An entry is named by the second in which its run was made.
    planned.save_manifest(planned.manifest().replace(created=datetime(2026, 1, 1, tzinfo=UTC)))
    bench("publish", "run", "--register")
    with pytest.raises(InputError, match="unfinished"):
        api.publish("run")
    with pytest.raises(InputError, match="Give that commit with --rev"):
        run(sample, rev="HEAD~1")
    run(sample, out="again")
    with pytest.raises(InputError, match="too late"):
        api.register("again")
    api.publish("again")
    assert "1 run published, and 1 registered without a result" in INDEX.read_text()
    assert "not registered beforehand" in INDEX.read_text()


def test_an_entry_is_never_overwritten_and_a_superseded_one_stays(sample):
    first = api.publish(run(sample, limit=2, predict="0.5..1").path)
    with pytest.raises(InputError, match="never overwritten"):
        api.publish("run")
    rerun = run(sample, limit=3, predict="-0.4..0.4", out="second")
    second = api.publish(rerun.path, supersedes=first.name, defect="a wrong key")
    assert "1 hit, 0 missed. Those of superseded runs: 0 hit, 1 missed." in INDEX.read_text()
    assert f"superseded by {second.name}: a wrong key" in INDEX.read_text()
    assert api.page(first).exists()
    assert api.verify(first).problems == ()


def test_an_entry_has_no_quoted_text_unless_asked_and_never_a_local_path(
    sample, provider, tmp_path
):
    answer = {
        "status": "removed",
        "commit": "0000000",
        "reason": "It served old prices.",
        "value": "1",
    }
    provider.replies(chat("answer", answer, model=f"{tmp_path}/models/m.gguf"))
    run(sample, provider, out=tmp_path / "run")
    plain, full = (
        "".join(
            path.read_text()
            for path in api.publish("run", name, with_text=text).parent.rglob("*")
            if path.is_file()
        )
        for name, text in (("plain", False), ("full", True))
    )
    for quoted in ("It served old prices", "Which commit", "cache_prices"):
        assert (quoted in plain, quoted in full) == (False, True)
    assert not any(
        private in plain + full for private in (str(tmp_path), str(sample.path), "127.0.0.1")
    )
    assert sample.marks["resized"] in plain


def test_verify_detects_an_edit_even_under_new_checksums(sample):
    entry = api.publish(run(sample, model="script/guess").path)
    trials = lines(entry / "trials.jsonl")
    wrong = next(trial for trial in trials if trial["family"] == "introduced")
    wrong |= {"correct": True, "fields": {"commit": True}}
    write_lines(entry / "trials.jsonl", trials)
    assert bench("verify", entry, status=1).stdout.startswith("trials.jsonl was edited")
    seal(entry)
    problems = "\n".join(api.verify(entry).problems)
    for sign in (
        "not the one that the ledger lists",
        "not scored as its answer deserves",
        "does not follow from the trials",
    ):
        assert sign in problems


def test_a_folder_with_a_readme_of_its_own_is_no_ledger(sample):
    Path("README.md").write_text("Mine.")
    with pytest.raises(InputError, match="is no ledger"):
        api.publish(run(sample, limit=1).path, ".")
    assert Path("README.md").read_text() == "Mine."


def test_a_short_string_or_a_persons_note_is_not_published_either(history, provider, tmp_path):
    own = {
        "question": "Which?",
        "key": {"value": "dummy-token"},
        "recorded_in": f"{tmp_path}/a",
        "evidence": ["My note"],
    }
    provider.replies(chat("answer", {"value": "dummy-token"}))
    run(history, provider, tasks=write_lines("own.jsonl", [own]))
    plain, full = api.publish("run", "plain"), api.publish("run", "full", with_text=True)
    assert not any(
        text in path.read_text() for path in plain.iterdir() for text in ("dummy-token", "My note")
    )
    assert lines(full / "tasks.jsonl")[0]["recorded_in"] == "[folder]/a; My note"
    (full / "SHA256SUMS").unlink()
    assert "SHA256SUMS was removed" in api.verify(full).problems


def test_notes_can_be_added_and_replaced_while_the_result_stays_sealed(sample):
    Path("seen.md").write_bytes("It guessed café.\r\nTwice.\r\n".encode("utf-8-sig"))
    entry = api.publish(run(sample, limit=2).path, notes="seen.md")
    sealed = (entry / "SHA256SUMS").read_text()
    assert (entry / "NOTES.md").read_bytes() == "It guessed café.\nTwice.\n".encode()
    assert f"[notes]({entry.name}/NOTES.md)" in INDEX.read_text()

    Path("seen.md").write_text("It read.")
    bench("publish", entry, "--notes", "seen.md")
    assert (entry / "NOTES.md").read_text() == "It read.\n"
    assert ((entry / "SHA256SUMS").read_text(), api.verify(entry).problems) == (sealed, ())
    with pytest.raises(InputError, match="only its notes can change"):
        api.publish(entry, notes="seen.md", with_text=True)


@pytest.mark.parametrize("name", ["missing.md", "empty.md"])
def test_nothing_is_published_if_the_notes_cannot_be_read(sample, name):
    Path("empty.md").write_text("\n")
    with pytest.raises(InputError, match=name):
        api.publish(run(sample, limit=2).path, notes=name)
    assert not INDEX.exists()
