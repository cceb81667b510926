"""Runs a real agent once against the scripted model, and reports what the model was sent.

Agents call out by default. Here they get an empty environment, a scratch home and loopback only.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from lab.agents import AGENTS
from lab.launch import Run
from lab.model import Json, Model, tools_of
from lab.terminal import Terminal

TIMEOUT = 180
# Headless, these send `/name` to the model as plain text.
TERMINAL_ONLY = {"gemini-cli", "github-copilot", "kimi", "opencode-2"}


def texts(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from texts(child)


@dataclass(frozen=True)
class Record:
    output: str
    requests: list[Json]

    def turns(self) -> list[str]:
        """The text of each request of the conversation. Side requests, as for a title, offer no tools."""
        return ["\n".join(texts(request)) for request in self.requests if tools_of(request)]

    def sent(self) -> str:
        """The last turn, which holds all the history."""
        turns = self.turns()
        assert turns, f"the model was never asked:\n{self.output[-3000:]}"
        return turns[-1]


@dataclass
class Session:
    agent: str
    project: Path
    home: Path
    path: list[Path]
    """Folders to put first on the agent's PATH."""
    calls: Sequence[Json] = ()
    subfolder: str = "."
    resume: bool = False
    env: dict[str, str] = field(default_factory=dict)
    model_id: str = "lab"
    """opencode chooses its tools by the model's name."""
    argv: list[str] = field(default_factory=list)
    without: Sequence[str] = ()
    """Flags and variables of the usual launch to leave out."""
    model: Model = field(init=False)

    def search_path(self) -> str:
        return ":".join(map(str, [*self.path, *AGENTS[self.agent].path()]))

    def ask(self, prompt: str) -> Record:
        """Run the agent headless."""
        with tempfile.TemporaryFile("w+") as log:
            with self.started(prompt, subprocess.DEVNULL, log, "dumb") as child:
                child.wait(TIMEOUT)
            log.seek(0)
            return Record(log.read(), self.model.requests)

    def call(self, name: str, argument: str) -> Record:
        """Call a skill or a command as the agent's users do."""
        line = {"codex": "$", "kimi": "/skill:"}.get(self.agent, "/") + f"{name} {argument}"
        if self.agent in TERMINAL_ONLY:
            return self.type(line, lambda record: len(record.turns()) > len(self.calls))
        return self.ask(line)

    def run(self, *argv: str | Path) -> Record:
        """Run a program that is to start the agent itself, in the environment that the agent needs."""
        self.argv = [str(word) for word in argv]
        return self.ask("")

    def type(self, lines: str, done: Callable[[Record], bool], quit_with: str | None = None, linger: int = 0) -> Record:
        """Type each line into the terminal interface, and wait until `done`."""
        with contextlib.closing(Terminal()) as terminal:
            with self.started(None, terminal.theirs, terminal.theirs, "xterm-256color") as child:
                if dialog := AGENTS[self.agent].dialog:
                    terminal.wait(20, lambda: dialog[0] in terminal.screen())
                    terminal.wait(1)
                    os.write(terminal.ours, dialog[1].encode())
                terminal.wait(TIMEOUT, lambda: AGENTS[self.agent].ready in terminal.screen())
                # Skills are still being loaded when the input line first shows.
                terminal.wait(5)
                for line in lines.splitlines():
                    terminal.submit(line)
                    terminal.wait(3 if "\n" in lines else 0)
                terminal.wait(TIMEOUT / 2, lambda: done(Record("", self.model.requests)))
                terminal.wait(linger)
                if quit_with:
                    terminal.wait(3)
                    terminal.submit(quit_with)
                    terminal.wait(TIMEOUT / 2, lambda: child.poll() is not None)
            return Record(terminal.screen(), self.model.requests)

    @contextlib.contextmanager
    def started(
        self, prompt: str | None, stdin: int, output: int | IO[str], term: str
    ) -> Iterator[subprocess.Popen[bytes]]:
        if [name for _, name in socket.if_nameindex() if name != "lo" and is_routed(name)]:
            raise RuntimeError("agents may only start with loopback alone: use tests/live/run")
        self.model = Model(list(self.calls), "scripted answer")
        launch = AGENTS[self.agent].launch(
            Run(self.project, self.home, self.model.url, prompt, self.resume, self.model_id)
        )
        env = {"HOME": str(self.home), "PATH": self.search_path(), "LANG": "C.UTF-8", "TERM": term}
        env |= {"SHELL": "/bin/bash", "DO_NOT_TRACK": "1", **launch.env, **self.env}
        env = {name: value for name, value in env.items() if name not in self.without}
        cwd = self.project / self.subfolder
        child = subprocess.Popen(
            self.argv or [word for word in launch.argv if word not in self.without],
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            self.model.shutdown()
            self.model.server_close()


def is_routed(interface: str) -> bool:
    """A new network namespace may list tunnel devices, which are down and have no route."""
    routes = Path("/proc/net/route").read_text() + Path("/proc/net/ipv6_route").read_text()
    return interface in routes.split()
