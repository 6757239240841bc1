"""The real command line, but after each trial the same agent does the same task in a bare container.

That one has no gateway, no limits and no record. The last line has the seconds of both sides. A trial's
are all that passes between two such containers, so they include its score and its line of the journal.
The first of each side is a warm-up.
"""

import json
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import docker

from outcome_bench.agents.external import launch
from outcome_bench.agents.external.program import HOME, at_home
from outcome_bench.agents.external.prompt import prompt
from outcome_bench.cli import app
from outcome_bench.models.meter import Account
from outcome_bench.runner.executors import local
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.result import Result
from outcome_bench.runner.trial import TrialServices, run_trial

PROVIDER = sys.argv.pop(1)
PORT = 18080
START = f"""cp -r /given/tmp /; mkdir -p {HOME}
socat -b 262144 TCP-LISTEN:{PORT},bind=127.0.0.1,fork,nodelay UNIX-CONNECT:/run/provider.sock &
until grep -q :{PORT:04X} /proc/net/tcp; do :; done
exec "$@" < /given/stdin"""
client = docker.from_env()
spans: list[tuple[float, float]] = []


def by_hand(trial: Trial, services: TrialServices) -> None:
    program, model = trial.setup.agent.program, trial.setup.model
    place = trial.setup.workplace(trial.sandbox)
    assert program
    assert place
    started = launch.Launch.of(program)
    if addition := program.features.get(program.protocol_for(model) or "chat"):
        started = started.plus(addition)
    started = started.filled(
        {
            "url": f"http://127.0.0.1:{PORT}",
            "token": "sk-of-the-benchmark",
            "model": model.name.partition("/")[2],
            "prompt": prompt(trial.brief, at_home(program.answer.ask)),
            "home": HOME,
            "call_tokens": str(model.max_output_tokens),
        }
    )
    # Beside the socket, which is in a folder that the engine can mount.
    with tempfile.TemporaryDirectory(dir=Path(PROVIDER).parent) as given:
        Path(given).chmod(0o755)
        Path(given, "tmp").mkdir()
        for path, text in (started.files | {"/stdin": started.stdin}).items():
            file = Path(given + launch.path_of(path))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        client.containers.run(  # It raises if the agent fails.
            services.sandboxes.image(place),
            ["bash", "-c", START, "bash", *started.command],
            environment=started.env | {"HOME": HOME},
            user="65534:65534",
            working_dir="/repo",
            network_mode="none",
            tmpfs={"/tmp": "exec"},
            volumes=[
                f"{place.workspace}:/repo:ro",
                f"{given}:/given:ro",
                f"{PROVIDER}:/run/provider.sock",
            ],
            remove=True,
        )


def both(trial: Trial, services: TrialServices, account: Account) -> Result:
    result = run_trial(trial, services, account)
    began = time.perf_counter()
    by_hand(trial, services)
    spans.append((began, time.perf_counter()))
    return result


local.run_trial = both  # type: ignore[attr-defined, assignment]
try:
    app.main()
finally:
    ours = [began - ended for (_, ended), (began, _) in pairwise(spans)]
    print(json.dumps([ours, [ended - began for began, ended in spans[1:]]]))
