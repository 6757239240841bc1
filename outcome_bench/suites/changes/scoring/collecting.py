"""Takes an agent's work out of its container as a patch, without what it left lying around."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from outcome_bench.corpus.history.patch import changes, unquote
from outcome_bench.environments import usage
from outcome_bench.environments.protocol import Role, Runner
from outcome_bench.sandbox.mounts import ORIGINAL
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, TooLarge
from outcome_bench.suites.changes import patches

MAX_BYTES = 5 << 20

_SECONDS, _LISTING_BYTES = 300, 64 << 20
_HEADER_BYTES = 400
_MANY = 20
_INSTALLED = re.compile(
    r"(.*/)(?:pyvenv\.cfg$|conda-meta/|CACHEDIR\.TAG$)|((?:.*?/)?(?:node_modules|site-packages)/)"
)
# The agent could change its own .git and home folder, so git takes no settings from either.
_GIT = f"""set -e
mine=/tmp/.patch
export GIT_DIR={ORIGINAL}/.git GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$mine/index" HOME="$mine"
export GIT_OBJECT_DIRECTORY="$mine/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$GIT_DIR/objects"
"""
_LIST = f"""{_GIT}
rm -rf "$mine"; mkdir -p "$mine/objects"
printf %s "$1" > "$mine/litter"; shift
git read-tree HEAD
git add --update --ignore-errors 2> /dev/null || true
cp "$mine/index" "$mine/tracked"
git diff --cached --name-only --no-renames HEAD | sed 's/^/changed /'
new() {{ git --literal-pathspecs ls-files --others "$@" 2> /dev/null; }}
new -X "$mine/litter" | sed 's/^/new /'
new --exclude-standard | sed 's/^/seen /'
[ $# = 0 ] || new -- "$@" | sed 's/^/expected /'
GIT_INDEX_FILE="$PWD/.git/index" git ls-files -ci --exclude-standard 2> /dev/null | sed 's/^/seen /'
new -z -X "$mine/litter" | xargs -0 stat -c 'size %s %n' -- 2> /dev/null || true
"""
_TAKE = f"""{_GIT}
cp "$mine/tracked" "$mine/index"
add() {{ git update-index --add --replace --stdin; }}
# One file that cannot be read must not cost the others.
add < "$mine/new" || while read -r path; do printf '%s\\n' "$path" | add || true; done < "$mine/new"
git diff --cached {" ".join(patches.FORM)} HEAD -- . "$@" > "$mine/patch"
"""


class NoPatch(Exception):
    """The agent left its container so that its work cannot be taken out. The argument says how."""


class Taken(NamedTuple):
    patch: str
    left_behind: tuple[str, ...]
    """Files and folders that differ from the checkpoint, and are not in the patch."""


class _Checkout(NamedTuple):
    """How it differs from the checkpoint. Paths are quoted as git does, which keeps every byte."""

    changed: list[str]
    new: dict[str, int]
    """With their sizes. The runner's litter is not among them."""
    seen: set[str]
    """What git does not ignore, or what the agent added all the same."""
    expected: set[str]


def taken_from(box: Sandbox, runner: Runner, expected: Sequence[str] = ()) -> Taken:
    """All that differs from the checkpoint, committed or not, but for leftovers.

    A file that git ignores is taken if it is `expected`, or the agent added it, or its code names
    it. Installed packages never are. If the rest is too large, the largest new things stay behind.
    """
    found = _listed(box, runner.litter, expected)
    installed = _installed(found.new)
    own = [path for path in found.new if not unquote(path).startswith(installed)]
    sizes = {path: found.new[path] for path in own if not unquote(path).endswith("/")}
    wanted = {path: sizes[path] for path in sizes if path in found.seen}
    patch = _fitted(box, runner, found, wanted)
    if ignored := sizes.keys() - wanted.keys() - found.expected:
        written = "\n".join(e.added for e in changes(patch) if runner.role(e.path) is Role.SOURCE)
        if named := {p: sizes[p] for p in _named(written, ignored)}:
            patch = _fitted(box, runner, found, wanted | named)
    taken = set(patches.paths(patch))
    left = {unquote(path) for path in (*found.changed, *found.new)} - taken
    return Taken(patch, _in_short(left, installed))


def _listed(box: Sandbox, litter: Sequence[str], expected: Sequence[str]) -> _Checkout:
    listed: dict[str, list[str]] = {kind: [] for kind in (*_Checkout._fields, "size")}
    for line in _git(box, _LIST, "\n".join(litter), *expected).split("\n"):
        kind, _, rest = line.partition(" ")
        listed.get(kind, []).append(rest)
    pairs = (each.partition(" ") for each in listed["size"])
    sizes = {path: int(size) for size, _, path in pairs if size.isdecimal()}
    new = {path: _HEADER_BYTES + sizes.get(unquote(path), 0) for path in listed["new"]}
    return _Checkout(listed["changed"], new, set(listed["seen"]), set(listed["expected"]))


def _installed(paths: Iterable[str]) -> tuple[str, ...]:
    """Folders of packages and of caches, whatever their names."""
    found = filter(None, (_INSTALLED.match(unquote(path)) for path in paths))
    return tuple(sorted({each[1] or each[2] for each in found}))


def _named(written: str, paths: Collection[str]) -> list[str]:
    modules, files = usage.imported(written), usage.named(written)
    return [
        path
        for path in paths
        if usage.module(unquote(path)) in modules or posixpath.basename(unquote(path)) in files
    ]


def _fitted(box: Sandbox, runner: Runner, found: _Checkout, sizes: Mapping[str, int]) -> str:
    """What is not scored is the first to go. A patch is longer than its files, so it may take tries."""
    source = {path: sizes[path] for path in sizes if runner.role(unquote(path)) is Role.SOURCE}
    unscored = [p for p in map(unquote, found.changed) if runner.role(p) is not Role.SOURCE]
    tries: list[tuple[Iterable[str], Sequence[str]]] = [
        (_within(source, room), unscored) for room in (MAX_BYTES, MAX_BYTES // 3, MAX_BYTES // 20)
    ]
    if sum(sizes.values()) <= MAX_BYTES:
        tries.insert(0, (sizes, ()))
    for new, without in tries:
        try:
            lines = "".join(f"{path}\n" for path in sorted({*new, *found.expected}))
            box.put("/tmp/.patch/new", lines.encode())
            _git(box, _TAKE, *(f":(exclude,literal){path}" for path in without))
            with suppress(TooLarge):
                return patches.as_text(box.get("/tmp/.patch/patch", MAX_BYTES) or b"")
        except FileRefused as refused:
            raise NoPatch(str(refused)) from None
    raise NoPatch(f"its changes to the project's code are over the limit of {MAX_BYTES >> 20} MB")


def _within(sizes: Mapping[str, int], room: int) -> list[str]:
    """Without the heaviest: each time a file, or a folder whose weight is spread over many."""
    kept = dict(sizes)
    while sum(kept.values()) > room:
        place = ""
        while place not in kept:
            parts = Counter[str]()
            for path in (path for path in kept if path.startswith(place)):
                name, slash, _ = path.removeprefix(place).partition("/")
                parts[place + name + slash] += kept[path]
            heaviest, weight = parts.most_common(1)[0]
            if place and len(parts) > _MANY and 2 * weight < parts.total():
                break
            place = heaviest
        is_folder = place not in kept
        kept = {p: kept[p] for p in kept if not (p.startswith(place) if is_folder else p == place)}
    return list(kept)


def _in_short(paths: Collection[str], folders: tuple[str, ...]) -> tuple[str, ...]:
    """Many files are named by the folder at the top that they are in."""
    short = {next(filter(path.startswith, folders), path) for path in paths}
    tops = {path: "".join(path.partition("/")[:2]) for path in short}
    held = Counter(tops.values())
    return tuple(sorted({top if held[top] > _MANY else path for path, top in tops.items()}))


def _git(box: Sandbox, script: str, *arguments: str) -> str:
    ran = box.run(["sh", "-c", script, "sh", *arguments], {}, _SECONDS, _LISTING_BYTES)
    if ran.status:
        raise NoPatch(f"git could not read the checkout: {ran.text.strip()[-300:]}")
    return ran.text
