"""Other images, which only a container can give."""

import io
import subprocess
import sys
import uuid

import docker
import pytest

from outcome_bench.errors import InputError
from outcome_bench.sandbox.protocol import SandboxSpec

HOST_RUN = """
import sys
from outcome_bench.sandbox.kinds import started
with started("host", 1, 60) as boxes:
    print(boxes.version, "docker" in sys.modules)
"""


@pytest.fixture
def spec(history):
    return SandboxSpec(workspace=history.path)


@pytest.fixture
def build(engine):
    """Builds an image from the shipped one and more lines, always under the same name."""
    client, name, built = docker.from_env(), f"outcome-bench-test:{uuid.uuid4().hex}", []

    def image(*lines):
        recipe = "\n".join([f"FROM {engine.image()}", f"LABEL name={name}", "USER 0", *lines])
        file = io.BytesIO(recipe.encode())
        built.append(client.images.build(fileobj=file, tag=name, network_mode="none", forcerm=True))
        return name

    yield image
    for each, _ in built:
        client.images.remove(each.id, force=True)
    client.close()


def said(box, script):
    return box.run(["sh", "-c", script], {}, 30, 10_000).text


def test_a_run_on_the_host_never_imports_docker():
    assert subprocess.check_output([sys.executable, "-c", HOST_RUN], text=True) == "host False\n"


@pytest.mark.parametrize("asked", [{"image": "other"}, {"sockets": (80,)}, {"writable": True}])
def test_the_host_refuses_what_needs_a_container(on_host, spec, asked):
    with pytest.raises(InputError, match="--sandbox docker"), on_host.open(spec.replace(**asked)):
        pass


@pytest.mark.parametrize("writable", [False, True])
def test_another_image_brings_its_programs_and_none_of_its_ways(
    in_docker, engine, spec, build, writable
):
    image = build(
        "RUN rm /etc/gitconfig && echo its own > /mark",
        "ENV HOME=/root",
        "WORKDIR /usr",
        "VOLUME /data",
        "HEALTHCHECK CMD true",
        'ENTRYPOINT ["false"]',
    )
    with in_docker.open(spec.replace(image=image, writable=writable)) as box:
        seen = said(box, "cat /mark; pwd; echo ~; git log --format=%s; id -u; ls /sys/class/net")
        assert seen.splitlines() == ["its own", "/repo", "/tmp", "Start", "65534", "lo"]
        powers = said(box, "grep -E 'CapBnd|NoNewPrivs' /proc/self/status")
        assert powers.split() == ["CapBnd:", "0" * 16, "NoNewPrivs:", "1"]
        assert "Read-only" in said(box, "touch /var/tmp/x")
        found = engine.api.inspect_container(box.id)
    assert "Health" not in found["State"]
    (volume,) = (mount["Name"] for mount in found["Mounts"] if mount["Destination"] == "/data")
    assert not engine.api.volumes({"name": volume})["Volumes"]


def test_every_trial_gets_the_same_image_though_its_name_moves(in_docker, spec, build):
    for mark in ("first", "second"):
        with in_docker.open(spec.replace(image=build(f"ENV MARK={mark}"))) as box:
            assert said(box, "echo $MARK") == "first\n"


@pytest.mark.parametrize("name", ["outcome-bench-test:absent", "No Name", ""])
def test_an_image_that_is_absent_is_refused_with_what_to_do(in_docker, spec, name):
    with pytest.raises(InputError, match=r"has no image .* `docker pull` it"):
        in_docker.open(spec.replace(image=name))


@pytest.mark.parametrize("program", ["timeout", "head"])
def test_an_image_that_lacks_a_program_is_bad_input_and_no_lost_trial(
    in_docker, spec, build, program
):
    image = build(f"RUN rm $(command -v {program})")
    with pytest.raises(InputError, match=f"cannot be a sandbox .*{program}"):
        in_docker.open(spec.replace(image=image))
