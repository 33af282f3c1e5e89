"""A scripted stand-in for a model, served on loopback."""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Edit:
    """Replaces a whole line of a file, with the host's own tool."""

    path: Path
    old: str
    new: str


@dataclass(frozen=True)
class Tool:
    """One of Tallybook's MCP tools."""

    name: str
    arguments: Json


@dataclass(frozen=True)
class HostTool:
    """A tool by the name and with the arguments that one host gives it."""

    name: str
    arguments: Json


@dataclass(frozen=True)
class Say:
    """Ends the turn. The script goes on only if the host asks the model again."""

    text: str


LAST_WORDS = Say("Finished.")

Call = Shell | Edit | Tool | HostTool | Say
Script = Generator[Call, str, None]
"""Yields the model's calls, and is sent all the text that the host gives back after each."""


class Model:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._finished = False
        self._failure: Exception | None = None
        self.first_request = ""
        self.calls: list[Call] = []

    def next_call(self, request: Json, heard: str) -> Call:
        """A failed assertion ends the turn, and is kept for `assert_finished` to raise."""
        if self._failure:
            return LAST_WORDS
        try:
            # A host may go on after the last words, with news of a command in the background.
            assert not (self._finished and "Tallybook" in heard), f"sent back at the end: {heard}"
            if self.first_request:
                call = self._script.send(heard)
            else:
                self.first_request = json.dumps(request)
                call = next(self._script)
        except StopIteration:
            self._finished = True
        except Exception as failure:  # noqa: BLE001
            self._failure = failure
        else:
            self.calls.append(call)
            return call
        return LAST_WORDS

    def assert_finished(self) -> None:
        if self._failure:
            raise self._failure
        assert self._finished, f"the host stopped after {self.calls}"


@contextmanager
def serve(answer: Callable[[Json], list[Json]]) -> Iterator[str]:
    """Answers each POST with server-sent events, at the URL that it yields."""

    def encode(event: Json) -> str:
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "count_tokens" in self.path:
                self.send_error(404)
                return
            body = "".join(map(encode, answer(request))).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
