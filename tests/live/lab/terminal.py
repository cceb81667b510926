"""Drives an agent's terminal interface as a person at the keyboard would."""

from __future__ import annotations

import os
import re
import select
import termios
import time
from collections.abc import Callable

ESCAPES = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)| )+")


class Terminal:
    def __init__(self) -> None:
        self.ours, self.theirs = os.openpty()
        termios.tcsetwinsize(self.theirs, (50, 160))
        self.bytes = b""

    def screen(self) -> str:
        """All that was drawn so far, without its escape sequences."""
        return ESCAPES.sub(" ", self.bytes.decode(errors="replace"))

    def wait(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not until():
            if select.select([self.ours], [], [], 0.1)[0]:
                chunk = os.read(self.ours, 65536)
                self.bytes += chunk
                if b"\x1b[6n" in chunk:  # the agent asks where the cursor is
                    os.write(self.ours, b"\x1b[1;1R")

    def submit(self, line: str) -> None:
        # Text that arrives together with its return key is taken for a paste.
        os.write(self.ours, line.encode())
        self.wait(1.5)
        os.write(self.ours, b"\r")

    def close(self) -> None:
        os.close(self.ours)
        os.close(self.theirs)
