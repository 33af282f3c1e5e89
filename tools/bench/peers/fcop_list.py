"""Times the fcop library listing every task of the project in the first argument."""

import json
import sys
import time
from importlib import import_module
from importlib.metadata import version


def main() -> None:
    # Imported by name, so that checking this file does not need the peer installed.
    workspace = import_module("fcop.workspace")
    started = time.perf_counter()
    # The call behind the `list_tasks` tool of fcop-mcp.
    tasks = workspace.list_envelopes(sys.argv[1], "TASK")["items"]
    seconds = time.perf_counter() - started
    print(json.dumps({"version": version("fcop"), "tasks": len(tasks), "seconds": seconds}))


if __name__ == "__main__":
    main()
