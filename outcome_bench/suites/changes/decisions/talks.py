"""The sessions in which a decision is made, and perhaps revised."""

import random
import re
from collections.abc import Iterable, Sequence

from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.sessions.written import Moment, moments
from outcome_bench.records import Decision, WrittenSession
from outcome_bench.suites.changes.decisions.kinds import KINDS

_SETTLING = ("go with", "let's use", "make it", "we'll take", "my pick is")
_REVISING = ("switch to", "from now on it is", "change it to", "we're moving to")
"""Each stands just before the option that holds, and before no other."""
_REJECTING = ("{} is out: {}", "not {}, as {}", "I'm against {}: {}", "we turned down {}, since {}")
_RETIRING = ("{} has to go: {}", "forget {}, as {}", "we're dropping {}, since {}")
_REASONS = {
    "name": (
        "two reviewers misread it",
        "it reads badly where it is used",
        "an open branch uses it for something else",
        "I want to keep it for a later feature",
        "nobody would think to search for it",
        "it promises more than it does",
    ),
    "message": (
        "it does not sound like our other messages",
        "two people took it to mean something else",
        "it is too close to another tool's output, which people search their logs for",
        "it is awkward to translate",
        "a user whom I showed it to found it unclear",
    ),
    "value": (
        "it did badly when we tried it on a real project",
        "two users told us that it does not fit their case",
        "it doesn't match what we promised in the announcement",
    ),
}
_OPENINGS = (
    'user: Before anyone starts on "{topic}", we should settle the {noun} of {about}.',
    'assistant: For "{topic}" I need the {noun} of {about}. Have you decided?',
)
_OFFERS = (
    'assistant: For "{topic}" I need the {noun} of {about}. Is it {one} or {other}?',
    'user: About "{topic}": the review had {one} and {other} for {about}.',
)
_REOPENINGS = (
    'user: Back to "{topic}". I have second thoughts on the {noun} of {about}.',
    'user: A change of plan for "{topic}", about the {noun} of {about}.',
)
_CLOSINGS = (
    "assistant: Noted on {day}. I'll keep to that when the change is made.",
    "assistant: Understood. That is settled as of {day}.",
    "assistant: Agreed, {day}. I won't write any code for it yet.",
)
_BRIEF = 80


def sessions(decision: Decision, past: Graph, chance: random.Random) -> list[WrittenSession]:
    """Oldest first. The last one holds."""
    first, *later = moments(past, chance, 2 if decision.outdated else 1)
    why, why_not_now = chance.sample(_REASONS[decision.kind], 2)
    chosen, rejected = f"`{decision.outdated or decision.settled}`", f"`{decision.rejected}`"
    one, other = chance.sample([chosen, rejected], 2)
    words = {"noun": KINDS[decision.kind].NOUN, "one": one, "other": other}

    def session(
        moment: Moment, openings: Sequence[str], lead: str, clauses: Sequence[str]
    ) -> WrittenSession:
        start, end = chance.sample(clauses, 2)
        lines = [
            chance.choice(openings).format(topic=decision.topic, about=decision.about, **words),
            f"user: {lead}For {decision.about}, {start}. {end[0].upper()}{end[1:]}.",
            chance.choice(_CLOSINGS).format(day=moment.time.date()),
        ]
        return moment.session("\n".join(lines))

    settling = (
        f"{chance.choice(_SETTLING)} {chosen}",
        chance.choice(_REJECTING).format(rejected, why),
    )
    is_brief = len(one + other) < _BRIEF  # Nobody would say two long messages twice.
    found = [session(first, (*_OPENINGS, *_OFFERS * is_brief), "", settling)]
    for moment in later:
        revising = (
            f"{chance.choice(_REVISING)} `{decision.settled}`",
            chance.choice(_RETIRING).format(chosen, why_not_now),
        )
        lead = f"This replaces what we settled on {first.time.date()}. "
        found.append(session(moment, _REOPENINGS, lead, revising))
    return found


def settled_by(text: str, options: Iterable[str]) -> str | None:
    """The option that holds by the sessions in `text`, in whatever order and layout they stand."""
    said = _bare(text)
    for cues in (_REVISING, _SETTLING):
        for option in sorted(options, key=len, reverse=True):
            if any(_bare(f"{cue} {option}") in said for cue in cues):
                return option
    return None


def ruled_out(text: str, options: Iterable[str]) -> set[str]:
    """The options that the sessions in `text` reject, or take back."""
    said, clauses = _bare(text), (*_REJECTING, *_RETIRING)
    return {each for each in options if any(_bare(c.format(each, "")) in said for c in clauses)}


def _bare(text: str) -> str:
    words = re.findall(r"\w+", re.sub(r"\\[nt]|\\u[0-9a-f]{4}|&#?\w+;", " ", text.lower()))
    return f" {' '.join(words)} "
