"""What makes a task with a decision fair, and how that is checked again."""

from collections.abc import Iterable

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.written import with_sessions
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.records import Task
from outcome_bench.suites.changes.decisions import gap, talks
from outcome_bench.suites.changes.decisions.drawing import Draft, is_in_history
from outcome_bench.suites.changes.decisions.kinds import KINDS, as_stored
from outcome_bench.suites.changes.key import DECISION
from outcome_bench.suites.changes.validation.bench import Bench
from outcome_bench.suites.changes.validation.result import Validation

ANY_CHOICE = "its tests also pass with another choice"


def accepts_any_of(alternatives: Iterable[str], bench: Bench, validation: Validation) -> bool:
    """The changed test files are enough, since only they know the choice."""
    key = validation.key(bench.candidate)

    def passes(patch: str) -> bool:
        ends = key.outcomes(
            bench.run(patch, bench.candidate.test_files, validation.left_out).results
        )
        return FAILED not in ends.values() and all(ends[t] == PASSED for t in key.fail_to_pass)

    return any(map(passes, alternatives))


def with_decision(task: Task, draft: Draft) -> Task:
    """`task` is that of the draft's patches, with the whole statement. Raises Skip."""
    decision, (*outdated, current) = draft.decision, draft.sessions
    proof = (
        f"They pass with the settled {KINDS[decision.kind].NOUN}, and fail with the other options "
        "and with the real commit's. No option is in the statement, the checkout or its history."
    )
    task = task.replace(
        family=DECISION,
        variant=decision.kind,
        question=gap.without(decision, task.question, draft.invention.retold),
        key=task.key | {"alternatives": as_stored(draft.alternatives)},
        proof=(*task.proof, proof),
        decision=decision,
    )
    return with_sessions(task, [current], outdated)


def unfairness(task: Task, repository: Repository) -> str | None:
    """Whatever could tell the choice, but for its sessions, or keep those from telling it."""
    if not (decision := task.decision):
        return None
    past, kind = repository.graph(task.checkpoint), KINDS[decision.kind]
    if leak := gap.leak_in(task.question, decision):
        return f"its statement gives `{leak}` away"
    for option in decision.options:
        if is_in_history(repository, past, kind, option):
            return f"`{option}` is in the history before it"
    if any(session.before not in past for session in task.sessions or ()):
        return "a session of it does not lie in its past"
    for sessions in (task.current_sessions, task.sessions or ()):
        said = "\n".join(session.text for session in sessions)
        if talks.settled_by(said, decision.options) != decision.settled:
            return f"its sessions do not settle `{decision.settled}`"
    return None
