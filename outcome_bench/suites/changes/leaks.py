"""Looks for a later release of the project in the image that an agent works in."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from outcome_bench.history.patch import changes
from outcome_bench.records import Task
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.sandbox.protocol import Sandbox
from outcome_bench.suites.changes.candidates import is_code
from outcome_bench.suites.changes.key import Key

_SECONDS = 120
_SHORTEST_LINE = 20
# The file's own name and that of its folder, which an installer keeps.
_FIND = f"""find / -xdev -type f -path "*/$1" -exec grep -HcFf /tmp/lines {{}} + 2>/dev/null |
    grep -v -e ':0$' -e '^{WORKSPACE}/'"""


def copies_of_the_fix(task: Task, sandbox: Sandbox) -> Iterator[str]:
    """Files outside the checkout that have most of the lines which the commit adds to one."""
    for change in changes(Key.of(task).patch):
        now = (sandbox.get(change.path, 1 << 30) or b"").decode(errors="replace")
        added = map(str.strip, change.added.split("\n"))
        lines = {line for line in added if len(line) >= _SHORTEST_LINE and line not in now}
        if not (lines and is_code(change.path)):
            continue
        sandbox.put("/tmp/lines", "\n".join(lines).encode())
        ending = "/".join(PurePosixPath(change.path.removeprefix("src/")).parts[-2:])
        found = sandbox.run(["sh", "-c", _FIND, "sh", ending], {}, _SECONDS, 100_000)
        for path, _, hits in (line.rpartition(":") for line in found.text.splitlines()):
            if hits.isdigit() and 2 * int(hits) > len(lines):
                yield path
