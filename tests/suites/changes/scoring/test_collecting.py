"""What is taken out of an agent's checkout, and what is left behind."""

import pytest

from outcome_bench.environments.python.runner import Pytest
from outcome_bench.sandbox import kinds
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.scoring import collecting

LITTERING = r"""set -e
noise() { mkdir -p "$(dirname "$2")"; head -c "$1" /dev/urandom > "$2"; }
echo 'open(HERE / "named.json")' >> shop/a.py
mkdir shop/new; echo 1 > shop/new/b.py; noise 6000000 shop/new/core
for name in real added named unwanted; do echo 1 > shop/$name.json; done
git add -f shop/added.json
noise 9 anything/pyvenv.cfg; noise 9 anything/bin/python; noise 9 web/node_modules/a/index.js
noise 6000000 tests/large.bin; noise 6000000 tests/old.bin
for n in $(seq 100); do noise 60000 deps/p$n.py; done
git init -q cloned; git -C cloned -c user.name=A -c user.email=a@a commit -q --allow-empty -m A
noise 9 shop/__pycache__/a.pyc; noise 9 shop/secret; chmod 0 shop/secret
"""


def test_leftovers_stay_behind_and_ignored_files_that_matter_do_not(engine, history):
    history.commit("Begin", {".gitignore": "*.json\n", "shop/a.py": "", "tests/old.bin": b"\0"})
    place = SandboxSpec(workspace=history.path, writable=True)
    with kinds.started("docker", 1, 600) as boxes, boxes.open(place) as box:
        assert not box.run(["sh", "-c", LITTERING], {}, 120, 10_000).status
        taken = collecting.taken_from(box, Pytest(), ["shop/real.json", "shop/absent.json"])
        box.run(["sh", "-c", "head -c 6000000 /dev/urandom > shop/a.py"], {}, 120, 10_000)
        with pytest.raises(collecting.NoPatch, match="over the limit"):
            collecting.taken_from(box, Pytest())
    assert patches.paths(taken.patch) == [
        f"shop/{name}" for name in ("a.py", "added.json", "named.json", "new/b.py", "real.json")
    ]
    assert taken.left_behind == (
        *("anything/", "cloned/", "deps/", "shop/new/core", "shop/secret", "shop/unwanted.json"),
        *("tests/large.bin", "tests/old.bin", "web/node_modules/"),
    )
