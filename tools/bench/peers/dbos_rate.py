"""Prints DBOS's name and its workflows a second, for the job in the variable JOB."""

import json
import multiprocessing
import os
import statistics
import time
import uuid
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from multiprocessing.synchronize import Barrier
from typing import Any

# Imported by name, so that checking this file does not need the peer installed.
dbos = import_module("dbos")
sqlalchemy = import_module("sqlalchemy")

SCHEMA = f"dbos_{uuid.uuid4().hex}"
LISTINGS = 5


@dataclass
class Job:
    url: str
    body: str
    clients: int
    most: int
    seconds: float | None
    """How long to enqueue. Without it, `most` workflows are enqueued and their listing timed."""


JOB = Job(**json.loads(os.environ["JOB"]))
URL = JOB.url.replace("postgres://", "postgresql://", 1)
SETTINGS = {} if URL.startswith("sqlite") else {"schema": SCHEMA}


def make_durable(connection: Any, _record: object) -> None:
    """The fastest setting of SQLite that survives a power cut."""
    if URL.startswith("sqlite"):
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")


def connect() -> Any:
    return dbos.DBOSClient(system_database_url=URL, dbos_system_schema=SETTINGS.get("schema"))


def enqueue(client: Any, key: str) -> None:
    client.enqueue({"workflow_name": "task", "queue_name": "inbox", "workflow_id": key}, JOB.body)


def create(number: int, ready: Barrier, rates: "multiprocessing.Queue[tuple[int, float]]") -> None:
    client = connect()
    enqueue(client, f"warm-{number}")
    ready.wait(timeout=60)
    started, made = time.perf_counter(), 0
    while made < JOB.most and time.perf_counter() - started < (JOB.seconds or 0):
        enqueue(client, f"{number}-{made}")
        made += 1
    rates.put((made, time.perf_counter() - started))


def create_rate() -> float:
    """Each client is a process, so that none waits for another's interpreter lock."""
    context = multiprocessing.get_context("fork")
    ready, rates = context.Barrier(JOB.clients), context.Queue()
    for number in range(JOB.clients):
        context.Process(target=create, args=(number, ready, rates), daemon=True).start()
    results: list[tuple[int, float]] = [rates.get(timeout=90) for _ in range(JOB.clients)]
    return sum(made for made, _ in results) / max(seconds for _, seconds in results)


def list_rate() -> float:
    """Without inputs and outputs, as a list of Tallybook's has no bodies."""
    client, times = connect(), []
    for number in range(JOB.most):
        enqueue(client, str(number))
    for _ in range(LISTINGS):
        started = time.perf_counter()
        listed = client.list_workflows(load_input=False, load_output=False)
        times.append(time.perf_counter() - started)
        if len(listed) != JOB.most:
            raise SystemExit(f"DBOS listed {len(listed)} of {JOB.most} workflows")
    return JOB.most / statistics.median(times)


def main() -> None:
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", make_durable)
    dbos.run_dbos_database_migrations(URL, **SETTINGS)
    rate = list_rate() if JOB.seconds is None else create_rate()
    print(json.dumps([f"DBOS {version('dbos')}", rate]))


if __name__ == "__main__":
    main()
