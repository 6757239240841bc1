"""The commands."""

import typer

from outcome_bench.cli import (
    clean,
    compare,
    doctor,
    export,
    listing,
    mine,
    preflight,
    probe,
    publish,
    report,
    run,
    show,
    sql,
    verify,
    view,
)
from outcome_bench.cli.main import main
from outcome_bench.cli.options import taking

__all__ = ["app", "main"]

app = typer.Typer(
    help="Measure whether an agent's memory improves its outcomes on a real repository.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=taking())(run.run)
app.command("preflight", cls=taking(), help=preflight.HELP)(run.run)
app.command(cls=taking(*probe.OPTIONS))(probe.probe)
app.command(cls=taking(*mine.OPTIONS))(mine.mine)
app.command(cls=taking(*verify.OPTIONS))(verify.verify)
app.command(cls=taking(*export.OPTIONS))(export.export)
for command in (
    report.report,
    view.view,
    show.show,
    compare.compare,
    sql.sql,
    publish.publish,
    doctor.doctor,
    clean.clean,
):
    app.command()(command)
app.command("list")(listing.listing)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("outcome-bench"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    from outcome_bench.cli.display import install

    install()
