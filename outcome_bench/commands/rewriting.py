"""`mine --rewrite`: has a model word each task anew, once for all arms."""

import math
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing

from outcome_bench.base.files import cache, scratch, write_atomically
from outcome_bench.base.progress import track
from outcome_bench.base.record import digest
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.models.meter import Meter
from outcome_bench.models.prices import require_price
from outcome_bench.models.providers import api_key, open_model
from outcome_bench.records.chat import Conversation
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.records.providers import without_path
from outcome_bench.records.tasks import Task
from outcome_bench.runner.budget import NO_CAP, Budget
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import RewritesTasks

_NO_LIMITS = Limits(tokens=sys.maxsize, seconds=math.inf)


def require_able(spec: ModelSpec, max_cost: float | None, max_tokens: int | None) -> None:
    """What cannot work is refused before the mining."""
    api_key(spec)
    if spec.hosted and not (max_cost or max_tokens):
        raise InputError(NO_CAP)
    if max_cost:
        require_price(spec)


def rewritten(
    tasks: Sequence[Task],
    suite: type[RewritesTasks],
    spec: ModelSpec,
    max_cost: float | None,
    max_tokens: int | None,
) -> Iterator[Task]:
    """Each reply is kept, so that repeating the command pays for none twice."""
    with (
        scratch("rewriting") as folder,
        closing(Budget(RunDir(folder), max_cost, max_tokens)) as budget,
        open_model(spec) as (model, _),
        track("Rewriting", len(tasks)) as advance,
    ):

        def ask(prompt: str) -> str:
            kept = cache("rewritten") / digest(spec.name, spec.base_url, prompt)
            if not kept.exists():
                meter = Meter(model, spec, _NO_LIMITS, threading.Event(), budget, "a statement")
                try:
                    reply = meter.reply(Conversation(system="", question=prompt, tools=()))
                except Fault as fault:
                    raise Stopped(f"The model failed: {fault}. Repeat the command.") from None
                write_atomically(kept, reply.text if reply.stop == "done" else "")
            return kept.read_text(encoding="utf-8")

        for task in tasks:
            yield suite.rewritten(task, ask, without_path(spec.name))
            advance()
