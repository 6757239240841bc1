"""The layers of a Go project's image: the language, our programs, and the project's modules."""

import functools
import re

from outcome_bench.base.record import Record
from outcome_bench.environments.go.layout import UNSEEN, Layout
from outcome_bench.environments.parsing import within
from outcome_bench.environments.programs import FOLDER, program
from outcome_bench.environments.protocol import Environment
from outcome_bench.environments.tree import Tree
from outcome_bench.sandbox.packages import Packages

RUNNER = "/opt/go/runner"

_IN_DEBIAN = (1, 24, 4)
"""Go builds older code as its own version did, so all that can share this one."""
_PROJECT = "/opt/go/project"
_NEED_C = ("github.com/mattn/go-sqlite3",)
# Go must be able to write to its cache. Without a recent trim.txt, it would drop old entries.
_ON_START = (
    "cp -rs /opt/go/cache /tmp/go-cache; cd /tmp/go-cache; rm -f trim.txt; date +%s > trim.txt"
)
_C = Packages(
    name="a C compiler for Go",
    apt=("gcc", "libc6-dev"),
    run=(
        "sed -i 's/^CGO_ENABLED=0/CGO_ENABLED=1\\nCC=gcc/' /opt/go/root/go.env",
        "GOCACHE=/opt/go/cache go build std",
    ),
)
_NO_WORKSPACE = Packages(name="a setting of Go", run=("echo GOWORK=off >> /opt/go/root/go.env",))


class Plan(Record):
    """What programs/modules is to install."""

    folder: str
    language: str
    """The version of Go whose behaviour the project expects."""
    direct: list[str]
    """The modules, or else the packages, that the project's own code imports."""
    required: list[str]
    """Each module that is not in the repository, with its version."""
    own: list[str]
    """Modules of which the image must hold no copy."""
    local: list[str]
    """The folders of the modules that are built from the checkout."""
    pin: bool
    """Whether to build with the image's go.mod, since the checkpoint's may name other versions."""
    tidy: bool
    """Whether go.mod is still to be filled in."""


def environment_of(tree: Tree, layout: Layout, *, changes_manifest: bool) -> Environment:
    layers = [_language(max(manifest.go for manifest in layout.manifests)), _programs()]
    plan = _plan(layout, changes_manifest)
    if _needs_c(tree, plan):
        layers.append(_C)
    vendored = within((layout.workspace or layout.main).folder, "vendor/modules.txt") in tree.paths
    # On a machine with many cores, Go would start more threads than a container may have.
    env, on_start = {"GOMAXPROCS": "4"}, f"({_ON_START})"
    if layout.is_outsider:
        layers.append(_NO_WORKSPACE)
    if vendored and not plan.tidy:
        env["GOFLAGS"] = "-vet=off -mod=vendor"
    elif plan.direct or plan.required:
        layers.append(_modules(tree, layout, plan))
    if plan.tidy:
        on_start += f"\nprintf 'module %s\\ngo 1.13\\n' {layout.main.module} > go.mod"
    return Environment(layers=tuple(layers), env=env, on_start=on_start)


def _plan(layout: Layout, changes_manifest: bool) -> Plan:
    own = {manifest.module for manifest in layout.modules} - {""}
    members = layout.workspace.used if layout.workspace else [layout.main.folder]
    replaced = {name for manifest in layout.manifests for name in manifest.replaced}
    required = [
        directive
        for manifest in layout.modules
        for directive in manifest.all("require")
        if len(directive.words) == 2 and directive.words[0] not in replaced & own
    ]
    direct = {each.words[0] for each in required if not each.is_indirect} - own
    tidy = layout.imports is not None
    return Plan(
        folder=layout.main.folder,
        language="{}.{}".format(*max(layout.main.go, (1, 20))),
        direct=sorted(layout.imports or direct),
        required=sorted({" ".join(each.words) for each in required}),
        own=sorted(own),
        local=[manifest.folder for manifest in layout.modules if manifest.folder in members],
        pin=(tidy or changes_manifest) and not layout.workspace,
        tidy=tidy,
    )


def _needs_c(tree: Tree, plan: Plan) -> bool:
    ours = (path for path in tree.paths if path.endswith((".c", ".h")) and not UNSEEN.search(path))
    beside_go = {path.rpartition("/")[0] for path in tree.paths if path.endswith(".go")}
    return any(path.rpartition("/")[0] in beside_go for path in ours) or any(
        name in plan.direct for name in _NEED_C
    )


def _modules(tree: Tree, layout: Layout, plan: Plan) -> Packages:
    texts = {manifest.path: str(manifest) for manifest in layout.manifests}
    for path in list(texts):
        sums = re.sub(r"\.mod$", "", path) + ".sum"
        if sums in tree.paths:
            texts[sums] = tree.text(sums)
    return Packages(
        name=f"the Go modules of {layout.main.module or 'the project'}",
        files={f"{_PROJECT}/files/{path}": text for path, text in texts.items()}
        | {f"{_PROJECT}/plan.json": plan.model_dump_json()},
        run=("/opt/go/modules",),
    )


def _language(wanted: tuple[int, ...]) -> Packages:
    version = "{}.{}".format(*max(wanted, _IN_DEBIAN))
    layer = Packages(
        name=f"Go {version}",
        apt=("ca-certificates",),
        files={"/opt/go/debian.sh": program("go/programs/debian.sh")},
    )
    if wanted <= _IN_DEBIAN:
        fetch = f"""/opt/go/debian.sh update
/opt/go/debian.sh download golang-{version}-go golang-{version}-src
for archive in *.deb; do dpkg-deb --extract "$archive" unpacked; done
cp -rlL unpacked/usr/lib/go-{version} /opt/go/root"""
        return layer.replace(run=(fetch, program("go/programs/settle.sh")))
    fetch = f""""$INSTALL/bin/python" /opt/go/from-conda.py 'go-nocgo {version}.*' "$PWD/conda"
mv conda/go /opt/go/root
rm -r "$INSTALL\""""
    return layer.replace(
        apt=(),
        pip=("py-rattler>=0.20,<1",),
        files=layer.files | {"/opt/go/from-conda.py": program("go/programs/from-conda.py")},
        run=(fetch, program("go/programs/settle.sh")),
    )


@functools.cache
def _programs() -> Packages:
    names = ("modules", "runner")
    return Packages(
        name="the runner of Go's tests",
        files={
            f"/opt/go/source/{name}/{file.name}": file.read_text("utf-8")
            for name in names
            for file in sorted((FOLDER / "go/programs" / name).iterdir(), key=str)
        },
        run=tuple(
            f"GOCACHE=/opt/go/cache go build -o /opt/go/{name} /opt/go/source/{name}/*.go"
            for name in names
        ),
    )
