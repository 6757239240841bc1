"""The index of a ledger. Every run gets the same row, in the order in which it was listed."""

from collections.abc import Container, Iterable, Mapping, Sequence

from outcome_bench.analysis.results import Report
from outcome_bench.base.text import count
from outcome_bench.report import wording
from outcome_bench.report.markdown import escaped
from outcome_bench.store.ledger import NOTES, Listing

_HEADERS = ("Run", "Model and corpus", "Result", "Prediction", "Standing")


def as_index(
    listings: Sequence[Listing],
    reports: Mapping[str, Report],
    with_notes: Container[str],
    rereadings: Mapping[str, str],
) -> str:
    """`rereadings` are today's results of the entries whose own reports no longer stand."""
    first = {listing.run: listing for listing in reversed(listings)}
    superseded = {each.supersedes: each for each in listings if each.supersedes}
    tally = f"Predictions: {_tally(r for name, r in reports.items() if name not in superseded)}."
    if superseded:  # A rerun is no second test of a prediction, and must not hide a miss either.
        tally += f" Those of superseded runs: {_tally(reports[name] for name in superseded)}."
    rows = [_HEADERS, ("---",) * len(_HEADERS)]
    for name in dict.fromkeys(listing.run for listing in listings):
        listing, report = first[name], reports.get(name)
        standing = (
            "registered before it ran"
            if listing.event == "registered"
            else "not registered beforehand"
        )
        if name in rereadings:
            standing += "; its report is by an earlier method, and this result by today's"
        if later := superseded.get(name):
            standing += f"; superseded by {later.run}: {later.defect}"
        cells = (
            f"{listing.model} on {listing.corpora}, {count(listing.tasks, 'task')}",
            rereadings.get(name, report.summary)
            if report
            else f"No result has been published ({', '.join(listing.arms)}).",
            _prediction(listing, report),
            standing,
        )
        links = f"[{name}]({name}/report.md)" if report else name
        links += f", [notes]({name}/{NOTES})" if name in with_notes else ""
        rows.append((links, *map(escaped, cells)))
    return (
        "# Results\n\n"
        "Every run that was registered or published here, whatever it showed. "
        "`outcome-bench publish` writes this page, and `outcome-bench verify FOLDER` checks an entry.\n\n"
        f"{count(len(reports), 'run')} published, "
        f"and {len(first) - len(reports)} registered without a result. {tally}\n\n"
    ) + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _tally(reports: Iterable[Report]) -> str:
    hits = [prediction.hit for report in reports for prediction in report.predictions]
    return f"{hits.count(True)} hit, {hits.count(False)} missed"


def _prediction(listing: Listing, report: Report | None) -> str:
    metric, predicted = listing.registration.primary, listing.registration.predict
    if not predicted:
        return "none"
    said = f"{wording.span(metric, predicted)} {wording.unit(metric)}"
    if not (report and report.predictions):
        return said
    return f"{said}: {'hit' if report.predictions[0].hit else 'missed'}"
