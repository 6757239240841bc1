"""The same trials in mini-swe-agent's Docker environment, without its agent."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from minisweagent.environments.docker import DockerEnvironment

image, workspace, file, trials, jobs = sys.argv[1:]


def trial(_: int) -> None:
    options = ["--rm", "--network", "none", "--volume", f"{workspace}:/repo:ro"]
    environment = DockerEnvironment(image=image, cwd="/repo", run_args=options)
    try:
        for _ in range(3):
            done = environment.execute({"command": f"git cat-file blob HEAD:{file}"})
            assert done["returncode"] == 0
    finally:
        # Its own clean-up goes on in the background, where it would slow the next contender.
        remove = ["docker", "rm", "--force", environment.container_id]
        subprocess.run(remove, check=True, capture_output=True)
        environment.container_id = None


started = time.perf_counter()
with ThreadPoolExecutor(int(jobs)) as pool:
    list(pool.map(trial, range(int(trials))))
print(time.perf_counter() - started)
