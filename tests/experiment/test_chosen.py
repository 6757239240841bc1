"""What is worked out about a run's tasks is worked out once."""

from collections import Counter

from outcome_bench.experiment import chosen, images
from outcome_bench.suites.git.suite import GitSuite
from tests.support.command import run
from tests.support.provider import give_up


def test_a_paid_life_mines_marks_and_screens_once_and_a_finished_one_never(
    sample, provider, monkeypatch
):
    calls = Counter()

    def counted(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: calls.update([name]) or real(*args))

    for owner, name in ((GitSuite, "tasks"), (chosen, "why_apart"), (images, "screened")):
        counted(owner, name)
    provider.script = give_up
    for _ in range(2):
        assert run(sample, provider, limit=2, memory_from="experience").report.finished
        assert calls == {"tasks": 1, "why_apart": 2, "screened": 1}
