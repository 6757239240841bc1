from outcome_bench import api
from tests.support.command import lines, run


def every_task(sample, model):
    api.mine(api.Options(repo=sample.path, out="tasks.jsonl"), everything=True)
    return run(sample, model=model, tasks="tasks.jsonl", repeats=1).report


def test_the_tools_can_reach_every_key(sample):
    report = every_task(sample, "script/git")
    assert [arm.accuracy for arm in report.arms] == [1, 1]
    assert (report.arms[0].repeated_failure_rate, report.arms[0].false_stop_rate) == (0, 0)
    assert any("is a script, not a model" in note for note in report.notes)


def test_the_tree_alone_gives_values_but_never_a_commit(sample):
    report = every_task(sample, "script/guess")
    fields = {measure.metric: measure.control_mean for measure in report.measures}
    assert (fields["field:commit"], fields["field:value"]) == (0, 1)
    assert {t["variant"] for t in lines("run/trials.jsonl") if t["correct"]} == {"never", "go"}
    assert (report.arms[0].repeated_failure_rate, report.arms[0].false_stop_rate) == (1, 0)
