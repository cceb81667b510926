"""How each real agent is started against the scripted model.

The trust steps that are a user's to take are taken here, in the scratch home.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

LAB = Path(os.environ.get("ADLC_LAB", Path.home() / ".cache/adlc-lab"))
MODULES = LAB / "node_modules"
# opencode's skill, glob and grep tools fail offline unless `rg` is on PATH; Codex ships one.
RIPGREP = MODULES / "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/codex-path"
PATH = [
    LAB / "node/bin",
    LAB / "bin",
    MODULES / ".bin",
    RIPGREP,
    Path("/usr/local/bin"),
    Path("/usr/bin"),
    Path("/bin"),
]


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
        if not (self.home / name).exists():
            self.write(name, text)

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def words(self, *resume: str) -> list[str]:
        return [*(resume if self.resume else ()), *(() if self.prompt is None else ("-p", self.prompt))]


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]


def claude_code(run: Run) -> Launch:
    allowed = "Bash,Skill,mcp__adlc,mcp__plain,mcp__near,mcp__far"
    return Launch(
        ["claude", *run.words("--continue"), "--permission-mode", "acceptEdits", f"--allowedTools={allowed}"],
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
        ["copilot", "--allow-all", *run.words("--continue")],
        {"COPILOT_PROVIDER_BASE_URL": f"{run.url}/v1", "COPILOT_MODEL": "lab", "COPILOT_OFFLINE": "true"},
    )


def opencode_config(run: Run) -> str:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{run.url}/v1", "apiKey": "lab"},
        "models": {run.model_id: {"tool_call": True, "limit": {"context": 500_000, "output": 8000}}},
    }
    return json.dumps({"provider": {"lab": provider}, "model": f"lab/{run.model_id}", "autoupdate": False})


def opencode_words(run: Run, *flags: str) -> list[str]:
    if run.prompt is None:
        return []
    command, _, words = run.prompt[1:].partition(" ")
    typed = ["--command", command, words] if run.prompt.startswith("/") else [run.prompt]
    return ["run", *flags, *(["--continue"] if run.resume else []), *typed]


def opencode(run: Run) -> Launch:
    env = {"OPENCODE_CONFIG_CONTENT": opencode_config(run), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    return Launch(["opencode", *opencode_words(run)], {**env, "npm_config_offline": "true"})


def opencode_2(run: Run) -> Launch:
    # Without `--standalone` it starts a service that outlives it.
    words = ["--standalone"] if run.prompt is None else opencode_words(run, "--standalone", "--auto")
    env = {"OPENCODE_CONFIG_CONTENT": opencode_config(run), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    return Launch(["opencode", *words], env)


def kilo(run: Run) -> Launch:
    env = {"KILO_CONFIG_CONTENT": opencode_config(run), "npm_config_offline": "true", "KILO_TELEMETRY_LEVEL": "off"}
    extras = ["MODELS_FETCH", "DEFAULT_PLUGINS", "CODEBASE_INDEXING", "SESSION_INGEST", "PRESENCE"]
    return Launch(["kilo", *opencode_words(run, "--auto")], env | {f"KILO_DISABLE_{name}": "1" for name in extras})


def cline(run: Run) -> Launch:
    settings = {"provider": "openai-compatible", "apiKey": "lab", "model": "lab", "baseUrl": f"{run.url}/v1"}
    entry = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": entry}}
    run.write(".cline/data/settings/providers.json", json.dumps(providers))
    # It takes a prompt with no space for a command. Without the variable it leaves a daemon behind.
    words = ["--tui"] if run.prompt is None else ["--act", run.prompt if " " in run.prompt else f"{run.prompt} "]
    argv = ["cline", "-P", "openai-compatible", "--auto-approve", "true", *words]
    return Launch(argv, {"CLINE_SESSION_BACKEND_MODE": "local"})


def pi(run: Run) -> Launch:
    provider = {"baseUrl": f"{run.url}/v1", "api": "openai-completions", "apiKey": "lab", "models": [{"id": "lab"}]}
    run.write(".pi/agent/models.json", json.dumps({"providers": {"lab": provider}}))
    tools = "read,bash,edit,write,grep,find,ls"
    return Launch(
        ["pi", "--offline", "--approve", "--model", "lab/lab", "--tools", tools, *run.words("--continue")], {}
    )


def droid(run: Run) -> Launch:
    model = {"model": "lab", "id": "custom:lab-0", "displayName": "lab", "baseUrl": f"{run.url}/v1", "apiKey": "lab"}
    run.write(
        ".factory/settings.json", json.dumps({"customModels": [model | {"provider": "generic-chat-completion-api"}]})
    )
    sessions = run.home.glob(".factory/sessions/*/*.jsonl")
    resume = ["--session-id", next(sessions).stem] if run.resume else []
    return Launch(["droid", "exec", "--auto", "high", "-m", "custom:lab-0", *resume, run.prompt or ""], {})


def kimi(run: Run) -> Launch:
    # Variables, so that config.toml is free for adlc's entries.
    model = {"NAME": "lab", "API_KEY": "lab", "PROVIDER_TYPE": "openai", "BASE_URL": f"{run.url}/v1"}
    env = {f"KIMI_MODEL_{name}": value for name, value in model.items()}
    return Launch(["kimi", *run.words("--continue")], env | {"KIMI_DISABLE_TELEMETRY": "1"})


def mistral_vibe(run: Run) -> Launch:
    config = f"""active_model = "lab"
enable_telemetry = false
enable_update_checks = false
providers = [{{ name = "lab", api_base = "{run.url}/v1", api_key_env_var = "LAB_KEY" }}]
models = [{{ name = "lab", provider = "lab", alias = "lab" }}]
"""
    run.write(".vibe/config.toml", config)
    return Launch(["vibe", "--trust", "--auto-approve", *run.words("--continue")], {"LAB_KEY": "lab"})


def codebuddy(run: Run) -> Launch:
    model = {"id": "lab", "name": "lab", "vendor": "OpenAI", "apiKey": "lab", "url": f"{run.url}/v1/chat/completions"}
    limits = {"maxInputTokens": 200_000, "maxOutputTokens": 4000, "supportsToolCall": True}
    run.write(".codebuddy/models.json", json.dumps({"models": [{**model, **limits}]}))
    return Launch(["codebuddy", *run.words("--continue"), "--model", "lab", "-y"], {})
