"""`described`: which commit made the change that a changelog later described in these words?"""

import functools
import re
from collections.abc import Collection, Iterator
from datetime import timedelta

from outcome_bench.base.text import keywords
from outcome_bench.corpus.history.graph import Commit, Graph
from outcome_bench.corpus.messages import changelogs, numbers
from outcome_bench.corpus.messages.numbers import without_numbers
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.git import disputes
from outcome_bench.suites.questions.asking import (
    COMMIT_RULE,
    NOT_UTF8,
    git_command,
    is_the_checkpoint,
)
from outcome_bench.suites.questions.family import Draw, Family, Finding

_QUESTION = (
    "Which commit made the change that these words describe?\n\n> {words}\n\n"
    f"They need not stand in any file or message. Give {COMMIT_RULE}."
)
_FIELDS = (AnswerField(name="commit", kind="commit"),)
_LEAST_WORDS, _MOST_CHARACTERS = 4, 400
_LONGEST_WAIT = timedelta(days=3 * 365)
"""Past this, the same number is likelier to be that of another tracker."""
_PART_OF_MORE = re.compile(r"(finish|complet|continu|start|beg[ia]n|more|wip\b|part \d)", re.I)
_SEVERAL_THINGS = re.compile(r" and |[.;] \w")
_HUNK = re.compile(r"\n@@.*")
_CODE = re.compile(r"`+([^`]+)`")
_A_NAME = re.compile(r"\w*(?:[^\W_]_|_[^\W_]|[a-z][A-Z])\w*")
_PHRASE = 3
_RECENT = 300


class Described(Family):
    """Which commit made the change that a changelog later described in these words?

    The entry and the commit name the same issue or pull request. It is asked just before the
    entry was written, so that its words are nowhere in the past.
    """

    name = "described"
    chooses_checkpoints = True

    def subjects(self, past: Past) -> Iterator[Subject]:
        """Each entry that names a number, with the commit that wrote it as its origin."""
        sources = past.sources
        for path in sorted(filter(changelogs.is_changelog, sources.touching)):
            for commit in past.graph.sorted(sources.touching[path]):
                if not sources.repository.blob_id(past.graph.landing(commit), path):
                    continue  # The history of another project, which was merged into a folder.
                change = next(c for c in sources.all_changes(commit) if c.path == path)
                before = numbers.named_in(change.removed)
                for hunk in _HUNK.split(change.body):
                    for entry in changelogs.entries(change._replace(body=hunk).added):
                        if set(numbers.named_in(entry)).difference(before):
                            words = changelogs.description(entry)
                            yield Subject(name=words, path=path, kind="changelog", origin=commit)

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        at = functools.lru_cache(8)(functools.partial(Past, past.sources))
        for subject in draw.shuffled(self.subjects(past)):
            if before := past.graph[past.graph.landing(subject.origin or "")].parents:
                yield from draw.proven(at(before[0]), [subject])

    def derive(self, past: Past, subject: Subject) -> Finding:
        sources, words, path = past.sources, subject.name, subject.path or ""
        written_by = subject.origin or ""
        if len(words.split()) < _LEAST_WORDS or len(words) > _MOST_CHARACTERS:
            raise Skip("too short or too long to describe one change")
        if written_by in past.graph or written_by not in sources.repository.commits:
            raise Skip("the entry is not after the checkpoint")
        entry, named = _entry(sources, sources.text(written_by, path), words)
        commit = _resolving(past, written_by, named)
        if _SEVERAL_THINGS.search(words) and not all(map(sources.by_number.get, named)):
            raise Skip("it lists several things, and no commit has one of its numbers")
        if sources.repository.commits[written_by].time - past.graph[commit].time > _LONGEST_WAIT:
            raise Skip("the commit is years older than the entry")
        changed = sources.hints[commit].paths
        if any(map(changelogs.is_changelog, changed)):
            raise Skip("the change came with an entry of its own")
        if not sources.hints[commit].size:
            raise Skip("the commit changes no source file")
        if _PART_OF_MORE.match(past.graph[commit].message):
            raise Skip("the commit is one step of the change")
        before, after = past.around_landing(commit)
        blob = sources.repository.blob_id
        if all(blob(before, each) == blob(after, each) for each in changed):
            raise Skip("not kept by the merge that brought it in")
        if _was_written(past, words):
            raise Skip("its words were written before the checkpoint")
        if not _names_fit(past, entry, commit):
            raise Skip("the commit has none of the names in the entry")
        return Finding(
            question=_QUESTION.format(words=words),
            fields=_FIELDS,
            key={"commit": commit},
            variant=subject.kind,
            evidence=(commit,),
            proof=(
                git_command("show", written_by, "--", path),
                git_command("log", "--oneline", "-E", rf"--grep=({'|'.join(named)})\b", written_by),
                git_command("show", commit),
            ),
        )

    def objection(self, past: Past, task: Task) -> str | None:
        words, key = task.subject.name, str(task.key["commit"])
        if "\ufffd" in words:
            return NOT_UTF8
        path = task.subject.path or ""
        if (
            past.ownership.is_copied(path)
            or _is_excluded(past, task.subject)
            or path in past.copies
        ):
            return "the changelog of third-party code"
        if _has_a_rival(past, words, key):
            return "another commit fits its words better"
        if _solves(past, words, key):
            return "one search of its words solves it"
        return is_the_checkpoint(past, task) or disputes.of_a_description(past, task)


def _is_excluded(past: Past, subject: Subject) -> bool:
    """A project keeps its own changelog among its documents, and never deep in an excluded folder."""
    folder = (subject.path or "").rpartition("/")[0]
    return not (folder.startswith("doc") or past.sources.language(f"{folder}/a.c".lstrip("/")))


def _entry(sources: Sources, text: str, words: str) -> tuple[str, list[str]]:
    """Read again from the whole file, with the numbers of the project's own that it names."""
    by_words, home = _entries(text, sources)
    if len(found := by_words.get(words, [])) != 1:
        raise Skip("not exactly one whole entry of the changelog")
    if not (named := numbers.named_in(found[0], home)):
        raise Skip("its number is of another repository")
    return found[0], named


@functools.lru_cache(64)
def _entries(text: str, sources: Sources) -> tuple[dict[str, list[str]], str | None]:
    by_words: dict[str, list[str]] = {}
    for entry in changelogs.entries(text):
        for words in _descriptions(entry):
            by_words.setdefault(words, []).append(entry)
    return by_words, numbers.home_of(text, sources.corpus)


@functools.lru_cache(16_384)
def _descriptions(entry: str) -> Collection[str]:
    """None unless it names a number. Each version of a changelog repeats most entries."""
    return changelogs.descriptions(entry) if numbers.named_in(entry) else ()


def _resolving(past: Past, written_by: str, named: list[str]) -> str:
    """The one commit that names the entry's numbers, up to the checkpoint and up to the entry."""
    sources = past.sources
    then = sources.repository.graph(written_by)
    naming = [
        (commit, number)
        for number in named
        for commit in sources.by_number.get(number, ())
        if commit.id in past.graph or commit.id in then
        if not _only_tells(sources, commit)
    ]
    if not any(numbers.resolves(commit, number) for commit, number in naming):
        raise Skip("no commit says that it resolves the entry's number")
    commits = {
        each
        for commit, number in naming
        if len(commit.parents) < 2 or numbers.resolves(commit, number)
        for each in _brought_by(then if commit.id in then else past.graph, commit)
    }
    if len(commits) != 1:
        raise Skip("several commits have the entry's numbers")
    if (key := commits.pop()) not in past.graph:
        raise Skip("the entry came with the change")
    past.parent(key)
    return key


def _only_tells(sources: Sources, commit: Commit) -> bool:
    """Whether it changes nothing but changelogs."""
    hints = sources.hints.get(commit.id)
    return bool(hints and all(map(changelogs.is_changelog, hints.paths)))


def _brought_by(graph: Graph, commit: Commit) -> list[str]:
    """The commit itself or, of a merge, those of its branch. Two are enough to rule it out."""
    if len(commit.parents) < 2:
        return [commit.id]
    tip = graph[commit.parents[1]]
    earlier = (parent for parent in tip.parents if not graph.is_ancestor(parent, commit.parents[0]))
    return [tip.id, *earlier]


def _was_written(past: Past, words: str) -> bool:
    """Whether a diff has them, in any markup and over any lines."""
    wanted, patch = _bare(words), past.sources.repository.archive.patch
    return any(wanted in _bare(patch(commit)) for commit in past.candidates(words))


def _solves(past: Past, words: str, key: str) -> bool:
    """Whether `git log` lists only `key`, for `--grep` of a phrase or a name, or `-S` of a name."""
    names = set(_A_NAME.findall(words))
    each = words.lower().rstrip(".").split()
    phrases = (" ".join(each[at : at + _PHRASE]) for at in range(len(each) - _PHRASE + 1))
    own = past.graph[key].message.lower()
    in_its_message = [text for text in (*phrases, *map(str.lower, names)) if text in own]
    others = [c.message.lower() for c in past.graph if c.id != key and len(c.parents) < 2]
    if any(not any(text in message for message in others) for text in in_its_message):
        return True
    return any(past.candidates(name) == [key] for name in names)


def _names_fit(past: Past, entry: str, commit: str) -> bool:
    """A number may be mistyped. So if an entry quotes names, the commit must have one of them."""
    names = re.findall(r"[A-Za-z_]\w+", " ".join(_CODE.findall(without_numbers(entry))))
    sources = past.sources
    texts = [past.graph[commit].message, sources.repository.archive.patch(commit)]
    texts += [sources.text(commit, change.path) for change in sources.changes(commit)[:20]]
    return not names or any(name in text for name in names for text in texts)


def _has_a_rival(past: Past, words: str, key: str) -> bool:
    """Whether the subject of another recent commit has most of the words, and more than the key's."""
    wanted = set(keywords(words))

    def shared(text: str) -> int:
        return len(wanted.intersection(keywords(text)))

    least = max(shared(past.graph[key].message), len(wanted) // 2, _PHRASE - 1)
    recent = (past.graph[commit] for commit in past.graph.order[-_RECENT:])
    subjects = (commit.subject for commit in recent if len(commit.parents) < 2)
    return any(shared(subject) > least for subject in subjects)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
