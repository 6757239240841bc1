"""Programs that were written against a release keep working."""

import inspect
import json
import re
import subprocess
import sys
import typing
from pathlib import Path

from outcome_bench import api
from tests.conftest import CHECKOUT
from tests.support.command import bench, lines, run
from tests.support.packages import echo, outside_package
from tests.support.release import using

PROGRAM = Path(__file__).with_name("program.py")
SURFACE = Path(__file__).with_name("surface.py")
GONE = {
    "Arm": "exclusive file filling folder has_memory isolated settings",
    "AttachedMemory": "of_file of_plugin",
    "Options": "rules",
    "RunOptions": "rules",
    "SandboxSpec": "setup",
    "Suite": """arms can_be_rewritten checked_out copies_of_the_key courses exports handoff
        has_instruction_files has_sandboxes hiding_caveats hindsight instruction_file leaks
        least_limits mine owns pages reported resolves_own_options rewritten runs_project_code
        small_call_tokens small_recall_characters solution timed_as trace tutor usual_turns""",
}
"""What was removed on purpose. The changelog has an upgrade step for each."""


def python(*args, **more):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True, **more)
    assert not done.returncode, done.stderr
    return done.stdout


def test_a_program_that_uses_every_public_name_finds_what_it_found(release, sample, tmp_path):
    names = python("-c", "from outcome_bench import api; print(*dir(api))", env=using(release))
    assert set(names.split()) == set(re.findall(r"\bapi\.(\w+)", PROGRAM.read_text()))
    (tmp_path / "then").mkdir()
    then = json.loads(python(PROGRAM, sample.path, cwd="then", env=using(release)))
    assert then["run"] == ["old", True, 0, "inconclusive"]
    too_few_for_a_verdict = {"run": ["old", True, 0, None]}
    assert json.loads(python(PROGRAM, sample.path)) == then | too_few_for_a_verdict


def flags_in(checkout):
    """By command. Another test holds today's page to the real help."""
    sections = (checkout / "docs/commands.md").read_text().split("\n## ")[1:]
    return {s.partition("\n")[0]: set(re.findall(r"(?m)^  (--[\w-]+)", s)) for s in sections}


def test_every_command_and_flag_is_still_there(each_release):
    then, now = flags_in(each_release), flags_in(CHECKOUT)
    assert len(then) >= 14
    assert all(flags - {"--rules"} <= now[command] for command, flags in then.items())


def test_every_public_name_keeps_its_members_and_arguments(latest):
    then, now = (json.loads(python(SURFACE, env=env)) for env in (using(latest), None))
    assert len(then) > 50
    gone = {f"{name}.{part}" for name in then for part in set(then[name]) - set(now[name])}
    assert gone == {f"{name}.{part}" for name, parts in GONE.items() for part in parts.split()}


def test_a_suite_and_an_agent_written_for_the_latest_release_run(latest, provider, tmp_path):
    installed = outside_package(latest / "tests/support/outside.py", tmp_path / "site")
    provider.script = echo
    bench(
        *("run", "--suite", "lockers", "--lockers", 6, "--agent", "last-word"),
        *("--arms", "oracle,none", "--out", "run", "--max-tokens", 10**9),
        *("--model", "openai-compatible/m", "--base-url", provider.url),
        env=installed,
    )
    outcomes = [(trial["arm"], trial["correct"]) for trial in lines("run/trials.jsonl")]
    assert sorted(outcomes) == [("none", False)] * 6 + [("oracle", True)] * 6


def test_the_memories_among_the_latest_releases_examples_run(latest, sample):
    arms = f"class={latest}/examples/notes.py:Notes,server={latest}/examples/notes.toml,none"
    report = run(sample, arms=arms, model="script/reader", limit=2, repeats=1).report
    assert (report.finished, [arm.trials for arm in report.arms]) == (True, [2, 2, 2])


def test_api_has_the_type_of_all_that_its_functions_return():
    functions = [f for name in dir(api) if inspect.isfunction(f := getattr(api, name))]
    returned = [typing.get_type_hints(function)["return"] for function in functions]
    kinds = {kind for each in returned for kind in (each, *typing.get_args(each))}
    ours = {kind for kind in kinds if kind.__module__.startswith("outcome_bench")}
    assert len(ours) > 6
    assert all(getattr(api, kind.__name__) is kind for kind in ours)
