import pytest

from tests.support.tables import csv, report


def table(*arms):
    """Only the arm `memory` is ever right."""
    rows = [[task, arm, int(arm == "memory")] for task in range(40) for arm in arms]
    return csv(rows, ["task", "arm", "correct"])


@pytest.mark.parametrize("control", ["None", "NONE", "none.", "Placebo"])
def test_a_control_is_known_however_it_is_spelt(control):
    found = report(table(control, "memory"))
    assert (found.control, found.comparisons[0].delta, found.notes) == (control, 1, ())


def test_a_placebo_is_compared_with_however_it_is_spelt():
    found = report(table("None", "Placebo", "memory"))
    assert found.comparison("memory", "correct", "Placebo").delta == 1


def test_a_control_that_was_guessed_is_named_with_the_way_to_change_it():
    (note,) = report(table("plain", "memory")).notes
    assert "the last one, memory, was taken as the control" in note
    assert "--control" in note
    chosen = report(table("Plain", "memory"), control="plain")
    assert (chosen.control, chosen.notes) == ("Plain", ())
