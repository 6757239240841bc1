"""Programs that were written against a release keep working."""

import inspect
import json
import re
import subprocess
import sys
import typing
from pathlib import Path

from outcome_bench import api
from tests.support.command import bench
from tests.support.release import using

PROGRAM = Path(__file__).with_name("program.py")


def python(*args, **more):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True, **more)
    assert not done.returncode, done.stderr
    return done.stdout


def test_a_program_that_uses_every_public_name_finds_what_it_found(release, sample, tmp_path):
    names = python("-c", "from outcome_bench import api; print(*dir(api))", env=using(release))
    assert set(names.split()) == set(re.findall(r"\bapi\.(\w+)", PROGRAM.read_text()))
    (tmp_path / "then").mkdir()
    then = json.loads(python(PROGRAM, sample.path, cwd="then", env=using(release)))
    assert json.loads(python(PROGRAM, sample.path)) == then
    assert then["run"] == ["old", True, 0, "inconclusive"]


def test_every_command_and_flag_is_still_there(each_release):
    sections = (each_release / "docs/commands.md").read_text().split("\n## ")[1:]
    assert len(sections) >= 14
    for section in sections:
        command = section.partition("\n")[0]
        flags = set(re.findall(r"(?m)^  (--[\w-]+)", section))
        assert flags <= set(re.findall(r"--[\w-]+", bench(command, "--help").stdout))


def test_api_has_the_type_of_all_that_its_functions_return():
    functions = [f for name in dir(api) if inspect.isfunction(f := getattr(api, name))]
    returned = [typing.get_type_hints(function)["return"] for function in functions]
    kinds = {kind for each in returned for kind in (each, *typing.get_args(each))}
    ours = {kind for kind in kinds if kind.__module__.startswith("outcome_bench")}
    assert len(ours) > 6
    assert all(getattr(api, kind.__name__) is kind for kind in ours)
