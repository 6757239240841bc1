"""`conventions`: list a repository's habits, and write them down."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.files import write_atomically
from outcome_bench.conventions import files, observed, remarks, team
from outcome_bench.conventions.checks import Done, commit_keeps
from outcome_bench.conventions.languages import language_of
from outcome_bench.conventions.observed import Habit, RecentChanges
from outcome_bench.conventions.rulebook import OBSERVED, Rulebook
from outcome_bench.corpus import corpora
from outcome_bench.environments.tree import Tree
from outcome_bench.errors import InputError, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.records import Convention
from outcome_bench.suites.tasks.sets import chosen_task_set, task_source

_HEADING = """\
# What a reviewer would ask of a change. Edit it, and give it to `run --suite changes --conventions`.
# With only_if_kept, a convention applies only to the tasks whose real commit kept it.
"""


class Conventions(NamedTuple):
    corpus: str
    habits: Sequence[Habit]
    """Those that were looked for in the history, whether they hold or not."""
    own: Sequence[Habit]
    choices: Sequence[Convention]
    """The team's, before any is changed."""

    @property
    def in_force(self) -> list[Convention]:
        held = [*(each for each in self.habits if each.holds), *self.own]
        return [*(each.convention for each in held), *self.choices]

    def lines(self) -> Iterator[str]:
        def of(habits: Iterable[Habit]) -> list[tuple[Convention, str]]:
            return [(each.convention, each.how_often) for each in habits]

        groups = {
            f"Habits of {self.corpus}": of(each for each in self.habits if each.holds),
            "Not habits, since fewer than four changes in five keep them, or too few show it": of(
                each for each in self.habits if not each.holds
            ),
            "Your own": of(self.own),
            "The team's choices, as a run with this seed begins": [(c, "") for c in self.choices],
        }
        width = max((len(c.name) for rows in groups.values() for c, _ in rows), default=0)
        for number, title in enumerate(filter(groups.__getitem__, groups)):
            yield "\n" * bool(number) + title
            for convention, how_often in groups[title]:
                yield f"  {convention.name:{width}}  {convention.say}"
                yield from [f"  {'':{width}}  ({how_often})"] * bool(how_often)

    @property
    def as_toml(self) -> str:
        """A team's choices are left out, since a run draws and changes those."""

        def entry(habit: Habit, *, is_on: bool) -> str:
            lines = files.as_toml(habit.convention).splitlines(keepends=True)
            text = "".join(line if is_on else f"# {line}" for line in lines)
            return (
                f"\n# {'' if is_on else 'Not a habit: '}{' '.join(habit.how_often.split())}\n{text}"
            )

        habits = sorted(self.habits, key=lambda habit: not habit.holds)
        own = (entry(each, is_on=True) for each in self.own)
        return "".join([_HEADING, *own, *(entry(each, is_on=each.holds) for each in habits)])

    @property
    def as_instructions(self) -> str:
        return f"# Conventions\n\n{remarks.listed(self.in_force)}"


@again_after_damage
def conventions(options: Options, *, instructions: str | Path | None = None) -> Conventions:
    """Those that `options.conventions` names, or else the habits of the history.

    They are written to `options.out`, to be edited, and their words to `instructions`, to be an arm.
    """
    rulebook = Rulebook.of(getattr(options, "conventions", ()) or [OBSERVED])
    instructions = Path(instructions).expanduser() if instructions else None
    for path, flag, ending in (
        (options.out, "out", ".toml"),
        (instructions, "instructions", ".md"),
    ):
        if path and path.suffix.lower() != ending:
            raise InputError(f"Give --{flag} a name that ends in {ending}, so that `run` takes it.")
    if options.out and not (rulebook.has_observed or rulebook.own):
        raise InputError("A run draws a team's choices itself. Give --instructions, and no --out.")
    place, *others = corpora.find_places(options.corpus_choice)
    if others:
        raise InputError("Conventions belong to one repository. Give one corpus.")
    seed = chosen_task_set(options.task_choice, task_source("smoke")).seed
    with corpora.opened([place]) as opened:
        tree = Tree(opened[place.corpus.name].repository, place.corpus.commit)
        found = _found(rulebook, place.corpus.name, tree, seed)
    texts = {options.out: found.as_toml, instructions: found.as_instructions}
    _write({path: text for path, text in texts.items() if path})
    return found


def _found(rulebook: Rulebook, corpus: str, tree: Tree, seed: int) -> Conventions:
    recent = RecentChanges(tree.repository).up_to(tree.commit)
    own = [_counted(each, recent) for each in rulebook.own]
    if not (rulebook.has_observed or rulebook.has_team):
        return Conventions(corpus, (), own, ())
    if not (language := language_of(path for each in recent for path in each.added)):
        raise InputError(
            f"No recent change to {corpus} is in Python, Go or JavaScript, which are all that the "
            "shipped conventions know. Write a file of your own."
        )
    habits = observed.habits(language, tree, recent) if rulebook.has_observed else ()
    choices = team.usual_choices(language, tree, recent) if rulebook.has_team else ()
    taken = {each.name for each in rulebook.own}
    return Conventions(
        corpus,
        [each for each in habits if each.convention.name not in taken],
        own,
        [each.made(seed) for each in choices if each.name not in taken],
    )


def _counted(convention: Convention, recent: Sequence[Done]) -> Habit:
    check = convention.check
    kept = [commit_keeps(each, check) for each in recent if each.changed(check.paths)]
    if check.run or None in kept:
        return Habit(convention)
    return Habit(convention, kept.count(True), len(kept), "changes that it applies to")


def _write(texts: dict[Path, str]) -> None:
    """Nothing is written if one of them would take the place of another text."""
    new = {
        p: text
        for p, text in texts.items()
        if not (p.is_file() and p.read_bytes() == text.encode())
    }
    for path in filter(os.path.lexists, new):
        raise InputError(f"{path} exists, and is left as it is. Choose another name, or remove it.")
    for path, text in new.items():
        write_atomically(path, text)
