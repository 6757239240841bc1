"""What --conventions asks for, and which of that a commit faced."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from outcome_bench.base.catalog import with_home
from outcome_bench.base.record import digest
from outcome_bench.conventions import files, observed, team
from outcome_bench.conventions.checks import Done, commit_keeps
from outcome_bench.conventions.languages import language_of
from outcome_bench.conventions.observed import RecentChanges
from outcome_bench.environments.tree import Tree
from outcome_bench.errors import InputError
from outcome_bench.records import Convention

OBSERVED, TEAM = SETS = ("observed", "team")


class Rulebook(NamedTuple):
    has_observed: bool
    has_team: bool
    own: Sequence[Convention]

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        own: dict[str, Convention] = {}
        for name in dict.fromkeys(name for name in names if name not in SETS):
            if not name.lower().endswith(".toml"):
                raise InputError(
                    f"--conventions takes {OBSERVED}, {TEAM} or a .toml file, and not {name!r}."
                )
            for each in files.read(Path(with_home(name))):
                if own.setdefault(each.name, each) != each:
                    raise InputError(f"{name}: another file also has {each.name}. Rename one.")
        return cls(OBSERVED in names, TEAM in names, [own[name] for name in sorted(own)])

    @property
    def sha256(self) -> str:
        own = (each.model_dump(mode="json", exclude_defaults=True) for each in self.own)
        return digest(self.has_observed, self.has_team, *own)

    def faced(self, commit: Done, tree: Tree, past: RecentChanges, draw: int) -> list[Convention]:
        """Those that apply to a commit on `tree`, as far as patterns can tell.

        One of the user's own takes the place of a shipped one of its name.
        """
        taken = {each.name for each in self.own}
        shipped = (
            each for each in self._shipped(commit, tree, past, draw) if each.name not in taken
        )
        found = (
            each.replace(kept_by_commit=commit_keeps(commit, each.check))
            for each in (*self.own, *shipped)
            if commit.changed(each.check.paths)
        )
        return [each for each in found if not (each.only_if_kept and each.kept_by_commit is False)]

    def _shipped(
        self, commit: Done, tree: Tree, past: RecentChanges, draw: int
    ) -> Iterator[Convention]:
        if not (language := language_of(commit.added)):
            return
        if self.has_observed:
            source = commit.changed(language.source)
            first = min(source, key=lambda path: path in commit.deleted)
            for habit in observed.habits(language, tree, past.up_to(tree.commit)):
                each = habit.convention
                if each.breach and not each.breach.path:
                    each = each.replace(breach=each.breach.replace(path=first))
                yield from [each] * habit.holds
        if self.has_team:
            yield from (choice.made(draw) for choice in team.choices(language, tree, commit))
