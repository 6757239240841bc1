"""Files reach the engine only through its API, once, and leave nothing there."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docker
import pytest
from docker.types import Mount

from outcome_bench import api
from outcome_bench.corpus.history.workspace import with_files
from outcome_bench.errors import Fault
from outcome_bench.sandbox import mounts
from outcome_bench.sandbox.kinds import started
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.sandbox.volumes import Folder
from tests.support.engines import SHARED, containers, volumes

DIES_WHILE_FILLING = """
import os, sys, docker
from outcome_bench.sandbox.kinds import started
from outcome_bench.sandbox.protocol import SandboxSpec
put = docker.APIClient.put_archive
def half(api, container, at, archive):
    put(api, container, at, archive.read(512))
    os.kill(os.getpid(), 9)
docker.APIClient.put_archive = half
with started("docker", 1, 60) as boxes, boxes.open(SandboxSpec(workspace=sys.argv[1])):
    pass
"""


@pytest.fixture
def spec(history):
    return SandboxSpec(workspace=history.path)


@pytest.fixture
def sent(monkeypatch):
    """The container and the place of each archive."""
    put, found = docker.APIClient.put_archive, []

    def noted(api, container, at, archive):
        found.append((container, at))
        return put(api, container, at, archive)

    monkeypatch.setattr(docker.APIClient, "put_archive", noted)
    return found


def said(boxes, spec, script="cat README"):
    with boxes.open(spec) as box:
        return box.run(["sh", "-c", script], {}, 30, 10_000).text


@pytest.mark.skipif(not SHARED, reason="OUTCOME_BENCH_TEST_SHARED does not say that it is blind")
def test_the_engine_sees_none_of_our_files(engine, scratch_cache):
    def mount(path):
        host = {"mounts": [Mount("/seen", str(path), "bind", read_only=True)]}
        with engine.created(engine.image(), ["true"], host):
            pass

    mount(SHARED)
    for path in (scratch_cache, Path.cwd(), Path.home(), __file__):
        with pytest.raises(docker.errors.APIError, match="does not exist"):
            mount(path)


def test_trials_share_one_copy_that_ends_with_the_command(engine, spec, sent):
    before = containers(engine), volumes(engine)
    (spec.workspace / "README").chmod(0o666)
    with started("docker", 2, 60) as boxes, ThreadPoolExecutor(2) as pool:
        seen = set(pool.map(lambda _: said(boxes, spec, "touch README; cat README"), range(3)))
        assert len(sent) == len(volumes(engine) - before[1]) == 1
        (spec.workspace / "README").write_text("Mended.")
        assert said(boxes, spec.replace(writable=True)) == said(boxes, spec) == "Mended."
    assert seen == {"touch: cannot touch 'README': Read-only file system\nA project.\n"}
    assert containers(engine) <= before[0]
    assert volumes(engine) <= before[1]


def test_a_copy_has_each_name_mode_and_link_and_git_finds_it_unchanged(in_docker, spec, history):
    long = f"{'deep/' * 30}naïve"
    history.write({long: "text", "run": "#!/bin/sh\necho ran", "__pycache__/kept": ""})
    (history.path / "run").chmod(0o755)
    (history.path / "out").symlink_to("/etc")
    (history.path / "up").symlink_to("../sibling/file")
    (history.path / os.fsdecode(b"latin-\xe9")).touch()
    os.chown(history.path / "README", os.getuid() or 1000, -1)
    history.commit("Add odd files")
    script = f"git diff-files; git status -s; ./run; readlink out up; stat -c %u README; cat {long}"
    assert said(in_docker, spec, script).split() == ["ran", "/etc", "../sibling/file", "0", "text"]


@pytest.mark.parametrize("writable", [False, True])
def test_arms_with_files_of_their_own_share_a_long_history_and_no_file(
    in_docker, spec, sent, monkeypatch, writable
):
    monkeypatch.setattr(mounts, "LONG_HISTORY", 0)
    for arm in ("a", "b"):
        own = SandboxSpec(workspace=with_files(spec.workspace, {arm: ""}), writable=writable)
        seen = said(in_docker, own, "git log --format=%s; ls; mkdir .git/objects/x 2>&-; echo $?")
        assert sorted(seen.split()) == sorted(["Start", "README", arm, str(int(not writable))])
    assert [at.endswith("objects") for _, at in sent] == [False, True, False]


def test_a_pruned_copy_loses_a_trial_and_is_never_taken_for_an_empty_one(
    in_docker, engine, spec, sent
):
    before = volumes(engine)
    said(in_docker, spec)
    engine.api.remove_container(sent[0][0])
    engine.api.remove_volume(*volumes(engine) - before)
    with pytest.raises(Fault):
        said(in_docker, spec)
    assert said(in_docker, spec) == "A project.\n"


def test_copies_that_are_idle_or_of_folders_that_are_gone_make_room(
    in_docker, engine, sent, monkeypatch
):
    def use(name):
        Path(name).mkdir(exist_ok=True)
        Path(name, "README").touch()
        return in_docker.open(SandboxSpec(workspace=name))

    def kept():
        return [holder in containers(engine) for holder, _ in sent]

    with use("busy"):
        monkeypatch.setattr(
            "outcome_bench.sandbox.volumes.IDLE_BYTES", Folder.at(Path("busy")).size
        )
        for name in ("old", "recent", "gone"):
            with use(name):
                pass
        assert kept() == [True, False, True, True]
        Path("gone").rename("elsewhere")
        with use("new"):
            assert kept() == [True, False, True, False, True]


def test_a_kill_while_filling_leaves_only_what_clean_removes(in_docker, engine, spec):
    with subprocess.Popen([sys.executable, "-c", DIES_WHILE_FILLING, spec.workspace]) as killed:
        os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)  # So that none else tidies yet.
        assert len(containers(engine, killed.pid)) == len(volumes(engine, killed.pid)) == 1
        assert said(in_docker, spec, "git log --format=%s; cat README") == "Start\nA project.\n"
    assert killed.returncode == -9
    api.clean()
    assert not containers(engine, killed.pid) | volumes(engine, killed.pid)
    assert said(in_docker, spec) == "A project.\n"
