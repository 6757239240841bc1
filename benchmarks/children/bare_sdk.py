"""The floor of a container trial: start, three commands and remove, with no limits and no record."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import docker

image, workspace, file, trials, jobs = sys.argv[1:]
client = docker.from_env()


def trial(_: int) -> None:
    container = client.containers.run(
        image, ["sleep", "600"], detach=True, network_mode="none", volumes=[f"{workspace}:/repo:ro"]
    )
    try:
        for _ in range(3):
            assert container.exec_run(["git", "cat-file", "blob", f"HEAD:{file}"]).exit_code == 0
    finally:
        container.remove(force=True)


started = time.perf_counter()
with ThreadPoolExecutor(int(jobs)) as pool:
    list(pool.map(trial, range(int(trials))))
print(time.perf_counter() - started)
