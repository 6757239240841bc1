"""A damaged cache is rebuilt, a damaged run file costs what it held, and neither is scored."""

import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError, Stopped
from outcome_bench.memory.install import install, is_installed
from outcome_bench.memory.launch import install_folder
from outcome_bench.setup.loading import load_arm
from tests.support.command import bench, flags, lines, run
from tests.support.provider import give_up


def garble(path):
    path.chmod(0o644)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 3] + b"\xff" * (len(data) - len(data) // 3))


HARMS = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.chmod(0o644) or path.write_bytes(b""),
    "garbled": garble,
}


def outcomes(done):
    return [(t["correct"], t["turns"], t["tokens"]) for t in lines(done.path / "trials.jsonl")]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    "files",
    [
        "workspaces/*/.git/objects/**/*",
        "snapshots/*/state/*",
        "snapshots/*/ingestion.json",
        "history/*.sqlite",
        "*/*.seal",
    ],
)
@pytest.mark.usefixtures("unreported")
def test_a_damaged_cache_gives_the_same_trials(sample, scratch_cache, files, harm):
    whole = outcomes(run(sample, repeats=1, out="first"))
    harmed = [p for p in scratch_cache.glob(files) if p.is_file() and "models" not in p.parts]
    assert harmed
    for path in harmed:
        HARMS[harm](path)
    assert outcomes(run(sample, repeats=1, out="second")) == whole


@pytest.mark.parametrize("files", ["objects/pack/*", "HEAD"])
@pytest.mark.usefixtures("unreported")
def test_a_damaged_clone_is_made_again(sample, scratch_cache, files):
    given = {"repo": f"file://{sample.path}", "repeats": 1}
    whole = outcomes(run(sample, out="first", **given))
    for path in scratch_cache.glob(f"corpora/*/{files}"):
        path.unlink()
    assert outcomes(run(sample, out="second", **given)) == whole


def test_a_damaged_installation_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path / "own"))
    prepare = '[["sh", "-c", "echo whole > {install}/program"]]'
    Path("made.toml").write_text(f'python.class = "a:B"\ninstall.prepare = {prepare}')
    install(arm := load_arm("made.toml").memory)
    assert is_installed(arm)
    (install_folder(arm) / "program").unlink()
    install(arm)
    assert (install_folder(arm) / "program").read_text() == "whole\n"


@pytest.mark.parametrize("folders", ["workspaces/*/.git/objects", "snapshots/*/state"])
def test_damage_in_mid_run_stops_it_and_is_not_scored(sample, provider, scratch_cache, folders):
    def script(request):
        if len(provider.requests) == 3:
            shutil.rmtree(*scratch_cache.glob(folders))
        return give_up(request)

    provider.script = script
    with pytest.raises(Stopped, match="changed during a trial"):
        run(sample, provider)
    assert len(lines("run/trials.jsonl")) <= 3
    assert run(sample, provider).report.trials == 24


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line[:40],
        lambda line: "{}",
        lambda line: "\0" * len(line),
        lambda line: line.replace('"tokens":110', f'"tokens":{2**64}').replace(":100", f":{2**64}"),
    ],
)
def test_a_damaged_line_of_the_journal_costs_one_trial(sample, provider, damage):
    run(sample, provider, limit=2)
    journal = Path("run/trials.jsonl")
    rows = journal.read_text().splitlines()
    journal.write_text("\n".join([*rows[:2], damage(rows[2]), *rows[3:], ""]))
    said = bench("report", "run")
    assert "trials.jsonl, line 3 is damaged" in said.stderr
    assert "unfinished (7 of 8 trials)" in said.stdout
    assert run(sample, provider, limit=2).report.trials == len(lines(journal)) == 8
    assert len(provider.requests) == 9
    assert Path("run/trials.jsonl.damaged").read_text() == damage(rows[2]) + "\n"


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    "files",
    ["manifest.json", "tasks.jsonl", "ingestion.jsonl", "transcripts/*", "results.duckdb"],
)
def test_any_other_damaged_file_of_a_run_costs_no_trial(sample, provider, files, harm):
    whole = run(sample, provider, limit=2).report
    journal = Path("run/trials.jsonl")
    journal.write_text(journal.read_text()[:-40])
    for path in list(Path("run").glob(files)):
        HARMS[harm](path)
    assert api.report("run").trials == 7
    assert api.page("run").exists()
    assert run(sample, provider, limit=2).report.comparisons == whole.comparisons
    assert len(provider.requests) == 9


@pytest.mark.parametrize(
    ("lost", "said"),
    [
        ("manifest.json", "limits.turns is 15, not 9"),
        ("*manifest.json", "manifest.json is missing"),
    ],
)
@pytest.mark.usefixtures("unreported")
def test_without_its_manifest_a_journal_takes_no_other_runs_trials(sample, lost, said):
    before = lines(run(sample, limit=1).path / "trials.jsonl")
    for path in Path("run").glob(lost):
        path.unlink()
    assert said in bench(*flags(sample, limit=1, max_turns=9), status=2).stderr
    assert lines("run/trials.jsonl") == before


@pytest.mark.usefixtures("unreported")
def test_edited_tasks_are_neither_run_nor_overwritten(sample):
    tasks = run(sample, limit=1).path / "tasks.jsonl"
    tasks.write_text(edited := tasks.read_text().replace("Which", "What"))
    with pytest.raises(InputError, match="was edited"):
        run(sample, limit=1)
    assert tasks.read_text() == edited
