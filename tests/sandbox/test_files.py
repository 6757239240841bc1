import os
import random

import pytest

from outcome_bench.errors import Fault
from outcome_bench.sandbox.kinds import started
from outcome_bench.sandbox.protocol import FileRefused, SandboxSpec, TooLarge
from tests.support.relay import Relay


@pytest.fixture
def box(in_docker, history):
    with in_docker.open(SandboxSpec(workspace=history.path, writable=True)) as opened:
        yield opened


def sh(box, script):
    output = box.run(["sh", "-ec", script], {}, 30, 10_000)
    assert output.status == 0, output.text
    return output.text


def test_bytes_of_any_kind_and_size_come_back_as_they_were_put(box):
    large = random.Random(0).randbytes(20_000_001)
    for data in (large, bytes(range(256)), b"a\r\n\n\n", b"\x04", b""):
        box.put("new/deep/file", data)
        assert int(sh(box, "wc -c < new/deep/file")) == len(data)
        assert box.get("new/deep/file", len(data)) == data


def test_a_name_is_taken_as_it_is(box):
    names = ["-", "--help/-n", "a b/'c\"", "$(true);*", "line\n/break\n", "é\\t: x"]
    for name in names:
        box.put(name, name.encode())
    assert [box.get(name, 100) for name in names] == [name.encode() for name in names]
    assert set(sh(box, "git ls-files -z --others").split("\0")[:-1]) == set(names)


def test_a_file_past_the_limit_is_neither_cut_nor_taken_for_absent(box):
    sh(box, "printf 12345 > five; truncate -s 100G vast")
    assert box.get("five", 5) == b"12345"
    for name, limit in (("five", 4), ("five", 0), ("vast", 1000)):
        with pytest.raises(TooLarge, match=f"{name} is larger than {limit:,} bytes"):
            box.get(name, limit)


def test_only_a_regular_file_is_read_or_overwritten(box):
    sh(box, "mkdir folder; mkfifo pipe; ln -s nowhere dangling; ln -s loop loop; ln -s README link")
    for name in ("missing", "folder", "pipe", "dangling", "loop", "README/below", ""):
        assert box.get(name, 100) is None
    assert box.get("link", 100) == b"A project.\n"
    for name in ("folder", "pipe", ""):
        with pytest.raises(FileRefused, match="not a regular file"):
            box.put(name, b"x")


def test_a_refused_file_says_why_and_leaves_the_sandbox_usable(box):
    with pytest.raises(FileRefused, match=r"Cannot write README/below in the sandbox: File exists"):
        box.put("README/below", bytes(5_000_000))
    with pytest.raises(FileRefused, match="null byte"):
        box.get("a\0b", 100)
    assert box.get("README", 100) == b"A project.\n"


def test_a_script_that_is_overwritten_stays_executable(box):
    sh(box, "touch script; chmod +x script")
    box.put("script", b"#!/bin/sh\necho new\n")
    assert sh(box, "./script") == "new\n"


def test_a_read_only_workspace_can_be_read_and_not_written(boxes, history):
    history.path.chmod(0o777)
    with boxes.open(SandboxSpec(workspace=history.path)) as box:
        assert (box.get("README", 100), box.get("missing", 100)) == (b"A project.\n", None)
        with pytest.raises(TooLarge):
            box.get("README", 5)
        with pytest.raises(FileRefused, match=r"(?i)read-only"):
            box.put("new", b"x")
    assert not (history.path / "new").exists()


def test_a_container_takes_files_under_tmp_as_the_agents_own(in_docker, history):
    with in_docker.open(SandboxSpec(workspace=history.path)) as box:
        box.put("/tmp/home/settings", b"one")
        sh(box, "printf two >> /tmp/home/settings; touch /tmp/home/shut; chmod 0 /tmp/home/shut")
        assert box.get("/tmp/home/settings", 100) == b"onetwo"
        with pytest.raises(FileRefused, match="Permission denied"):
            box.get("/tmp/home/shut", 100)
        with pytest.raises(FileRefused, match="Read-only"):
            box.put("/new", b"x")


def test_a_vanished_container_is_a_fault_and_no_absent_file(in_docker, engine, history):
    with in_docker.open(SandboxSpec(workspace=history.path)) as box:
        engine.api.kill(box.id)
        with pytest.raises(Fault):
            box.get("missing", 100)
        with pytest.raises(Fault):
            box.put("/tmp/file", b"x")


def test_a_connection_that_breaks_is_a_fault_and_no_shorter_file(engine, history, monkeypatch):
    def cut(data):
        if b"last words" in data:
            relay.cut()
        return data

    with Relay(engine) as relay:
        monkeypatch.setenv("DOCKER_HOST", relay.address)
        with (
            started("docker", 1, 60) as boxes,
            boxes.open(SandboxSpec(workspace=history.path)) as box,
        ):
            relay.change = cut
            with pytest.raises(Fault):
                box.put("/tmp/file", b"last words")


def test_on_the_host_no_path_or_link_leads_out_of_the_workspace(on_host, history, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("mine")
    links = {"folder": outside, "file": outside / "file", "new": outside / "new", "loop": "loop"}
    for name, target in links.items():
        (history.path / name).symlink_to(target)
    with on_host.open(SandboxSpec(workspace=history.path)) as box:
        upward = os.path.relpath(outside / "file", sh(box, "pwd").strip())
        ways = [str(outside / "file"), upward, "file", "new", "folder/a/b", "loop/../folder/file"]
        for path in ways:
            with pytest.raises(FileRefused):
                box.get(path, 100)
