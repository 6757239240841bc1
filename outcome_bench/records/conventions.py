"""What a reviewer would ask of a patch, and the tests do not check."""

import shlex
from typing import Literal

from outcome_bench.base.fields import Several
from outcome_bench.base.record import Record

Origin = Literal["observed", "team", "own"]
"""A habit of the history, a choice that was drawn by the seed, or an entry of the user's file."""


class Patterns(Record):
    path: Several[str] = ()
    """Globs over the files that were changed."""
    added: str | None = None
    command: str | None = None
    unless: str | None = None
    """A line that matches this counts for neither `added` nor `command`."""


class Check(Record):
    """Work keeps it if it has all that is required, nothing that is forbidden, and `run` succeeds."""

    paths: Several[str] = ()
    """It applies where the real commit changes one of these. `added` sees only their lines."""
    require: Patterns = Patterns()
    forbid: Patterns = Patterns()
    run: str | None = None


class Deed(Record):
    """Something to do on top of a change: to add text at the end of a file, or to run a command."""

    path: str | None = None
    text: str = ""
    command: str | None = None

    @property
    def script(self) -> str:
        """Does it, in a shell at the top of the checkout."""
        if not self.path:
            return self.command or ""
        path, text = shlex.quote(f"./{self.path}"), shlex.quote(self.text)
        return f'mkdir -p "$(dirname {path})" && printf %s {text} >> {path}'


class Option(Record):
    """One of the ways between which a team chooses."""

    words: str
    """Its `say` has these in backticks. No other option's has them, and nor has the tree."""
    say: str
    check: Check
    deed: Deed
    """Keeps this option, and no other of any choice."""


class Convention(Record):
    """As it stands at one task."""

    name: str
    origin: Origin
    say: str
    check: Check
    only_if_kept: bool = False
    """Whether it applies only where the real commit keeps it."""
    kept_by_commit: bool | None = None
    """Whether the real commit does. None if it asks only about commands, which no commit shows."""
    breach: Deed | None = None
    """For a shipped one that forbids something: what breaks it."""
    topic: str | None = None
    """What a team's choice is about, in a few words."""
    options: tuple[Option, ...] = ()
    """Of that choice, in an order that says nothing of which holds."""
    outdated: str | None = None
    """The words of the option that held before the choice was changed."""
    evidence: str | None = None
    """The session that says it. In a life there is none: each trial's `heard` names a correction."""
    outdated_evidence: str | None = None
    """The session that said the outdated option."""

    @property
    def chosen(self) -> Option | None:
        return next((each for each in self.options if each.say == self.say), None)

    @property
    def former(self) -> Option | None:
        return next((each for each in self.options if each.words == self.outdated), None)


class Heard(Record):
    """How far a convention's current words got in one trial. Each field is a step of their way."""

    origin: Origin | None = None
    """Of the convention. None for a decision, whose words are traced alike."""
    evidence: str | None = None
    """The session or correction that had said them. None if nobody had yet."""
    step: int | None = None
    """In a life, the step whose feedback that was. The control has one too."""
    stored: bool | None = None
    """Whether the memory took that in. None is unknown, or an arm without a memory."""
    retrieved: bool = False
    """Whether it gave back the words or that episode's id, before anything was cut."""
    shown: bool = False
    """Whether the words reached the model, by any way."""
