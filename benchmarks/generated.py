"""Made-up inputs of any size. The same size always gives the same bytes."""

import random
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import duckdb

from outcome_bench.corpus.history.git import Git

_COMMITS_A_FILE = 40
_WORDS = (
    "order",
    "stock",
    "price",
    "parcel",
    "label",
    "queue",
    "basket",
    "refund",
    "till",
    "shelf",
)

_FRUIT = (
    "apples",
    "pears",
    "plums",
    "grapes",
    "figs",
    "melons",
    "limes",
    "dates",
    "kiwis",
    "quinces",
)
_VERBS = (
    *("fetch", "check", "find", "print", "send", "save", "merge", "split", "convert", "detect"),
    *("remove", "visit", "deny", "filter", "clear", "encode", "list", "suggest", "create", "parse"),
)
_RECENTLY = 1_760_000_000

_TRIALS = """
SELECT 1 AS format, 'task-' || (i // 6) AS task, 'cluster-' || (i // 12) AS cluster,
    ['introduced', 'attempt', 'constant'][1 + (i // 6) % 3] AS family,
    ['recall', 'none'][1 + i % 2] AS arm, (i // 2) % 3 AS repeat,
    hash(i) % 100 < 60 AS correct, (1 + hash(i, 1) % 9)::INTEGER AS turns,
    (500 + hash(i, 2) % 20000)::INTEGER AS tokens
FROM range($rows) AS rows(i)
"""


def history(path: Path, commits: int) -> Path:
    """A Python project whose tree grows with its history. Its work is added, changed and dropped."""
    return _imported(path, _commits(commits))


def shop(path: Path, changes: int) -> Path:
    """A Python project in which each of up to twenty changes names a function, and tests it."""
    start = {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
        "shop/__init__.py": "",
        "tests/test_start.py": "def test_start():\n    pass\n",
    }
    commits = [_commit(_RECENTLY, "Start", start)]
    for n in range(changes):
        goods = f"{('fresh', 'frozen')[n % 2]} {_FRUIT[n // 2]}"
        name = f"{_VERBS[n]}_{goods.replace(' ', '_')}"
        test = f"def test_stock():\n    assert shelf{n}.{name}() == {n}\n"
        files = {
            f"shop/shelf{n}.py": f"def {name}():\n    return {n}\n",
            f"tests/test_shelf{n}.py": f"from shop import shelf{n}\n\n\n{test}",
        }
        message = f"Tell a customer how many of the {goods} are left in stock"
        commits.append(_commit(_RECENTLY + 60 * (n + 1), message, files))
    return _imported(path, commits)


def _imported(path: Path, commits: Iterable[bytes]) -> Path:
    path.mkdir()
    git = Git(path)
    git.init("sha1", "--bare")
    with git.talk("fast-import", "--quiet") as importer:
        assert importer.stdin
        importer.stdin.writelines(commits)
    if importer.returncode:
        raise subprocess.CalledProcessError(importer.returncode, "git fast-import")
    return path


def _commit(seconds: int, message: str, files: Mapping[str, str]) -> bytes:
    written = (
        f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()
    )
    return (
        f"commit refs/heads/main\ncommitter A <a@example.invalid> {seconds} +0000\n"
        f"data {len(message)}\n{message}\n{''.join(written)}"
    ).encode()


def _commits(commits: int) -> Iterator[bytes]:
    chance = random.Random(0)
    files: list[tuple[list[int], list[str]]] = []
    for number in range(commits):
        if number % _COMMITS_A_FILE == 0:
            files.append(([number], []))
        index = len(files) - 1 if number % _COMMITS_A_FILE == 0 else chance.randrange(len(files))
        index = max(index, len(files) - 1 - index % 20)  # Old files are left alone.
        (limit, functions), name = (
            files[index],
            "_".join([*chance.sample(_WORDS, 2), f"{number:x}"]),
        )
        if number % 10 == 3 and functions:
            message = f"Drop {functions.pop(chance.randrange(len(functions)))}\n\nIt was too slow."
        elif number % 10 == 7:
            limit[0], message = number, f"Raise a limit\n\nAsked for in #{number}."
        else:
            functions.append(name)
            message = f"Add {name}"
        text = f"LIMIT_{index} = {limit[0]}\n" + "".join(
            f"\n\ndef {each}(items):\n    if not items:\n"
            f'        raise ValueError("{each} needs some items")\n    return sorted(items)\n'
            for each in functions
        )
        yield _commit(10**9 + 3600 * number, message, {f"part{index // 50}/module{index}.py": text})


def table(path: Path, rows: int) -> Path:
    """Two arms and three repeats, in the format that the extension names."""
    kind = {".csv": "csv", ".jsonl": "json", ".parquet": "parquet"}[path.suffix]
    query = f"COPY (SELECT * EXCLUDE format FROM ({_TRIALS})) TO $path (FORMAT {kind})"
    duckdb.connect().execute(query, {"rows": rows, "path": str(path)})
    return path


def journal(path: Path, rows: int) -> Path:
    """The same trials as a run would have recorded them."""
    query = f"""COPY (
        SELECT *, 'definition' AS variant, 'made-up' AS corpus,
            sha1((hash(task) % 4)::VARCHAR) AS checkpoint, (hash(task) % 3000)::DOUBLE AS age_days,
            false AS apart, 'answered' AS status, MAP {{'commit': correct}} AS fields,
            {{commit: left(sha1(task), 7)}} AS answer, turns - 1 AS lookups, false AS capped, 0 AS cuts,
            {{input: tokens - 100, output: 100}} AS usage, 0.0 AS cost, 2.5 * turns AS seconds,
            0 AS retries, ['made-up'] AS model_ids,
            if(arm = 'none', NULL, {{pushed: true, calls: 0, errors: 0, characters: 600, cuts: 0,
                seconds: [tokens / 1e6], store_size: 1000, evidence_stored: true,
                evidence_recalled: turns < 7}}) AS memory
        FROM ({_TRIALS})
    ) TO $path (FORMAT json)"""
    duckdb.connect().execute(query, {"rows": rows, "path": str(path)})
    return path
