"""Scores the checkout of an exported task, as outcome-bench would. It needs only Python and git.

It prints a line for each test, as pytest does, and ends with status 0 if all passed.
"""

import itertools
import json
import os
import random
import re
import string
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import judging  # type: ignore[import-not-found]
import reports  # type: ignore[import-not-found]

HERE = Path(__file__).parent
PLAN = json.loads((HERE / "plan.json").read_bytes())
TESTS = set(PLAN["tests"])
# The plan has the role of each file and folder that is known. A new one goes by its name.
SETTING = re.compile(
    r"""(^|/)(\.|(node_modules|site-packages|vendor|__mocks__|[^/]*-info)/|(conftest|\w+customize)\.py$
        |(pytest|tox|setup|pyproject|pyvenv)\.(ini|toml|cfg)$|(package|[tj]sconfig)\.json$|go\.(mod|work)$)
    |\.config\.[cm]?[jt]s$|\.(pth|pyc|so)$""",
    re.VERBOSE,
)
TEST = re.compile(
    r"(^|/)((tests?|__tests__|testdata)/|test_[^/]*\.py$)|(_tests?|\.test|\.spec|Tests?)\.\w+$"
)


def run(*command: str, check: bool = True, given: bytes = b"") -> bytes:
    return subprocess.run(
        command,
        input=given,
        stdout=subprocess.PIPE,
        stderr=None if check else subprocess.DEVNULL,
        check=check,
        env=os.environ | PLAN["env"],
    ).stdout


def names(*command: str) -> list[str]:
    return os.fsdecode(run("git", *command)).split("\0")[:-1]


def patch_of(paths: list[str]) -> bytes:
    """From the checkpoint to these files as they are now."""
    run("git", "read-tree", PLAN["checkpoint"])
    listed = os.fsencode("".join(f"{path}\0" for path in paths))
    run("git", "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=listed)
    return run("git", "diff", "--cached", *PLAN["form"], PLAN["checkpoint"])


def scored_part() -> bytes:
    """The changes to source. A new file that these name is source too, unless it is a setting."""
    known = {".", *names("ls-tree", "-rtz", "--name-only", PLAN["checkpoint"])}
    run("git", "read-tree", PLAN["checkpoint"])
    changed = names("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules")
    new = names("ls-files", "-z", "--others", *(f"--exclude={each}" for each in PLAN["litter"]))
    protected, doubtful = set(PLAN["protected"]), list[str]()
    source = [path for path in changed if path not in protected]
    for path in (path for path in new if path not in protected and not path.endswith("/")):
        folder = next(str(each) for each in Path(path).parents if str(each) in known)
        below = os.path.relpath(path, folder)
        if path in PLAN["of_the_fix"]:
            source.append(path)
        elif f"{folder}/" not in protected and not SETTING.search(below):
            (doubtful if TEST.search(below) else source).append(path)
    added = b" ".join(re.findall(rb"(?m)^\+(?!\+\+).*", patch_of(source)))
    words = set(re.findall(r"[\w-]+", os.fsdecode(added)))
    return patch_of(source + [path for path in doubtful if Path(path).stem in words])


def sittings(patch: bytes) -> Iterator[set[str]]:
    """The tests that do not pass, run after run, starting from a clean checkout."""
    word = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=12))
    run("git", "read-tree", "--reset", "-u", PLAN["checkpoint"])
    run("git", "clean", "-ffdxq")
    run("sh", "-c", PLAN["on_start"], check=False)
    apply((HERE / "tests.patch").read_bytes())
    run("sh", "-ec", PLAN["plant"].replace(PLAN["word"], word))
    apply(patch)
    while True:
        yield failing(word)


def apply(patch: bytes) -> None:
    if patch:
        run("git", "apply", "--whitespace=nowarn", given=patch)


def failing(word: str) -> set[str]:
    report = Path(PLAN["report"])
    report.unlink(missing_ok=True)
    # What the tests print is kept from the harness, which would take it for results.
    with Path("/tmp/tests.log").open("wb") as log:
        subprocess.run(
            ["timeout", "-s", "KILL", str(PLAN["seconds"]), "sh", str(HERE / "tests.sh")],
            env=os.environ | PLAN["env"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    ended = reports.read(report.read_bytes() if report.is_file() else b"").outcomes
    planted = {ended.pop(test) for test in list(ended) if word in test}
    if PLAN["plant"] and planted != {reports.FAILED}:
        print("The tests did not load, or a planted test that must fail did not.")
        return TESTS
    outcomes = judging.matched(ended, TESTS, PLAN["others"], PLAN["kinship"])
    return {test for test in TESTS if outcomes[test] != reports.PASSED}


def broken() -> set[str]:
    patch = scored_part()
    first = next(runs := sittings(patch))
    if first.intersection(PLAN["fail_to_pass"]):
        return first
    retries = (next(sittings(patch)) for _ in itertools.count())
    real = (next(sittings((HERE / "real.patch").read_bytes())) for _ in itertools.count())
    return set(judging.broken(itertools.chain([first], runs), retries, real, PLAN["rounds"]))


def main() -> None:
    os.chdir(PLAN["checkout"])
    if os.getuid() == 0:  # Root would pass tests of permissions that should fail.
        run("chown", "-R", f"{PLAN['user']}:{PLAN['user']}", ".", str(HERE))
        os.setgroups([])
        os.setgid(PLAN["user"])
        os.setuid(PLAN["user"])
    failed = TESTS
    with suppress(subprocess.CalledProcessError):
        failed = broken()
    for test, name in PLAN["tests"].items():
        print("FAILED" if test in failed else "PASSED", name)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
