"""How far the evidence got agrees with the cause that a wrong trial is given."""

import pytest

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.study import Study
from outcome_bench.records.trials import MemoryUse, TrialRecord
from outcome_bench.store.run_dir import as_lines


@pytest.mark.parametrize(
    "use",
    [
        MemoryUse(calls=1, characters=50, evidence_stored=True),
        MemoryUse(pushed=True, characters=50),
        MemoryUse(pushed=True, seconds=[0.1], evidence_stored=False),
    ],
    ids=["a plugin's server", "a plugin's file", "a memory that denied having stored it"],
)
def test_evidence_that_was_shown_was_stored_asked_for_and_retrieved(use):
    trials = [
        TrialRecord(
            **dict.fromkeys(("task", "cluster", "family", "corpus", "checkpoint"), "a"),
            repeat=0,
            status="answered",
            correct=False,
            turns=1,
            tokens=1,
            arm=arm,
            memory=memory,
        )
        for arm, memory in (("mine", use.replace(evidence_recalled=True)), ("none", None))
    ]
    with Database.open() as database:
        (journal := database.folder / "t").write_text(as_lines(trials))
        database.load_journal(journal)
        (found,) = analyse(database, Study("", ["mine", "none"])).memories
    assert found.causes == {"retrieved but not used": 1}
    assert (found.funnel.asked, found.funnel.retrieved) == (1, 1)
