"""The real agents: where each is, how the model calls its tools, and what adlc says it can do."""

from __future__ import annotations

import functools
import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab import launch
from lab.launch import MODULES, Launch, Run
from lab.model import Json

BINARY = Path(os.environ["ADLC_BINARY"])
Tool = Callable[[str | Path], Json]


def tool(name: str, key: str, **others: object) -> Tool:
    """A call of the tool `name`, with its one changing argument under `key`."""
    return lambda value: {"tool": name, "args": {key: str(value), **others}}


def runner(name: str) -> Tool:
    return tool(name, "command", description="Run it")


def codex_write(path: str | Path) -> Json:
    patch = f"*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch\n"
    return {"tool": "exec", "force": True, "args": f"text(await tools.apply_patch({json.dumps(patch)}))"}


def codex_shell(command: str | Path) -> Json:
    call = json.dumps({"cmd": str(command)})
    return {"tool": "exec", "force": True, "args": f"text(await tools.exec_command({call}))"}


@functools.cache
def described() -> dict[str, Json]:
    listed = json.loads(subprocess.run([BINARY, "agents", "--json"], capture_output=True, check=True).stdout)
    return {agent["id"]: agent for agent in listed}


@dataclass(frozen=True)
class Agent:
    id: str
    launch: Callable[[Run], Launch]
    write: Tool
    """The call by which the model creates a file that holds "one"."""
    shell: Tool
    read: Tool | None = None
    """Where this or `search` is missing, the model uses the shell."""
    search: Tool | None = None
    folder: str = ""
    """Its program's folder among the npm packages. Without their install scripts, some launchers do not work."""
    ready: str = ""
    """What the terminal interface shows once it takes input."""
    dialog: tuple[str, str] | None = None
    """What it shows before that on a first start, and the key that answers it."""
    run: int = 0
    """Which of the adapter's live runs this is."""

    def path(self) -> list[Path]:
        return [*([MODULES / self.folder] if self.folder else []), *launch.PATH]

    def lacks(self, feature: str) -> str | None:
        """Why adlc says that the agent cannot do this. The tests hold it to that, either way."""
        if feature not in described()[self.id]["features"]:
            return "the agent has no means for it"
        reason: str | None = described()[self.id]["runs"][self.run]["gaps"].get(feature)
        return reason


ONE = "one\n"
CLAUDE_WRITE, CLAUDE_READ = tool("Write", "file_path", content=ONE), tool("Read", "file_path")
GEMINI_TOOLS = (
    tool("write_file", "file_path", content=ONE),
    runner("run_shell_command"),
    tool("read_file", "file_path"),
    tool("grep_search", "pattern"),
)
OPENCODE_TOOLS = (
    tool("write", "filePath", content=ONE),
    runner("bash"),
    tool("read", "filePath"),
    tool("grep", "pattern"),
)
PI_WRITE, PI_READ, GREP = tool("write", "path", content=ONE), tool("read", "path"), tool("grep", "pattern")

AGENTS: dict[str, Agent] = {
    "claude-code": Agent(
        "claude-code",
        launch.claude_code,
        CLAUDE_WRITE,
        runner("Bash"),
        CLAUDE_READ,
        folder="@anthropic-ai/claude-code-linux-x64",
    ),
    "cline": Agent(
        "cline",
        launch.cline,
        tool("editor", "path", new_text=ONE),
        lambda command: {"tool": "run_commands", "args": {"commands": [command]}},
        lambda path: {"tool": "read_files", "args": {"files": [{"path": str(path)}]}},
        lambda pattern: {"tool": "search_codebase", "args": {"queries": [pattern]}},
        "@cline/cli-linux-x64/bin",
        "What can I do",
        ("any other key to close", "x"),
    ),
    "codebuddy": Agent(
        "codebuddy",
        launch.codebuddy,
        CLAUDE_WRITE,
        runner("Bash"),
        CLAUDE_READ,
        tool("Grep", "pattern", output_mode="content"),
    ),
    "codex": Agent("codex", launch.codex, codex_write, codex_shell),
    "droid": Agent(
        "droid",
        launch.droid,
        tool("Create", "file_path", content=ONE),
        tool("Execute", "command", summary="Run it", riskLevel="low", riskLevelReason="A test"),
        CLAUDE_READ,
        tool("Grep", "pattern", output_mode="content"),
        "@factory/cli-linux-x64/bin",
    ),
    "gemini-cli": Agent("gemini-cli", launch.gemini_cli, *GEMINI_TOOLS, ready="Type your message"),
    "github-copilot": Agent(
        "github-copilot",
        launch.github_copilot,
        tool("create", "path", file_text=ONE),
        runner("bash"),
        tool("view", "path"),
        tool("grep", "pattern", output_mode="content"),
        "@github/copilot-linux-x64",
        "commands",
    ),
    "kilo": Agent("kilo", launch.kilo, *OPENCODE_TOOLS, "@kilocode/cli-linux-x64/bin", "Ask anything"),
    "kimi": Agent(
        "kimi",
        launch.kimi,
        tool("Write", "path", content=ONE),
        runner("Bash"),
        tool("Read", "path"),
        tool("Grep", "pattern", output_mode="content"),
        ready="context:",
        dialog=("Trust this folder?", "\r"),
    ),
    "mistral-vibe": Agent(
        "mistral-vibe",
        launch.mistral_vibe,
        tool("write_file", "path", content=ONE),
        tool("bash", "command"),
        tool("read_file", "path"),
    ),
    "opencode": Agent("opencode", launch.opencode, *OPENCODE_TOOLS, "opencode-linux-x64/bin", "Ask anything"),
    "opencode-2": Agent(
        "opencode",
        launch.opencode_2,
        PI_WRITE,
        tool("shell", "command"),
        PI_READ,
        GREP,
        "@opencode/cli-linux-x64/bin",
        "Ask anything",
        run=1,
    ),
    "pi": Agent("pi", launch.pi, PI_WRITE, tool("bash", "command"), PI_READ, GREP),
    "qwen-code": Agent("qwen-code", launch.qwen_code, *GEMINI_TOOLS, ready="Type your message"),
}
IDS = sorted({agent.id for agent in AGENTS.values()})
OPENCODES = ["opencode", "opencode-2"]
