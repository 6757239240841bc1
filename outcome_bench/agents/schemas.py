"""Other people's JSON schemas, of any draft and in any state, made safe to check and to send."""

import functools
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.jsonschema import DRAFT202012

Schema = dict[str, Any]

_META = Draft202012Validator(Draft202012Validator.META_SCHEMA)
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_IN_PLACE = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains"),
    *("additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties"),
)
_REFUSED_AT_THE_TOP = ("$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const")


def complaint(schema: Schema, arguments: dict[str, Any]) -> str | None:
    """What is wrong with `arguments`. What cannot be checked here is left to the tool itself."""
    sound: Schema = repaired(schema) | {"type": "object"}
    sound.pop("$schema", None)
    # Without a registry of its own, a validator would fetch what a $ref names.
    validator = Draft202012Validator(sound, registry=Registry())
    errors: list[ValidationError] = []
    try:
        errors += validator.iter_errors(arguments)
    except Exception:  # Such as a pattern that `re` lacks, or a $ref that leads to itself.
        parts = [{"properties": {name: part}} for name, part in sound.get("properties", {}).items()]
        for part in ({"required": sound.get("required", [])}, *parts):
            with suppress(Exception):
                errors += validator.evolve(schema=part).iter_errors(arguments)
    error = best_match(errors)
    return error.message if error else None


def acceptable(schema: Schema) -> Schema:
    """An object with properties, which allows all that `schema` does. Most are that already."""
    flat = repaired(schema)
    if (
        flat.get("type") != "object"
        or "properties" not in flat
        or flat.keys() & _REFUSED_AT_THE_TOP
    ):
        properties, required = _fields(flat, flat, ())
        # With the branches gone, these two would refuse what the branches allowed.
        closing = ("unevaluatedProperties", "additionalProperties")
        dropped = (*_REFUSED_AT_THE_TOP, *(closing if flat.keys() & _REFUSED_AT_THE_TOP else ()))
        flat = {key: value for key, value in flat.items() if key not in dropped}
        flat |= {"type": "object", "properties": properties}
        flat = repaired(flat | ({"required": required} if required else {}))
    if flat == schema:
        return schema
    return {key: value for key, value in flat.items() if key != "$schema"}


def repaired(schema: Schema) -> Schema:
    """`schema` as draft 2020-12, without the keywords that are invalid there or lead nowhere."""
    sound: Schema = json.loads(_repaired(json.dumps(schema)))
    return sound


@functools.lru_cache(maxsize=256)
def _repaired(text: str) -> str:
    root = json.loads(text)
    return json.dumps(_mended(root, root))


def _mended(schema: Any, root: Schema) -> Any:
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    schema = dict(schema)
    if isinstance(schema.get("items"), list):  # A tuple, before draft 2020-12.
        schema |= {"prefixItems": schema["items"], "items": schema.pop("additionalItems", {})}
    if schema.get("type") == "array":
        schema.setdefault("items", {})  # OpenAI insists on it.
    mended = {}
    for key, value in schema.items():
        part = value
        if key in _BY_NAME and isinstance(value, dict):
            part = {name: _mended(item, root) for name, item in value.items()}
        elif key in _IN_PLACE and isinstance(value, list):
            part = [_mended(item, root) for item in value]
        elif key in _IN_PLACE:
            part = _mended(value, root)
        if not _META.is_valid({key: part}) or (key == "$ref" and _target(value, root) is None):
            continue
        # A part that now allows more would make these three allow less.
        if part == value or key not in ("not", "if", "oneOf"):
            mended[key] = part
        elif key == "oneOf":
            mended.setdefault("anyOf", part)
    return mended


def _target(reference: str, root: Schema) -> Any:
    """The part of `root` that a $ref names, if it names one."""
    try:
        resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(root))
        return resolver.lookup(reference).contents
    except Exception:  # The search for an anchor fails in many ways on an invalid schema.
        return None


def _fields(schema: Any, root: Schema, followed: tuple[str, ...]) -> tuple[Schema, list[str]]:
    """The properties of any branch of `schema`, and the names that every branch requires."""
    if not isinstance(schema, dict):
        return {}, []
    properties, required = dict(schema.get("properties", {})), list(schema.get("required", ()))
    for more, needed in _branches(schema, root, followed):
        for name, part in more.items():
            known = properties.get(name, {})
            both = isinstance(part, dict) and isinstance(known, dict)
            properties[name] = part | known if both else known or part
        required += needed
    return properties, list(dict.fromkeys(required))


def _branches(
    schema: Schema, root: Schema, followed: tuple[str, ...]
) -> Iterator[tuple[Schema, list[str]]]:
    if "$ref" in schema and schema["$ref"] not in followed:
        yield _fields(_target(schema["$ref"], root), root, (*followed, schema["$ref"]))
    for part in schema.get("allOf", ()):
        yield _fields(part, root, followed)
    for key in ("anyOf", "oneOf"):
        objects = (
            p
            for p in schema.get(key, ())
            if p is True or (p and "object" in p.get("type", "object"))
        )
        if choices := [_fields(part, root, followed) for part in objects]:
            forms: dict[str, list[Any]] = {}
            for name, part in (item for more, _ in choices for item in more.items()):
                if part not in forms.setdefault(name, []):
                    forms[name].append(part)
            yield (
                {
                    name: each[0] if len(each) == 1 else {"anyOf": each}
                    for name, each in forms.items()
                },
                [name for name in choices[0][1] if all(name in needed for _, needed in choices)],
            )
