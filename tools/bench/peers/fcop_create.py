"""Prints fcop's name and the seconds of each create, given a folder, a body and a time limit."""

import json
import sys
import time
from importlib import import_module
from importlib.metadata import version


def main() -> None:
    folder, body, limit = sys.argv[1:]
    # Imported by name, so that checking this file does not need the peer installed.
    project = import_module("fcop").Project(folder)
    workspace_id = project.create_workspace()["workspace_id"]

    def create(key: str) -> float:
        started = time.perf_counter()
        project.create_task(
            workspace_id=workspace_id,
            operation_id=key,
            sender="ME",
            recipient="ME",
            subject="A timed task",
            body=body,
        )
        return time.perf_counter() - started

    create("warm")
    times: list[float] = []
    while sum(times) < float(limit):
        times.append(create(f"timed-{len(times)}"))
    print(json.dumps([f"fcop {version('fcop')}", times]))


if __name__ == "__main__":
    main()
