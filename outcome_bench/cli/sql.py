"""`outcome-bench sql`."""

import json
from typing import Annotated

from outcome_bench import api
from outcome_bench.cli import flags


def sql(
    run: flags.RunPath,
    query: Annotated[str, flags.argument("QUERY", "DuckDB SQL.")],
    as_json: flags.Json = False,
) -> None:
    """Query the views of a run: trials, pairs, task_means, measures, diagnosis and tasks.

    \b
    outcome-bench sql runs/3f9c2a71b0de 'SELECT cause, count(*) FROM diagnosis GROUP BY ALL'
    """
    columns, rows = api.sql(run, query)
    if as_json:
        print(
            json.dumps(
                [dict(zip(columns, row, strict=True)) for row in rows], indent=2, default=str
            )
        )
        return
    from rich.console import Console

    from outcome_bench.records.section import Section
    from outcome_bench.report.terminal import print_sections

    cells = [["NULL" if cell is None else str(cell) for cell in row] for row in rows]
    print_sections(Console(), [Section("", columns, cells, len(columns))])
