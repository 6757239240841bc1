import logging
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from outcome_bench.base.record import validated
from outcome_bench.errors import BenchError, InputError
from outcome_bench.sandbox import images
from outcome_bench.sandbox.docker import docker_sandboxes
from outcome_bench.sandbox.host import HostSandboxes
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import SandboxSpec

# What the agents stand on too, so that a machine installs Node.js and Python above it only once.
BASE = Packages(apt=["socat", "procps"])


@pytest.fixture
def boxes(engine):
    with docker_sandboxes(2, 120) as opened:
        yield opened


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "work").mkdir()
    return lambda *layers: SandboxSpec(workspace=tmp_path / "work", layers=layers)


def said(boxes, spec, script):
    with boxes.open(spec) as box:
        return box.run(["sh", "-c", script], {}, 60, 10_000).text.split()


def fresh(**parts):
    return Packages(files={"/etc/fresh": uuid.uuid4().hex}, **parts)


def test_an_npm_program_runs_from_the_path_without_root(boxes, spec):
    wanted = spec(BASE, Packages(npm="semver@7.6.3"))
    assert said(boxes, wanted, "id -u; semver -i minor 1.2.3") == ["65534", "1.3.0"]


def test_pip_obeys_constraints_and_puts_only_the_wanted_programs_on_the_path(boxes, spec):
    layer = Packages(pip="autopep8==2.3.1", constraints="pycodestyle==2.12.0")
    script = "autopep8 --version; command -v pycodestyle pip"
    assert " ".join(said(boxes, spec(BASE, layer), script)) == (
        "autopep8 2.3.1 (pycodestyle: 2.12.0)"
    )


def test_files_and_commands_build_on_the_layers_below(boxes, spec):
    first = Packages(files={"/usr/local/bin/it's $odd": "#!/bin/sh\necho 'naïve $HOME'"})
    second = Packages(run=['"it\'s \\$odd" > "$INSTALL/said"'])
    assert said(boxes, spec(first, second), f"cat {second.folder}/said") == ["naïve", "$HOME"]


def test_a_layer_is_installed_once_however_many_ask(boxes, spec, engine, caplog):
    wanted = spec(fresh())
    assert not images.built(engine, boxes.version, wanted.layers)
    with caplog.at_level(logging.INFO), ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(boxes.image, [wanted] * 3))) == 1
    assert caplog.messages == ["Installing files and commands. This happens once."]
    assert images.built(engine, boxes.version, wanted.layers)
    assert boxes.image(spec(fresh())) != boxes.image(wanted) != boxes.version


def test_registry_settings_reach_the_installation_and_stay_out_of_the_image(
    boxes, spec, engine, tmp_path, monkeypatch
):
    secret = uuid.uuid4().hex
    (tmp_path / "npmrc").write_text(f"//a.example/:_authToken={secret}\nx=${{LENT_TOKEN}}")
    (tmp_path / "pip.conf").write_text(f"[global]\nextra-index-url = https://u:{secret}@a.example")
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("LENT_TOKEN", secret)
    monkeypatch.setenv("OPENAI_API_KEY", secret)
    count = f"(env; cat $NPM_CONFIG_USERCONFIG) | grep -c {secret} > /etc/seen"
    wanted = spec(fresh(run=count))
    script = f"cat /etc/seen; env | grep {secret}; grep -rsl {secret} /etc /opt /run /root /var"
    assert said(boxes, wanted, script) == ["3"]
    image = boxes.image(wanted)
    assert secret not in str([engine.api.history(image), engine.api.inspect_image(image)])


def test_a_failed_installation_shows_its_log_and_leaves_no_image(boxes, spec, engine):
    wanted = spec(fresh(run=["seq 500; echo no such {thing} >&2; false", "true"]))
    with pytest.raises(BenchError, match=r"(?s)no such \{thing\}.*Check the names") as raised:
        boxes.image(wanted)
    assert len(str(raised.value).splitlines()) < 25
    assert not images.built(engine, boxes.version, wanted.layers)


def test_the_host_refuses_to_install(spec):
    with (
        pytest.raises(InputError, match=r"socat and procps.*--sandbox docker"),
        HostSandboxes().open(spec(BASE)),
    ):
        pass


def test_a_file_needs_an_absolute_path():
    with pytest.raises(InputError, match="'notes' must be an absolute path"):
        validated(Packages, {"files": {"notes": ""}}, "a.toml")


def test_a_spec_with_layers_survives_json(spec):
    wanted = spec(BASE, fresh(run="true"))
    assert SandboxSpec.model_validate_json(wanted.model_dump_json()) == wanted
