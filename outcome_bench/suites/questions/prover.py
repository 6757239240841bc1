"""Proves subjects on a second core, in a process that runs this module.

A third would add little but memory, since the first process chooses all the subjects.
"""

import functools
import json
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from outcome_bench.base.processes import usable_cores
from outcome_bench.base.processes.forerunner import Forerunner, Job, serve
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.past import Past
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import Subject
from outcome_bench.suites.questions.families import family_named
from outcome_bench.suites.questions.family import examined

FEWEST_COMMITS, FEWEST_TASKS = 2000, 30
"""With less, starting a process takes about as long as it saves."""
_CORPORA = "corpora.pickle"


@contextmanager
def second_prover(corpora: Sequence[Sources], wanted: int | None) -> Iterator[Forerunner | None]:
    """None where one process is as fast. The histories must have been read."""
    commits = sum(len(sources.repository.commits) for sources in corpora)
    if commits < FEWEST_COMMITS or (wanted and wanted < FEWEST_TASKS) or usable_cores() < 2:
        yield None
        return
    with Forerunner.of(__name__) as prover:
        places = [(sources.corpus, sources.repository.address) for sources in corpora]
        (prover.folder / _CORPORA).write_bytes(pickle.dumps(places))
        for sources in corpora:  # The first time, it is sure to be needed.
            sources.kept(("second prover", sources.corpus.commit), prover.start)
        yield prover


def _prove() -> None:
    with ExitStack() as stack:
        corpora = {}
        for corpus, address in pickle.loads(Path(_CORPORA).read_bytes()):
            repository = stack.enter_context(Repository.at(address, Path(mkdtemp(dir=Path.cwd()))))
            corpora[corpus.name] = Sources(corpus, repository)
        families = functools.cache(family_named)
        pasts = functools.cache(lambda corpus, checkpoint: Past(corpora[corpus], checkpoint))

        def job(name: str) -> Job:
            family, corpus, checkpoint, subject = json.loads(name)
            past = pasts(corpus, checkpoint)
            return lambda: examined(families(family), past, Subject.model_validate(subject))

        serve(job)


if __name__ == "__main__":
    _prove()
