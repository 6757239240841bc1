"""What a model judge said. A failure has no verdict, and so is never a score."""

from typing import Literal

from outcome_bench.base.record import FORMAT, Format, Record

Purpose = Literal["score", "agreement", "paraphrase", "wrong"]


class Judgement(Record):
    format: Format = FORMAT
    purpose: Purpose
    task: str
    arm: str | None
    repeat: int
    round: int
    accepted: bool | None
    tokens: int = 0

    @property
    def slot(self) -> tuple[str, str, str | None, int, int]:
        return self.purpose, self.task, self.arm, self.repeat, self.round
