"""TOML and JSON that parse, or nearly, and that Python cannot work with."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.parsing import MAX_DEPTH
from outcome_bench.errors import InputError
from tests.support.command import run

DEEP, LONG = f"more than {MAX_DEPTH} deep", "number too long"
VALUES = {"lists": ("[" * 5000 + "]" * 5000, DEEP), "digits": ("9" * 5000, LONG)}
VALUES["fewer lists"] = ("[" * 300 + "]" * 300, DEEP)
TOML = {name: (f"a = {value}", said) for name, (value, said) in VALUES.items()}
TOML["tables"] = ("a = " + "{a = " * 5000 + "1" + "}" * 5000, DEEP)
TOML["dots"] = ("[a" + ".a" * 2000 + "]", DEEP)


@pytest.mark.parametrize(
    "given", [{"arms": "x.toml,none"}, {"agent": "x.toml"}, {"tasks": "x.toml"}]
)
@pytest.mark.parametrize(("text", "said"), TOML.values(), ids=TOML)
def test_toml_is_refused_by_name(sample, given, text, said):
    Path("x.toml").write_text(text)
    with pytest.raises(InputError, match=rf"x\.toml .*{said}"):
        run(sample, **given)


@pytest.mark.parametrize(
    "read",
    [
        lambda sample: run(sample, tasks="x.json"),
        lambda sample: run(sample, repo=None, sandbox="auto", suite="locomo", data="x.json"),
    ],
    ids=["tasks", "locomo"],
)
@pytest.mark.parametrize(("value", "said"), VALUES.values(), ids=VALUES)
def test_json_is_refused_by_name(sample, read, value, said):
    Path("x.json").write_text(f'{{"question": "Why?", "key": {{"value": {value}}}}}')
    with pytest.raises(InputError, match=rf"x\.json.* {said}"):
        read(sample)


@pytest.mark.parametrize("name", ["lists", "digits"])
def test_such_a_manifest_is_damaged(name):
    Path("run").mkdir()
    Path("run/manifest.json").write_text(f'{{"format": 1, "design": {VALUES[name][0]}}}')
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        api.report("run")
