"""A real Dask scheduler and workers on loopback, each with a home and a cache of its own."""

import contextlib
import json
import os

import distributed

from tests.support.forks import Fork

LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
AT_REST = {  # Or an idle cluster keeps a core busy with watching itself.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "1h",
}


class Cluster:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "scheduler.json"
        self.workers = {}
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0")

    @property
    def address(self):
        return json.loads(self.file.read_text())["address"]

    def add_workers(self, *names, **env):
        for name in names:
            key = {"WORKER_KEY": f"key-of-{name}"}
            self.workers[name] = self._start(
                name, "worker", "--nthreads", "2", "--no-nanny", "--name", name, **key | env
            )
        alive = sum(worker.returncode is None for worker in self.workers.values())
        with distributed.Client(
            scheduler_file=self.file, timeout=60, set_as_default=False
        ) as client:
            client.wait_for_workers(alive, timeout=60)

    def cache(self, name):
        return self.folder / name / "outcome-bench"

    def _start(self, name, kind, *options, **env):
        home = self.folder / name
        home.mkdir(parents=True)
        own = {"HOME": str(home), "TMPDIR": str(home), "OUTCOME_BENCH_CACHE": str(home)}
        args = *LOOPBACK, "--scheduler-file", self.file, *options
        with contextlib.chdir(home):
            return Fork(
                f"distributed.cli.dask_{kind}", args, os.environ | AT_REST | own | env, home
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()
