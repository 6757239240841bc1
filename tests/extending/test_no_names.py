"""Shared code asks a suite, an agent, a provider or an arm for a trait, and never for its name."""

import ast
from pathlib import Path

import pytest

import outcome_bench
from outcome_bench.agents.registry import AGENTS
from outcome_bench.base import catalog
from outcome_bench.records.providers import PROVIDERS
from outcome_bench.suites.registry import SUITES

PACKAGE = Path(outcome_bench.__file__).parent
NAMES = {
    *SUITES.shipped,
    *AGENTS.shipped,
    *PROVIDERS,
    *(path.stem for path in catalog.shipped("arms").glob("*.toml")),
}
OWN = tuple(f"suites/{name}/" for name in SUITES.shipped)
ALLOWED = {
    # The default is left out of a design, so that earlier runs keep their fingerprints.
    "setup/agent.py: self.name == BUILT_IN_AGENT",
    "records/design.py: arm.agent == BUILT_IN_AGENT",
    # The same word for something else.
    "agents/external/agent.py: 'instructions' in program.features",
    "setup/agent.py: 'instructions' in own",
    "setup/agent.py: name == 'instructions'",
    "gateway/dialects/responses.py: (tool.get('environment') or {}).get('type') == 'local'",
    "memory/python.py: 'instructions' not in self._has",
    "models/output_caps.py: spec.effort in _LITTLE_EFFORT",
    "runner/replaying.py: command[0] == 'git'",
    "report/notes.py: design.history == 'none'",
    "report/provenance.py: design.history == 'none'",
    "report/life_sections.py: life.settings.feedback != 'none'",
    "runner/plan.py: life.feedback != 'none'",
    "preflight/work.py: life.feedback != 'none'",
    "suites/scoring/first_matching.py: _plain(answer) in ('none', 'null')",
}


def comparisons(source, constants=()):
    """Each test of a value against a name, or against a constant that holds one."""

    def is_name(node):
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            return any(map(is_name, node.elts))
        if isinstance(node, ast.Constant):
            return isinstance(node.value, str) and node.value.partition("/")[0] in NAMES
        return getattr(node, "id", getattr(node, "attr", None)) in constants

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare(left=left, comparators=others) if any(map(is_name, [left, *others])):
                yield ast.unparse(node)
            case ast.MatchValue(value=value) if is_name(value):
                yield ast.unparse(node)
            case ast.Call(func=ast.Attribute(attr="startswith" | "endswith"), args=[first, *_]):
                yield from [ast.unparse(node)] * is_name(first)


def constants_in(source):
    """Those of a module that are a name, or a list of names."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign) and any(comparisons(f"_ == ({ast.unparse(node.value)})")):
            yield from (n.id for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name))


def test_no_shared_module_compares_a_name():
    sources = {str(path.relative_to(PACKAGE)): path.read_text() for path in PACKAGE.rglob("*.py")}
    shared = {name: source for name, source in sources.items() if not name.startswith(OWN)}
    constants = {name for source in shared.values() for name in constants_in(source)}
    found = {f"{name}: {each}" for name in shared for each in comparisons(shared[name], constants)}
    assert found == ALLOWED


@pytest.mark.parametrize(
    "code",
    [
        "spec.provider == 'local'",
        "arm.name not in ('oracle', other)",
        "model.startswith('script/')",
        "USUAL = 'builtin'\nagent != USUAL",
        "match suite:\n case 'locomo': pass",
    ],
)
def test_each_way_of_comparing_is_seen(code):
    assert len(list(comparisons(code, set(constants_in(code))))) == 1
