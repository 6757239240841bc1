import pytest

from outcome_bench.base.seals import holds, seal, stamp
from outcome_bench.errors import Fault
from outcome_bench.sandbox import mounts
from outcome_bench.sandbox.protocol import FileRefused, SandboxSpec
from tests.support.engines import volumes

PATCH = b"--- a/README\n+++ b/README\n@@ -1 +1 @@\n-A project.\n+Patched.\n"


@pytest.fixture
def spec(history):
    return SandboxSpec(workspace=history.path, writable=True)


def sh(box, script):
    output = box.run(["sh", "-ec", script], {}, 30, 10_000)
    assert output.status == 0, output.text
    return output.text


def test_edits_reach_neither_the_cached_workspace_nor_another_trial(in_docker, spec):
    seal(spec.workspace)
    before = stamp(spec.workspace)
    with in_docker.open(spec) as one, in_docker.open(spec) as beside:
        one.put("new", b"x")
        sh(one, "echo more >> README; rm -rf .git")
        assert sh(beside, "git status --porcelain") == ""
    with in_docker.open(spec) as later:
        assert sh(later, "git status --porcelain; cat README") == "A project.\n"
    assert holds(spec.workspace)
    assert stamp(spec.workspace) == before


def test_git_can_apply_and_commit_in_a_copy(in_docker, spec):
    with in_docker.open(spec) as box:
        box.put("fix.patch", PATCH)
        sh(box, "git apply --index fix.patch; git commit -qm Fix")
        assert sh(box, "git log --format='%s by %an'") == "Fix by Agent\nStart by Test\n"
        assert sh(box, 'find . ! -user "$(id -u)"') == ""


def test_a_copy_keeps_links_and_programs(in_docker, spec, history):
    history.write({"check": "#!/bin/sh\necho passed\n"})
    (history.path / "check").chmod(0o755)
    (history.path / "dangling").symlink_to("nowhere")
    history.commit("Add a check")
    with in_docker.open(spec) as box:
        assert sh(box, "./check; readlink dangling; git status -s") == "passed\nnowhere\n"


def test_a_copy_leaves_nothing_behind_even_after_a_failure(in_docker, spec, engine):
    def fail():
        with in_docker.open(spec) as box:
            mounted = engine.api.inspect_container(box.id)["Mounts"]
            (copy,) = (each["Name"] for each in mounted if each["Destination"] == mounts.WORKSPACE)
            assert copy in volumes(engine)
            sh(box, "mkdir shut; touch shut/file; chmod 0 shut")
            raise KeyError(copy)

    with pytest.raises(KeyError) as raised:
        fail()
    assert raised.value.args[0] not in volumes(engine)


def test_a_workspace_that_is_gone_is_a_fault(in_docker, spec, tmp_path):
    with (
        pytest.raises(Fault, match="gone"),
        in_docker.open(spec.replace(workspace=tmp_path / "gone")),
    ):
        pass


def test_a_copy_that_is_not_whole_is_a_fault(in_docker, spec):
    (spec.workspace / "README").chmod(0o600)
    with pytest.raises(Fault, match=r"cannot copy .*README"), in_docker.open(spec):
        pass


def test_a_container_cannot_write_to_the_original(in_docker, spec):
    spec.workspace.chmod(0o777)
    with in_docker.open(spec) as box, pytest.raises(FileRefused, match="Read-only"):
        box.put(f"{mounts.ORIGINAL}/new", b"x")


def test_edits_have_limited_room_beyond_what_the_workspace_takes(in_docker, spec, monkeypatch):
    monkeypatch.setattr(mounts, "ROOM_FOR_EDITS", 2_000_000)
    (spec.workspace / "large").write_bytes(b"x" * 5_000_000)
    with in_docker.open(spec) as box:
        box.put("fits", bytes(1_900_000))
        with pytest.raises(FileRefused, match="No space left"):
            box.put("too much", bytes(1_900_000))
