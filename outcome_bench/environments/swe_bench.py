"""A SWE-bench instance: its own image and script run the tests, and its own code reads the log."""

import json
import shlex
from collections.abc import Sequence

from pydantic import JsonValue

from outcome_bench.base.files import scratch
from outcome_bench.base.text import decode
from outcome_bench.environments import reports
from outcome_bench.environments.own import Command
from outcome_bench.environments.programs import program
from outcome_bench.environments.protocol import REPORT, Environment, Role, Runner
from outcome_bench.errors import InputError
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.sandbox.packages import PYTHON, Packages
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec

TESTBED = "/testbed"
"""Where SWE-bench has a checkout."""

_BUILT = "/opt/built.tar"
_CONDA = "/opt/miniconda3/envs/testbed/bin"
_READING_SECONDS, _MAX_RESULT_BYTES = 300, 64 << 20
# The image's own checkout goes, since its .git may hold the fix. What a build left in it stays.
_WITHOUT_CHECKOUT = Packages(
    name="a SWE-bench image as a sandbox",
    run=(
        f"""cd -P {TESTBED}
git config --global safe.directory "$PWD"
git ls-files -z --others | tar --null -T - -cf {_BUILT}
checkout=$PWD; cd /
rm -rf "$checkout" {TESTBED}
mkdir -p {WORKSPACE}
ln -s {WORKSPACE} {TESTBED}
chmod a+rx /root""",
    ),
)
_ON_START = f"""tar -xf {_BUILT} --no-same-owner
tar -tf {_BUILT} | sed 's,^,/,' >> .git/info/exclude"""
_GRADING = Packages(
    name="SWE-bench's readers of logs",
    files={"/opt/swe_bench_log.py": program("swe_bench_log.py")},
    run=(
        "python3 -m venv /opt/swe-bench",
        "/opt/swe-bench/bin/pip install --quiet --no-cache-dir --no-deps swebench==5.0.2 unidiff",
    ),
)


class SweBench(Runner):
    name: str = "swe-bench"
    image: str
    path: str
    """The image's PATH."""
    eval_script: str
    instance: dict[str, JsonValue]
    """The fields that grading needs."""
    of_the_fix: tuple[str, ...]
    of_the_tests: tuple[str, ...]

    @property
    def by_hand(self) -> str:
        return ""

    @property
    def litter(self) -> tuple[str, ...]:
        return "__pycache__/", ".pytest_cache/", "node_modules"

    @property
    def environment(self) -> Environment:
        return Environment(
            image=self.image,
            layers=(_WITHOUT_CHECKOUT,),
            env={"PATH": f"{_CONDA}:{self.path}"},
            on_start=_ON_START,
        )

    def customary_role(self, path: str) -> Role:
        if path in self.of_the_fix:
            return Role.SOURCE
        return Role.SUPPORT if path in self.of_the_tests else Command(test="").role(path)

    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        return (
            f"printf %s {shlex.quote(self.eval_script)} > /tmp/eval.sh\n"
            f"bash /tmp/eval.sh > /tmp/eval.log 2>&1\n"
            f"mv /tmp/eval.log {REPORT}; tail -n 30 {REPORT}"
        )

    def plant(self, file: str, word: str) -> None:
        return None

    def results(self, report: bytes, boxes: Sandboxes) -> reports.Results:
        with scratch("log") as folder:
            (folder / "instance").write_text(json.dumps(self.instance))
            (folder / "log").write_bytes(decode(report).encode())
            for path in (folder, *folder.iterdir()):
                path.chmod(0o755)
            with boxes.open(SandboxSpec(workspace=folder, layers=(PYTHON, _GRADING))) as box:
                command = ["/opt/swe-bench/bin/python", "/opt/swe_bench_log.py", "instance", "log"]
                read = box.run(command, {}, _READING_SECONDS, _MAX_RESULT_BYTES)
        if read.status:
            why = read.text.strip().rpartition("\n")[2]
            raise InputError(f"The log of {self.instance['instance_id']} cannot be read: {why}.")
        return reports.read(read.text.encode())
