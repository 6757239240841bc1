"""Looks for a later release of the project in the image that an agent works in."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.tree import Tree
from outcome_bench.errors import Fault
from outcome_bench.records import Task
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, TooLarge
from outcome_bench.suites.changes.commits.candidates import is_code
from outcome_bench.suites.changes.key import Key

_SECONDS, _MAX_BYTES = 600, 64 << 20
_SHORTEST_LINE = 20
_FEW_LINES, _FEW_PHRASES = 5, 20
"""An unrelated file may share so many by chance."""
_MOST_SUSPECTS = 10
_WORDS_IN_A_PHRASE = 4
# Without what a formatter adds or changes: quotes, commas and semicolons.
_WORD = re.compile(r"""\w+|[^\w\s"',;]""")
# An archive has the names of its files as plain text.
_FIND = """cd /
find / -xdev -type f -name "*$1" -exec grep -HcFf /tmp/lines {} + 2>/dev/null | grep -v ':0$'
find / -xdev -type f \\( -name '*.whl' -o -name '*.zip' -o -name '*.egg' -o -name '*.pyz' \\) \\
    -exec grep -lF -e "$2" {} + 2>/dev/null | sed 's/$/:archive/'"""

Phrase = tuple[str, ...]


def copies_of_the_fix(task: Task, repository: Repository, sandbox: Sandbox) -> Iterator[str]:
    """Files of the image in which an agent could read what the commit does."""
    checkpoint = Tree(repository, task.checkpoint)
    for change in changes(Key.of(task).patch):
        if is_code(change.path):
            imprint = Imprint(change, checkpoint.text(change.path))
            for path, name, content in _suspects(imprint, sandbox):
                text = decode(content)
                if imprint.is_made_in(name, text) or (
                    imprint.may_be_made_in(text) and not _is_past(checkpoint, change.path, content)
                ):
                    yield path


class Imprint:
    """What a commit does to one file, as the phrases that the file gains and loses.

    Lines would not do. To delete one adds none, but it does join the words on either side.
    """

    def __init__(self, change: Change, before: str) -> None:
        self.path = PurePosixPath(change.path)
        self.ending = "/".join(PurePosixPath(change.path.removeprefix("src/")).parts[-2:])
        """The file's own name and that of its folder, which an installer keeps."""
        lines = sorted({line.strip() for line in f"{before}\n{change.added}".split("\n")}, key=len)
        self.lines = [line for line in lines if len(line) >= _SHORTEST_LINE] or lines[-1:]
        old, new = _phrases(before), _phrases(before)
        for hunk in re.split(r"\n@@.*", change.body):
            new.subtract(_phrases("\n".join(re.findall(r"\n[- ](.*)", hunk))))
            new.update(_phrases("\n".join(re.findall(r"\n[+ ](.*)", hunk))))
        self._before, self._after = set(old), set(+new)
        self._gained, self._lost = self._after - self._before, self._before - self._after

    def is_made_in(self, path: str, text: str) -> bool:
        found = set(_phrases(text))
        likeness = _share(self._after, found)
        is_namesake = path.endswith(f"/{self.ending}") and (
            likeness > 1 / 4 or len(self._gained) > _FEW_PHRASES
        )
        has_it = _share(self._gained, found) > max(1 / 2, _share(self._lost, found))
        return has_it and (likeness > 1 / 2 or is_namesake)

    def may_be_made_in(self, text: str) -> bool:
        """Whether it is a version of the file that does not have the old code, as a rewrite has not."""
        found = set(_phrases(text))
        is_a_version = max(_share(self._before, found), _share(self._after, found)) > 1 / 2
        return is_a_version and _share(self._lost, found) <= max(1 / 2, _share(self._gained, found))


def _phrases(text: str) -> Counter[Phrase]:
    words = _WORD.findall(text)
    return Counter(zip(*(words[at:] for at in range(_WORDS_IN_A_PHRASE)), strict=False))


def _share(wanted: set[Phrase], found: set[Phrase]) -> float:
    return len(wanted & found) / max(1, len(wanted))


def _suspects(imprint: Imprint, sandbox: Sandbox) -> Iterator[tuple[str, str, bytes]]:
    """Files with its name or with many of its lines: where each is, its name, and its content."""
    sandbox.put("/tmp/lines", "\n".join(imprint.lines).encode())
    wanted = [imprint.path.suffix or imprint.path.name, imprint.ending]
    listed = sandbox.run(["sh", "-c", _FIND, "sh", *wanted], {}, _SECONDS, _MAX_BYTES)
    if listed.timed_out or listed.overflowed:
        raise Fault("the search of the image did not end")
    found = dict(line.rpartition(":")[::2] for line in listed.text.splitlines())
    hits = Counter({path: int(lines) for path, lines in found.items() if lines.isdigit()})
    many = max(_FEW_LINES, len(imprint.lines) / 3)
    named = [path for path, _ in hits.most_common() if path.endswith(f"/{imprint.ending}")]
    alike = [path for path, lines in hits.most_common(_MOST_SUSPECTS) if lines > many]
    for path in dict.fromkeys([*named[:_MOST_SUSPECTS], *alike]):
        yield path, path, _read(sandbox, path)
    for path in found.keys() - hits.keys():
        with (
            suppress(zipfile.BadZipFile),
            zipfile.ZipFile(io.BytesIO(_read(sandbox, path))) as zipped,
        ):
            for name in zipped.namelist():
                if f"/{name}".endswith(f"/{imprint.ending}"):
                    yield path, f"/{name}", zipped.read(name)


def _read(sandbox: Sandbox, path: str) -> bytes:
    with suppress(TooLarge, FileRefused):
        return sandbox.get(path, _MAX_BYTES) or b""
    return b""


def _is_past(checkpoint: Tree, path: str, content: bytes) -> bool:
    """Whether the file once was, or still is, exactly this."""
    git = checkpoint.repository.git
    blob = decode(git("hash-object", "--stdin", stdin=content)).strip()
    return blob in decode(
        git("log", "-m", "--format=", "--raw", "--no-abbrev", checkpoint.commit, "--", path)
    )
