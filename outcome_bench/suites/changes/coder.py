"""`script/coder` codes perfectly, and knows only what it is shown.

It holds the real change with its choices left open, and the options of each. Only `for_trial` sees
the task, and it keeps nothing that tells which option is right.
"""

import random
import re
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.conventions import remarks
from outcome_bench.models.scripted import Call, Play
from outcome_bench.records import Conversation, Task
from outcome_bench.records.conventions import Option
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.decisions import talks
from outcome_bench.suites.changes.decisions.kinds import KINDS
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scripts import APPLY, encoded, writing
from outcome_bench.suites.scripts import layouts
from outcome_bench.suites.scripts.lookups import Lookup, lookups, readings

_SEARCHES = re.compile("search|recall|find|query|retrieve|look", re.I)


class OpenDecision(NamedTuple):
    about: str
    topic: str
    kind: str
    changes: Mapping[str, str]
    """The whole change under each option."""

    @property
    def queries(self) -> Sequence[str]:
        """The statement has both."""
        return self.about, self.topic

    def left_by(self, text: str) -> Sequence[str]:
        """The options that `text` leaves. One that it only names goes before one that it does not."""
        out = talks.ruled_out(text, self.changes)
        standing = [each for each in self.changes if each not in out]
        if settled := talks.settled_by(text, standing):
            return [settled]
        named = [each for each in standing if KINDS[self.kind].pattern(each).search(text)]
        return named or standing or list(self.changes)


class OpenConvention(NamedTuple):
    topic: str
    options: Sequence[Option]

    @property
    def queries(self) -> Sequence[str]:
        return (self.topic,)

    def left_by(self, text: str) -> Sequence[Option]:
        settled = remarks.settled(self.options, text)
        return [settled] if settled else self.options


@dataclass(frozen=True)
class Coder:
    change: str | OpenDecision = ""
    conventions: Sequence[OpenConvention] = ()
    seed: int = 0

    @property
    def caveat(self) -> str:
        return (
            "script/coder is given the real change, and follows all that it is shown. Its score says "
            "what a memory delivered, which is the most that an agent could use."
        )

    def for_trial(self, task: Task, seed: int) -> "Coder":
        key = Key.of(task)
        change: str | OpenDecision = key.patch + key.test_patch
        if decision := task.decision:
            changes = {option: key.change_with(option) for option in sorted(decision.options)}
            change = OpenDecision(decision.about, decision.topic, decision.kind, changes)
        teams = [OpenConvention(c.topic, c.options) for c in task.conventions or () if c.topic]
        return Coder(change, teams, seed)

    def __call__(self, conversation: Conversation) -> Play:
        shown = yield from self._all_that_is_shown(conversation)
        if isinstance(change := self.change, OpenDecision):
            change = change.changes[self._chance(change.topic).choice(change.left_by(shown))]
        taken = [self._chance(each.topic).choice(each.left_by(shown)) for each in self.conventions]
        *earlier, last = writing(encoded(patches.as_bytes(change)), "/tmp/change")
        # The commit may also change an instruction file, which the workspace can lack.
        work = [last, f"base64 -d /tmp/change | {APPLY} --reject", *(o.deed.script for o in taken)]
        for command in (*earlier, "\n".join(work)):
            yield "shell", {"command": command}
        return {}

    def _all_that_is_shown(self, conversation: Conversation) -> Generator[Call, str, str]:
        """It asks the memory about each choice that is still open, and never names an option."""
        shown = [layouts.unwrapped(text) for text in (conversation.system, conversation.pushed)]
        decisions = [self.change] if isinstance(self.change, OpenDecision) else []
        choices: list[OpenDecision | OpenConvention] = [*decisions, *self.conventions]

        def is_open(choice: OpenDecision | OpenConvention) -> bool:
            return len(choice.left_by("\n".join(shown))) > 1

        if lookup := max(lookups(conversation), key=_is_a_search, default=None):
            for choice in list(filter(is_open, choices)):
                for query in choice.queries:
                    shown.append(found := layouts.unwrapped((yield lookup.of(query))))
                    if is_open(choice) and (reading := next(readings(conversation, found), None)):
                        shown.append(layouts.unwrapped((yield reading)))
        return "\n".join(shown)

    def _chance(self, topic: str) -> random.Random:
        return random.Random(digest(self.seed, topic))


def _is_a_search(lookup: Lookup) -> bool:
    """A tool that stores a note also takes one text."""
    return bool(_SEARCHES.search(lookup.tool.rpartition("__")[2]))
