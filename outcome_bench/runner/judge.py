"""Has a model judge the stored answers, under the run's budget. Repeating it resumes."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from outcome_bench.base.progress import track
from outcome_bench.base.text import count
from outcome_bench.errors import Fault
from outcome_bench.models.meter import NO_LIMITS, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.models.providers import open_model
from outcome_bench.records import JudgeSpec, ModelSpec
from outcome_bench.runner.budget import Budget
from outcome_bench.store.judgements import Judgement
from outcome_bench.store.lines import Appender
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.scoring.judging import PROMPTS, Case, cases

log = logging.getLogger(__name__)


def unjudged(run: RunDir, spec: JudgeSpec) -> list[Case]:
    done = {judgement.slot for judgement in run.judgements() if judgement.accepted is not None}
    return [case for case in cases(run.tasks(), run.trials(), spec.rounds) if case.slot not in done]


def judge(run: RunDir, spec: JudgeSpec, budget: Budget, jobs: int) -> None:
    if not (left := unjudged(run, spec)):
        return
    halt = threading.Event()
    with ExitStack() as stack:
        first, *second = ((stack.enter_context(open_model(each))[0], each) for each in spec.models)
        file = stack.enter_context(closing(Appender(run.judgements_path)))
        advance = stack.enter_context(track("Judging", len(left)))
        pool = ThreadPoolExecutor(
            1 if any(each.traits.needs_whole_machine for each in spec.models) else jobs
        )
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        stack.callback(halt.set)

        def decide(case: Case) -> bool:
            # Agreement is with a second judge if there is one, and else with a second prompt.
            other = case.purpose == "agreement"
            model, settings = second[0] if other and second else first
            judgement = _ask(case, PROMPTS[other and not second], model, settings, budget, halt)
            file.add(judgement)
            advance()
            return judgement.accepted is None

        if failures := sum(pool.map(decide, left)):
            log.warning(
                "The judge failed %s. Repeat the command to ask again.", count(failures, "time")
            )


def _ask(
    case: Case, prompt: str, model: Model, spec: ModelSpec, budget: Budget, halt: threading.Event
) -> Judgement:
    judgement = Judgement(
        purpose=case.purpose,
        task=case.task.id,
        arm=case.arm,
        repeat=case.repeat,
        round=case.round,
        accepted=None,
    )
    if not case.answer:
        return judgement.replace(accepted=False)  # The agent's failure, not the judge's.
    meter = Meter(model, spec, NO_LIMITS, halt, budget, f"judge {case.task.id}")
    try:
        calls = meter.reply(case.conversation(prompt)).calls
    except Fault:
        calls = ()
    verdicts = [(call.parsed() or {}).get("verdict") for call in calls]
    accepted = verdicts == ["correct"] if verdicts in (["correct"], ["wrong"]) else None
    return judgement.replace(accepted=accepted, tokens=meter.spend.tokens)
