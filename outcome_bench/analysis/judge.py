"""How far a model judge can be trusted."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Disagreement, JudgedArm, JudgeSummary, Rate
from outcome_bench.store.judgements import Judgement


def summarise_judge(
    database: Database, judgements: Sequence[Judgement], arms: Sequence[str]
) -> JudgeSummary:
    decided = [each for each in judgements if each.accepted is not None]
    apart = set(database.column("FROM tasks_apart"))
    by_round: dict[str | None, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for each in (each for each in decided if each.purpose == "score" and each.task not in apart):
        by_round[each.arm][each.round].append(bool(each.accepted))

    def judged(arm: str) -> JudgedArm:
        means = [statistics.fmean(verdicts) for _, verdicts in sorted(by_round[arm].items())]
        spread = statistics.stdev(means) if len(means) > 1 else None
        return JudgedArm(arm=arm, mean=statistics.fmean(means), spread=spread, rounds=len(means))

    def accepted(purpose: str) -> Rate:
        verdicts = [bool(each.accepted) for each in decided if each.purpose == purpose]
        return Rate(hits=sum(verdicts), cases=len(verdicts))

    first = {each.slot[1:]: each.accepted for each in decided if each.purpose == "score"}
    second = {each.slot[1:]: each.accepted for each in decided if each.purpose == "agreement"}
    pairs = [(first[case], second[case]) for case in second if case in first]
    return JudgeSummary(
        arms=tuple(judged(arm) for arm in arms if by_round[arm]),
        failures=len(judgements) - len(decided),
        tokens=sum(each.tokens for each in judgements),
        agreement=Rate(hits=sum(one == other for one, other in pairs), cases=len(pairs)),
        kappa=_kappa(pairs),
        wrong_accepted=accepted("wrong"),
        paraphrases_accepted=accepted("paraphrase"),
        disagreements=tuple(Disagreement(**row) for row in database.rows("disagreements")),
    )


def _kappa(pairs: Sequence[tuple[bool | None, bool | None]]) -> float | None:
    """Undefined when both only ever give the same one verdict."""
    if len({verdict for pair in pairs for verdict in pair}) < 2:
        return None
    from statsmodels.stats.inter_rater import cohens_kappa

    table = [[pairs.count((one, other)) for other in (False, True)] for one in (False, True)]
    return float(cohens_kappa(table, return_results=False))
