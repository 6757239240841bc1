"""Under `script/coder`, sections whose worth is known are found at that worth."""

from pathlib import Path

import pytest

from outcome_bench.conventions.remarks import listed
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.records import Subject, Task
from outcome_bench.suites.changes.commits.candidates import candidate
from outcome_bench.suites.changes.validation.result import Validation
from tests.support.command import run, write_lines
from tests.support.commits import PYTHON
from tests.support.conventions import tasks_of
from tests.support.folders import in_folders
from tests.support.histories import History
from tests.support.till import RECENTLY

TASKS = 56
# A choice that a file already speaks of is not drawn. Four are left, so each is a quarter of the score.
SPOKEN_OF = "See `--tb=line`, `Covers:`, `_scenarios.py` and `changelog.d/`.\n"


def stall(path):
    """All tasks but the first come after the team has changed half of its choices."""
    history = History(path)
    history.clock = RECENTLY
    files = {"NOTES.txt": SPOKEN_OF, "tests/test_start.py": "def test_start():\n    pass\n"}
    history.commit("Start", PYTHON | files)
    commits = [_stock(history, 0)]
    for n in range(1, TASKS):
        history.switch(commits[0])
        commits.append(_stock(history, n))
    history.switch()
    history.git("merge", "--no-ff", "-m", "Merge", *commits[1:])
    with Repository.open(locate(history.path), [history.head]) as repository:
        tasks = [_task(repository, commit, n) for n, commit in enumerate(commits)]
    return history, str(write_lines("tasks.jsonl", [t.model_dump(mode="json") for t in tasks]))


def _stock(history, n):
    test = f"from shop import shelf{n}\n\n\ndef test_stock():\n    assert shelf{n}.left() == {n}\n"
    source = f"def left():\n    return {n}\n"
    return history.commit(f"Stock {n}", {f"shop/shelf{n}.py": source, f"tests/test_{n}.py": test})


def _task(repository, commit, n):
    found = candidate(repository, repository.commits[commit])
    key = Validation(fail_to_pass=(f"{found.test_files[0]}::test_stock",)).key(found)
    return Task(
        id=f"stock-{n}",
        family="ordinary",
        corpus="shop",
        checkpoint=found.checkpoint,
        cluster=f"stock-{n}",
        question=f"Say how much is left on shelf {n}.",
        subject=Subject(name=f"shelf {n}"),
        fields=(),
        key=key.model_dump(mode="json"),
        proven=True,
    )


def test_of_six_sections_it_finds_two_conventions_and_one_that_is_outdated(tmp_path):
    history, file = stall(tmp_path / "shop")
    given = {"suite": "changes", "tasks": file, "conventions": "team"}
    with in_folders():
        today = tasks_of(history, **given)[-1].conventions
        one, other = (each for each in today if not each.outdated)
        sections = {
            "About": "This shop sells fruit.\n",
            "First": listed([one]),
            "Tone": "Be brief.\n",
            "Old ways": listed(each.former for each in today if each.outdated),
            "Second": listed([other]),
            "Layout": "The code is in `shop`.\n",
        }
        text = "".join(f"\n## {name}\n{body}" for name, body in sections.items())
        Path("CLAUDE.md").write_text(f"# Shop\n{text}")
        given |= {"model": "script/coder", "sandbox": "docker", "repeats": 1, "jobs": 2}
        report = run(history, **given, arms="CLAUDE.md", ablate=True, primary="conventions").report

    assert {each.name: each.advice for each in report.ablation.sections} == {
        **dict.fromkeys(sections, "not shown to matter"),
        "First": "keep",
        "Second": "keep",
        "Old ways": "hurts",
    }
    # A guess is right one time in three. So a rule gains 2/3 of a quarter, and two old ones lose that.
    for each, true in zip(report.ablation.sections, [0, 1, 0, -1, 1, 0], strict=True):
        low, high = each.effects[0].interval
        assert low < true / 6 < high
        assert each.effects[0].delta == pytest.approx(true / 6, abs=0.07)
    assert [arm.arm for arm in report.arms] == ["some", "rest"]
    assert Path("run/trimmed/CLAUDE.md").read_text() == (
        f"# Shop\n\n## First\n{listed([one])}\n## Second\n{listed([other])}\n"
    )
