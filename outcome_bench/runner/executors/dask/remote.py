"""Looks into the workers' images from the machine that starts a run, which may have no engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from operator import methodcaller
from typing import Any, cast

from outcome_bench.records import Design
from outcome_bench.runner.executors.dask.controller import Calls, connected
from outcome_bench.runner.services import sandboxes
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec


@contextmanager
def sandboxes_of_workers(address: str, design: Design) -> Iterator[Sandboxes]:
    """They have `image`, and an `open` that is good for reading: see `_Reader`."""
    with connected(address) as client:
        yield cast(Sandboxes, _Images(Calls(client), design))


class _Images:
    def __init__(self, calls: Calls, design: Design) -> None:
        self._calls, self._design = calls, design
        self._ids: dict[str, str] = {}

    def image(self, spec: SandboxSpec) -> str:
        if (name := spec.model_dump_json()) not in self._ids:
            self._ids[name] = self._calls.task(_image, self._design, spec)
        return self._ids[name]

    def open(self, spec: SandboxSpec) -> nullcontext["_Reader"]:
        return nullcontext(_Reader(partial(self._calls.task, _perform, self._design, spec)))


class _Reader:
    """Each call gets a new container, with no checkout, and with only the files that were `put`."""

    def __init__(self, perform: Callable[..., Any]) -> None:
        self._files: dict[str, bytes] = {}
        self._perform = partial(perform, self._files)

    def put(self, path: str, data: bytes) -> None:
        self._files[path] = data

    def get(self, path: str, max_bytes: int) -> Any:
        return self._perform(methodcaller("get", path, max_bytes))

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Any:
        return self._perform(methodcaller("run", command, env, seconds, max_bytes))


# These run on a worker.


def _image(design: Design, spec: SandboxSpec) -> str:
    with sandboxes(design, 1) as boxes:
        return boxes.image(spec)


def _perform(
    design: Design, spec: SandboxSpec, files: Mapping[str, bytes], call: methodcaller
) -> object:
    spec = spec.replace(workspace=SandboxSpec.empty().workspace)
    with sandboxes(design, 1) as boxes, boxes.open(spec) as box:
        for path, data in files.items():
            box.put(path, data)
        return call(box)
