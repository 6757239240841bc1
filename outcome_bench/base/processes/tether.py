"""Runs a command, and ends all that it started when told to, or when its owner has gone.

After SIGKILL nobody else could clean up. This runs as a script, without site-packages:

    tether.py LIBRARIES OWNER REPORT COMMAND...

LIBRARIES is the folder that holds psutil.
The command's status is written to the descriptor REPORT, and the tether stays until the last
descendant has ended. With "-" for REPORT, it exits with that status as the command would, and a
copy of it stays behind for the command's daemons.
SIGTERM kills every descendant. SIGUSR1 sends each of them SIGTERM.
"""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

if __name__ == "__main__":
    sys.path.append(sys.argv.pop(1))

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_TICK_SECONDS = 0.1
_NOTICE_SECONDS = 1
"""What a daemon, which may be a database, gets between SIGTERM and SIGKILL."""
_UNKILLABLE_SECONDS = 5


def _adopt_orphans() -> bool:
    """Have a daemon's parent be this process rather than init. Only Linux can."""
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
            return not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *arguments)
    return False


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class _ProcessTree:
    """A command in a process group of its own, and all that descends from it."""

    def __init__(self, command: list[str]) -> None:
        # Where orphans go to init, they are known by a variable that they inherit.
        self._mark = None if _adopt_orphans() else f"OUTCOME_BENCH_TETHER_{os.urandom(8).hex()}"
        env = os.environ | {self._mark: "1"} if self._mark else None
        self._first = subprocess.Popen(command, start_new_session=True, env=env)
        self._orphans: list[int] = []
        self.status: int | None = None

    def remains(self) -> bool:
        """Collect those that have ended, and say if any has not."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._first.pid:
                    self._first.returncode = code = os.waitstatus_to_exitcode(ended[1])
                    self.status = code if code >= 0 else 128 - code
        except ChildProcessError:
            # A search is slow. It is made twice, as one can miss a daemon that is just forking.
            known = list(filter(_is_running, self._orphans))
            self._orphans = known or self._marked() or self._marked()
            return bool(self._orphans)
        return True

    def _marked(self) -> list[int]:
        return list(filter(self._is_marked, psutil.pids())) if self._mark else []

    def _is_marked(self, pid: int) -> bool:
        """macOS hides the variables of its own programs, such as sh, so the session counts too."""
        try:
            is_ours = (
                os.getsid(pid) == self._first.pid or self._mark in psutil.Process(pid).environ()
            )
        except (OSError, psutil.Error):
            return False
        return is_ours and _is_running(pid)

    def signal_group(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self._first.pid, number)

    def signal_all(self, number: int) -> None:
        descendants = {each.pid for each in psutil.Process().children(recursive=True)}
        for pid in descendants.union(self._marked()) or [-self._first.pid]:
            with suppress(OSError):
                os.kill(pid, number)

    def end(self, notice: float) -> None:
        started = time.monotonic()
        if notice and self.remains():
            self.signal_all(signal.SIGTERM)
        while self.remains() and (waited := time.monotonic() - started) < _UNKILLABLE_SECONDS:
            if waited >= notice:
                self.signal_all(signal.SIGKILL)
            time.sleep(0.005)


def _keep(owner: int, report: int, command: list[str], *, detached: bool) -> None:
    def tell(status: int) -> None:
        with suppress(OSError):
            os.write(report, bytes([status]))

    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    try:
        tree = _ProcessTree(command)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return tell(1)
    os.closerange(0, 2)
    told = asked = False
    while _is_running(owner):
        sent = os.read(signals, 512) if select.select([signals], [], [], _TICK_SECONDS)[0] else b""
        if signal.SIGTERM in sent:
            break
        if signal.SIGUSR1 in sent:
            asked = True
            tree.signal_all(signal.SIGTERM)
        remains = tree.remains()
        if tree.status is not None and not told:
            if detached or not remains:
                tree.signal_group(signal.SIGKILL)
            if tree.status and not asked:
                break  # It failed, and what it left may hold its pipes open.
            tell(tree.status)
            told = True
        if not remains:
            break
    tree.end(_NOTICE_SECONDS if detached and told else 0)
    if not told:
        tell(128 + signal.SIGKILL if tree.status is None else tree.status)
    return None


def _detach(owner: int, command: list[str]) -> int:
    """The command's status, as soon as it has one."""
    status, report = os.pipe()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    if keeper := os.fork():
        signal.signal(signal.SIGTERM, lambda *_: os.kill(keeper, signal.SIGTERM))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    if not keeper:
        _keep(owner, report, command, detached=True)
        return 0
    os.closerange(0, 2)
    os.close(report)
    return (os.read(status, 1) or [1])[0]


if __name__ == "__main__":
    if sys.argv[2] == "-":
        sys.exit(_detach(int(sys.argv[1]), sys.argv[3:]))
    _keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:], detached=False)
