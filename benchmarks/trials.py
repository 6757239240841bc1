"""Trials of three git commands with a model that takes no time, four at once."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import generated
from benchmarks.measure import CHILDREN, OURS, Bench, Measured, Row, Unavailable
from outcome_bench.sandbox.engine import Engine

FILE = "part0/module0.py"
"""Each command prints this file from git's objects."""
_JOBS, _IN_CONTAINERS, _ON_THE_HOST = 4, 40, 200


def container(bench: Bench) -> Iterator[Row]:
    if not (engine := Engine.find()):
        raise Unavailable("no Docker engine answers.")
    with closing(engine):
        image = engine.image()
    _ours(bench, "docker", 4)
    same = (image, _workspace(bench), FILE, _IN_CONTAINERS, _JOBS)
    ours, sdk, peer = (
        each.seconds / _IN_CONTAINERS
        for each in bench.in_turns(
            lambda: bench.self_timed(*_instant_run(bench, "docker", _IN_CONTAINERS)),
            lambda: bench.self_timed(sys.executable, CHILDREN / "bare_sdk.py", *same),
            lambda: bench.self_timed(*bench.peer("mini_swe.py"), *same),
        )
    )
    work = "a trial in a container"
    yield Row(work, ours, "the bare docker SDK", sdk, "at most 1.15x", ours <= 1.15 * sdk)
    yield Row(work, ours, "mini-swe-agent's environment", peer, "ahead", ours < peer)


def host(bench: Bench) -> Iterator[Row]:
    _ours(bench, "host", 4)
    same = (_workspace(bench), FILE, _ON_THE_HOST, _JOBS)
    ours, peer = bench.in_turns(
        lambda: _ours(bench, "host", _ON_THE_HOST),
        lambda: bench.run(*bench.peer("inspect_local.py"), *same),
    )
    yield Row(
        f"{_ON_THE_HOST} trials on the host, from start to report",
        ours.seconds,
        "Inspect AI",
        peer.seconds,
        "ahead",
        ours.seconds < peer.seconds,
    )


def small_run(bench: Bench, trials: int) -> tuple[object, ...]:
    """The flags of a new run of `recall` and `none`, on a small history."""
    repository = bench.folder / "small.git"
    if not repository.exists():
        generated.history(repository, 400)
    shutil.rmtree(bench.folder / "run", ignore_errors=True)
    tasks = min(trials // 2, 64 if trials % 128 == 0 else 20)
    sample = ("--families", "introduced", "--limit", tasks, "--repeats", trials // 2 // tasks)
    return ("run", "--repo", repository, *sample, "--out", "run")


def _instant_run(bench: Bench, sandbox: str, trials: int) -> tuple[object, ...]:
    flags = ("--model", "script/three", "--sandbox", sandbox, "--jobs", _JOBS)
    return (OURS[0], CHILDREN / "instant.py", FILE, *small_run(bench, trials), *flags)


def _ours(bench: Bench, sandbox: str, trials: int) -> Measured:
    return bench.run(*_instant_run(bench, sandbox, trials))


def _workspace(bench: Bench) -> Path:
    return next((bench.folder / "cache/outcome-bench/workspaces").glob("*-full"))
