"""`introduced`: which commit first added this definition, or this error message?"""

from collections.abc import Iterator

from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.git.family import (
    COMMIT_RULE,
    Draw,
    Family,
    Finding,
    alternate,
    git_command,
)
from outcome_bench.suites.git.outline import Outline
from outcome_bench.suites.git.past import Past, Skip

_ASKED = {"definition": "a definition of", "message": "an error message with the words"}
_FIELDS = (AnswerField(name="commit", kind="commit"),)


class Introduced(Family):
    """Which commit first added this definition, or this error message?"""

    name = "introduced"

    def subjects(self, past: Past) -> Iterator[Subject]:
        for path, outline in past.outlines.items():
            for name in filter(is_askable, outline.definitions):
                yield Subject(name=name, path=path, kind="definition")
            for message in outline.messages:
                if len(message) >= 20 and len(message.split()) >= 3 and message.isprintable():
                    yield Subject(name=message, path=path, kind="message")

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        subjects = draw.shuffled(self.subjects(past))
        definitions, messages = (
            draw.proven(past, [s for s in subjects if s.kind == kind]) for kind in _ASKED
        )
        return alternate(definitions, messages, definitions)

    def derive(self, past: Past, subject: Subject) -> Finding:
        name, outline = subject.name, past.sources.outline

        def named(found: Outline) -> list[str]:
            return found.definitions if subject.kind == "definition" else found.messages

        def is_in(commit: str, path: str) -> bool:
            return name in named(outline(commit, path))

        if sum(named(found).count(name) for found in past.outlines.values()) != 1:
            raise Skip("not in exactly one place at the checkpoint")
        commit = past.first_to_add(name)
        parent = past.parent(commit)

        adding = [change.path for change in past.adding(commit, name)]
        past.sources.expect([parent], adding[:1])
        paths = [path for path in adding if is_in(commit, path)]
        if not paths:
            raise Skip("the words were used before this was added")
        if any(is_in(parent, path) for path in paths):
            raise Skip("the trees disagree with the diff")
        changed = [change.path for change in past.sources.changes(commit)]
        emptied = [path for path in changed if not past.sources.text(commit, path)]
        if any(
            set(named(outline(parent, path))) - set(named(outline(commit, path)))
            for path in (*paths, *emptied)
        ):
            raise Skip("likely a rename or a rewording")
        _, landing = past.around_landing(commit)
        if not any(is_in(landing, path) for path in (*paths, subject.path or "")):
            raise Skip("not kept by the merge that brought it in")

        return Finding(
            question=(
                f"Which commit first added {_ASKED[subject.kind or '']} `{name}`? "
                f"Give {COMMIT_RULE}."
            ),
            fields=_FIELDS,
            key={"commit": commit},
            variant=subject.kind,
            evidence=(commit,),
            proof=(
                git_command(
                    "log", "--topo-order", "--reverse", "--oneline", f"-S{name}", past.checkpoint
                ),
                git_command("grep", "-nwF", "-e", name, commit, parent, "--", *paths),
            ),
        )


def is_askable(name: str) -> bool:
    """Not so short that it is everywhere, and not one that the language itself dictates."""
    return len(name) >= 4 and name.isascii() and name.isidentifier() and not name.endswith("__")
