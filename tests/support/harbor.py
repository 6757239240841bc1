"""Runs an exported task in the steps that Harbor takes, with nothing but Docker."""

import subprocess
import tomllib
from pathlib import Path


def inside(image, script, *folders):
    mounts = (f"--volume={Path(here).absolute()}:{there}" for here, there in folders)
    command = ["docker", "run", "--rm", "--network=none", *mounts, image, "bash", "-c", script]
    return subprocess.run(command, capture_output=True, errors="replace", check=True).stdout


class HarborTask:
    def __init__(self, out):
        (self.folder,) = Path(out).iterdir()
        self.settings = tomllib.loads((self.folder / "task.toml").read_text())
        self.image = self.settings["environment"]["docker_image"]

    def reward(self, work):
        take, own = self.settings["verifier"]["collect"][0], self.folder / "tests/Dockerfile"
        agent = f"mkdir -p /logs/artifacts /logs/verifier\n{work}\n{take['command']}"
        inside(self.image, agent, (self.folder / "solution", "/solution"), ("logs", "/logs"))
        verifier = own.read_text().split()[1] if own.exists() else self.image
        inside(verifier, "/tests/test.sh", (self.folder / "tests", "/tests"), ("logs", "/logs"))
        return int(Path("logs/verifier/reward.txt").read_text())
