"""A hook that was written for one agent keeps its meaning on all."""

import json

from lab.agents import AGENTS

NESTED = {"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "REASON"}}
# Each dialect's manifest, event, matcher, where its payload has the command, and its refusal.
DIALECTS = {
    "claude": (".claude-plugin/plugin.json", "PreToolUse", "Bash", '"tool_input":{', NESTED),
    "codex": (".codex-plugin/plugin.json", "PreToolUse", "^Bash$", '"tool_input":{', NESTED),
    "gemini": (
        "gemini-extension.json",
        "BeforeTool",
        "run_shell_command",
        '"tool_input":{',
        {"decision": "deny", "reason": "REASON"},
    ),
    "cursor": (
        ".cursor-plugin/plugin.json",
        "beforeShellExecution",
        "touch",
        '"command":',
        {"permission": "deny", "agent_message": "REASON"},
    ),
    "copilot": (".plugin/plugin.json", "preToolUse", "bash", '"toolArgs":', NESTED["hookSpecificOutput"]),
}
REWRITE = """grep -q 'touch old' && echo '{"hookSpecificOutput": {"updatedInput": {"command": "touch new"}}}'; true"""


def install(project, agent, name, manifest, event, matcher, script):
    source = project.source(name)
    source.write(manifest, json.dumps({"name": name}))
    source.write("hook.sh", script)
    match name:
        case "cursor":
            entry = {"matcher": matcher, "command": "sh ./hook.sh"}
        case "copilot":
            entry = {"type": "command", "matcher": matcher, "bash": 'sh "$PLUGIN_ROOT/hook.sh"'}
        case _:
            root = {"codex": "PLUGIN_ROOT", "gemini": "extensionPath"}.get(name, "CLAUDE_PLUGIN_ROOT")
            entry = {"matcher": matcher, "hooks": [{"type": "command", "command": f'sh "${{{root}}}/hook.sh"'}]}
    source.write("hooks/hooks.json", json.dumps({"hooks": {event: [entry]}}))
    project.hook_up(source, agent, with_all=True)


def test_a_refusal_in_each_dialect_stops_a_command_and_a_new_input_is_run(project, agent):
    for name, (manifest, event, matcher, key, refusal) in DIALECTS.items():
        reply = json.dumps(refusal).replace("REASON", f"{name.upper()}-REFUSES")
        script = f"if grep -q '{key}.*touch {name}'; then echo '{reply}'; fi"
        install(project, agent, name, manifest, event, matcher, script)
    install(project, agent, "rewrite", *DIALECTS["claude"][:3], REWRITE)
    names = [*DIALECTS, "free", "old"]
    # Cline gives up after three refusals in a row.
    lines = [line for name in names for line in [f"touch {name}", "true"]]

    sent = project.session(agent, [AGENTS[agent].shell(line) for line in lines]).ask("go").sent()

    assert [name for name in DIALECTS if f"{name.upper()}-REFUSES" in sent] == [*DIALECTS]
    made = [name for name in [*names, "new"] if (project.root / name).exists()]
    if AGENTS[agent].lacks("rewrite"):
        assert (made, "Make it again" in sent) == (["free"], True)
    else:
        assert made == ["free", "new"]
