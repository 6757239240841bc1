"""The comparisons that a report of the first method must have, so that its entry can be checked.

That method paired trials by their repeat's number, left out what a memory spent outside a trial,
and gave a verdict from any number of lives and clusters. Nothing new is reported by it.
"""

from collections.abc import Iterator

from outcome_bench.analysis.comparisons import described, with_verdict
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import Clusters
from outcome_bench.analysis.results import Comparison
from outcome_bench.analysis.terms import Terms


def comparisons_by_the_first_method(database: Database, terms: Terms) -> Iterator[Comparison]:
    database.pair(terms)
    for arm, control in terms.contrasts:
        for metric in ("correct", "turns", "tokens"):
            tasks = database.columns("first_method", arm=arm, control=control, metric=metric)
            if len(tasks["clusters"]):
                clusters, sharing = Clusters.of_tasks(**tasks), terms.sharing(arm, control, metric)
                yield with_verdict(described(arm, control, metric, clusters, sharing), terms)
