"""Skills and commands work as each agent's users call them, and their text stays text."""

import pytest

from lab.agents import AGENTS, IDS, OPENCODES

LIVE_SYNTAX = """Costs $5.00, see $1.
Run !`touch EXECUTED` or !{touch EXECUTED}.
```!
touch EXECUTED
```
Include @{notes.txt} and @notes.txt too.
Use ${{ secrets.TOKEN }}, {{args}} and {% if x %}. Unclosed !{ brace.
Glued: !$ARGUMENTS END-OF-SKILL"""


# The command is a wrapper, or goes out as it was typed, after which the model loads the skill.
LOADS = {
    "cline": [{"tool": "skills", "args": {"skill": "inspect"}}],
    "opencode": [{"tool": "skill", "args": {"name": "inspect"}}],
    "opencode-2": [{"tool": "skill", "args": {"id": "inspect"}}],
}


@pytest.mark.parametrize("frontmatter", ["", "disable-model-invocation: true\n"], ids=["any", "user-invoked"])
def test_a_skill_is_called_with_an_argument(project, agent, frontmatter):
    source = project.source()
    source.skill("inspect", "Inspects a file.\n\n## Steps\n\nSKILL-STEPS for $ARGUMENTS", frontmatter)
    project.add(source, "-a", *IDS)

    sent = project.session(agent, LOADS.get(agent, [])).call("inspect", "MY-ARGUMENT").sent()

    assert "SKILL-STEPS" in sent
    assert "MY-ARGUMENT" in sent


@pytest.mark.parametrize("agent", ["claude-code", "codex", "github-copilot", "qwen-code"])
def test_a_user_invoked_skill_is_hidden_from_the_model(project, agent):
    source = project.source()
    source.skill("anyones-skill", "Text.")
    source.skill("users-skill", "Text.", "disable-model-invocation: true\n")
    project.add(source, "-a", AGENTS[agent].id)

    sent = project.session(agent).ask("hello").sent()

    listed = "{}/SKILL.md" if agent == "codex" else "The {} skill"
    assert listed.format("anyones-skill") in sent
    assert listed.format("users-skill") not in sent


def test_skills_are_listed_however_they_were_saved(project, agent):
    source = project.source()
    template = "---\nname: {0}\ndescription: The {0} skill\n---\n\nText.\n"
    saved = {
        "saved-crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "saved-cr": lambda text: text.replace("\n", "\r").encode(),
        "saved-bom": lambda text: text.encode("utf-8-sig"),
        "saved-utf16": lambda text: text.encode("utf-16"),
        "saved-hint": lambda text: text.replace("\n---", "\nargument-hint: [file] [reason]\n---"),
        "saved-colon": lambda text: text.replace(" skill\n", " skill: when red\n"),
        "saved-nameless": lambda text: text.replace("name: saved-nameless\n", ""),
        "saved-late": lambda text: f"\n{text}".encode(),
    }
    for name, save in saved.items():
        source.write(f"skills/{name}/SKILL.md", save(template.format(name)))
    project.add(source, "-a", AGENTS[agent].id, "--commands", "never")

    sent = project.session(agent).ask("hello").sent()

    expected = [name if agent in {"cline", "codex"} else f"The {name} skill" for name in saved]
    assert [text for text in expected if text not in sent] == []


@pytest.mark.parametrize("mode", ["inline", "wrapper"])
@pytest.mark.parametrize("agent", ["claude-code", "codebuddy", "gemini-cli", "kilo", "pi", "qwen-code", *OPENCODES])
def test_no_command_makes_an_agent_execute_or_expand_a_skills_text(project, agent, mode):
    source = project.source()
    body = LIVE_SYNTAX if mode == "inline" else LIVE_SYNTAX.replace("```!\ntouch EXECUTED\n```\n", "")
    source.write(
        "skills/live/SKILL.md", f"---\nname: live\ndescription: 'Not !`touch EXECUTED` --- either'\n---\n{body}\n"
    )
    (project.root / "notes.txt").write_text("PRIVATE-NOTES")
    project.add(source, "-a", AGENTS[agent].id, "--prefix", "team", "--mode", mode)
    session = project.session(agent)

    sent = (
        session.ask("/team.live MY-ARGUMENT") if agent == "gemini-cli" else session.call("team.live", "MY-ARGUMENT")
    ).sent()

    assert not (project.root / "EXECUTED").exists()
    assert "PRIVATE-NOTES" not in sent
    assert "MY-ARGUMENT END-OF-SKILL" in sent
    assert "5.00, see $" in sent
    assert "args}} and {% if x %}" in sent
