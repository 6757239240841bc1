"""Reads a task file: one that `mine` wrote, or a person's own questions."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from outcome_bench.base.fields import SpeltFloat, as_list, as_text
from outcome_bench.base.files import read_text
from outcome_bench.base.parsing import read_toml, within_limits
from outcome_bench.base.record import digest, validated
from outcome_bench.base.text import well_formed_data
from outcome_bench.corpus.messages import prose
from outcome_bench.errors import InputError
from outcome_bench.records import Task
from outcome_bench.suites.scoring.typed_fields import perfect_answer, score

OWN_FAMILY = "own"
_TEXTS = ("family", "variant", "corpus", "checkpoint", "recorded_in", "remembered_at")
_LISTS = ("evidence", "proof")
_USUAL_CHOICES = {"status": ("in_place", "removed", "never"), "decision": ("go", "stop")}
# Only for what stands between values. `json` reads each value, so a # in a string is no comment.
_COMMENT_OR_VALUE = re.compile(r"(?P<comment>(?:#|//).*)|[^\s,]")


def read_tasks(path: Path) -> list[Task]:
    """From JSON Lines, a JSON list, or TOML with a [[task]] for each question."""
    tasks: dict[str, Task] = {}
    entries = _toml_entries if path.suffix.lower() == ".toml" else json_entries
    for where, entry in entries(path):
        if not isinstance(entry, dict):
            raise InputError(f"{where}: a task must be an object with a question and a key.")
        task = validated(Task, _completed(entry, where), where)
        if unasked := task.key.keys() - {field.name for field in task.fields}:
            raise InputError(f"{where}: the key has {min(unasked)}, which is not among its fields.")
        if task.id in tasks:
            raise InputError(f"{where}: the task {task.id} is there twice. Give each its own id.")
        if not task.proven:
            _check_key(task, where)
        tasks[task.id] = task
    if not tasks:
        raise InputError(f"{path} has no tasks. See docs/tasks.md for the format.")
    return list(tasks.values())


def is_task_set(path: Path) -> bool:
    return path.suffix.lower() == ".toml" and not read_toml(path).keys() & {"task", "tasks"}


def json_entries(path: Path) -> Iterator[tuple[str, object]]:
    """Any number of objects or lists of them, each on any number of lines."""
    text = read_text(path)
    decoder = json.JSONDecoder(
        parse_float=SpeltFloat.of,
        object_pairs_hook=lambda pairs: _once_each(pairs, f"{path}, line {line}"),
    )
    line, start, end = 1, 0, 0
    while found := _COMMENT_OR_VALUE.search(text, end):
        if found["comment"]:
            end = found.end()
            continue
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = within_limits(
                partial(decoder.raw_decode, text, start), f"{path}, line {line}"
            )
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno} is not JSON: {error.msg}.") from None
        value = well_formed_data(value)
        if isinstance(value, list):
            yield from ((f"{path}, task {number}", each) for number, each in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


def _toml_entries(path: Path) -> Iterator[tuple[str, object]]:
    """What stands at the top of the file holds for every task."""
    table = read_toml(path)
    if "task" in table and "tasks" in table:
        raise InputError(f"{path} has both [[task]] and [[tasks]]. Write [[task]] for each.")
    entries = table.pop("task", None) or table.pop("tasks", [])
    shared = _by_field(table.pop("choices", {}), "choices", str(path))
    asked: set[str] = set()
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        where = f"{path}, task {number}"
        if isinstance(entry, dict):
            entry = table | _plain_names(entry, where)
            if isinstance(key := entry.get("key"), dict):
                asked |= key.keys()
                usual = {
                    name: shared[name] for name in key if name in shared and "fields" not in entry
                }
                entry["choices"] = usual | _by_field(entry.get("choices", {}), "choices", where)
        yield where, entry
    if asked:
        _check_names(shared, asked, "choices", str(path))


def _once_each(pairs: Iterable[tuple[str, Any]], where: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found and found[name] != value:
            raise InputError(f"{where}: {name} is given twice. Keep one.")
        found[name] = value
    return found


def _plain_names(entry: dict[str, Any], where: str) -> dict[str, Any]:
    names = (re.sub("[- ]", "_", name.strip().lower()) for name in entry)
    return _once_each(zip(names, entry.values(), strict=True), where)


def _by_field(lists: object, setting: str, where: str) -> dict[str, Any]:
    if not isinstance(lists, dict):
        raise InputError(
            f'{where}: {setting} must go by field, such as {{"database": ["a", "b"]}}.'
        )
    return {name: as_list(values) for name, values in lists.items()}


def _check_names(given: Iterable[str], fields: Iterable[str], setting: str, where: str) -> None:
    if stray := set(given) - set(fields):
        raise InputError(
            f"{where}: {setting} has {min(stray)}, which is not a field of the key. "
            f"Choose from: {', '.join(sorted(fields))}."
        )


def _texts(values: object) -> object:
    return list(map(as_text, values)) if isinstance(values, list) else as_text(values)


def _completed(entry: dict[str, Any], where: str) -> dict[str, Any]:
    """A person need give only the question and the key."""
    entry = _plain_names(entry, where)
    entry |= {each: as_text(entry[each]) for each in _TEXTS if each in entry}
    question, key = entry.get("question"), entry.get("key")
    if not (isinstance(question, str) and question.strip() and isinstance(key, dict) and key):
        raise InputError(f'{where}: a task needs a question, and a key such as {{"value": 30}}.')
    name = str(entry.get("id") or f"{OWN_FAMILY}-{digest(question, entry.get('checkpoint'))[:10]}")
    choices = _by_field(entry.pop("choices", {}), "choices", where)
    _check_names(choices, key, "choices", where)
    if choices and "fields" in entry:
        raise InputError(f"{where}: a task with fields has its choices there. Move them.")
    for field, offered in choices.items():
        if _texts(offered) != offered:
            choices[field], key = _texts(offered), key | {field: _texts(key[field])}
    entry |= {each: _texts(as_list(entry[each])) for each in _LISTS if each in entry}
    entry |= {"key": key, "superseded": _by_field(entry.get("superseded", {}), "superseded", where)}
    defaults = {
        "family": OWN_FAMILY,
        "corpus": "",
        "checkpoint": "",
        "subject": {"name": question},
        "fields": [_field(field, value, choices.get(field)) for field, value in key.items()],
    }
    return defaults | entry | {"id": name, "cluster": str(entry.get("cluster") or name)}


def _field(name: str, key: object, choices: object) -> dict[str, Any]:
    first = key[0] if isinstance(key, list) and key else key
    if not choices and first in _USUAL_CHOICES.get(name, ()):
        choices = _USUAL_CHOICES[name]
    if choices:
        kind = "choice"
    elif name == "commit":
        kind = "commit"
    elif name == "reason" and isinstance(key, str):
        kind = "quote"
    elif name == "source" and prose.references(str(first)) == [first]:
        kind = "reference"
    else:
        kind = (
            "text" if isinstance(key, str | list) and name not in ("value", "previous") else "value"
        )
    # Every field may be null, or the schema would show which keys are.
    return {"name": name, "kind": kind, "choices": choices or (), "nullable": True}


def _check_key(task: Task, where: str) -> None:
    _check_names(task.superseded, task.key, "superseded", where)
    for field in task.fields:
        key = task.key.get(field.name)
        if key in ([], "") or isinstance(key, dict):
            raise InputError(
                f"{where}: the key {field.name} must be a value, or a list of right ones."
            )
        if (
            field.choices
            and key is not None
            and perfect_answer(task)[field.name] not in field.choices
        ):
            raise InputError(f"{where}: the key {field.name} is not among its choices.")
    commits = {field.name for field in task.fields if field.kind == "commit"}  # Resolved later.
    for name, right in score(task, perfect_answer(task)).fields.items():
        if not right and name not in commits:
            raise InputError(f"{where}: no answer can match the key {name}. Give one plain value.")
