"""Takes the place of the launcher in Cortex's plugin, which installs packages over the network."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    programs, module = Path(os.environ["CORTEX_PROGRAMS"]), sys.argv[1].rpartition(".")[2]
    os.environ.setdefault("CORTEX_RUNTIME", "")
    if module == "mcp_server":
        os.execv(programs / "hypermnesia-mcp", ["hypermnesia-mcp"])
    # That sweep is due every six hours, and a new container would take it for due in each trial.
    elif module != "consolidate_background":
        os.execv(programs / "hypermnesia-mcp-hook", ["hypermnesia-mcp-hook", module])
