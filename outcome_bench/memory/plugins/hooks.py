"""Watches a plugin's hooks. Each runs through a script of ours, which keeps what it printed."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from outcome_bench.base.text import decode
from outcome_bench.memory.plugins.archives import members

ROOT = "/tmp/plugin"
ENV, WATCHER, FIRED = f"{ROOT}/env", f"{ROOT}/watch", f"{ROOT}/fired"
OPENING = ("SessionStart", "UserPromptSubmit")
"""They fire before the model's first call, and all that they print is for the model."""
_CLOSING = ("Stop", "SessionEnd")

# A headless agent kills its background hooks as it exits, which in a user's session they outlive.
# So these get a session of their own, and the agent waits until a closing one has started.
WATCH = f"""#!/bin/bash
. {ENV}
if [ "$1" = work ]; then
    log=$2; shift 2
    "$@" <"$log/in" >"$log/out" 2>"$log/err"
    echo "$? $(date +%s.%N)" >"$log/ending"; mv "$log/ending" "$log/ended"; rm "$log/in"
    exit
fi
mode=$1 log={FIRED}/$(date +%s.%N)-$2-$$; shift 2
mkdir -p "$log" && cat >"$log/in"
if [ "$mode" = wait ]; then
    "$0" work "$log" "$@"
else
    setsid -f "$0" work "$log" "$@" </dev/null >/dev/null 2>&1 && touch "$log/apart"
    [ "$mode" = leave ] && exit
    until [ -e "$log/ended" ]; do sleep 0.05; done
fi
cat "$log/out"; cat "$log/err" >&2
read -r status _ <"$log/ended"; exit "$status"
"""
WAIT = f"""for log in {FIRED}/*; do
    while [ -e "$log/apart" ] && ! [ -e "$log/ended" ]; do sleep 0.05; done
done"""

Table = dict[str, list[dict[str, Any]]]
"""Hooks as agents read them: by event, groups that have a `matcher` and `hooks`."""


class Watched(NamedTuple):
    event: str
    matcher: str
    in_background: bool

    def matches(self, name: str) -> bool:
        with suppress(re.error):
            return self.matcher in ("", "*") or bool(re.fullmatch(self.matcher, name))
        return False

    def is_sure_of(self, tool: str, shells: Collection[str]) -> bool:
        return self.matches(tool) and (tool in shells or not self.matches(""))

    @property
    def opens(self) -> bool:
        """Whether the model's first call waits for it."""
        matched = self.event != "SessionStart" or self.matches("startup")
        return self.event in OPENING and matched and not self.in_background


class Firing(NamedTuple):
    hook: int
    status: int | None
    """None if it was stopped."""
    seconds: float
    out: str
    err: str

    def for_the_model(self, event: str) -> str:
        try:
            said = json.loads(self.out)
        except (ValueError, RecursionError):
            said = None
        if not isinstance(said, dict):
            return self.out.strip() if event in OPENING else ""
        specific = said.get("hookSpecificOutput")
        context = specific.get("additionalContext") if isinstance(specific, dict) else None
        return context.strip() if isinstance(context, str) else ""


class Watch:
    def __init__(self, seconds: int | None = None) -> None:
        """`seconds` takes the place of each hook's own timeout."""
        self.hooks: list[Watched] = []
        self._timeout = {"timeout": seconds} if seconds else {}

    def over(self, table: Table) -> Table:
        """`table`, with each command run through the watcher."""
        return {
            event: [
                group
                | {"hooks": [self._one(event, group.get("matcher", ""), h) for h in group["hooks"]]}
                for group in groups
            ]
            for event, groups in table.items()
        }

    def with_witness(self, table: Table, since: int) -> Table:
        """If no hook from number `since` on is sure to fire, add one that shows that they loaded."""
        if any(hook.opens for hook in self.hooks[since:]):
            return table
        added = self.over({OPENING[0]: [{"hooks": [{"type": "command", "command": "true"}]}]})
        return table | {OPENING[0]: table.get(OPENING[0], []) + added[OPENING[0]]}

    def _one(self, event: str, matcher: str, hook: dict[str, Any]) -> dict[str, Any]:
        if hook.get("type") != "command":
            return hook
        hook, apart = hook | self._timeout, bool(hook.get("async"))
        mode = "wait" if not apart else "leave" if event in _CLOSING else "apart"
        start = [WATCHER, mode, str(len(self.hooks))]
        self.hooks.append(Watched(event, str(matcher), apart))
        if mode == "leave":
            hook = {name: value for name, value in hook.items() if name != "async"}
        if "args" in hook:
            return hook | {"command": WATCHER, "args": [*start[1:], hook["command"], *hook["args"]]}
        return hook | {"command": shlex.join([*start, "bash", "-c", hook["command"]])}


def firings(archive: bytes) -> list[Firing]:
    """In the order of their start, from an archive of the watcher's folder."""
    logs: dict[str, dict[str, str]] = defaultdict(dict)
    for path, _, content in members(archive):
        log, _, name = path.partition("/")
        logs[log][name] = "" if name == "in" else decode(content.read())
    found = []
    for log, texts in sorted(logs.items()):
        if began := re.fullmatch(r"(\d+\.\d+)-(\d+)-\d+", log):
            ended = re.fullmatch(r"(\d+) (\d+\.\d+)\n", texts.get("ended", ""))
            seconds = round(float(ended[2]) - float(began[1]), 4) if ended else 0
            status = int(ended[1]) if ended else None
            said = texts.get("out", ""), texts.get("err", "")
            found.append(Firing(int(began[2]), status, seconds, *said))
    return found
