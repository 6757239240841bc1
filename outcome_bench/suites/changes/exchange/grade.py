"""Scores the checkout of an exported task, as outcome-bench would. It needs only Python and git.

It prints a line for each test, as pytest does, and ends with status 0 if all passed.
"""

import json
import os
import random
import re
import string
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import reports  # type: ignore[import-not-found]

HERE = Path(__file__).parent
PLAN = json.loads((HERE / "plan.json").read_bytes())
# A runner's own rule is not carried along, so a new file is judged by this rougher one.
MAY_RIG_TESTS = re.compile(
    r"(^|/)\.|test|spec|mock|fixture|customize|\.config\.|node_modules|vendor/|-info/"
    r"|(package|tsconfig)\.json$|\.(toml|ini|cfg|pth|pyc|so|mod|work)$",
    re.IGNORECASE,
)


def run(*command: str, check: bool = True) -> bytes:
    env = os.environ | PLAN["env"]
    return subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=None if check else subprocess.DEVNULL,
        check=check,
        env=env,
    ).stdout


def is_scored(path: str, existing: set[str]) -> bool:
    if path in PLAN["protected"]:
        return False
    if path in existing or path in PLAN["of_the_fix"]:
        return True
    folder = next(str(each) for each in Path(path).parents if str(each) in existing)
    return not MAY_RIG_TESTS.search(os.path.relpath(path, folder))


def keep_only_code() -> None:
    def names(*command: str) -> list[str]:
        return os.fsdecode(run("git", *command)).split("\0")[:-1]

    checkpoint = PLAN["checkpoint"]
    existing = {".", *names("ls-tree", "-rtz", "--name-only", checkpoint)}
    run("git", "add", "--all")
    changed = names("diff", "--cached", "--name-only", "--no-renames", "-z", checkpoint)
    if dropped := [path for path in changed if not is_scored(path, existing)]:
        run("git", "--literal-pathspecs", "reset", "--quiet", checkpoint, "--", *dropped)
    run("git", "clean", "-ffdxq")
    run("git", "checkout-index", "--all", "--force")
    run("sh", "-c", PLAN["setup"], check=False)


def passing() -> set[str]:
    word = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=12))
    keep_only_code()
    run("git", "apply", "--whitespace=nowarn", str(HERE / "tests.patch"))
    run("sh", "-ec", PLAN["plant"].replace(PLAN["word"], word))
    Path(PLAN["report"]).unlink(missing_ok=True)
    # What the tests print is kept from the harness, which would take it for results.
    with Path("/tmp/tests.log").open("wb") as log:
        subprocess.run(
            ["timeout", "-s", "KILL", str(PLAN["seconds"]), "sh", str(HERE / "tests.sh")],
            env=os.environ | PLAN["env"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    results = reports.read(Path(PLAN["report"]).read_text("utf-8", "replace"))
    planted = {each.outcome for test, each in results.tests.items() if word in test}
    if PLAN["plant"] and planted != {reports.FAILED}:
        print("The tests did not load, or a planted test that must fail did not.")
        return set()
    return set(results.that(reports.PASSED))


def main() -> None:
    os.chdir(PLAN["checkout"])
    if os.getuid() == 0:  # Root would pass tests of permissions that should fail.
        run("chown", "-R", f"{PLAN['user']}:{PLAN['user']}", ".", str(HERE))
        os.setgroups([])
        os.setgid(PLAN["user"])
        os.setuid(PLAN["user"])
    passed: set[str] = set()
    with suppress(subprocess.CalledProcessError, FileNotFoundError):
        passed = passing()
    for test, name in PLAN["tests"].items():
        print("PASSED" if test in passed else "FAILED", name)
    sys.exit(not passed.issuperset(PLAN["tests"]))


if __name__ == "__main__":
    main()
