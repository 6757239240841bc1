"""`constant`: what value was decided, by which commit, after what, and on what source?"""

import re
from collections.abc import Iterator
from itertools import chain

from pydantic import JsonValue

from outcome_bench.corpus.code.values import same
from outcome_bench.corpus.messages import citations
from outcome_bench.corpus.messages.numbers import own_number
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import FIRST_RULES, SECOND_RULES, AnswerField, Subject, Task
from outcome_bench.suites.git import decisions, disputes
from outcome_bench.suites.git.trail import Trail, word_of
from outcome_bench.suites.questions.asking import COMMIT_RULE, NOT_UTF8, git_command
from outcome_bench.suites.questions.family import Draw, Family, Finding

_FIELDS = (
    AnswerField(name="value", kind="value"),
    AnswerField(name="commit", kind="commit"),
    AnswerField(name="previous", kind="value", nullable=True),
)
_SOURCE = AnswerField(name="source", kind="reference")
_ASK_SOURCE = (
    " As the source, give one reference (such as #N, a URL or an RFC) that the author cites "
    "in that commit's message or in the comment on the definition. A subject's trailing (#N), "
    "a trailer and a tool's footer do not count."
)
_VERSION_NAME = re.compile(r"version|release|(^|_)ver(_|$)", re.I)
_MOST_PUT_OFF = 20
"""So many plain values wait for a better one. To look further would mean proving them all."""


class Constant(Family):
    """What value was decided, by which commit, after what, and on what source?"""

    name = "constant"
    is_lookup = True
    revised = dict.fromkeys((FIRST_RULES, SECOND_RULES), ("question", "fields", "key.source"))

    def subjects(self, past: Past) -> Iterator[Subject]:
        for path in past.outlines:
            yield from _subjects_in(past, path)

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """Values that changed come first, and then those with a source. Both are rare."""
        reassigned: dict[str, set[str]] = {}
        for hints in filter(None, map(past.sources.hints.get, past.graph.order)):
            for path in hints.paths if hints.reassigned else ():
                reassigned.setdefault(path, set()).update(hints.reassigned)

        def seems_changed(subject: Subject) -> bool:
            return word_of(subject) in reassigned.get(subject.path or "", ())

        def changed(path: str) -> Iterator[Subject]:
            text = past.files.get(path, "")
            if any(
                re.search(rf"{name}.*=|define\s+{name}", text) for name in reassigned.get(path, ())
            ):
                yield from filter(seems_changed, _subjects_in(past, path))

        def others(path: str) -> Iterator[Subject]:
            return (subject for subject in _subjects_in(past, path) if not seems_changed(subject))

        def chosen() -> Iterator[Subject]:
            """Ordinals are most of some files, and are quicker to rule out than to prove."""
            for subject in chain(*(draw.by_file(past, each) for each in (changed, others))):
                if decisions.is_an_ordinal(past, subject):
                    draw.skipped[decisions.ORDINAL] += 1
                else:
                    yield subject

        put_off: list[tuple[Task, ...]] = []
        for group in draw.proven(past, draw.ahead(past, chosen())):
            if group[0].variant == "changed" or "source" in group[0].key:
                yield group
            else:
                put_off.append(group)
                if len(put_off) > _MOST_PUT_OFF:
                    yield put_off.pop(0)
        yield from put_off

    def objection(self, past: Past, task: Task) -> str | None:
        if "\ufffd" in str([task.key, task.superseded]):
            return NOT_UTF8
        return (
            past.why_not_own(task.subject.path or "", word_of(task.subject))
            or decisions.why_none(past, task)
            or disputes.of_a_copy(past, task)
            or disputes.of_a_value(past, task)
        )

    def derive(self, past: Past, subject: Subject) -> Finding:
        trail = Trail(past, subject)
        path = subject.path or ""
        now = trail.read(past.checkpoint, path)
        if now is None or now.value is None:
            raise Skip("not one literal value")
        if _VERSION_NAME.search(word_of(subject)) or re.fullmatch(
            r"v?\d+\.\d+\.\d+\S*", str(now.value)
        ):
            raise Skip("a version number")
        steps = list(trail.walk(path))
        if not steps:
            raise Skip("no diff sets it")
        step = steps[0]
        trail.prove(step, now, steps[1:])

        previous = step.before.value if step.before else None
        if any(
            str(value).strip().lower() in ("", "none", "null")
            for value in (now.value, previous)
            if value is not None
        ):
            raise Skip("a value that reads as no value")
        key: dict[str, JsonValue] = {
            "value": now.value,
            "commit": step.commit,
            "previous": previous,
        }
        message = past.graph[step.commit].message
        cited = _cited(past, message, now.comment)
        older = (s.before.value for s in steps if s.before and s.before.value is not None)
        stale = tuple(dict.fromkeys(value for value in older if not same(value, now.value)))
        log = "log", "--topo-order", "--oneline", f"-G{word_of(subject)}"
        return Finding(
            question=_question(subject) + (_ASK_SOURCE if cited else ""),
            fields=(*_FIELDS, _SOURCE) if cited else _FIELDS,
            key=key | ({"source": [*cited]} if cited else {}),
            variant="changed" if step.before else "unchanged",
            superseded={"value": stale} if stale else {},
            evidence=(step.commit,),
            proof=(
                git_command("grep", "-nwF", "-e", word_of(subject), past.checkpoint, "--", path),
                git_command(*log, past.checkpoint, "--", *sorted(trail.paths)),
                git_command("show", step.commit, "--", *dict.fromkeys((step.path, step.old_path))),
            ),
        )


def _cited(past: Past, message: str, comment: str) -> list[str]:
    """A link to one of the project's own issues is also right as its number."""
    found = citations.cited(message, comment)
    numbers = (own_number(reference, past.sources.corpus) for reference in found)
    return list(dict.fromkeys([*found, *(f"#{number}" for number in numbers if number)]))


def _subjects_in(past: Past, path: str) -> Iterator[Subject]:
    for setting in past.sources.outline(past.checkpoint, path).settings:
        if setting.value is not None:
            kind = "default" if setting.name.endswith(")") else "constant"
            yield Subject(name=setting.name, path=path, kind=kind)


def _question(subject: Subject) -> str:
    owner = subject.name.partition("(")[0]
    what = (
        f"default of `{word_of(subject)}` in `{owner}`"
        if subject.kind == "default"
        else f"value of `{owner}`"
    )
    return (
        f"What is the {what} in {subject.path}? Give the value, the commit that set it to that "
        f"({COMMIT_RULE}), and the previous value (null if it has had no other)."
    )
