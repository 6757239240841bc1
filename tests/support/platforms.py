"""What only Linux has, and stand-ins for what a Mac lacks."""

import sys

import pytest

from outcome_bench.base import processes

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the test's own means need Linux")


def adopt_no_orphans(folder, monkeypatch):
    """Tethers cannot call prctl, so a daemon's parent becomes init."""
    (folder / "tether.py").write_text(
        "import runpy, sys\nsys.modules['ctypes'] = None\n"
        f"runpy.run_path({str(processes._TETHER)!r}, run_name='__main__')"
    )
    monkeypatch.setattr(processes, "_TETHER", folder / "tether.py")
