import pytest

from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.records import Subject, Task
from outcome_bench.suites.changes.commits.candidates import candidate
from outcome_bench.suites.changes.decisions.drawing import Drawing
from outcome_bench.suites.changes.decisions.proof import with_decision
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording.statement import Statement
from tests.support.commits import PYTHON
from tests.support.histories import History
from tests.support.till import RECENTLY

GOODS = [
    f"{colour}_{fruit}"
    for colour in ("red", "green", "yellow", "dark", "pale")
    for fruit in ("apples", "pears", "plums", "grapes", "figs", "melons")
]


@pytest.fixture(scope="session")
def grocer(tmp_path_factory, scrubbed_environment):
    """Each commit names a function. `tasks` withhold those names, and nothing has proven them.

    They branch off at just two checkpoints, since a memory takes time to fill for each. They
    land together at the end, or `fetch` would be a habit of the project, and no free choice.
    """
    history = History(tmp_path_factory.mktemp("grocer") / "shop")
    history.clock = RECENTLY
    history.commit("Start", PYTHON | {"tests/test_start.py": "def test_start():\n    pass\n"})
    commits = []
    for half in (GOODS[:15], GOODS[15:]):
        checkpoint = history.commit("Tidy")
        for goods in half:
            history.switch(checkpoint)
            commits.append(history.commit(*_stocking(len(commits), goods)))
        history.switch()
    history.git("merge", "--no-ff", "-m", "Merge", *commits)
    with Repository.open(locate(history.path), [history.head]) as repository:
        drawing = Drawing(repository, seed=0)
        history.tasks = [_task(repository, drawing, commit) for commit in commits]
    return history


def _stocking(n, goods):
    return f"Tell a customer how many of the {goods.replace('_', ' ')} are left in stock", {
        f"shop/shelf{n}.py": f"def fetch_{goods}():\n    return {n}\n",
        f"tests/test_shelf{n}.py": (
            f"from shop import shelf{n}\n\n\n"
            f"def test_stock():\n    assert shelf{n}.fetch_{goods}() == {n}\n"
        ),
    }


def _task(repository, drawing, commit):
    found = candidate(repository, repository.commits[commit])
    statement = Statement(repository, found, Validation(), hinted=False)
    (draft,) = drawing.drafts(statement, ["name"])
    key = Validation(fail_to_pass=(f"{found.test_files[0]}::test_stock",)).key(draft.found)
    task = Task(
        id=f"change-{commit[:10]}",
        family="ordinary",
        corpus="shop",
        checkpoint=found.checkpoint,
        checkpoint_time=repository.commits[found.checkpoint].time,
        cluster=commit,
        question=statement.text,
        subject=Subject(name=commit),
        fields=(),
        key=key.model_dump(mode="json"),
        proven=True,
    )
    return with_decision(task, draft)
