import random

from outcome_bench.corpus.history.graph import Commit, Graph
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.history.workspace import objects_outside, workspace
from tests.support.histories import History


def checked_out(sample, *, full_history):
    with Repository.open(locate(sample.path), [sample.head]) as repository:
        folder = workspace(repository, sample.marks["middle"], full_history=full_history)
    return History(folder)


def test_a_workspace_holds_no_object_or_text_from_after_its_checkpoint(sample):
    checkout = checked_out(sample, full_history=True)
    assert checkout.head == sample.marks["middle"]
    assert checkout.git("log", "--format=%H") == sample.git("log", "--format=%H", checkout.head)
    assert not objects_outside(checkout.path, checkout.head)
    assert "refund_order" not in checkout.git("cat-file", "--batch-all-objects", "--batch")
    for path in filter(lambda path: path.is_file(), checkout.path.rglob("*")):
        assert not any(
            text.encode() in path.read_bytes() for text in (sample.head, str(sample.path), "refund")
        )


def test_the_check_for_later_objects_can_fail(sample):
    checkout = checked_out(sample, full_history=True)
    checkout.git("fetch", "-q", str(sample.path), "main")
    assert sample.head in objects_outside(checkout.path, sample.marks["middle"])


def test_without_history_a_workspace_has_one_commit(sample):
    checkout = checked_out(sample, full_history=False)
    assert checkout.git("log", "--all", "--format=%H") == sample.marks["middle"]
    assert "cache_prices" not in checkout.git("cat-file", "--batch-all-objects", "--batch")


def test_ancestry_and_landings_agree_with_a_plain_closure():
    chance, commits, past = random.Random(0), {}, {}
    for name in map(str, range(120)):
        recent = list(commits)[-8:]
        parents = tuple(chance.sample(recent, min(len(recent), chance.choice([1, 1, 2, 3]))))
        commits[name] = Commit(name, parents, "", 0, 0, "", "")
        past[name] = {name}.union(*(past[parent] for parent in parents))
    graph = Graph(commits, "119")
    assert set(graph.order) == past["119"]
    for tip in commits:
        walked, derived = Graph(commits, tip), Graph(commits, tip, near=graph)
        assert derived.order == walked.order
        assert set(filter(derived.__contains__, commits)) == past[tip]
        for newer in derived.order[-5:]:
            assert {old for old in past[tip] if derived.is_ancestor(old, newer)} == past[newer]
    for newer in graph.order:
        assert {older for older in graph.order if graph.is_ancestor(older, newer)} == past[newer]
        assert graph.landing(newer) == next(
            commit for commit in graph.line if newer in past[commit]
        )
