"""add.py JSON: adds packages to the virtual environment that install.py made, which lies beside it."""

import json
import os
import sys
from pathlib import Path

from install import AS_PIP, Installer  # type: ignore[import-not-found]

if __name__ == "__main__":
    plan = json.loads(Path(__file__).with_name("plan.json").read_text())
    os.environ.update({uv: os.environ[pip] for pip, uv in AS_PIP.items() if os.getenv(pip)})
    os.environ.update(
        UV_INDEX_STRATEGY="unsafe-best-match", UV_HTTP_TIMEOUT="180", UV_NO_CONFIG="1"
    )
    Installer(plan | {"wanted": []} | json.loads(sys.argv[1])).install()
