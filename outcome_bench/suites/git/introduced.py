"""`introduced`: which commit first added this definition, or this error message?"""

from collections.abc import Iterator

from outcome_bench.corpus.code.outline import Outline
from outcome_bench.corpus.code.ownership import BULK
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.git import disputes
from outcome_bench.suites.questions.asking import COMMIT_RULE, NOT_UTF8, git_command, is_askable
from outcome_bench.suites.questions.family import Draw, Family, Finding, alternate

_ASKED = {"definition": "a definition of", "message": "an error message with the words"}
_FIELDS = (AnswerField(name="commit", kind="commit"),)


class Introduced(Family):
    """Which commit first added this definition, or this error message?"""

    name = "introduced"
    is_lookup = True

    def subjects(self, past: Past) -> Iterator[Subject]:
        for path in past.outlines:
            yield from _subjects_in(past, path)

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        def of(kind: str) -> Iterator[Subject]:
            return draw.by_file(
                past, lambda p: (s for s in _subjects_in(past, p) if s.kind == kind)
            )

        definitions, messages = (draw.proven(past, of(kind)) for kind in _ASKED)
        return alternate(definitions, messages, definitions)

    def objection(self, past: Past, task: Task) -> str | None:
        name = task.subject.name
        if "\ufffd" in name:
            return NOT_UTF8
        if len(past.sources.hints[str(task.key["commit"])].paths) > BULK:
            return "it came with hundreds of files"
        if any(_drops(past, commit, task.subject) for commit in past.candidates(name)):
            return "it was deleted once, so two commits could be the first"
        return past.why_not_own(task.subject.path or "", name) or disputes.of_a_copy(past, task)

    def derive(self, past: Past, subject: Subject) -> Finding:
        name, outline = subject.name, past.sources.outline

        def named(found: Outline) -> list[str]:
            return found.definitions if subject.kind == "definition" else found.messages

        def is_in(commit: str, path: str) -> bool:
            return name in named(outline(commit, path))

        if sum(named(found).count(name) for found in past.outlines_with(name)) != 1:
            raise Skip("not in exactly one place at the checkpoint")
        commit = past.first_to_add(name)
        parent = past.parent(commit)

        adding = [change.path for change in past.adding(commit, name)]
        paths = [path for path in adding if is_in(commit, path)]
        if not paths:
            raise Skip("the words were used before this was added")
        if any(is_in(parent, path) for path in paths):
            raise Skip("the trees disagree with the diff")
        shrunk = [change.path for change in past.sources.changes(commit) if not change.added]
        emptied = [path for path in shrunk if not past.sources.text(commit, path)]
        if any(
            set(named(outline(parent, path))) - set(named(outline(commit, path)))
            for path in (*paths, *emptied)
        ):
            raise Skip("likely a rename or a rewording")
        _, landing = past.around_landing(commit)
        if not any(is_in(landing, path) for path in (*paths, subject.path or "")):
            raise Skip("not kept by the merge that brought it in")

        what = f"{_ASKED[subject.kind or '']} `{name}`"
        return Finding(
            question=f"Which commit first added {what}? Give {COMMIT_RULE}.",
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


def _subjects_in(past: Past, path: str) -> Iterator[Subject]:
    outline = past.sources.outline(past.checkpoint, path)
    for name in filter(is_askable, outline.definitions):
        yield Subject(name=name, path=path, kind="definition")
    for message in outline.messages:
        if len(message) >= 20 and len(message.split()) >= 3 and message.isprintable():
            yield Subject(name=message, path=path, kind="message")


def _drops(past: Past, commit: str, subject: Subject) -> bool:
    """Whether `commit` takes the subject out of one source file, and puts it into no other."""
    name, hints = subject.name, past.sources.hints.get(commit)
    if not hints or (subject.kind == "definition" and name not in hints.dropped):
        return False
    adding = [(past.sources.language(c.path), c.added) for c in past.adding(commit, name)]
    if subject.kind == "definition":
        return not any(language and name in language.declared(added) for language, added in adding)
    is_removed = any(past.sources.language(c.path) for c in past.removing(commit, name))
    return is_removed and not any(language for language, _ in adding)
