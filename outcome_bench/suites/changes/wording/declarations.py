"""The names that a source file offers to other files."""

from collections.abc import Iterator
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.corpus.code.languages import Language
from outcome_bench.corpus.code.outline import Signature, signatures
from outcome_bench.suites.changes.commits.syntax import (
    FUNCTIONS,
    MEMBERS,
    around,
    field,
    is_outside_functions,
    sides,
    text,
    walk,
)

DEFAULT = "default"
"""What a JavaScript module is as a whole."""
CONSTRUCTORS = ("__init__", "constructor")

_NO_OWNERS = ("module", "exports", "prototype", "this")
_TYPES = ("class_definition", "class_declaration", "type_spec", "interface_declaration")
_FIELDS = (
    *("field_declaration", "method_elem", "field_definition", "public_field_definition"),
    *("property_signature", "method_signature"),
)


class Kind(Enum):
    DEFINITION = auto()
    VARIABLE = auto()
    FIELD = auto()
    IMPORT = auto()


class Declared(NamedTuple):
    owner: str
    """The class, type or object that it is a member of. Empty at the top of a file."""
    name: str
    kind: Kind
    signature: Signature = Signature((), is_callable=False)
    type: str = ""
    """As it would follow the name."""
    bases: tuple[str, ...] = ()
    origin: str = ""
    """Of an import, the last word of the module that it is from."""

    @property
    def full(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")


def declarations(root: Node, source: bytes, language: Language) -> dict[str, Declared]:
    """By full name. What is local to a function is left out."""
    defined = signatures(source, language)
    found: dict[str, Declared] = {}
    for full, signature in defined.items():
        outer, _, name = full.rpartition(".")
        if not (outer in defined and defined[outer].is_callable):
            owner = ".".join(part for part in outer.split(".") if part not in _NO_OWNERS)
            name = DEFAULT if full == "module.exports" else name
            declared = Declared(owner, name, Kind.DEFINITION, signature)
            found[declared.full] = declared
    for node in walk(root):
        for declared in _declared_by(node):
            # A definition's own node knows its bases and its type, and `signatures` the rest.
            if not (known := found.setdefault(declared.full, declared)).signature.is_callable:
                found[declared.full] = known._replace(
                    type=known.type or declared.type, bases=known.bases or declared.bases
                )
    if (whole := found.get(DEFAULT)) and whole.type in found:
        found[DEFAULT] = found[whole.type]._replace(name=DEFAULT)
    return found


def _declared_by(node: Node) -> Iterator[Declared]:
    kind = node.type
    if kind in ("assignment", "assignment_expression") and (left := field(node, "left")):
        yield from _assigned(node, left)
    elif kind in ("class_definition", "class_declaration") and is_outside_functions(node):
        listed = field(node, "superclasses") or next(
            (child for child in node.named_children if child.type == "class_heritage"), None
        )
        bases = (text(each) for each in walk(listed) if each.type == "identifier") if listed else ()
        yield Declared(_owner(node), text(field(node, "name")), Kind.DEFINITION, bases=(*bases,))
    elif kind in ("type_spec", "type_alias") and (of := field(node, "type")):
        written = of.type.removesuffix("_type") if "{" in text(of) else text(of)
        equal = "= " * (kind == "type_alias")
        yield Declared("", text(field(node, "name")), Kind.DEFINITION, type=f" {equal}{written}")
    elif kind in ("const_spec", "var_spec", "variable_declarator") and is_outside_functions(node):
        for name in node.children_by_field_name("name"):
            if name.type == "identifier":
                yield Declared("", text(name), Kind.VARIABLE, type=_type(node))
    elif kind in _FIELDS and (owner := _owner(node)):
        for name in node.children_by_field_name("name") or node.children_by_field_name("property"):
            is_a_method = kind in ("method_elem", "method_signature")
            rest = text(node).removeprefix(text(name)) if is_a_method else _type(node)
            yield Declared(owner, text(name), Kind.FIELD, type=rest)
    elif kind in ("import_statement", "import_from_statement") and is_outside_functions(node):
        for name in node.children_by_field_name("name"):
            word = text(field(name, "alias") or name).partition(".")[0]
            origin = text(field(node, "module_name")).rpartition(".")[2]
            yield Declared("", word, Kind.IMPORT, origin=origin)
    elif kind == "export_specifier":
        source = next(filter(None, (field(each, "source") for each in around(node))), None)
        origin = PurePosixPath(text(source)[1:-1]).stem
        yield Declared("", text(field(node, "alias", "name")), Kind.IMPORT, origin=origin)
    elif kind == "export_statement" and any(child.type == DEFAULT for child in node.children):
        value = field(node, "value") or field(field(node, "declaration"), "name")
        yield Declared("", DEFAULT, Kind.VARIABLE, type=_name_of(value))


def _assigned(node: Node, left: Node) -> Iterator[Declared]:
    if left.type not in MEMBERS:
        if node.type == "assignment" and is_outside_functions(node):
            kind = Kind.FIELD if (owner := _owner(node)) else Kind.VARIABLE
            for each in walk(left) if left.type != "subscript" else ():
                if each.type == "identifier":
                    yield Declared(owner, text(each), kind, type=_type(node) if owner else "")
        return
    holder, name = sides(left)
    right = field(node, "right")
    if text(left) == "module.exports":
        yield Declared("", DEFAULT, Kind.VARIABLE, type=_name_of(right))
        for each in right.named_children if right and right.type == "object" else ():
            yield Declared("", text(field(each, "key", "name") or each), Kind.IMPORT)
    elif text(holder) in ("exports", "module.exports"):
        yield Declared("", name, Kind.VARIABLE)
    elif text(holder) in ("self", "cls", "this"):
        functions = (field(each, "name") for each in around(node) if each.type in FUNCTIONS)
        if owner := _owner(node) or text(next(filter(None, functions), None)):
            yield Declared(owner, name, Kind.FIELD)
    elif is_outside_functions(node):
        yield Declared(text(holder).removesuffix(".prototype"), name, Kind.FIELD)


def _name_of(value: Node | None) -> str:
    return text(value) if value and value.type == "identifier" else ""


def _owner(node: Node) -> str:
    names = [text(field(each, "name")) for each in around(node) if each.type in _TYPES]
    return ".".join(reversed(names))


def _type(node: Node) -> str:
    written = " ".join(text(field(node, "type")).split())
    if not written or written.startswith(":"):
        return written
    return f": {written}" if node.type == "assignment" else f" {written}"
