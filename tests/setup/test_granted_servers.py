"""A server with a secret has a container of its own, and so a second channel that can break."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from outcome_bench.agents.external.program import read_program
from outcome_bench.errors import Fault
from outcome_bench.records import Limits
from outcome_bench.sandbox.kinds import started
from outcome_bench.sandbox.protocol import SandboxSpec, socket_named
from outcome_bench.setup.attachments.protocol import Scene
from outcome_bench.setup.servers.listed import Grant, Listed
from outcome_bench.setup.servers.outside import offered
from tests.support.attachments import SERVER
from tests.support.engines import running, signal_channel
from tests.support.programs import bash_agent

AT = socket_named("vault")
LOOK = f"""coproc socat STDIO UNIX-CONNECT:{AT}
say() {{ echo '{{"jsonrpc": "2.0", '"$1}}" >&${{COPROC[1]}}; }}
say '"id": 1, "method": "initialize", "params": {{"protocolVersion": "2025-06-18", "capabilities": {{}}, \
"clientInfo": {{"name": "a", "version": "1"}}}}'
read -ru ${{COPROC[0]}}
say '"method": "notifications/initialized"'
say '"id": 2, "method": "tools/call", "params": {{"name": "look"}}'
read -ru ${{COPROC[0]}}; echo "$REPLY"
"""


@pytest.fixture
def in_docker(engine):
    with started("docker", 2, 600) as boxes:
        yield boxes


def test_the_agents_trial_is_lost_with_the_servers_channel(in_docker, engine):
    spec = SandboxSpec.empty().replace(layers=read_program(Path(bash_agent(""))).layers)
    meter = SimpleNamespace(in_time=lambda work: work(), limits=Limits())
    with in_docker.open(spec.replace(sockets=(AT,))) as box:
        others, scene = running(engine), Scene(box, spec, in_docker, meter)
        with offered("vault", Listed(command="a"), SERVER, Grant(), {}, AT, scene):
            assert "offline, in nowhere" in box.run(["bash", "-c", LOOK], {}, 120, 1000).text
            (servers,) = running(engine) - others
            signal_channel(engine, servers, "KILL")
            with pytest.raises(Fault, match="for a server, the channel to the container broke"):
                box.run(["bash", "-c", LOOK], {}, 120, 1000)
