"""`mine`: write tasks to a file. With --rewrite, a model words each anew, once for all arms."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from outcome_bench.base.files import cache, scratch, write_atomically
from outcome_bench.base.progress import track
from outcome_bench.base.record import digest
from outcome_bench.errors import Fault, InputError, Stopped, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.settings import model_spec
from outcome_bench.models.meter import NO_LIMITS, Meter
from outcome_bench.models.prices import require_price
from outcome_bench.models.providers import api_key, open_model
from outcome_bench.records import Conversation, ModelSpec, Task
from outcome_bench.records.providers import without_path
from outcome_bench.runner.budget import NO_CAP, Budget
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.suites.parts import Mined, MinesTasks, RewritesTasks
from outcome_bench.suites.registry import SUITES, tasks_in


@again_after_damage
def mine(options: Options, *, everything: bool = False, rewrite: bool = False) -> Mined:
    """Mine tasks, and write them to `options.out` if that is given.

    With `everything`, all that can be proven. With `rewrite`, `options.model` words each anew.
    """
    suite, out = SUITES.load(options.suite), options.out
    if not issubclass(suite, MinesTasks):
        others = (name for name in SUITES.shipped if issubclass(SUITES.load(name), MinesTasks))
        raise InputError(
            f"The {options.suite} suite has no tasks to mine. These have: {', '.join(others)}."
        )
    if everything and options.limit:
        raise InputError("Give --limit or --all, not both.")
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as tasks.jsonl.")
    if out and out.is_file() and out.stat().st_size and not _is_mined(out):
        raise InputError(
            f"{out} holds something that mining would not bring back. Choose another --out."
        )
    if rewrite and not issubclass(suite, RewritesTasks):
        raise InputError(f"--rewrite is not for the {options.suite} suite. Leave it out.")
    writer = _writer(options) if rewrite else None
    mined = suite.mine(options, everything=everything)
    if writer and issubclass(suite, RewritesTasks):
        tasks = _rewritten(mined.tasks, suite, writer, options.max_cost, options.max_tokens)
        mined = replace(mined, tasks=tuple(tasks))
    if out:
        write_atomically(out, as_lines(mined.tasks))
    return mined


def _writer(options: Options) -> ModelSpec:
    """What cannot work is refused before the mining."""
    spec = model_spec(options)
    if spec.traits.is_script or "model" not in options.model_fields_set:
        raise InputError("--rewrite needs a model to write. Give --model PROVIDER/NAME.")
    api_key(spec)
    if spec.hosted and not (options.max_cost or options.max_tokens):
        raise InputError(NO_CAP)
    if options.max_cost:
        require_price(spec)
    return spec


def _rewritten(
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
                meter = Meter(model, spec, NO_LIMITS, threading.Event(), budget, "a statement")
                try:
                    reply = meter.reply(Conversation(system="", question=prompt, tools=()))
                except Fault as fault:
                    raise Stopped(f"The model failed: {fault}. Repeat the command.") from None
                write_atomically(kept, reply.text if reply.stop == "done" else "")
            return kept.read_text(encoding="utf-8")

        for task in tasks:
            yield suite.rewritten(task, ask, without_path(spec.name))
            advance()


def _is_mined(path: Path) -> bool:
    try:
        tasks = tasks_in(path)
        return all(task.proven for task in tasks) and not RunDir(path.parent).exists()
    except InputError:
        return False
