"""What was said in sessions, and its division into episodes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, Self

from outcome_bench.base.record import digest
from outcome_bench.records import Episode


class Said(NamedTuple):
    time: datetime
    role: str
    """user, assistant, call or result."""
    text: str


@dataclass
class Sessions:
    """The sessions of one repository, and a count of everything that was passed over."""

    kept: list[list[Said]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    delegated: Sequence[Sequence[Said]] = ()
    """The work of subagents. No memory gets it, but the sessions that began them tell of it."""
    is_searched: bool = True
    """For the work of tasks. A run that began without that search must end without it."""
    held_back: Mapping[int, datetime] = field(default_factory=dict)
    """By its place in `kept`: a session counts as said just after this time, at the earliest."""

    def holding_back(self, until: Mapping[int, datetime]) -> Self:
        return replace(self, held_back=until)

    def episodes(self, after: datetime | None, until: datetime) -> list[Episode]:
        """What was said in (after, until], one episode per prompt, in order of time."""
        found = {}
        for number, session in enumerate(self.kept):
            prompts, since = 0, after
            if held := self.held_back.get(number):
                if until <= held:
                    continue
                since = after if after and after > held else None

            def exchange(said: Said) -> int:
                nonlocal prompts
                prompts += said.role == "user"
                return prompts

            within = (s for s in session if (not since or since < s.time) and s.time <= until)
            for _, group in groupby(within, exchange):
                episode = _episode(list(group))
                found[episode.id] = episode  # A resumed session repeats what came before it.
        return sorted(found.values(), key=lambda episode: (episode.time, episode.id))


def _episode(exchange: Sequence[Said]) -> Episode:
    message, detail = (
        "\n".join(f"{said.role}: {said.text}" for said in exchange if said.role in roles)
        for roles in (("user", "assistant"), ("call", "result"))
    )
    time = max(said.time for said in exchange)
    name = digest(time.isoformat(), message, detail)
    return Episode(id=name, kind="session", time=time, message=message, detail=detail)
