//! The guard behind each agent's own payloads and envelopes.

use serde_json::{Value, json};

use crate::world::World;

const PATCH: &str = "*** Begin Patch\n*** Update File: FILE\n@@\n-1\n+2\n*** End Patch";

fn is_denied(world: &World, agent: &str, tool: &str, args: &Value) -> bool {
    let payload = json!({"session_id": "s", "tool_name": tool, "tool_input": args});
    world.hook(&format!("{agent} pre_tool_use"), &payload).stdout.contains("deny")
}

#[test]
fn each_agents_writers_and_shells_are_held() {
    let world = World::railed("opencode claude-code codex gemini-cli qwen-code github-copilot cursor");
    for (agent, tool, args) in [
        ("opencode", "apply_patch", json!({"patchText": PATCH})),
        ("claude-code", "Edit", json!({"file_path": "FILE"})),
        ("claude-code", "NotebookEdit", json!({"notebook_path": "FILE"})),
        ("claude-code", "Monitor", json!({"command": "touch FILE"})),
        ("claude-code", "mcp__files__write", json!({"file_path": "FILE"})),
        ("claude-code", "mcp__adlc__gate", json!({"gate": "premortem", "args": ["--out", "FILE"]})),
        ("codex", "apply_patch", json!({"command": PATCH})),
        ("codex", "Bash", json!({"command": format!("apply_patch <<'END'\n{PATCH}\nEND")})),
        ("gemini-cli", "replace", json!({"file_path": "FILE"})),
        ("gemini-cli", "run_shell_command", json!({"command": "touch ../FILE", "dir_path": "notes"})),
        ("qwen-code", "monitor", json!({"command": "touch ../FILE", "directory": "notes"})),
        ("github-copilot", "apply_patch", json!(PATCH)),
        ("github-copilot", "create", json!({"path": "FILE", "file_text": "x"})),
        ("cursor", "Shell", json!({"command": "touch FILE"})),
    ] {
        for (file, expected) in [("checks/invoice.rs", true), ("engine/tax.rs", false)] {
            let args = serde_json::from_str(&args.to_string().replace("FILE", file)).unwrap();
            assert_eq!(is_denied(&world, agent, tool, &args), expected, "{agent} {tool} {file}");
        }
    }
    for (agent, tool) in [
        ("claude-code", "ToolSearch"),
        ("claude-code", "Agent"),
        ("gemini-cli", "write_todos"),
        ("github-copilot", "read_bash"),
    ] {
        assert!(!is_denied(&world, agent, tool, &json!({})), "{agent} {tool}");
    }
    let in_rail =
        json!({"cwd": world.project.path("checks"), "tool_name": "Bash", "tool_input": {"command": "touch a"}});
    world.hook("codex pre_tool_use", &in_rail).says(&["deny"]);
}

#[test]
fn doctor_has_every_guard_entry_deny_a_sample() {
    let world = World::railed("'*'");
    let before = world.project.snapshot();
    let report = world.run("doctor --json").json();
    assert_eq!(world.project.changed_since(&before), [""; 0]);
    let table = world.project.json(".agents/adlc-hooks.json");
    for agent in table["lifecycle"].as_object().unwrap().keys() {
        let chart = report["agents"].as_array().unwrap().iter().find(|chart| chart["id"] == **agent).unwrap();
        assert!(chart["passed"].to_string().contains("denied a sample write"), "{agent}: {chart:#}");
    }
    assert!(table["lifecycle"].as_object().unwrap().len() > 15);

    world.project.write(".adlc/current-ticket.json", "{");
    world.run("doctor -a codex").exits(2).says(&["current-ticket.json"]);
}

#[test]
fn a_call_that_cannot_be_read_is_denied_only_while_enforcing() {
    let world = World::railed("claude-code");
    for payload in ["{", "[]", "{}", ""] {
        world.run_with(&[], "hook claude-code pre_tool_use", payload).exits(0).says(&[
            "\"deny\"",
            "payload",
            "adlc doctor",
        ]);
    }
    assert_eq!(world.run_with(&[], "hook claude-code post_tool_use", "{").exits(0).stdout, "");
    world.adlc("ticket stop");
    assert_eq!(world.run_with(&[], "hook claude-code pre_tool_use", "{").exits(0).stdout, "");
}

#[test]
fn the_rails_outlast_the_handler_table_but_not_their_removal() {
    let world = World::railed("opencode");
    let table = world.project.read(".agents/adlc-hooks.json");
    world.project.write(".agents/adlc-hooks.json", "{");
    assert!(world.denial("s", "checks/a").is_some() && world.denial("s", "notes/a").is_none());
    world.project.delete(".agents/adlc-hooks.json");
    assert!(world.denial("s", "checks/a").is_some());

    world.project.write(".agents/adlc-hooks.json", table);
    world.adlc("remove lifecycle -y");
    assert_eq!(world.denial("s", "checks/a"), None);
}

#[test]
fn without_its_state_the_lifecycle_says_nothing() {
    let world = World::railed("opencode");
    world.project.delete(".adlc");
    for event in ["session_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"] {
        let run = world.run_with(
            &[("ADLC_P4_ENFORCEMENT", "1")],
            &format!("hook opencode {event}"),
            r#"{"tool_name": "write"}"#,
        );
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(0), "", ""));
    }
    assert!(!world.project.has(".adlc"));
}
