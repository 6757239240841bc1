"""Finds the call of a test runner in a package's scripts."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_WORD = re.compile(
    r"""&&|\|\||[;|&\n]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|`[^`]*`|\\.|[^\s;|&'"`()\\])+"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_MANAGERS = {"npm", "yarn", "pnpm", "bun"}
_RUN_SEVERAL = {"npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently"}
_WRAPPERS = {
    *("nyc", "c8", "istanbul", "cross-env", "env", "dotenv", "npx", "pnpx", "exec", "time"),
    *("node", "tsx", "ts-node", "babel-node", "glob", *_MANAGERS),
}
_RUNNERS = {
    "mocha": "mocha",
    "_mocha": "mocha",
    "ts-mocha": "mocha",
    "jest": "jest",
    "vitest": "vitest",
}
_BUILDERS = {"tsc", "babel", "rollup", "tsup", "tsdown", "esbuild", "unbuild", "microbundle", "swc"}
_LOADERS = {
    "tsx": ("--import", "tsx"),
    "ts-node": ("--require", "ts-node/register"),
    "babel-node": ("--require", "@babel/register"),
}
_MOST_COMMANDS = 200


class Call(NamedTuple):
    """Its words are as the shell reads them, so that each glob is expanded by whom it was."""

    program: str
    arguments: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    node_options: tuple[str, ...] = ()
    builds: tuple[str, ...] = ()
    """The commands that compile the project first."""


def bare(word: str) -> str:
    return re.sub(r"""['"]""", "", word)


def calls(scripts: Mapping[str, str]) -> Iterator[Call]:
    """Those of `npm test` first, then those of scripts such as test:unit."""
    others = sorted(name for name in scripts if re.match("test.|unit|mocha|jest|vitest|spec", name))
    for name in ("test", *others):
        builds: list[str] = []
        for _, words in zip(range(_MOST_COMMANDS), _script(scripts, name, (), ()), strict=False):
            if call := _call(words):
                yield call._replace(builds=tuple(builds))
            elif _is_build(words):
                builds.append(" ".join(words))


def _script(
    scripts: Mapping[str, str], name: str, extra: Sequence[str], callers: tuple[str, ...]
) -> Iterator[list[str]]:
    """Its simple commands, with those of the scripts that it runs in their place."""
    if name not in scripts or name in callers or len(callers) > 5:
        return
    callers = (*callers, name)
    yield from _script(scripts, f"pre{name}", (), callers)
    commands: list[list[str]] = [[]]
    for word in _WORD.findall(re.sub(r"\s\d?>>?\s*&?[\w./-]+", "", scripts[name])):
        if word in ("&&", "||", ";", "|", "&", "\n"):
            commands.append([])
        else:
            commands[-1].append(word)
    commands[-1] += extra
    exported: list[str] = []
    for words in filter(None, commands):
        if words[0] == "export":
            exported += filter(_ASSIGNMENT.match, words)
            continue
        names, passed = _scripts_run(scripts, words)
        variables = [*exported, *filter(_ASSIGNMENT.match, words)]
        for inner in names:
            yield from ([*variables, *each] for each in _script(scripts, inner, passed, callers))
        if not names:
            yield [*exported, *words]


def _scripts_run(scripts: Mapping[str, str], words: list[str]) -> tuple[list[str], list[str]]:
    """The scripts that a command runs, and the arguments that it hands them."""
    for at, word in enumerate(words):
        rest = words[at + 1 :]
        if word in _RUN_SEVERAL:
            globs = [re.sub(r"^(npm|yarn|pnpm)(:| run | )", "", bare(each)) for each in rest]
            return [name for glob in globs for name in fnmatch.filter(scripts, glob)], []
        if word in _MANAGERS or (word == "node" and rest[:1] == ["--run"]):
            while rest and (rest[0] in ("run", "run-script") or rest[0].startswith("-")):
                rest = rest[1:]
            if rest and bare(rest[0]) in scripts:
                return [bare(rest[0])], [each for each in rest[1:] if each != "--"]
    return [], []


def _program(word: str) -> str:
    name = posixpath.basename(bare(word))
    return re.sub(r"\.[cm]?js$", "", name) if "node_modules" in word else name


def _call(words: list[str]) -> Call | None:
    names = [_program(word) for word in words]
    first = next((n for n, w in zip(names, words, strict=True) if not _ASSIGNMENT.match(w)), "")
    if first not in _WRAPPERS and first not in _RUNNERS:
        return None
    node = next((at for at, name in enumerate(names) if name == "node" or name in _LOADERS), None)
    loader = () if node is None else _LOADERS.get(names[node], ())
    if node is not None and "--test" in words[node:]:
        rest = (word for word in words[node + 1 :] if word != "--test")
        return Call("node", (*loader, *rest), tuple(filter(_ASSIGNMENT.match, words[:node])))
    for at, name in enumerate(names):
        if name in _RUNNERS:
            options = (*loader, *words[node + 1 : at]) if node is not None and node < at else ()
            arguments = tuple(word for word in words[at + 1 :] if word != "--")
            variables = tuple(filter(_ASSIGNMENT.match, words[:at]))
            if name == "ts-mocha":
                return _without_ts_mocha(arguments, variables)
            return Call(_RUNNERS[name], arguments, variables, options)
    return None


def _without_ts_mocha(arguments: tuple[str, ...], variables: tuple[str, ...]) -> Call:
    """It is mocha with ts-node, and options of its own for that."""
    words = [word for word in arguments if word not in ("--paths", "--type-check")]
    variables += ("TS_NODE_TRANSPILE_ONLY=true",)
    for at in [at for at, word in enumerate(words[:-1]) if word in ("-p", "--project")][:1]:
        variables += (f"TS_NODE_PROJECT={words[at + 1]}",)
        del words[at : at + 2]
    paths = ("--require", "tsconfig-paths/register") * ("--paths" in arguments)
    return Call("mocha", (*_LOADERS["ts-node"], *paths, "--extension", "ts", *words), variables)


def _is_build(words: list[str]) -> bool:
    names = [_program(word) for word in words if not _ASSIGNMENT.match(word)]
    return bool(names) and names[0] in _BUILDERS and not {"--noEmit", "--watch", "-w"} & set(words)
