import json
from pathlib import Path

import duckdb
import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.command import bench, write_lines
from tests.support.tables import HEADER, ROWS, csv, plain_report, report, with_column


def test_json_has_the_public_fields_and_exits_0_on_harm():
    Path("trials.csv").write_text(csv())
    found = json.loads(bench("report", "trials.csv", "--json").stdout)["comparisons"]
    assert [(c["arm"], c["control"], c["metric"]) for c in found] == [
        ("recall", "none", m) for m in HEADER[3:]
    ]
    assert {
        "delta",
        "se",
        "interval",
        "ratio",
        "ratio_interval",
        "p",
        "verdict",
        "tasks",
        "clusters",
    } <= found[0].keys()
    assert found[2]["delta"] == 2400


SAVED = {
    "bom and crlf": lambda: b"\xef\xbb\xbf" + csv().replace("\n", "\r\n").encode(),
    "semicolons and decimal commas": lambda: csv(delimiter=";").replace(".", ","),
    "utf-16 and tabs": lambda: csv(delimiter="\t").encode("utf-16"),
    "windows-1252": lambda: csv().encode("cp1252"),
    "title and empty rows": lambda: (
        "My trials, of one task\n\n" + csv().replace("\nté3", "\n,,,,,\n\nté3") + "\n"
    ),
    "headers in capitals": lambda: csv(header=[f" {name.upper()} " for name in HEADER]),
    "a repeat with decimals": lambda: csv().replace("recall,1,", "recall,1.0,"),
    "yes and no": lambda: csv(with_column("correct", lambda right: "Yes" if right else "no")),
    "true and false": lambda: csv(with_column("correct", lambda right: str(bool(right)).upper())),
    "grouped thousands": lambda: csv(with_column("tokens", lambda n: f'"{n:,}"')),
    "a json list with more in it": lambda: json.dumps(
        [dict(zip(HEADER, row, strict=True), more={"a": [1]}) for row in ROWS], indent=1
    ),
    "json lines": lambda: "".join(
        json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS
    ),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_gives_the_same_however_it_was_saved(saved):
    assert report(SAVED[saved](), "it's [a]*.txt") == plain_report()


def test_a_key_may_first_appear_late_in_json_and_an_id_stays_as_it_is_written():
    rows = [
        {"task": f"2026-01-0{n % 2 + 1}", "arm": arm, "repeat": n // 2, "correct": False}
        for n in range(30_000)
        for arm in ("recall", "none")
    ]
    rows[-1]["turns"] = 2.5
    found = api.report(write_lines("trials.jsonl", rows))
    assert [arm.turns for arm in found.arms] == [None, 2.5]
    assert found.unsolved == ("2026-01-01", "2026-01-02")


def test_parquet_gives_the_same():
    expected = report(csv())
    duckdb.execute("COPY (FROM 'trials.csv') TO 'trials.parquet'")
    assert api.report("trials.parquet") == expected


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (csv([*ROWS, ROWS[1]]), "rows 2 and 33 are the same trial"),
        (
            "task,arm,correct,cluster\nt,a,1,c\nt,b,1,d\n",
            "task t is in cluster c in row 1 and in cluster d in row 2",
        ),
        ("task,arm,correct\nt,a,1\nu,b,1\n", "no complete pair"),
        ("task,arm,correct\nt,a,1\n", "fewer than two arms"),
        ("task,arm,correct\nt,a,1\n,b,1\n", "row 2: task is empty"),
        ("task,arm,correct\nt,a,1\nt,b,0.5\n", "row 2: correct is '0.5'"),
        ("task;arm;correct;tokens\nt;a;1;1.234\n", "could have decimals or thousands"),
        ("task,arm,correct,turns\nt,a,1,-3\n", "zero or more"),
        ("task,arm,correct,turns\nt,a,1,2,5\nt,b,1,2\n", "row 1 has more cells"),
        ("task,arm,correct\nt,a,1\nt,b,1\nu,A,1\n", "has the arms 'a' and 'A'"),
        ("task,arm,correct,repeat\nt,a,1,0\nt,b,1,n/a\n", "row 2: repeat is 'n/a'"),
        ("task,arm,score\n", "no column correct"),
        ("task,arm,correct,Correct\n", "two columns named correct"),
        ("", "no column task"),
        ('{"task": "t", "arm": \n{', "Cannot read"),
        ('```json\n{"task": "t", "arm": "a", "correct": true}\n```\n', "does not start with JSON"),
        ('# trials\n{"task": "t", "arm": "a", "correct": true}\n', "does not start with JSON"),
    ],
)
def test_a_table_that_cannot_be_paired_or_read_is_refused_with_the_cause(content, said):
    with pytest.raises(InputError, match=said):
        report(content)


def test_the_control_is_none_or_else_the_last_arm_or_the_one_named():
    assert report(csv(ROWS[::-1])).control == "none"
    renamed = csv().replace("none", "plain")
    assert (report(renamed).control, report(renamed, control="recall").control) == (
        "plain",
        "recall",
    )


def test_more_memories_widen_the_intervals_and_a_placebo_is_compared_with_too():
    two = report(csv())
    three, other = (
        report(csv(ROWS + [[row[0], arm, *row[2:]] for row in ROWS if row[1] == "none"]))
        for arm in ("placebo", "other")
    )
    assert [c.level for c in two.comparisons] == [0.95, 0.975, 0.975]
    assert other.comparison("recall", "correct").interval[1] > two.comparisons[0].interval[1]
    assert three.comparison("recall", "correct", "placebo").delta == two.comparisons[0].delta


def test_a_task_whose_only_trial_was_lost_is_left_out_and_bounds_the_verdict():
    rows = [{"task": n, "arm": "none", "correct": False} for n in range(20)]
    rows += [{"task": n, "arm": "recall", "correct": True if n < 10 else None} for n in range(20)]
    rows[10:20] = [{"task": n, "arm": "none", "correct": True} for n in range(10, 20)]
    found = api.report(write_lines("trials.jsonl", rows))
    assert (
        found.comparisons[0].delta,
        found.comparisons[0].verdict,
        found.comparisons[0].tasks,
    ) == (1, "helps", 10)
    assert {arm.arm: arm.lost for arm in found.arms} == {"none": 0, "recall": 10}
    (losses,) = found.losses
    assert (losses.dropped_pairs, losses.bounds, losses.verdict_survives) == (10, (0, 0.5), False)


def test_flips_and_the_variance_split_need_repeats():
    outcomes = {("a", "x"): "110", ("a", "none"): "000", ("b", "x"): "000", ("b", "none"): "000"}
    rows = [
        [*slot, repeat, right]
        for slot, rights in outcomes.items()
        for repeat, right in enumerate(rights)
    ]
    found = report(csv(rows, HEADER[:4]))
    assert [arm.flip_rate for arm in found.arms] == pytest.approx([1 / 3, 0])
    assert (found.noise[0].between_repeats, found.noise[0].between_tasks) == pytest.approx(
        (1 / 6, 1 / 6)
    )
    once = report(csv([row for row in rows if row[2] == 0], HEADER[:4]))
    assert (once.arms[0].flip_rate, once.noise[0].between_repeats) == (None, None)


def test_a_loss_is_worded_like_a_gain():
    rows = [[task, arm, 0, int(arm == "a")] for task in range(20) for arm in "ab"]
    gain, loss = (report(csv(rows, HEADER[:4]), control=control).summary for control in "ba")
    assert (
        gain
        == "Against b, a changed accuracy by +100.0 points (95% interval +73.5 to +100.0: helps)."
    )
    assert (
        loss
        == "Against a, b changed accuracy by -100.0 points (95% interval -100.0 to -73.5: hurts)."
    )
