"""The scripts that `--model script/NAME` can name."""

from outcome_bench.baselines.git import use_git
from outcome_bench.baselines.guess import guess
from outcome_bench.baselines.reader import read_memory
from outcome_bench.baselines.script import ScriptedModel
from outcome_bench.errors import unknown

SCRIPT_VERSION = "(a script, not a language model)"
SCRIPTS = {"script/git": use_git, "script/guess": guess, "script/reader": read_memory}


def script_named(name: str) -> ScriptedModel:
    if name not in SCRIPTS:
        raise unknown("script", name, SCRIPTS)
    return ScriptedModel(name, SCRIPTS[name])
