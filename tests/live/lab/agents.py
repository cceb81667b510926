"""How each real agent is started against the scripted model, and how that model calls its tools.

The trust steps that are a user's to take are taken here, in the scratch home.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab.model import Json

LAB = Path(os.environ.get("ADLC_LAB", Path.home() / ".cache/adlc-lab"))
MODULES = LAB / "node_modules"
# opencode's skill, glob and grep tools fail offline unless `rg` is on PATH; Codex ships one.
RIPGREP = MODULES / "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/codex-path"
# Packages are installed without their scripts, so some of their launchers in `.bin` do not work.
NATIVE = [
    MODULES / "@anthropic-ai/claude-code-linux-x64",
    MODULES / "@github/copilot-linux-x64",
    MODULES / "opencode-linux-x64/bin",
]
PATH = [LAB / "node/bin", *NATIVE, MODULES / ".bin", RIPGREP, Path("/usr/local/bin"), Path("/usr/bin"), Path("/bin")]


@dataclass(frozen=True)
class Run:
    project: Path
    home: Path
    url: str
    prompt: str | None
    """With no prompt, the agent opens its terminal interface."""
    resume: bool
    model_id: str = "lab"

    def seed(self, name: str, text: str) -> None:
        """Write a file of the home unless it is there already."""
        file = self.home / name
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    def words(self, *resume: str) -> list[str]:
        return [*(resume if self.resume else ()), *(() if self.prompt is None else ("-p", self.prompt))]


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]


def claude_code(run: Run) -> Launch:
    program = f"{MODULES}/@anthropic-ai/claude-code-linux-x64/claude"
    return Launch(
        [program, *run.words("--continue"), "--permission-mode", "acceptEdits", "--allowedTools=Bash,Skill,mcp__adlc"],
        {"ANTHROPIC_BASE_URL": run.url, "ANTHROPIC_API_KEY": "lab", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    )


def codex(run: Run) -> Launch:
    config = run.home / ".codex/config.toml"
    run.seed(".codex/config.toml", "")
    trust = f'\n[projects.{json.dumps(str(run.project))}]\ntrust_level = "trusted"\n'
    if trust not in config.read_text():
        config.write_text(config.read_text() + trust)
    # In the file, where a Codex that adlc starts finds them too.
    provider = f'model_providers.lab={{name="lab",base_url="{run.url}/v1",wire_api="responses"}}'
    settings = [provider, 'model_provider="lab"', "analytics.enabled=false"]
    others = [line for line in config.read_text().splitlines() if not line.startswith(("model_provider", "analytics."))]
    config.write_text("\n".join([*settings, *others, ""]))
    flags = ["--skip-git-repo-check", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"]
    return Launch(["codex", "exec", *flags, *(["resume", "--last"] if run.resume else []), run.prompt or ""], {})


def gemini_cli(run: Run) -> Launch:
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    run.seed(".gemini/settings.json", json.dumps({**settings, "model": {"name": "gemini-2.5-pro"}}))
    return Launch(
        ["gemini", "--yolo", "-m", "gemini-2.5-pro", *run.words("--resume", "latest")],
        {"GEMINI_API_KEY": "lab", "GOOGLE_GEMINI_BASE_URL": run.url, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    )


def qwen_code(run: Run) -> Launch:
    # Its memory agent would hold a second conversation with the model.
    settings = {"privacy": {"usageStatisticsEnabled": False}, "memory": {"enableManagedAutoMemory": False}}
    run.seed(".qwen/settings.json", json.dumps(settings))
    return Launch(
        ["qwen", "--yolo", "--auth-type", "openai", *run.words("--continue")],
        {"OPENAI_API_KEY": "lab", "OPENAI_BASE_URL": f"{run.url}/v1", "OPENAI_MODEL": "lab"},
    )


def github_copilot(run: Run) -> Launch:
    run.seed(".copilot/config.json", json.dumps({"trustedFolders": [str(run.project)]}))
    return Launch(
        [f"{MODULES}/@github/copilot-linux-x64/copilot", "--allow-all", *run.words("--continue")],
        {"COPILOT_PROVIDER_BASE_URL": f"{run.url}/v1", "COPILOT_MODEL": "lab", "COPILOT_OFFLINE": "true"},
    )


def opencode(run: Run) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{run.url}/v1", "apiKey": "lab"},
        "models": {run.model_id: {"tool_call": True, "limit": {"context": 500_000, "output": 8000}}},
    }
    config = {"provider": {"lab": provider}, "model": f"lab/{run.model_id}", "autoupdate": False}
    argv = [f"{MODULES}/opencode-linux-x64/bin/opencode"]
    if run.prompt is not None:
        command, _, words = run.prompt[1:].partition(" ")
        argv += ["run", *(["--continue"] if run.resume else [])]
        argv += ["--command", command, words] if run.prompt.startswith("/") else [run.prompt]
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    return Launch(argv, {**env, "npm_config_offline": "true"})


def codex_write(path: Path) -> Json:
    patch = f"*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch\n"
    return {"tool": "exec", "force": True, "args": f"text(await tools.apply_patch({json.dumps(patch)}))"}


def codex_shell(command: str) -> Json:
    return {"tool": "exec", "force": True, "args": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}


def runner(tool: str) -> Callable[[str], Json]:
    return lambda command: {"tool": tool, "args": {"command": command, "description": "Run it"}}


def writer(tool: str, path_key: str, text_key: str) -> Callable[[Path], Json]:
    return lambda path: {"tool": tool, "args": {path_key: str(path), text_key: "one\n"}}


@dataclass(frozen=True)
class Agent:
    package: str
    launch: Callable[[Run], Launch]
    write: Callable[[Path], Json]
    """The tool call by which the model creates a file."""
    shell: Callable[[str], Json]
    ready: str = ""
    """What the terminal interface shows once it takes input."""

    def release(self) -> str:
        return str(json.loads((MODULES / self.package / "package.json").read_text())["version"])


AGENTS: dict[str, Agent] = {
    "claude-code": Agent(
        "@anthropic-ai/claude-code", claude_code, writer("Write", "file_path", "content"), runner("Bash")
    ),
    "codex": Agent("@openai/codex", codex, codex_write, codex_shell),
    "gemini-cli": Agent(
        "@google/gemini-cli",
        gemini_cli,
        writer("write_file", "file_path", "content"),
        runner("run_shell_command"),
        "Type your message",
    ),
    "github-copilot": Agent(
        "@github/copilot", github_copilot, writer("create", "path", "file_text"), runner("bash"), "commands"
    ),
    "opencode": Agent("opencode-ai", opencode, writer("write", "filePath", "content"), runner("bash"), "Ask anything"),
    "qwen-code": Agent(
        "@qwen-code/qwen-code",
        qwen_code,
        writer("write_file", "file_path", "content"),
        runner("run_shell_command"),
        "Type your message",
    ),
}
