"""The checkout that an agent works in, holding nothing from after its checkpoint."""

import os
import re
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.files import cache
from outcome_bench.base.record import digest
from outcome_bench.base.seals import kept_whole, stamp
from outcome_bench.base.spelling import Spelling, true_path
from outcome_bench.corpus.history.git import Git
from outcome_bench.corpus.history.hiding import LINK, Hidden
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.errors import InputError

_SUBMODULE = "160000"


class File(NamedTuple):
    """A script, a link or a binary file."""

    mode: str
    """As git has it."""
    data: bytes


Content = str | File


def content(mode: str, data: bytes) -> Content:
    with suppress(UnicodeDecodeError):
        if mode == "100644":
            return data.decode()
    return File(mode, data)


def workspace(
    repository: Repository, checkpoint: str, *, full_history: bool, hidden: Hidden | None = None
) -> Path:
    """A checkout of `checkpoint`. Trials share it, so a sandbox must not let them write to it."""
    name = f"{checkpoint}-{'full' if full_history else 'none'}"
    hidden = hidden if hidden and hidden.versions else None
    return kept_whole(
        cache("workspaces") / (f"{name}-without-{hidden.key[:16]}" if hidden else name),
        lambda folder: check_out(
            repository, checkpoint, folder, full_history=full_history, hidden=hidden
        ),
    )


def with_files(base: Path, files: Mapping[str, Content]) -> Path:
    """A workspace with these files added by their paths, of which git takes no notice."""

    def build(folder: Path) -> None:
        shutil.copytree(base, folder, symlinks=True, copy_function=_share, dirs_exist_ok=True)
        stored = Spelling(folder).stored
        added = [true_path(write_file(folder, stored(path), each)) for path, each in files.items()]
        ignored = "".join("/" + re.sub(r"[][\\*? ]", r"\\\g<0>", path) + "\n" for path in added)
        if (folder / ".git").is_dir():
            write_file(folder, ".git/info/exclude", File("100644", os.fsencode(ignored)))
        _open_to_all(folder)

    name = digest(str(base), stamp(base), ascii(files))[:32]
    return kept_whole(cache("workspaces") / f"with-{name}", build)


def _share(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def write_file(folder: Path, path: str, new: Content) -> str:
    """Gives its real path, which is never outside, nor a file that another workspace shares."""
    file = Path(os.path.realpath((folder / path).parent), Path(path).name)
    try:
        real = file.relative_to(folder.resolve())
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
    except (ValueError, FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(
            f"A task's checkout has something else in the way of {path}, which an arm's "
            "attachment needs. Move that file."
        ) from None
    mode, data = File("100644", new.encode()) if isinstance(new, str) else new
    if mode == LINK:
        file.symlink_to(os.fsdecode(data))
    else:
        file.write_bytes(data)
        file.chmod(int(mode[-3:], 8))
    return str(real)


def objects_outside(folder: Path, checkpoint: str) -> set[str]:
    """The objects in a workspace that its checkpoint does not lead to. There should be none."""
    git = Git(folder / ".git")
    held = git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").decode()
    reachable = git("rev-list", "--objects", "--no-object-names", checkpoint).decode()
    stand_ins = git("for-each-ref", "--format=%(objectname)", "refs/replace").decode()
    return set(held.split()) - {*reachable.split(), *stand_ins.split()}


def check_out(
    repository: Repository,
    checkpoint: str,
    folder: Path,
    *,
    full_history: bool,
    hidden: Hidden | None = None,
) -> None:
    # Cloning and then resetting would leave every later object readable.
    git = Git(folder / ".git", {"GIT_DEFAULT_REF_FORMAT": "files"})
    git.init(repository.location.object_format)
    if hidden:
        hidden.copy_past(repository, git, checkpoint, whole=full_history)
    else:
        depth = () if full_history else ("--depth=1",)
        options = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", *depth)
        git("fetch", *options, str(repository.git.dir), checkpoint)
    # The repository's own attributes could hide a file's diffs from the agent, or rewrite it.
    (git.dir / "info").mkdir(exist_ok=True)
    (git.dir / "info/attributes").write_text(
        "* !diff -text !filter -ident !working-tree-encoding\n"
    )
    git("config", "core.logAllRefUpdates", "false")
    if (spelling := Spelling(folder)).folds:
        _write_apart(git, checkpoint, spelling)
    else:
        git("reset", "--quiet", "--hard", checkpoint)
    _open_to_all(folder)


def _write_apart(git: Git, checkpoint: str, spelling: Spelling) -> None:
    """git itself would write README over readme, and tell the container's git to expect that."""
    git("config", "core.ignoreCase", "false")
    git("config", "core.precomposeUnicode", "false")
    git("reset", "--quiet", checkpoint)
    usual = []
    for entry in git("ls-files", "--stage", "-z").split(b"\0")[:-1]:
        about, _, name = entry.partition(b"\t")
        mode, blob, _ = about.decode().split()
        if (stored := spelling.stored(os.fsdecode(name))) == os.fsdecode(name):
            usual.append(name + b"\0")
        elif mode == _SUBMODULE:
            (git.dir.parent / stored).mkdir(parents=True)
        else:
            write_file(git.dir.parent, stored, File(mode, git("cat-file", "blob", blob)))
    git("checkout-index", "--index", "-z", "--stdin", stdin=b"".join(usual))


def _open_to_all(folder: Path) -> None:
    """A container's user is not the one who built this."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        if not stat.S_ISLNK(mode):
            path.chmod(mode | (0o555 if mode & stat.S_IXUSR else 0o444))
