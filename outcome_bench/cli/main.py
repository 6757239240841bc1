"""The entry point: every failure leaves here as one message and an exit status.

It imports almost nothing until it has taken over the signals, because Ctrl-C can come at any time.
"""

import gc
import os
import signal
import sys
from typing import NoReturn

INTERRUPTED = 130


def main() -> None:
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def unraisable(report: "sys.UnraisableHookArgs") -> None:
        if not interrupted:
            sys.__unraisablehook__(report)
        elif report.exc_type is KeyboardInterrupt:  # It fell into a destructor, and would be lost.
            _end(INTERRUPTED)

    try:
        sys.unraisablehook = unraisable
        _on_signals(interrupt)
        gc.set_threshold(100_000)  # A long history is millions of objects, none of them garbage.
        status = _run_command()
        _on_signals(lambda *_: os._exit(status))
    except BaseException as error:
        _on_signals(signal.SIG_IGN)
        # A library may turn an interruption into an error of its own.
        if not interrupted:
            from outcome_bench.cli.failures import explained

            _end(*explained(error))
    if interrupted or status == INTERRUPTED:
        _end(INTERRUPTED)
    sys.exit(status)


def _run_command() -> int:
    from outcome_bench.base.processes import allow_many_files
    from outcome_bench.cli import streams

    allow_many_files()
    streams.make_forgiving()
    from outcome_bench.cli.app import app

    status: int | None = app(prog_name="outcome-bench", standalone_mode=False)
    sys.stdout.flush()
    return status or 0


def _on_signals(handler: "signal._HANDLER") -> None:
    """A script starts its background jobs with SIGINT ignored. A run that costs money must stop."""
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # But nohup is obeyed.
        signal.signal(signal.SIGHUP, handler)


def _end(status: int, message: str = "Interrupted. Repeat the command to continue.") -> NoReturn:
    try:
        _on_signals(signal.SIG_IGN)
        print(message, file=sys.stderr, flush=True)
        from outcome_bench.base.files import remove_abandoned_scratch

        list(remove_abandoned_scratch(also_mine=True))
    finally:
        os._exit(status)  # A thread may still be waiting on a provider, and must not hold us up.
