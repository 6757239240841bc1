"""Draws a balanced, seeded sample of tasks, proving only as many as it needs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import chain

from outcome_bench.base import text
from outcome_bench.base.progress import track
from outcome_bench.corpus.past import Past
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import InputError
from outcome_bench.records import Task, TaskSet
from outcome_bench.suites.parts import Mined
from outcome_bench.suites.questions.families import family_named
from outcome_bench.suites.questions.family import Draw, alternate
from outcome_bench.suites.questions.prover import second_prover
from outcome_bench.suites.tasks.clusters import clustered, links


def spread(line: Sequence[str], count: int) -> list[str]:
    """Up to `count` commits, evenly spaced along `line` and ending with its last."""
    return list(dict.fromkeys(line[-(-len(line) * i // count) - 1] for i in range(1, count + 1)))


def grid(line: Sequence[str], count: int) -> list[str]:
    """Like `spread`, but all except the last stay put until the line has grown by a tenth or more.

    So what was mined and ingested up to them serves again after new commits.
    """
    step = 1 << max(0, len(line).bit_length() - 3)
    return [*spread(line[: len(line) // step * step], count)[:-1], line[-1]]


def mine(
    corpora: Sequence[Sources],
    task_set: TaskSet,
    since: date | None = None,
    checkpoints: Sequence[str] = (),
    unwanted: Callable[[Task], bool] = lambda task: False,
) -> Mined:
    """`checkpoints` replaces the evenly spread ones. `since` keeps only facts from that day on.

    `unwanted` are tasks whose answers a store holds.
    """
    taken: set[str] = set()
    spare: list[tuple[Task, ...]] = []
    families = [family_named(name) for name in task_set.families]
    pasts = [_pasts(sources, task_set.checkpoints, checkpoints) for sources in corpora]
    for sources in corpora:
        _ = sources.hints  # It shows its own progress.

    tasks: dict[str, Task] = {}
    with (
        second_prover(corpora, task_set.count) as prover,
        track("Proving tasks", task_set.count or 0) as advance,
    ):
        draws = [
            Draw(each, task_set.seed, since, taken, spare, Counter(), prover) for each in families
        ]
        by_family = {draw.family.name: draw.skipped for draw in draws}
        for group in chain(_in_turns(draws, pasts), spare):
            if checkpoints and any(task.memory_checkpoint not in checkpoints for task in group):
                by_family[group[0].family]["no store at its checkpoint"] += 1
            elif any(map(unwanted, group)):
                by_family[group[0].family]["a store holds its answer"] += 1
            elif not task_set.count or len(tasks) + len(group) <= task_set.count:
                tasks |= {task.id: task for task in group}
                taken.update(*map(links, group))
                advance(len(group))
                if len(tasks) == task_set.count:
                    break
    easy = tuple(draw.family.name for draw in draws if draw.family.is_lookup)
    return Mined(clustered(list(tasks.values())), by_family, lookups=easy)


def require_tasks(mined: Mined, corpora: Sequence[Sources]) -> None:
    if not mined.tasks:
        commits = sum(len(sources.repository.commits) for sources in corpora)
        causes = sum(mined.skipped.values(), Counter[str]()).most_common(2)
        skipped = "; ".join(f"{n} skipped: {cause}" for cause, n in causes) or "no candidates"
        raise InputError(
            f"Found no eligible task in {text.count(commits, 'commit')} ({skipped}). Try a longer history in "
            "Python, JavaScript, TypeScript, Go, Rust, C, C++ or Java, or --corpus cobra."
        )


def _pasts(sources: Sources, count: int, chosen: Sequence[str]) -> list[Past]:
    """Newest first."""
    whole = Past(sources, sources.corpus.commit)
    commits = reversed(chosen or grid(whole.graph.line, count))
    return [whole if commit == whole.checkpoint else Past(sources, commit) for commit in commits]


def _in_turns(draws: Sequence[Draw], pasts: list[list[Past]]) -> Iterator[tuple[Task, ...]]:
    """Families take turns, and so do the corpora and checkpoints of each.

    Every family starts at another checkpoint, so that even a small sample covers them all. The
    lookups share one turn to each other family's two.
    """
    streams = [(draw.family, _stream(draw, pasts, turn)) for turn, draw in enumerate(draws)]
    leading = [each for family, each in streams if not family.is_lookup]
    lookups = alternate(*(each for _, each in streams if each not in leading))
    return alternate(*leading, lookups, *leading)


def _stream(draw: Draw, corpora: list[list[Past]], turn: int) -> Iterator[tuple[Task, ...]]:
    def at(past: Past) -> Iterator[tuple[Task, ...]]:
        yield from draw.family.draw(past, draw)  # Lazily: a small sample may never get here.

    def in_corpus(pasts: list[Past]) -> Iterator[tuple[Task, ...]]:
        pasts = pasts[:1] if draw.family.chooses_checkpoints else pasts
        start = turn % len(pasts)
        return alternate(*map(at, pasts[start:] + pasts[:start]))

    return alternate(*map(in_corpus, corpora))
