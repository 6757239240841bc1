"""Words a task as an issue would: the problem, and what its tests need that nobody could guess."""

import re
from functools import cached_property

from outcome_bench.base.text import clip, printable, shorten
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.suites.changes.commits.candidates import Candidate
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording import account, shapes, substance
from outcome_bench.suites.changes.wording.choices import choices
from outcome_bench.suites.changes.wording.hints import hints
from outcome_bench.suites.changes.wording.names import Name, Names
from outcome_bench.suites.changes.wording.redaction import Redactor, without
from outcome_bench.suites.changes.wording.texts import Texts

HIDDEN_TESTS = "Hidden tests will check your change."
"""What follows this sentence is the same whoever wrote what comes before it."""

_STILL_PASS = (
    "The tests that pass now must go on passing, unless they expect what you are asked to change."
)
_ONLY_A_TEXT = re.compile(r"""(["'])[^"']*\1,?""")
_ACCOUNT_CHARACTERS, _SUMMARY_CHARACTERS = 2000, 300


class Statement:
    def __init__(
        self, repository: Repository, candidate: Candidate, validation: Validation, *, hinted: bool
    ) -> None:
        self.parsed, self._validation, self._hinted = (
            Parsed(repository, candidate),
            validation,
            hinted,
        )
        self._complaints = (*validation.failures.values(), *validation.errors)
        tests = (*validation.fail_to_pass, *validation.pass_to_pass)
        self._redact = Redactor(tests, candidate.test_patch, self._complaints)

    @cached_property
    def flaw(self) -> str | None:
        """Why it would not be fair to ask. Hints make up for few words."""
        parsed, tests = self.parsed, self._validation.fail_to_pass
        words = "\n\n".join([*self._account, *self._summaries.values()])
        told = "\n".join([words, *self._facts])
        if not self._hinted and (
            not substance.says_enough(words, [name.word for name in self.names], parsed)
            or (not self._facts and substance.overturns_vaguely(words, tests, parsed))
            or substance.leaves_a_test_out(told, tests, parsed)
        ):
            return substance.TOO_LITTLE
        return shapes.UNTOLD_SHAPE if shapes.demands_an_untold_shape(parsed, told) else None

    @cached_property
    def text(self) -> str:
        candidate, (message, entry) = self.parsed.candidate, self._account
        of_tests = _STILL_PASS
        if self._hinted:
            of_tests = without(self._fix, hints(self._validation, candidate.test_patch))
        parts = [
            message,
            entry and f"For the changelog: {entry}",
            f"{HIDDEN_TESTS} {of_tests}",
            *self._facts,
            f"To run the tests that you can see: {candidate.project.runner.by_hand}",
        ]
        return printable("\n\n".join(filter(None, parts)))

    @cached_property
    def _facts(self) -> list[str]:
        """What the tests need, as lists under headings."""
        names = [": ".join(filter(None, [n.said, self._summaries[n]])) for n in self.names]
        lists = [
            _listed("They use these names, which you must add or change:", names),
            _listed("They expect these texts, word for word:", self.texts),
        ]
        chosen = choices(self.parsed, "\n".join([*self._account, *lists]))
        return list(filter(None, [*lists, _listed("They also rely on this:", list(chosen))]))

    @cached_property
    def _account(self) -> list[str]:
        parts = (account.message(self.parsed), account.changelog(self.parsed))
        return [clip(self._told(part), _ACCOUNT_CHARACTERS).text for part in parts]

    @cached_property
    def names(self) -> list[Name]:
        return Names(self.parsed).needed("\n".join(self._complaints))

    @cached_property
    def texts(self) -> list[str]:
        return Texts(self.parsed).needed()

    @cached_property
    def _summaries(self) -> dict[Name, str]:
        said = {n: account.summary(n.edit, n.word) if n.edit else "" for n in self.names}
        return {name: shorten(self._told(each), _SUMMARY_CHARACTERS) for name, each in said.items()}

    def _told(self, words: str) -> str:
        return without(self._fix, words if self._hinted else self._redact(words))

    @cached_property
    def _fix(self) -> set[str]:
        """The lines of code that the commit wrote, and did not only move. A text is no code."""
        parsed = self.parsed
        written = {change.path: change.added.split("\n") for change in parsed.candidate.code}
        written |= {edit.path: edit.lines for edit in parsed.code}
        return {
            line
            for path, lines in written.items()
            for line in map(str.strip, lines)
            if line not in parsed.before.text(path) and not _ONLY_A_TEXT.fullmatch(line)
        }


def _listed(heading: str, items: list[str]) -> str:
    return "\n".join([heading, *(f"- {item}" for item in items)]) if items else ""
