"""What hooks add reaches the model once and whole, and what they refuse does not happen."""

import json
import subprocess

import pytest

from lab.agents import AGENTS
from lab.project import BINARY

# Headless, opencode exits before a refused stop can start a turn, and qwen-code has no session end.
QUIT_IN_TERMINAL = {"opencode": "/exit", "qwen-code": "/quit"}


def counts(sent, *texts):
    return {text: sent.count(text) for text in texts}


def once(*texts):
    return dict.fromkeys(texts, 1)


def test_each_text_arrives_once_with_all_agents_installed(project, agent):
    first, second = project.source("first"), project.source("second")
    first.hook("session_start", "start-body", "START-BODY")
    second.hook("session_start", "start-script", script="printf 'START-%s' SCRIPT")
    first.hook("user_prompt_submit", "prompt-body", "PROMPT-BODY")
    second.hook("user_prompt_submit", "prompt-script", script="cat > prompt.json; printf 'PROMPT-%s' SCRIPT")
    second.hook("post_tool_use", "after", script="cat > tool.json; printf 'AFTER-%s' TOOL", matcher="write")
    project.add(first, "-a", *AGENTS)
    project.add(second)

    # The tool call makes a second turn, in which some agents repeat the prompt event.
    sent = project.session(agent, [AGENTS[agent].write(project.root / "a.txt")]).ask("hello").sent()

    texts = ["START-BODY", "START-SCRIPT", "PROMPT-BODY", "PROMPT-SCRIPT", "AFTER-TOOL"]
    assert counts(sent, *texts) == once(*texts)
    prompt, tool = (json.loads((project.root / name).read_text()) for name in ["prompt.json", "tool.json"])
    assert (prompt["agent"], prompt["event"], prompt["prompt"]) == (agent, "user_prompt_submit", "hello")
    assert tool["tool"] in {"write", "edit"}
    assert "a.txt" in json.dumps(tool["args"])
    assert "result" in tool


def test_25_kb_bodies_arrive_whole(project, agent):
    source = project.source()
    bodies = {
        event: [f"{event} rule {number:04}: keep every line of this long text, é included." for number in range(400)]
        for event in ["session_start", "user_prompt_submit"]
    }
    for event, lines in bodies.items():
        assert len("\n".join(lines)) > 25_000
        source.hook(event, event.replace("_", "-"), "\n".join(lines))
    project.add(source, "-a", agent)

    sent = project.session(agent).ask("hello").sent()

    lines = [line for lines in bodies.values() for line in lines]
    assert counts(sent, *lines) == once(*lines)


def test_a_script_blocks_one_tool_call_and_lets_the_next_through(project, agent):
    source = project.source()
    script = "if grep -q frozen.txt; then printf 'THAT-IS-%s' FROZEN >&2; exit 2; fi"
    source.hook("pre_tool_use", "guard", script=script, matcher="write|edit")
    project.add(source, "-a", *AGENTS)
    frozen, free = project.root / "frozen.txt", project.root / "free.txt"

    sent = project.session(agent, [AGENTS[agent].write(frozen), AGENTS[agent].write(free)]).ask("go").sent()

    assert (frozen.exists(), free.exists()) == (False, True)
    assert "THAT-IS-FROZEN" in sent


def test_a_script_blocks_a_prompt(project, agent):
    source = project.source()
    source.hook("user_prompt_submit", "guard", script="touch ran; echo 'no secrets, please' >&2; exit 2")
    project.add(source, "-a", agent)

    record = project.session(agent).ask("MY-SECRET")

    assert (project.root / "ran").exists()
    assert "MY-SECRET" not in json.dumps(record.requests)


def test_a_script_refuses_the_stop_and_the_session_ends_once(project, agent):
    source = project.source()
    source.hook("stop", "finish", script="[ -e stopped ] && exit 0; touch stopped; printf 'NOT-%s' DONE >&2; exit 2")
    source.hook("session_end", "farewell", script="echo ended >> ends")
    project.add(source, "-a", *AGENTS)

    session = project.session(agent)
    if agent in QUIT_IN_TERMINAL:
        record = session.type("hello", lambda record: "NOT-DONE" in "".join(record.turns()), QUIT_IN_TERMINAL[agent])
    else:
        record = session.ask("hello")

    assert "NOT-DONE" in record.sent()
    assert (project.root / "ends").read_text() == "ended\n"


def test_without_adlc_nothing_is_blocked_and_the_model_is_told_once(project, agent):
    source = project.source()
    for event in ["user_prompt_submit", "pre_tool_use", "stop"]:
        source.hook(event, event.replace("_", "-"), script="echo refused >&2; exit 2")
    project.add(source, "-a", *AGENTS)
    session = project.session(agent, [AGENTS[agent].write(project.root / "a.txt")])
    session.path = []

    sent = session.ask("hello").sent()

    assert (project.root / "a.txt").exists()
    assert sent.count("adlc was not found") == 1


def test_adlc_is_found_in_an_install_folder_and_user_hooks_run_beside_the_projects(project, agent):
    users, projects = project.source("users"), project.source("projects")
    users.hook("session_start", "mine", "USER-TEXT")
    projects.hook("session_start", "ours", "PROJECT-TEXT")
    project.session(agent).ask("the agent sets up its home")
    project.add(users, "-g", "-a", *AGENTS)
    project.add(projects, "-a", *AGENTS)
    (project.home / ".cargo/bin").mkdir(parents=True)
    (project.home / ".cargo/bin/adlc").symlink_to(BINARY)
    session = project.session(agent)
    session.path = []

    sent = session.ask("hello").sent()

    assert counts(sent, "USER-TEXT", "PROJECT-TEXT") == once("USER-TEXT", "PROJECT-TEXT")
    assert "The mine skill" in sent or agent == "codex" and "mine/SKILL.md" in sent


def test_a_resumed_session_has_its_start_context_once(project, agent):
    source = project.source()
    source.hook("session_start", "start", "START-TEXT")
    project.add(source, "-a", agent)
    project.session(agent).ask("hello")

    sent = project.session(agent, resume=True).ask("again").sent()

    assert "scripted answer" in sent, "the history was not restored"
    assert sent.count("START-TEXT") == 1


@pytest.mark.parametrize("agent", ["codex", "github-copilot", "opencode"])
def test_hooks_run_in_the_root_of_a_worktree_from_a_subfolder(project, agent):
    source = project.source()
    source.hook("session_start", "where", script='printf "ROOT=%s;" "$PWD"')
    project.add(source, "-a", agent)
    project.run("git", "add", "--all")
    project.run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "set-up")
    worktree = project.scratch / "other tree"
    project.run("git", "worktree", "add", "--detach", worktree)
    project.root = worktree
    (worktree / "src/deep").mkdir(parents=True)

    sent = project.session(agent, subfolder="src/deep").ask("hello").sent()

    assert sent.count(f"ROOT={worktree};") == 1


def test_gemini_cli_ends_its_terminal_session_once(project):
    source = project.source()
    source.hook("session_end", "farewell", script="echo ended >> ends")
    project.add(source, "-a", "gemini-cli")

    project.session("gemini-cli").type("hello", lambda record: bool(record.turns()), quit_with="/quit")

    assert (project.root / "ends").read_text() == "ended\n"


def test_an_opencode_subagent_gets_no_start_context_but_is_guarded(project):
    source = project.source()
    source.hook("session_start", "start", "START-TEXT")
    source.hook("pre_tool_use", "guard", script="printf 'NO-%s' WRITES >&2; exit 2", matcher="write")
    project.add(source, "-a", "opencode")
    task = {"tool": "task", "args": {"description": "look", "prompt": "CHILD-TASK", "subagent_type": "general"}}
    write = {**AGENTS["opencode"].write(project.root / "a.txt"), "unless": "PARENT-TASK"}

    turns = project.session("opencode", [task, write]).ask("PARENT-TASK").turns()

    childs = [turn for turn in turns if "PARENT-TASK" not in turn]
    assert "NO-WRITES" in childs[-1]
    assert "START-TEXT" not in childs[-1]
    assert not (project.root / "a.txt").exists()


def test_agents_says_verified_live_of_these_releases_only():
    agents = json.loads(subprocess.run([BINARY, "agents", "--json"], capture_output=True, check=True).stdout)
    verified = {agent["id"]: agent["verified_release"] for agent in agents if agent["checked"] == "verified live"}

    assert verified == {name: agent.release() for name, agent in AGENTS.items()}
