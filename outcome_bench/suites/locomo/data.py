"""Loads LoCoMo's file, quirks and all. None of the data is part of this project."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict

from outcome_bench.base.files import built_once, cache, file_sha256, read_text
from outcome_bench.base.parsing import within_limits
from outcome_bench.base.record import Record, digest, validated
from outcome_bench.base.text import count, well_formed_data
from outcome_bench.errors import BenchError, InputError
from outcome_bench.records import Episode

log = logging.getLogger(__name__)

URL = "https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c/data/locomo10.json"
SHA256 = "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4"
CREDIT = (
    "LoCoMo was made and labelled by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang "
    "(ACL 2024). Its licence is CC BY-NC 4.0: for non-commercial use, with attribution."
)
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}


class _Given(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class Turn(_Given):
    speaker: str
    text: str
    blip_caption: str | None = None


class Question(_Given):
    question: str
    category: Literal[1, 2, 3, 4, 5]
    answer: str | None = None
    evidence: tuple[str, ...] = ()

    @property
    def sessions(self) -> list[int]:
        """Evidence ids look like D1:3. Some hold several, or a stray colon."""
        return [int(number) for number in re.findall(r"D:?(\d+):\d+", " ".join(self.evidence))]


class _Sample(_Given):
    sample_id: str
    conversation: dict[str, Any]
    qa: tuple[Question, ...]


class Conversation(NamedTuple):
    name: str
    sessions: dict[int, Episode]
    turns: int
    questions: tuple[Question, ...]


def load(path: Path) -> list[Conversation]:
    try:
        samples = well_formed_data(within_limits(lambda: json.loads(read_text(path)), path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno} is not JSON: {error.msg}.") from None
    if not (isinstance(samples, list) and samples):
        raise InputError(f"{path} is not LoCoMo's file, which is a list of conversations.")
    found = [
        _conversation(sample, f"{path}, conversation {n}") for n, sample in enumerate(samples, 1)
    ]
    if len({conversation.name for conversation in found}) < len(found):
        raise InputError(f"{path} has one sample_id twice. Give each conversation its own.")
    return found


def counts(conversations: list[Conversation]) -> str:
    categories = Counter[int](q.category for each in conversations for q in each.questions)
    totals = (
        count(len(conversations), "conversation"),
        count(sum(len(each.sessions) for each in conversations), "session"),
        count(sum(each.turns for each in conversations), "turn"),
        count(categories.total(), "question"),
    )
    return f"{', '.join(totals)}: {', '.join(f'{categories[n]} {name}' for n, name in CATEGORIES.items())}"


def _conversation(data: object, where: str) -> Conversation:
    sample = validated(_Sample, data, where)
    for number, question in enumerate(sample.qa, 1):
        if not question.answer and CATEGORIES[question.category] != "adversarial":
            raise InputError(f"{where}: question {number} has no answer.")
    sessions = sorted(_sessions(sample.conversation, where))
    if not sessions:
        raise InputError(f"{where} has no session.")
    return Conversation(
        sample.sample_id, {n: e for n, _, e in sessions}, sum(t for _, t, _ in sessions), sample.qa
    )


def _sessions(given: dict[str, Any], where: str) -> Iterator[tuple[int, int, Episode]]:
    """A date without a session, of which the real file has sixteen, is passed over."""
    for name, said in given.items():
        if numbered := re.fullmatch(r"session_(\d+)", name):
            when = given.get(f"{name}_date_time")
            try:
                time = datetime.strptime(str(when), "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            except ValueError:
                raise InputError(
                    f"{where}: {name} needs a date such as '1:56 pm on 8 May, 2023'."
                ) from None
            turns = [
                validated(Turn, turn, f"{where}, {name}")
                for turn in (said if isinstance(said, list) else [said])
            ]
            lines = (
                f"{t.speaker}: {t.text}"
                + (f" [shares a photo: {t.blip_caption}]" if t.blip_caption else "")
                for t in turns
            )
            message = "\n".join([f"At {when}", *lines])
            episode = Episode(id=digest(name, message), kind="session", time=time, message=message)
            yield int(numbered[1]), len(turns), episode


def downloaded() -> Path:
    log.info("%s", CREDIT)
    return built_once(cache("corpora") / f"locomo-{SHA256[:12]}", _download) / "locomo10.json"


def _download(folder: Path) -> None:
    import httpx2

    log.info("Downloading LoCoMo from its authors. This happens once.")
    path = folder / "locomo10.json"
    try:
        path.write_bytes(
            httpx2.get(URL, follow_redirects=True, timeout=120).raise_for_status().content
        )
    except httpx2.HTTPError as error:
        reason = str(error).partition("\n")[0]
        raise BenchError(
            f"Could not download {URL} ({reason}). Fetch it, and give it with --data."
        ) from None
    if file_sha256(path) != SHA256:
        raise BenchError(
            f"{URL} is not the file that was expected. To use it anyway, give it with --data."
        )
