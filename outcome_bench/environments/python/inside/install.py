"""install.py PLAN: makes the virtual environment that PLAN describes, with uv.

Every byte of this file is part of an image's name: a change makes users build and validate again.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

UV = str(Path(sys.executable).with_name("uv"))
AS_PIP = {
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST": "UV_INSECURE_HOST",
    "REQUESTS_CA_BUNDLE": "SSL_CERT_FILE",
    "PIP_CERT": "SSL_CERT_FILE",
    "PIP_CLIENT_CERT": "SSL_CLIENT_CERT",
    "PIP_PROXY": "ALL_PROXY",
}
COMPILERS = "apt-get update -qq && apt-get install -qq --yes --no-install-recommends g++ make python3-dev pkg-config"  # noqa: E501
PROGRAM = """#!{python}
import sys
import {module} as module
if __name__ == "__main__":
    sys.exit(module.{function}())
"""


class Installer:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.python = f"{plan['venv']}/bin/python"
        self.complaint = ""

    def uv(self, wanted: list[str], pins: list[str], before: str | None) -> bool:
        own = [project["name"] for project in self.plan["projects"]]
        command = [UV, "pip", "install", "--python", self.python, "--compile-bytecode"]
        for flag, lines in (("requirements", wanted), ("constraints", pins), ("excludes", own)):
            Path(f"{flag}.txt").write_text("\n".join(lines))
            command += [f"--{flag}", f"{flag}.txt"]
        command += [f"--find-links={each}" for each in os.getenv("PIP_FIND_LINKS", "").split()]
        if os.getenv("PIP_NO_INDEX", "").lower() in ("1", "true", "yes", "on"):
            command.append("--no-index")
        if before:
            command.append(f"--exclude-newer={before}")
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if ended.returncode and "Failed to build" in ended.stderr and not shutil.which("g++"):
            subprocess.run(COMPILERS, shell=True, check=True)
            return self.uv(wanted, pins, before)
        self.complaint = ended.stderr
        return not ended.returncode

    def closest(self, wanted: list[str], pins: list[str]) -> bool:
        """As of the commit, unless the index gives no dates or a pin is younger."""
        return any(self.uv(wanted, pins, day) for day in dict.fromkeys([self.plan["before"], None]))

    def install(self) -> None:
        """Gives up what the project asked for step by step. Validation shows whether it matters."""
        required, wanted, pins = (self.plan[part] for part in ("required", "wanted", "pins"))
        if self.closest(required + wanted, pins):
            return
        complaint = self.complaint
        loose = [re.sub(r"(?<!=)==(?=[\d.]+(;|$))", ">=", line) for line in required]
        for needed, kept in ((required, pins), (required, []), (loose, [])):
            if self.closest(needed, kept):
                break
        else:
            sys.exit(complaint)
        if not self.closest(needed + wanted, []):
            for line in wanted:
                if not self.closest([*needed, line], kept):
                    self.closest([*needed, re.split(r"[<>=!~;@ ]", line)[0]], [])

    def link(self, project: dict[str, Any]) -> None:
        """As an editable install does. The checkout comes last on the path, so it hides nothing."""
        (site,) = Path(self.plan["venv"]).glob("lib/python*/site-packages")
        with (site / "checkout.pth").open("a") as paths:
            paths.writelines(f"{Path(self.plan['checkout'], root)}\n" for root in project["roots"])
        if not project["name"]:
            return
        info = site / f"{project['name'].replace('-', '_')}.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").unlink(missing_ok=True)
        (info / "METADATA").symlink_to(project["metadata"])
        (info / "top_level.txt").write_text("".join(f"{name}\n" for name in project["modules"]))
        with (info / "entry_points.txt").open("w") as file:
            for group, entries in project["entry_points"].items():
                file.write(f"[{group}]\n")
                file.writelines(f"{name} = {target}\n" for name, target in entries.items())
        for name, target in project["entry_points"].get("console_scripts", {}).items():
            module, _, function = target.partition(":")
            program = Path(self.python).with_name(name)
            if not program.is_symlink():
                text = PROGRAM.format(python=self.python, module=module, function=function)
                program.write_text(text)
                program.chmod(0o755)


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_text())
    os.environ.update({uv: os.environ[pip] for pip, uv in AS_PIP.items() if os.getenv(pip)})
    os.environ.update(
        UV_INDEX_STRATEGY="unsafe-best-match",  # What pip does with several indexes.
        UV_HTTP_TIMEOUT="180",
        UV_COMPILE_BYTECODE_TIMEOUT="0",
        UV_PYTHON_DOWNLOADS="never",
        UV_NO_CONFIG="1",
    )
    subprocess.run([UV, "venv", "--quiet", "--python", plan["python"], plan["venv"]], check=True)
    installer = Installer(plan)
    installer.install()
    for project in plan["projects"]:
        installer.link(project)


if __name__ == "__main__":
    main()
