"""The languages that questions can be about. Adding one is adding an entry here."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    extensions: tuple[str, ...]
    grammar: str
    """MODULE:FUNCTION of the tree-sitter grammar."""
    query: str
    """Captures @definition (a name), @error (code that raises), and @constant or @parameter (a
    name) with its @value."""
    declares: str
    """Finds the names that lines of a diff define. It only proposes; the query proves."""
    leading_zero_is_octal: bool = True
    tests: str = "(?!)"
    """Finds the start of a test inside a source file."""
    is_a_test: str = "(?!)"
    """Finds what only a file of tests has."""

    def declared(self, lines: str) -> set[str]:
        return {found[found.lastindex or 0] for found in re.finditer(self.declares, lines, re.M)}


_UPPER = '(#match? @constant "^_*[A-Z][A-Z0-9_]+$")'

_PYTHON = f"""
(function_definition name: (_) @definition) (class_definition name: (_) @definition)
(raise_statement) @error
(module (expression_statement (assignment left: (identifier) @constant right: (_) @value {_UPPER})))
(default_parameter name: (identifier) @parameter value: (_) @value)
(typed_default_parameter name: (identifier) @parameter value: (_) @value)
"""

_ECMASCRIPT = f"""
(function_declaration name: (_) @definition) (generator_function_declaration name: (_) @definition)
(class_declaration name: (_) @definition) (method_definition name: (property_identifier) @definition)
(variable_declarator name: (identifier) @definition value: [(function_expression) (arrow_function)])
(assignment_expression left: (member_expression property: (_) @definition)
    right: [(function_expression) (arrow_function)])
(pair key: (property_identifier) @definition value: [(function_expression) (arrow_function)])
(throw_statement) @error
(program (lexical_declaration "const" (variable_declarator name: (identifier) @constant value: (_) @value)))
(program (variable_declaration
    (variable_declarator name: (identifier) @constant value: (_) @value {_UPPER})))
(export_statement (lexical_declaration "const"
    (variable_declarator name: (identifier) @constant value: (_) @value)))
"""
_JAVASCRIPT = (
    _ECMASCRIPT
    + "(formal_parameters (assignment_pattern left: (identifier) @parameter right: (_) @value))"
)
_TYPESCRIPT = f"""{_ECMASCRIPT}
(interface_declaration name: (_) @definition) (type_alias_declaration name: (_) @definition)
(enum_declaration name: (_) @definition) (abstract_class_declaration name: (_) @definition)
(required_parameter pattern: (identifier) @parameter value: (_) @value)
"""
_ECMASCRIPT_DECLARES = (
    r"\b(?:function\*?|class|interface|enum|type) +(\w+)"
    r"|\b(\w+) *[=:] *(?:async +)?(?:function\b|\([^()\n]*\) *=>)"
    r"|^[ \t]*(?:(?:async|static|public|private) +)*(\w+)\(.*\).*\{$"
)
_ECMASCRIPT_TESTS = r"^if \(import\.meta\.vitest"
_ECMASCRIPT_TEST_FILE = r"""^(?:describe|suite|it|test)(?:\.\w+)?\(['"`]"""

_GO = """
(function_declaration name: (_) @definition) (method_declaration name: (_) @definition)
(type_spec name: (_) @definition)
((call_expression function: (_) @callee) @error
    (#match? @callee "^(errors[.]New|fmt[.]Errorf|panic)$"))
(source_file (const_declaration (const_spec . name: (_) @constant value: (_) @value)))
"""

_RUST = """
(function_item name: (_) @definition) (struct_item name: (_) @definition)
(enum_item name: (_) @definition) (trait_item name: (_) @definition)
((macro_invocation macro: (_) @callee) @error (#match? @callee "(panic|bail|anyhow|ensure)$"))
((call_expression function: (identifier) @callee) @error (#eq? @callee "Err"))
(const_item name: (_) @constant value: (_) @value) (static_item name: (_) @constant value: (_) @value)
"""

_NAMED = "(function_declarator declarator: {name})"
_FUNCTION = (
    f"(function_definition declarator: [{_NAMED} (pointer_declarator {_NAMED})"
    f" (pointer_declarator (pointer_declarator {_NAMED}))])"
)
_C = f"""
{_FUNCTION.format(name="(identifier) @definition")}
(struct_specifier name: (type_identifier) @definition body: (_))
((call_expression function: (identifier) @callee) @error
    (#match? @callee "[Ee]rror|[Pp]anic|^(die|fatal|errx?)$"))
(preproc_def name: (_) @constant value: (_) @value)
(translation_unit (declaration (type_qualifier ["const" "constexpr"])
    (init_declarator declarator: (identifier) @constant value: (_) @value)))
"""
_CPP = f"""{_C}
{_FUNCTION.format(name="(field_identifier) @definition")}
{_FUNCTION.format(name="(qualified_identifier name: (identifier) @definition)")}
(class_specifier name: (type_identifier) @definition body: (_))
(throw_statement) @error
(declaration_list (declaration (type_qualifier ["const" "constexpr"])
    (init_declarator declarator: (identifier) @constant value: (_) @value)))
(optional_parameter_declaration declarator: (identifier) @parameter default_value: (_) @value)
"""
_C_DECLARES = (
    r"^(?=\w[^(=;\n]*+\()(?:\w[^(=;\n]*[ *:])?(\w++) ?\([^;\n]*$|\b(?:struct|class) (\w+) *[{:]"
)
_C_TESTS = r"^# *if(?:def| +defined) *\(?(?:\w+_|UNIT|SELF)?TEST(?:S|ING)?(?:_MAIN)?\b"
_C_TEST_FILE = r"""^# *include *[<"](?:gtest/|catch2/|boost/test/|(?:cmocka|unity|doctest)\.h)"""

_JAVA = """
(method_declaration name: (_) @definition) (class_declaration name: (_) @definition)
(interface_declaration name: (_) @definition) (enum_declaration name: (_) @definition)
(record_declaration name: (_) @definition)
(throw_statement) @error
(field_declaration (modifiers "static" "final")
    (variable_declarator name: (_) @constant value: (_) @value))
"""

LANGUAGES = (
    Language(
        (".py",),
        "tree_sitter_python:language",
        _PYTHON,
        r"^[ \t]*(?:async +)?(?:def|class) +(\w+)",
        tests=r"^(?:(?:async )?def test_|class \w+\((?:\w+\.)?\w*TestCase\))",
        is_a_test=r"(?s)^(?:import|from) pytest\b.*^ *(?:async )?def test_",
    ),
    Language(
        (".js", ".mjs", ".cjs", ".jsx"),
        "tree_sitter_javascript:language",
        _JAVASCRIPT,
        _ECMASCRIPT_DECLARES,
        tests=_ECMASCRIPT_TESTS,
        is_a_test=_ECMASCRIPT_TEST_FILE,
    ),
    Language(
        (".ts", ".mts", ".cts"),
        "tree_sitter_typescript:language_typescript",
        _TYPESCRIPT,
        _ECMASCRIPT_DECLARES,
        tests=_ECMASCRIPT_TESTS,
        is_a_test=_ECMASCRIPT_TEST_FILE,
    ),
    Language(
        (".tsx",),
        "tree_sitter_typescript:language_tsx",
        _TYPESCRIPT,
        _ECMASCRIPT_DECLARES,
        tests=_ECMASCRIPT_TESTS,
        is_a_test=_ECMASCRIPT_TEST_FILE,
    ),
    Language(
        (".go",),
        "tree_sitter_go:language",
        _GO,
        r"^(?:func (?:\(.*?\) )?|type )(\w+)",
        is_a_test=r"^func .*\*?testing\.(?:T|B|TB)\b",
    ),
    Language(
        (".rs",),
        "tree_sitter_rust:language",
        _RUST,
        r"\b(?:fn|struct|enum|trait) +(\w+)",
        leading_zero_is_octal=False,
        tests=r"^[ \t]*#!?\[(?:cfg\((?:a(?:ll|ny)\((?:[^()\n]*, *)?)?test\b|(?:\w+::)*(?:test|bench)\b)",
    ),
    Language(
        (".c", ".h"),
        "tree_sitter_c:language",
        _C,
        _C_DECLARES,
        tests=_C_TESTS,
        is_a_test=_C_TEST_FILE,
    ),
    Language(
        (".cc", ".cpp", ".cxx", ".hh", ".hpp"),
        "tree_sitter_cpp:language",
        _CPP,
        _C_DECLARES + r"|^[ \t]+\w[^(=;\n]*[ *&](\w+)\(.*\{",
        tests=_C_TESTS,
        is_a_test=_C_TEST_FILE,
    ),
    Language(
        (".java",),
        "tree_sitter_java:language",
        _JAVA,
        r"\b(?:class|interface|enum|record) +(\w+)|^[ \t]*\w[^(=;\n]* (\w+)\(.*\{",
        is_a_test=r"^import (?:static )?org\.(?:junit|testng)\.",
    ),
)

_BY_EXTENSION = {extension: each for each in LANGUAGES for extension in each.extensions}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(path[path.rfind(".") :])
