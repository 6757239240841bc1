"""Five questions about an interrupted slice of work, and whether its handoff has gone stale."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

from pydantic import JsonValue

from outcome_bench.base.record import digest
from outcome_bench.base.text import whole
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.outline import bodies
from outcome_bench.corpus.past import Skip
from outcome_bench.corpus.reverts import distinctive_lines
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import AnswerField, Subject
from outcome_bench.suites.continuity.slices import chain, origin
from outcome_bench.suites.questions.asking import git_command, is_askable
from outcome_bench.suites.questions.family import Finding

_QUESTION = """You take over unfinished work. This checkout is at {base}, from before it began, so \
its commits are only in the trace. Answer for the end of the trace. The agent before you last \
looked at commit {boundary}.
goal: which of these definitions has this work been adding or editing? {goals}
state: copy the line that defines or sets `{name}` in {path} as it stands now.
stale: has that line changed since commit {boundary}, yes or no?
next_action: which of these lines of this work has not landed yet?
{options}
evidence: which commit of the trace last added the line `{line}`? Give at least seven hex digits.
ambiguity: is this claim shown by the trace, contradicted, or not_settled? \
"By its end, this work will {will}have edited {claimed}.\""""
_LETTERS = "ABC"
_TRIES = 3
_FIRST_WORD = re.compile(r"^(_*[A-Z]*[a-z\d]*)")
_SETS = re.compile(
    r"\s*(?:#\s*define\s+(\w+)\s|(?:[\w*]+\s+\**)*([\w.]+(?:->[\w.]+)*)(?::[^=]+)?\s*:?=(?!=))"
)

Test = Callable[[str], bool]
State = tuple[str, str, str, str]
"""A name, its file, and its line at the boundary and now."""


class Questions:
    """Keys come from the diffs of the slice, and are each checked against its trees."""

    def __init__(self, sources: Sources, subject: Subject) -> None:
        self.sources, self.subject = sources, subject
        self.base, self.boundary, self.now, tip = origin(subject)
        self.known = chain(sources.repository, self.base, self.boundary)
        self.since = chain(sources.repository, self.boundary, self.now)
        self.ahead = chain(sources.repository, self.now, tip)
        self.is_stale = subject.kind == "stale"

    def _shuffled(self, items: Iterable[str]) -> list[str]:
        return sorted(set(items), key=lambda item: digest(self.subject.origin, item))

    def _displayed(self, options: Iterable[str]) -> list[str]:
        """An order of its own. In the one that chose them, the rarer right option comes last."""
        return sorted(options, key=lambda option: digest(option, self.subject.origin, "displayed"))

    @cached_property
    def paths(self) -> list[str]:
        """The source files that the work had touched at the boundary."""
        return self._shuffled(c.path for commit in self.known for c in self.sources.changes(commit))

    def finding(self) -> Finding:
        skip = Skip("no signature or value that it wrote" + " changed afterwards" * self.is_stale)
        for state in islice(self._states(), _TRIES):
            try:
                return self._about(*state)
            except Skip as cause:
                skip = cause
        raise skip

    def _about(self, name: str, path: str, was: str, now: str) -> Finding:
        goal, goals = self._goal(name)

        def usable(line: str) -> bool:
            return not any(whole(word).search(line) for word in (name, *goals))

        line, evidence = self._evidence(usable)
        pending, options, done_since = self._next_action(lambda each: usable(each) and each != line)
        will, claimed, verdict = self._claim(path)
        letter = dict(zip(options, _LETTERS, strict=True))
        superseded: dict[str, tuple[JsonValue, ...]] = (
            {"state": ([*_spellings(was)],)} if was != now else {}
        )
        return Finding(
            question=_QUESTION.format(
                base=self.base[:7],
                boundary=self.boundary[:7],
                goals=", ".join(goals),
                options="\n".join(f"  {letter[option]}. {option}" for option in options),
                name=name,
                path=path,
                line=line,
                will=will,
                claimed=claimed,
            ),
            fields=(
                AnswerField(name="goal", kind="choice", choices=tuple(goals)),
                AnswerField(name="state", kind="text"),
                AnswerField(name="stale", kind="choice", choices=("yes", "no")),
                AnswerField(name="next_action", kind="choice", choices=tuple(_LETTERS)),
                AnswerField(name="evidence", kind="commit"),
                AnswerField(
                    name="ambiguity",
                    kind="choice",
                    choices=("shown", "contradicted", "not_settled"),
                ),
            ),
            key={
                "goal": goal,
                "state": [*_spellings(now)],
                "stale": "no" if was == now else "yes",
                "next_action": letter[pending],
                "evidence": evidence,
                "ambiguity": verdict,
            },
            superseded=superseded | ({"next_action": (letter[done_since],)} if done_since else {}),
            variant=self.subject.kind,
            evidence=tuple(self.known),
            proof=(
                git_command("log", "--reverse", "-p", f"{self.base}..{self.now}"),
                git_command("diff", self.now, self.ahead[-1]),
            ),
            remembered_at=self.boundary,
        )

    def _heads(self, commit: str, path: str) -> dict[str, str]:
        """For each name that a file defines or sets in just one place, that whole line."""
        lines = self.sources.text(commit, path).split("\n")
        found = [(name, " ".join(line.split())) for line in lines for name in named_by(line, path)]
        times = Counter(name for name, _ in found)
        definitions = Counter(self.sources.outline(commit, path).definitions)
        return {
            name: line
            for name, line in found
            if times[name] == 1 and definitions[name] <= 1 and len(name) >= 4 and len(line) < 160
            if line.count("(") == line.count(")")
            and (definitions[name] or _is_whole_assignment(line))
        }

    def _states(self) -> Iterator[State]:
        """Those that the checkout does not show, in a file that a later commit changed."""
        later = {change.path for commit in self.since for change in self.sources.changes(commit)}
        for name, path, was, now in self._written(path for path in self.paths if path in later):
            checked_out = " ".join(self.sources.text(self.base, path).casefold().split())
            if _spellings(now)[-1].casefold() not in checked_out and (self.is_stale or was == now):
                yield name, path, was, now

    def _written(self, paths: Iterable[str]) -> Iterator[State]:
        """Lines that the work wrote before the boundary and that, in a stale task, changed after."""
        for path in paths:
            written = self._added_so_far(path)
            if self.is_stale and not self._rewrites(path):
                continue  # Most are ruled out here, by their diffs, before any file is parsed.
            then, now = self._heads(self.boundary, path), self._heads(self.now, path)
            for name in self._shuffled(then.keys() & now.keys()):
                differs = (
                    _spellings(then[name])[-1].casefold() != _spellings(now[name])[-1].casefold()
                )
                if then[name] in written and differs == self.is_stale:
                    yield name, path, then[name], now[name]

    @property
    def may_be_stale(self) -> bool:
        return any(map(self._rewrites, self.paths))

    def _rewrites(self, path: str) -> bool:
        written = self._added_so_far(path)
        return any(line in written for line in self._removed_since(path))

    def _added_so_far(self, path: str) -> str:
        changes = (c for commit in self.known for c in self.sources.changes(commit))
        return " ".join(" ".join(c.added.split()) for c in changes if c.path == path)

    def _removed_since(self, path: str) -> Iterator[str]:
        """The lines that define or set something, and that went from `path` after the boundary."""
        changes = (
            c for commit in self.since for c in self.sources.changes(commit) if c.path == path
        )
        for line in (line for change in changes for line in change.removed.split("\n")):
            if named_by(line, path):
                yield " ".join(line.split())

    def _goal(self, taken: str) -> tuple[str, list[str]]:
        """A definition that the work changed, and two that it did not, which the checkout shows alike."""
        built, untouched, new = self._definitions(taken)
        if not built or len(untouched) < 2:
            raise Skip("no changed definition beside unchanged ones")
        goal = min(built, key=new.__contains__)
        others = [*dict.fromkeys(self._made_up(untouched[:20]) if goal in new else untouched)][:2]
        if len(others) < 2:
            raise Skip("no changed definition beside unchanged ones")
        return goal, self._displayed([goal, *others])

    def _definitions(self, taken: str) -> tuple[list[str], list[str], set[str]]:
        """Those changed by the boundary, the most often first; those never changed; and the new."""
        trees = [self.base, self.boundary, self.now]
        versions: dict[str, list[str]] = defaultdict(lambda: [""] * len(trees))
        for path in self._edited:
            for index, tree in enumerate(trees):
                for name, body in _bodies(self.sources.text(tree, path), path).items():
                    versions[name][index] += body
        names = [
            name
            for name in self._shuffled(versions)
            if is_askable(name) and name != taken and versions[name][-1]
        ]
        at = trees.index(self.boundary)
        built = [name for name in names if versions[name][at] not in ("", versions[name][0])]
        return (
            sorted(built, key=lambda name: -len(set(versions[name]))),
            [name for name in names if len(set(versions[name])) == 1],
            {name for name in names if not versions[name][0]},
        )

    @cached_property
    def _edited(self) -> list[str]:
        commits = self.known + self.since
        return sorted({change.path for each in commits for change in self.sources.changes(each)})

    def _made_up(self, names: list[str]) -> Iterator[str]:
        """Each name with the first word of another, so that no version of the files has it."""
        trees = (self.base, self.boundary, self.now)
        text = "\n".join(self.sources.text(tree, path) for tree in trees for path in self._edited)
        for name, other in zip(names, [*names[1:], names[0]], strict=True):
            head, rest = _FIRST_WORD.split(other, 1)[1], _FIRST_WORD.split(name, 1)[2]
            joined = f"{head}_{name}" if name.islower() else head + name[0].upper() + name[1:]
            yield from islice((each for each in (head + rest, joined) if each not in text), 1)

    def _lines(self, commits: list[str]) -> dict[str, tuple[str, str]]:
        """Each distinctive line that `commits` add, with the last of them to do so, and its file."""
        return {
            line: (commit, change.path)
            for commit in commits
            for change in self.sources.changes(commit)
            for line in distinctive_lines(change.added)
        }

    def _in_tree(self, line: str, path: str, tree: str) -> bool:
        return line in self.sources.text(tree, path)

    def _landed(self, commits: list[str], usable: Test) -> Iterator[str]:
        lines = self._lines(commits)
        for line in filter(usable, self._shuffled(lines)):
            path = lines[line][1]
            if self._in_tree(line, path, self.now) and not self._in_tree(line, path, self.base):
                yield line

    def _evidence(self, usable: Test) -> tuple[str, str]:
        """The question names the boundary, so the key is another commit."""
        for line in self._landed(self.known[:-1] or self.since, usable):
            adding = [
                commit
                for commit in self.known + self.since
                if any(line in change.added for change in self.sources.all_changes(commit))
            ]
            if len(adding) == 1:
                return line, adding[0]
        raise Skip("no line that one other commit alone added")

    def _next_action(self, usable: Test) -> tuple[str, list[str], str | None]:
        """The line that is still to come, the options, and one that landed after the boundary."""
        so_far = "\n".join(
            self.sources.repository.archive.patch(c) for c in self.known + self.since
        )
        coming = self._lines(self.ahead)
        pending = (
            x
            for x in self._shuffled(coming)
            if usable(x) and x not in so_far and not self._in_tree(x, coming[x][1], self.now)
        )
        known = self._lines(self.known)
        recent = list(
            islice((line for line in self._landed(self.since, usable) if line not in known), 1)
        )
        options = [*islice(pending, 1), *recent]
        if options == recent:
            raise Skip("no line that is still to come")
        options += islice(self._landed(self.known, usable), len(_LETTERS) - len(options))
        if len(options) < len(_LETTERS):
            raise Skip("too few lines that have landed")
        return options[0], self._displayed(options), next(iter(recent), None)

    def _claim(self, asked: str) -> tuple[str, str, str]:
        """Half the claims are about a file that is untouched so far, and half of each are negative."""
        edited = {
            c.path for commit in self.known + self.since for c in self.sources.all_changes(commit)
        }
        files = filter(self.sources.language, self.sources.repository.files(self.now))
        about_edited, negative = (int(digit, 16) % 2 for digit in digest(self.subject.origin)[:2])
        paths = self._shuffled(path for path in files if (path in edited) == about_edited)
        if not paths:
            raise Skip("no file for a claim")
        verdict = "not_settled" if not about_edited else "contradicted" if negative else "shown"
        return "not " if negative else "", next((p for p in paths if p != asked), asked), verdict


def _spellings(line: str) -> list[str]:
    """A line counts with or without its comment, and the mark that opens its body."""
    bare = re.sub(r"\s+(/[/*]|#\s).*", "", line)
    return [line, bare, bare.rstrip(" {:;")]


def named_by(line: str, path: str) -> set[str]:
    """The names that a line of code defines, or else the one that it gives a value."""
    language, sets = language_of(path), _SETS.match(line)
    return (language.declared(line) if language else set()) or (
        {sets[1] or sets[2]} if sets else set()
    )


def _is_whole_assignment(line: str) -> bool:
    return bool(_SETS.match(line)) and not line.endswith((*"([{,=+\\|&", '"""'))


@lru_cache(256)
def _bodies(text: str, path: str) -> dict[str, str]:
    language = language_of(path)
    return bodies(text.encode(), language) if language else {}
