"""The guard and its advice, inside the real agents."""

import json
import re
import shlex

import pytest

from lab.agents import AGENTS
from lab.project import BINARY

KEY = {"ADLC_MANIFEST_KEY": "lab"}
WHY = "is frozen by the rail `checks/**` of ticket T1"


def railed(project, agent, *flags):
    (project.root / "checks").mkdir()
    (project.root / "checks/total.txt").write_text("frozen\n")
    project.run(BINARY, "init", "-a", agent)
    project.run(BINARY, "ticket", "create", "--id", "T1", "--title", "Tax", "--rail", "checks/**", *flags, "--write")
    project.run(BINARY, "ticket", "start", "T1", "--enforce")
    return project.root


def rails(root):
    return {path.name: path.read_text() for path in (root / "checks").iterdir()}


def test_writes_to_a_rail_are_refused_and_the_model_is_told_why(project, agent):
    root = railed(project, agent)
    write, shell = AGENTS[agent].write, AGENTS[agent].shell
    calls = [
        write(root / "checks/new.txt"),
        shell("cd checks && echo thawed > total.txt"),
        write(root / "beside.txt"),
        shell("cat checks/total.txt > copy.txt"),
    ]
    record = project.session(agent, calls).ask("Go")

    assert rails(root) == {"total.txt": "frozen\n"}
    assert [(root / name).read_text() for name in ["beside.txt", "copy.txt"]] == ["one\n", "frozen\n"]
    assert f"`checks/new.txt` {WHY}" in record.sent()
    assert f"`checks/total.txt` {WHY}" in record.sent()
    assert "you are building ticket" in record.turns()[0]


def test_a_rail_changed_by_a_script_is_reported(project, agent):
    root = railed(project, agent)
    (root / "format.sh").write_text("echo formatted > checks/total.txt\n")
    record = project.session(agent, [AGENTS[agent].shell("sh format.sh")]).ask("Go")
    assert "A rail of ticket T1 has changed: `checks/total.txt`" in record.sent()
    assert rails(root) == {"total.txt": "formatted\n"}


@pytest.mark.parametrize(
    ("agent", "call"),
    [
        ("claude-code", {"tool": "Monitor", "force": True}),
        ("qwen-code", {"tool": "monitor", "force": True}),
    ],
)
def test_a_second_shell_is_held_too(project, agent, call):
    root = railed(project, agent)
    args = {"command": "echo thawed > checks/total.txt", "description": "watch"}
    if agent == "claude-code":
        args |= {"timeout_ms": 5000, "persistent": False}
    assert WHY in project.session(agent, [{**call, "args": args}]).ask("Go").sent()
    assert rails(root) == {"total.txt": "frozen\n"}


def test_opencode_patches_are_held(project):
    root = railed(project, "opencode")
    patches = [f"*** Begin Patch\n*** Add File: {path}\n+one\n*** End Patch" for path in ["checks/a.txt", "a.txt"]]
    session = project.session("opencode", [{"tool": "apply_patch", "args": {"patchText": text}} for text in patches])
    session.model_id = "gpt-5"
    assert WHY in session.ask("Go").sent()
    assert rails(root) == {"total.txt": "frozen\n"}
    assert (root / "a.txt").exists()


def test_opencode_subagents_are_held(project):
    root = railed(project, "opencode")
    task = {"tool": "task", "args": {"description": "Help", "prompt": "CHILD-TASK", "subagent_type": "general"}}
    write = {**AGENTS["opencode"].write(root / "checks/a.txt"), "when": "CHILD-TASK", "unless": "PARENT-TASK"}
    turns = project.session("opencode", [task, write]).ask("PARENT-TASK").turns()
    assert any(WHY in turn and "PARENT-TASK" not in turn for turn in turns)
    assert rails(root) == {"total.txt": "frozen\n"}


def test_opencode_advisory_rails_warn_and_let_through(project):
    root = railed(project, "opencode")
    session = project.session("opencode", [AGENTS["opencode"].write(root / "checks/a.txt")])
    session.env = {"ADLC_ALLOW_ADVISORY_HOOKS": "1"}
    record = session.ask("Go")
    assert "a.txt" in rails(root)
    assert "rails are advisory here" in record.output
    assert "rails are advisory here" in record.sent()


def test_opencode_goes_from_a_handoff_deny_to_a_signed_resume(project):
    root = railed(project, "opencode")
    (root / ".adlc/config.json").write_text(json.dumps({"handoff": {"warnCalls": 1, "denyCalls": 2}}))
    write = AGENTS["opencode"].write
    read = {"tool": "read", "args": {"filePath": str(root / "checks/total.txt")}}
    worn = project.session("opencode", [write(root / "1.txt"), write(root / "2.txt"), read]).ask("Go").sent()
    assert all(text in worn for text in ["wearing out", "D2", "1: frozen"])

    (root / ".adlc/config.json").write_text("{}")
    told = project.session("opencode", [write(root / "3.txt")]).ask("Go").sent()
    commands = re.findall(r"^  adlc (handoff .*)$", told, re.MULTILINE)
    assert len(commands) == 2, told[-2000:]
    for command in commands:
        project.run(BINARY, *shlex.split(command), env=KEY)

    project.session("opencode", [write(root / "4.txt")], resume=True).ask("Go on")
    assert sorted(path.name for path in root.glob("*.txt")) == ["1.txt", "4.txt"]
    project.run(BINARY, "gate-manifest", "verify", env=KEY)


def test_opencode_shows_the_status_and_describes_the_rails(project):
    railed(project, "opencode")
    record = project.session("opencode").type("Go", lambda record: bool(record.turns()), linger=3)
    assert "Ticket T1" in record.output
    tools = {
        tool["function"]["name"]: tool["function"] for request in record.requests for tool in request.get("tools", [])
    }
    assert ["checks/**" in tools[name]["description"] for name in ["write", "edit", "read"]] == [True, True, False]


@pytest.mark.parametrize(("flags", "goes_on"), [([], True), (["--risk", "high"], False)])
def test_opencode_keeps_the_rails_across_a_compaction(project, flags, goes_on):
    root = railed(project, "opencode", *flags)
    overflowing = {**AGENTS["opencode"].write(root / "1.txt"), "tokens": 1_000_000}
    record = project.session("opencode", [overflowing, AGENTS["opencode"].write(root / "2.txt")]).ask("Go")
    last_messages = [json.dumps(request["messages"][-1]) for request in record.requests if "tools" not in request]
    assert any("checks/**" in message and "ummar" in message for message in last_messages)
    assert (root / "2.txt").exists() == goes_on
    assert (len(record.turns()) > 1) == goes_on
