"""Names that a Mac's disk takes for one. The disk here may well tell them apart."""

import io
import os
import tarfile
import unicodedata

import pytest

from outcome_bench.base import spelling
from outcome_bench.base.seals import holds, seal
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.history.workspace import with_files, workspace
from outcome_bench.memory.plugins import archives
from outcome_bench.sandbox.kinds import started
from outcome_bench.sandbox.protocol import SandboxSpec

NAMES = [
    "README",
    "readme",
    "Docs/a",
    "docs/a",
    "docs/A",
    "caf\u00e9",
    "cafe\u0301",
    "Lib",
    "lib/x",
]


@pytest.fixture(autouse=True)
def on_a_mac(monkeypatch):
    monkeypatch.setattr(spelling, "_folds", lambda _: True)


@pytest.fixture
def checkout(history):
    """Made through the index, which no disk's rules apply to."""
    for setting in ("ignoreCase", "precomposeUnicode"):
        history.git("config", f"core.{setting}", "false")
    for name in [*NAMES, os.fsdecode(b"latin\xe9")]:
        blob = history.git("hash-object", "-w", "--stdin", stdin=ascii(name))
        history.git("update-index", "--add", "--cacheinfo", f"100755,{blob},{name}")
    history.git("commit", "-qm", "Add twins")
    head = history.git("rev-parse", "HEAD")
    with Repository.open(locate(history.path), [head]) as repository:
        base = workspace(repository, head, full_history=True)
    return with_files(base, {"DOCS/a": "added"})


def fits_a_mac(folder):
    paths = [str(path.relative_to(folder)).encode().decode() for path in folder.rglob("*")]
    return len({unicodedata.normalize("NFD", path).lower() for path in paths}) == len(paths)


def test_a_checkout_holds_every_file_under_a_name_of_its_own(checkout):
    assert fits_a_mac(checkout)
    assert all(spelling.has(checkout, name) for name in NAMES)
    assert not spelling.has(checkout, "Readme")


def test_a_container_gets_the_true_names(checkout, engine):
    with started("docker", 1, 60) as boxes, boxes.open(SandboxSpec(workspace=checkout)) as box:
        script = 'git status --short; git config core.ignoreCase; cat "$@" DOCS/a'
        said = box.run(["sh", "-c", script, "sh", *NAMES], {}, 60, 10_000).text
    assert said == "false\n" + "".join(map(ascii, NAMES)) + "added"


def test_a_plugins_state_goes_back_as_it_came(tmp_path):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in NAMES:
            member = tarfile.TarInfo(name)
            member.size = len(ascii(name))
            archive.addfile(member, io.BytesIO(ascii(name).encode()))
    archives.unpack(data.getvalue(), state := tmp_path / "state")
    assert fits_a_mac(state)
    back = {name: path.read_text() for name, path in archives.files_below(state, "/s").items()}
    assert back == {f"/s/{name}": ascii(name) for name in NAMES}


def test_a_look_in_finder_does_not_damage_a_state(tmp_path):
    (state := tmp_path / "state").mkdir()
    (state / "notes").write_text("kept")
    seal(state)
    (state / ".DS_Store").write_text("view")
    assert holds(state)
    assert [path.name for path in state.iterdir()] == ["notes"]
