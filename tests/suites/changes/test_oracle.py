"""A run that the control fails by construction has an oracle."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.setup.loading import load_arms
from outcome_bench.suites.changes.suite import ChangesSuite
from tests.support.command import write_lines


def arms(named="recall,none", **given):
    options = api.Options(suite="changes", arms=named, **given)
    return ChangesSuite.arms(options, load_arms(options.arms))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"conventions": "team"}, "recall oracle none"),
        ({"decisions": True}, "recall oracle none"),
        ({"tasks": "decided.jsonl"}, "recall oracle none"),
        ({"decisions": True, "named": "none,recall"}, "none recall oracle"),
        ({"decisions": True, "named": "oracle,none"}, "oracle none"),
        ({"decisions": True, "no_oracle": True}, "recall none"),
        ({"conventions": "observed", "tasks": "plain.jsonl"}, "recall none"),
    ],
)
def test_it_is_added_where_the_control_can_only_guess(given, expected):
    write_lines("plain.jsonl", [{"id": "a"}])
    write_lines("decided.jsonl", [{"id": "a"}, {"id": "b", "decision": {"kind": "name"}}])
    assert [arm.name for arm in arms(**given)] == expected.split()


def test_it_has_the_model_of_the_control():
    Path("cheap.toml").write_text('model = "script/reader"')
    _, oracle, control = arms("cheap.toml+recall,cheap.toml", decisions=True)
    assert oracle.overrides.model == control.overrides.model == "script/reader"


def test_a_claim_about_conventions_needs_some():
    with pytest.raises(InputError, match="needs --conventions"):
        api.Options.gathered({"suite": "changes", "primary": "conventions"})
