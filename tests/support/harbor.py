"""Runs an exported task in the steps that Harbor takes, with nothing but Docker."""

import shutil
import subprocess
import tomllib
from pathlib import Path


def docker(*words):
    done = subprocess.run(["docker", *words], capture_output=True, errors="replace", check=True)
    return done.stdout


def inside(image, script, given=(), taken=()):
    """Each folder that is `given` goes to the root, and each that is `taken` comes from there."""
    container = docker("create", "--network=none", image, "bash", "-c", script).strip()
    try:
        for folder in given:
            docker("cp", folder, f"{container}:/")
        said = docker("start", "--attach", container)
        for name in taken:
            docker("cp", f"{container}:/{name}", ".")
        return said
    finally:
        docker("rm", "--force", "--volumes", container)


class HarborTask:
    def __init__(self, out):
        (self.folder,) = Path(out).iterdir()
        self.settings = tomllib.loads((self.folder / "task.toml").read_text())
        self.image = self.settings["environment"]["docker_image"]

    def reward(self, work):
        take, own = self.settings["verifier"]["collect"][0], self.folder / "tests/Dockerfile"
        shutil.rmtree("logs", ignore_errors=True)
        agent = f"mkdir -p /logs/artifacts /logs/verifier\n{work}\n{take['command']}"
        inside(self.image, agent, [self.folder / "solution"], ["logs"])
        verifier = own.read_text().split()[1] if own.exists() else self.image
        inside(verifier, "/tests/test.sh", [self.folder / "tests", "logs"], ["logs"])
        return int(Path("logs/verifier/reward.txt").read_text())
