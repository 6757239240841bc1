"""`mine --rewrite`: has a model word each task anew, once for all arms."""

import math
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from outcome_bench.base.files import cache, scratch, write_atomically
from outcome_bench.base.progress import track
from outcome_bench.base.record import digest
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.resolve import model_spec
from outcome_bench.models.meter import Meter
from outcome_bench.models.prices import worst_case
from outcome_bench.models.providers import api_key, open_model
from outcome_bench.records.chat import Conversation
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.records.providers import without_path
from outcome_bench.records.tasks import Task
from outcome_bench.runner.budget import Budget
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import Mined, MinesTasks, RewritesTasks

_NO_LIMITS = Limits(tokens=sys.maxsize, seconds=math.inf)


def mined(suite: type[MinesTasks], options: Options, *, everything: bool) -> Mined:
    """What cannot work is refused before the mining."""
    if not issubclass(suite, RewritesTasks):
        raise InputError(f"--rewrite is not for the {options.suite} suite. Leave it out.")
    writer = _writer(options)
    found = suite.mine(options, everything=everything)
    return replace(found, tasks=tuple(_rewritten(found.tasks, suite, writer, options)))


def _writer(options: Options) -> ModelSpec:
    spec = model_spec(options)
    if spec.traits.is_script or "model" not in options.model_fields_set:
        raise InputError("--rewrite needs a model to write. Give --model PROVIDER/NAME.")
    api_key(spec)
    if spec.hosted and not (options.max_cost or options.max_tokens):
        raise InputError(
            "A hosted model needs --max-cost USD or --max-tokens N. Nothing was spent."
        )
    if options.max_cost and worst_case(spec, 1000, 1000).cost is None:
        raise InputError(
            f"The price of {spec.name} is unknown. Give --price IN,OUT, or cap with --max-tokens."
        )
    return spec


def _rewritten(
    tasks: Sequence[Task], suite: type[RewritesTasks], spec: ModelSpec, options: Options
) -> Iterator[Task]:
    """Each reply is kept, so that repeating the command pays for none twice."""
    with (
        scratch("rewriting") as folder,
        closing(Budget(RunDir(folder), options.max_cost, options.max_tokens)) as budget,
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
