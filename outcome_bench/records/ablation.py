"""An ablation: a run that measures each section of one attachment, with two arms."""

from outcome_bench.base.record import FORMAT, Format, Record

ARMS = "some", "rest"
"""For each task, the first gets some of the sections, and the second gets the rest."""

Numbers = tuple[int, ...]
"""Of sections, from 1 and in order."""


class SectionSpec(Record):
    """One section of an instruction file, or one skill of a folder."""

    name: str
    """No other has it."""
    tokens: int
    """About how many it adds to every call of the model."""
    part: str | None = None
    """If the model may load it or not: what a trial's `uses` call it."""
    tokens_when_used: int | None = None


class Ablation(Record):
    subject: str
    """The name of the attachment."""
    noun: str
    """What a reader calls its sections."""
    sections: tuple[SectionSpec, ...]
    shared_tokens: int = 0
    """Of what is in no section, such as a title. Every trial has that."""

    @property
    def numbers(self) -> Numbers:
        return tuple(range(1, len(self.sections) + 1))


class Trimmed(Record):
    """What a finished ablation leaves to be tested next. It is never published."""

    format: Format = FORMAT
    sections: Numbers
    """Those that stay."""
    path: str | None
    """None if that is all of them, or none. The command then tests the whole against nothing."""
    command: str
    is_used_up: bool
    """Whether the run took every task that it could find, so that the command must wait for more."""
    folder: str
    """Where the path starts, and the command is to be run."""
