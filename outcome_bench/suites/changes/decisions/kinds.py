"""What can be decided, and the real commit as it would be under another choice."""

import re
from collections.abc import Mapping

from outcome_bench.corpus.history.patch import changes, path_of, sections
from outcome_bench.records import Choice, Decision
from outcome_bench.suites.changes.commits.candidates import Candidate, is_code
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.decisions import messages, names, values
from outcome_bench.suites.changes.decisions.invention import Kind, Rewriter

KINDS: Mapping[str, Kind] = {"value": values, "name": names, "message": messages}
"""A commit's inventions are tried in this order, which puts the rarest first."""


def with_option(parsed: Parsed, decision: Decision, option: str) -> Candidate:
    """Only lines that the commit added change, so both patches still apply."""
    found, rewrite = (
        parsed.candidate,
        KINDS[decision.kind].rewriter(parsed, decision.original, option),
    )
    return found._replace(
        patch=_rewritten(found.patch, rewrite), test_patch=_rewritten(found.test_patch, rewrite)
    )


def alternatives(parsed: Parsed, decision: Decision) -> dict[str, Candidate]:
    """Under each option that is not the settled one, and under the original."""
    others = (option for option in decision.options if option != decision.settled)
    found = {option: with_option(parsed, decision, option) for option in others}
    return found | {decision.original: parsed.candidate}


def as_stored(others: Mapping[str, Candidate]) -> dict[str, str]:
    return {option: each.patch + each.test_patch for option, each in others.items()}


def _rewritten(patch: str, rewrite: Rewriter) -> str:
    done = []
    for section in filter(None, sections(patch)):
        path, lines, number = path_of(section), section.split("\n"), None
        for at, line in enumerate(lines):
            if hunk := re.match(r"@@ \S+ \+(\d+)", line):
                number = int(hunk[1])
            elif number is not None and not line.startswith(("-", "\\")):
                if line.startswith("+"):
                    lines[at] = f"+{rewrite(path, number, line[1:])}"
                number += 1
        done.append("\n".join(lines))
    return "".join(done)


def choice_in(patch: str, decision: Decision) -> Choice:
    """What the code of a patch uses. With the settled choice, a mention of another does not count."""
    code = "\n".join(change.added for change in changes(patch) if is_code(change.path))
    parts: dict[Choice, str | None] = {
        "settled": decision.settled,
        "outdated": decision.outdated,
        "rejected": decision.rejected,
        "original": decision.original,
    }
    pattern = KINDS[decision.kind].pattern
    return next((c for c, part in parts.items() if part and pattern(part).search(code)), "other")
