"""Tells tests and their settings from source, by the customs of JavaScript projects."""

import re

from outcome_bench.environments.protocol import Role

_CODE = re.compile(r"(?<!\.d)\.([cm]?[jt]sx?|coffee)$")
_SETTINGS = re.compile(
    r"""(^|/)(node_modules|__(mocks|snapshots|fixtures)__|\.[^/]+)(/|$)
    |(^|/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-[\w-]+\.yaml|bun\.lockb?
        |[tj]sconfig[^/]*\.json|mocha\.opts|browserslist|setupTests\.\w+|[^/]*\.snap(shot)?
        |(jest|vitest|mocha)[.-]([\w.-]+\.)?(setup|workspace|projects|preset)\.\w+
        |(jest|vitest|vite|babel|postcss|rollup|webpack|tsup|tsdown)\.([\w.-]+\.)?config\.[\w.]+)$""",
    re.VERBOSE,
)
_TOP = r"^((packages|apps)/(@[^/]+/)?[^/]+/)?"
_NAMED_AS_TEST = re.compile(rf"[._](tests?|spec)\.\w+$|{_TOP}(tests?|test-[^/]*|[^/]*-test)\.\w+$")
_AMONG_TESTS = re.compile(rf"(^|/)(tests?|__tests?__|test-d|testdata)/|{_TOP}(specs?|fixtures)/")
_DATA = re.compile(r"(^|/)(fixtures?|testdata|test-d)/")
_HELPER = re.compile(r"(^|/)(support|helpers?|mocks?)/|(^|/)(_[^/]*|setup\.\w+)$")


def customary(path: str, folder: str) -> Role:
    """`folder` is that of the package under test."""
    inside = path.removeprefix(f"{folder}/")
    if _SETTINGS.search(path) or re.fullmatch(r"[^/]+\.config\.[cm]?[jt]s", inside):
        return Role.SUPPORT
    named, among = _NAMED_AS_TEST.search(inside), _AMONG_TESTS.search(inside)
    if not (named or among):
        return Role.SOURCE
    runs = _CODE.search(path) and not _DATA.search(inside) and (named or not _HELPER.search(inside))
    return Role.TEST if runs else Role.SUPPORT
