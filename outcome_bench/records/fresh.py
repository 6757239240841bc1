"""What a run with --fresh-from leaves out."""

from outcome_bench.base.record import Record


class Fresh(Record):
    """With it, `verify` can choose the same tasks again without the earlier runs."""

    used: tuple[str, ...]
    """A hash of each id, cluster, subject and commit that an earlier task had."""
    wanted: int
    """How many other tasks to take."""
