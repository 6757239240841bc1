"""The names that a commit invents and its tests rely on, each with the place where they look."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.outline import syntax_tree
from outcome_bench.suites.changes.commits.parsed import Edit, Parsed
from outcome_bench.suites.changes.commits.syntax import CALLS, callee, field, text, walk
from outcome_bench.suites.changes.wording.declarations import (
    CONSTRUCTORS,
    DEFAULT,
    Declared,
    Kind,
    declarations,
)
from outcome_bench.suites.changes.wording.uses import ANYWHERE, How, Use, faked, home_of, keys, uses

_WORD = re.compile(r"[A-Za-z_]\w*")
_MISSED = re.compile(
    r"(?:has no attribute|cannot import name|unexpected keyword argument) '(\w+)'"
    r"|(\w+) is not a (?:function|constructor)"
)
_PROPERTIES = ("property_identifier", "shorthand_property_identifier_pattern")


class Name(NamedTuple):
    word: str
    said: str
    """What it is, and where."""
    edit: Edit | None = None
    """The file that defines it, if the commit adds a definition."""
    declared: Declared | None = None
    """What it names, or the function whose parameter it is."""
    parameter: str = ""
    """As it is declared."""


class _File(NamedTuple):
    edit: Edit
    old: dict[str, Declared]
    new: dict[str, Declared]


class Names:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._files = [
            _File(
                edit,
                declarations(edit.before, edit.old, edit.language),
                declarations(edit.after, edit.new, edit.language),
            )
            for edit in parsed.code
        ]
        self.uses = {use for edit in parsed.tests for use in uses(edit, parsed.after)}
        self._used = {use.name for use in self.uses}
        self._familiar = {use for edit in parsed.tests for use in keys(walk(edit.before))}
        self._called = {
            callee(node) for edit in parsed.tests for node in edit.written if node.type in CALLS
        }
        self._faked = {name.rpartition(".")[2] for edit in parsed.tests for name in faked(edit)}

    def needed(self, complaints: str) -> list[Name]:
        """`complaints` are what the tests said before the commit."""
        found = [name for file in self._files for name in self._declared_in(file)]
        for name in (*self._properties(), *self._made_at_run_time(complaints)):
            if not any(whole(name.word).search(each.said) for each in found):
                found.append(name)
        for file in self._files:
            path = file.edit.path
            is_imported = any(use.how is How.FROM_A_MODULE and use.of == path for use in self.uses)
            if is_imported and not file.edit.old and not any(path in each.said for each in found):
                found.append(Name(path, f"the file {path}"))
        return list({name.said: name for name in found}.values())

    def _declared_in(self, file: _File) -> Iterator[Name]:
        home = home_of(file.edit.path)
        beside = (each.old for each in self._files if home_of(each.edit.path) == home)
        old = {full: declared for each in beside for full, declared in each.items()}
        for full, declared in file.new.items():
            was = old.get(full) or self._inherited(declared, file)
            if was and was.signature.is_callable and declared.signature.is_callable:
                yield from self._parameters(was, declared, file)
            elif was:
                continue
            elif declared.owner:
                yield from self._member(declared, file, is_of_a_new_owner=declared.owner not in old)
            else:
                yield from self._top(declared, file)

    def _top(self, declared: Declared, file: _File) -> Iterator[Name]:
        name, path, home = declared.name, file.edit.path, home_of(file.edit.path)
        sought = {use.of for use in self.uses if use[:2] == (name, How.FROM_A_MODULE)}
        if declared.kind is Kind.IMPORT:
            if home in sought and not self._is_defined_anew(name):
                yield Name(name, f"`{name}`, which they take from {path}")
            return
        if name == DEFAULT:
            if home in sought and declared.signature.is_callable:
                yield Name(name, f"a function `{declared.signature}`, as all that {path} exports")
            return
        passed_on = sorted(other for other in sought - {home} if self._passes_on(other, name, file))
        # A method of a JavaScript object literal belongs to nothing that has a name.
        is_a_method = (
            file.edit.after.type == "program"
            and declared.kind is Kind.DEFINITION
            and Use(name, How.AS_A_MEMBER) in self.uses
            and not self._parsed.files_with(name, as_words=True)
        )
        if home in sought or passed_on or is_a_method:
            also = "".join(f", and exported by {each}" for each in passed_on if each != ANYWHERE)
            yield Name(name, _placed(declared, file.edit) + also, file.edit, declared)

    def _passes_on(self, other: str, name: str, definer: _File) -> bool:
        """Whether the module `other` has `name` from `definer`, and did not have it before."""
        if any(name in file.old and file.old[name].kind is not Kind.IMPORT for file in self._files):
            return False
        if other == ANYWHERE:
            return True
        own = self._at(other, after=True).get(name)
        is_anothers = own and own.kind is Kind.DEFINITION
        if own and (sources := [f for f in self._defining(name) if own.origin in _parts(f.edit)]):
            is_anothers = definer not in sources
        return (
            home_of(definer.edit.path) == definer.edit.path
            and not is_anothers
            and name not in self._at(other, after=False)
        )

    def _is_defined_anew(self, name: str) -> bool:
        return bool(self._defining(name)) and not any(name in file.old for file in self._files)

    def _defining(self, name: str) -> list[_File]:
        return [f for f in self._files if name in f.new and f.new[name].kind is not Kind.IMPORT]

    def _member(self, member: Declared, file: _File, *, is_of_a_new_owner: bool) -> Iterator[Name]:
        name, owner = member.name, member.owner.rpartition(".")[2]
        # Without a constructor, a type takes its fields by name, and its typed ones in their order.
        takes_fields = not any(f"{member.owner}.{each}" in file.new for each in CONSTRUCTORS)
        is_used = Use(name, How.AS_A_MEMBER) in self.uses or (
            takes_fields and Use(name, How.AS_A_KEY, owner) in self.uses
        )
        if is_of_a_new_owner and owner in self._used:
            is_an_argument = takes_fields and member.type.startswith(":")
            is_used |= owner in self._called and (name in CONSTRUCTORS or is_an_argument)
        elif is_of_a_new_owner and member.owner in file.new and file.edit.after.type != "program":
            # It may stand in for a type that the tests know, and then the name is that type's.
            is_used = is_used and not self._parsed.files_with(name, as_words=True)
        else:
            is_used |= any(use[:2] == (name, How.FROM_A_MODULE) for use in self.uses)
        if is_used and member.kind is Kind.FIELD:
            said = f"the field `{name}{member.type}` of `{member.owner}`"
            yield Name(name, said, file.edit, member)
        elif is_used:
            yield Name(name, _placed(member, file.edit), file.edit, member)

    def _parameters(self, was: Declared, now: Declared, file: _File) -> Iterator[Name]:
        had, has = _by_name(was), _by_name(now)
        called = now.owner.rpartition(".")[2] if now.name in CONSTRUCTORS else now.name
        given = {use for use in self.uses - self._familiar if use.how is How.AS_A_KEY}
        # A public function is often reached through another, which passes on its keywords.
        passed = {use.name for use in given if use.of == called or not called.startswith("_")}
        if added := [word for word in has if word not in had and word in passed]:
            for word in added:
                said = f"the parameter `{has[word]}` of `{now.full}`"
                yield Name(word, said, declared=now, parameter=has[word])
        elif (called in self._called and _shape(was, file.edit) != _shape(now, file.edit)) or (
            called in self._faked and was.signature != now.signature
        ):
            yield Name(now.name, _placed(now, file.edit))

    def _inherited(self, member: Declared, file: _File) -> Declared | None:
        owner = file.new.get(member.owner)
        if not owner or (member.name in CONSTRUCTORS and member.owner not in file.old):
            return None
        bases, seen = list(owner.bases), set()
        while bases:
            if (base := bases.pop()) in seen:
                continue
            seen.add(base)
            for path in self._parsed.files_with(f"class {base}", as_words=True):
                there = self._at(path, after=False)
                if found := there.get(f"{base}.{member.name}"):
                    return found
                bases += there[base].bases if base in there else ()
        return None

    def _properties(self) -> Iterator[Name]:
        """JavaScript declares neither the options that it reads, nor the keys of what it returns."""
        given = {use.name for use in self.uses - self._familiar if use.how is How.AS_A_KEY}
        read = {use.name for use in self.uses if use.how is How.AS_A_MEMBER}
        for file in self._files:
            old = {text(node) for node in walk(file.edit.before) if not node.named_children}
            set_here = {use.name for use in keys(file.edit.written)} | {
                text(field(field(node, "left"), "property")) for node in file.edit.written
            }
            for node in file.edit.written:
                is_a_property = node.type in (*_PROPERTIES, "shorthand_property_identifier")
                word = text(node) if is_a_property else ""
                if word not in old and (word in given or word in read & set_here):
                    yield Name(word, f"the property `{word}`, in {file.edit.path}")

    def _made_at_run_time(self, complaints: str) -> Iterator[Name]:
        """No declaration shows a name that `__getattr__`, `__all__` or `**kwargs` brings about."""
        for word in dict.fromkeys(map("".join, _MISSED.findall(complaints))):
            for file in self._files:
                leaves = (text(node) for node in file.edit.written if not node.named_children)
                if word in self._used and word in leaves and word not in file.old:
                    yield Name(word, f"`{word}`, in {file.edit.path}")

    def _at(self, path: str, *, after: bool) -> dict[str, Declared]:
        source = (self._parsed.after if after else self._parsed.before).content(path)
        language = language_of(path)
        return declarations(syntax_tree(source, language), source, language) if language else {}


def _parts(edit: Edit) -> list[str]:
    return re.split("[/.]", edit.path)


def _placed(declared: Declared, edit: Edit) -> str:
    signature = str(declared.signature)
    if edit.path.endswith(".go"):
        signature = signature.replace(" -> ", " ")
    return f"`{declared.full}{signature}{declared.type}`, in {edit.path}"


def _by_name(function: Declared) -> dict[str, str]:
    return {word[0]: each for each in function.signature.parameters if (word := _WORD.search(each))}


def _shape(function: Declared, edit: Edit) -> object:
    """What a caller depends on. Only in Go does another type keep the tests from building."""
    parameters, result, _ = function.signature
    if edit.path.endswith(".go"):
        return [each.split()[-1] for each in parameters], result
    places = sum(bool(_WORD.match(each) or each.startswith("{")) for each in parameters)
    return places, (result or "").count(",")
