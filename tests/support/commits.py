"""The newest commit of a small history, as a candidate for a change task."""

from contextlib import contextmanager

from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.suites.changes.commits.candidates import candidate

PYTHON = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', "shop/__init__.py": ""}
GO = {"go.mod": "module example.invalid/shop\n\ngo 1.22\n"}
JAVASCRIPT = {
    "package.json": (
        '{"name": "shop", "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "10.0.0"}}'
    )
}


@contextmanager
def newest(history):
    with Repository.open(locate(history.path), [head := history.head]) as repository:
        yield repository, candidate(repository, repository.commits[head])
