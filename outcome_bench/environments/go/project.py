"""Infers a Go project from its go.mod, go.sum and go.work, or else from its imports."""

from collections.abc import Sequence

from outcome_bench.environments.go.environment import environment_of
from outcome_bench.environments.go.layout import Layout, layout_of
from outcome_bench.environments.go.runner import GoTest
from outcome_bench.environments.protocol import Project
from outcome_bench.environments.tree import Tree


def go(tree: Tree, changed: Sequence[str]) -> Project | None:
    if not (layout := layout_of(tree, changed)):
        return None
    return Project(
        environment_of(tree, layout, changes_manifest=layout.main.path in changed),
        GoTest(
            folder=layout.main.folder,
            borrowed=_borrowed(layout),
            made_up=layout.imports is not None,
        ),
        lambda: dict.fromkeys(_imported(tree, layout, changed)),
    )


def _imported(tree: Tree, layout: Layout, changed: Sequence[str]) -> list[str]:
    """The modules that the changed code imports. go.mod does not say which are for tests alone."""
    paths = (path for path in changed if path.endswith(".go") and not path.endswith("_test.go"))
    code = "".join(map(tree.text, paths))
    required = (each.words for manifest in layout.modules for each in manifest.all("require"))
    named = [*required, *((path,) for path in layout.imports or ())]
    return [" ".join(words) for words in named if f'"{words[0]}' in code]


def _borrowed(layout: Layout) -> tuple[str, ...]:
    """A module is another's if its host or its owner differs."""
    owner = layout.main.module.split("/")[:2]
    borrowed = (
        folder
        for manifest in layout.manifests
        for module, folder in manifest.replaced.items()
        if "." in module.split("/")[0]
        and module.split("/")[: len(owner)] != owner
        and not f"{layout.main.folder}/".startswith(f"{folder}/")
    )
    return tuple(sorted(borrowed))
