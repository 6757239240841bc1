"""The entry point: every failure leaves here as one message and an exit status."""

import errno
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from outcome_bench.cli import (
    clean,
    compare,
    doctor,
    export,
    listing,
    mine,
    preflight,
    publish,
    report,
    run,
    show,
    sql,
    verify,
    view,
)
from outcome_bench.errors import BenchError, Stopped
from outcome_bench.text import printable

INTERRUPTED = 130

app = typer.Typer(
    help="Measure whether an agent's memory improves its outcomes on a real repository.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command("preflight", help=preflight.HELP)(run.run)
for command in (
    mine.mine,
    verify.verify,
    report.report,
    view.view,
    show.show,
    compare.compare,
    export.export,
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


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # A long history is millions of objects, and none of them garbage.
    try:
        status = app(prog_name="outcome-bench", standalone_mode=False)
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except BenchError as error:
        _fail(str(error), error.exit_status)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(
                "The disk is full. Free some room, then repeat the command: nothing finished is lost.",
                Stopped.exit_status,
            )
        _fail(
            f"{error.filename or 'The system'}: {error.strerror or error}.", BenchError.exit_status
        )
    if status == INTERRUPTED:
        _fail("Interrupted. Repeat the command to continue.", INTERRUPTED)
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    from outcome_bench.files import remove_abandoned_scratch

    sys.stdout.flush()
    print(printable(message), file=sys.stderr, flush=True)
    with suppress(OSError):
        list(remove_abandoned_scratch(also_mine=True))
    os._exit(status)  # A thread may still be waiting on a provider, and must not hold us up.
