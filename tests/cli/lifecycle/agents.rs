//! The guard behind each agent's own payloads and envelopes.

use serde_json::{Value, json};

use super::assert_has;
use crate::world::{Folder, World};

const PATCH: &str = "*** Begin Patch\n*** Update File: FILE\n@@\n-1\n+2\n*** End Patch";

fn is_denied(world: &World, agent: &str, tool: &str, args: &Value) -> bool {
    let payload = json!({"session_id": "s", "tool_name": tool, "tool_input": args});
    let run = world.run_with(
        &[],
        &format!("hook {agent} pre_tool_use"),
        &payload.to_string(),
    );
    (run.stdout + &run.stderr).contains("adlc refused this call")
}

#[test]
fn each_agents_writers_and_shells_are_held() {
    let world = World::railed(
        "opencode claude-code codex gemini-cli qwen-code github-copilot cursor devin kiro-cli augment trae",
    );
    for (agent, tool, args) in [
        ("opencode", "apply_patch", json!({"patchText": PATCH})),
        ("claude-code", "Edit", json!({"file_path": "FILE"})),
        (
            "claude-code",
            "NotebookEdit",
            json!({"notebook_path": "FILE"}),
        ),
        ("claude-code", "Monitor", json!({"command": "touch FILE"})),
        (
            "claude-code",
            "mcp__files__write",
            json!({"file_path": "FILE"}),
        ),
        (
            "claude-code",
            "mcp__adlc__gate",
            json!({"gate": "premortem", "args": ["--out", "FILE"]}),
        ),
        ("codex", "apply_patch", json!({"command": PATCH})),
        (
            "codex",
            "Bash",
            json!({"command": format!("apply_patch <<'END'\n{PATCH}\nEND")}),
        ),
        ("gemini-cli", "replace", json!({"file_path": "FILE"})),
        (
            "gemini-cli",
            "run_shell_command",
            json!({"command": "touch ../FILE", "dir_path": "notes"}),
        ),
        (
            "qwen-code",
            "monitor",
            json!({"command": "touch ../FILE", "directory": "notes"}),
        ),
        ("github-copilot", "apply_patch", json!(PATCH)),
        (
            "github-copilot",
            "create",
            json!({"path": "FILE", "file_text": "x"}),
        ),
        ("cursor", "Shell", json!({"command": "touch FILE"})),
        ("codex", "exec_command", json!({"cmd": "touch FILE"})),
        ("devin", "exec", json!({"command": "touch FILE"})),
        ("kiro-cli", "fs_append", json!({"path": "FILE"})),
        ("augment", "save-file", json!({"path": "FILE"})),
        ("trae", "RunCommand", json!({"command": "touch FILE"})),
    ] {
        for (file, expected) in [("checks/invoice.rs", true), ("engine/tax.rs", false)] {
            let args = serde_json::from_str(&args.to_string().replace("FILE", file)).unwrap();
            assert_eq!(
                is_denied(&world, agent, tool, &args),
                expected,
                "{agent} {tool} {file}"
            );
        }
    }
    for (agent, tool) in [
        ("claude-code", "ToolSearch"),
        ("claude-code", "Agent"),
        ("gemini-cli", "write_todos"),
        ("github-copilot", "read_bash"),
        ("cursor", "MCP:prosecute"),
        ("devin", "todo_write"),
        ("devin", "mcp__adlc__prosecute"),
        ("kiro-cli", "get_diagnostics"),
        ("augment", "codebase-retrieval"),
    ] {
        assert!(
            !is_denied(&world, agent, tool, &json!({})),
            "{agent} {tool}"
        );
    }
    let wrapped =
        |server| json!({"server_name": server, "tool_name": "prosecute", "arguments": {}});
    world.project.edit(".adlc/config.json", "outcome", "strict");
    assert!(!is_denied(
        &world,
        "devin",
        "mcp_call_tool",
        &wrapped("adlc")
    ));
    assert!(is_denied(
        &world,
        "devin",
        "mcp_call_tool",
        &wrapped("another")
    ));
    let in_rail = json!({"cwd": world.project.path("checks"), "tool_name": "Bash", "tool_input": {"command": "touch a"}});
    world.hook("codex pre_tool_use", &in_rail).says(&["deny"]);
}

#[test]
fn doctor_has_every_guard_entry_deny_a_sample() {
    let world = World::railed("'*'");
    world.adlc("init -y -a junie kimi");
    let before = world.project.snapshot();
    let report = world.run("doctor --json").json();
    assert_eq!(world.project.changed_since(&before), [""; 0]);
    let table = world.project.json(".agents/adlc-hooks.json");
    for agent in table["lifecycle"].as_object().unwrap().keys() {
        let chart = report["agents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|chart| chart["id"] == **agent)
            .unwrap();
        assert!(
            chart["passed"]
                .to_string()
                .contains("denied a sample write"),
            "{agent}: {chart:#}"
        );
    }
    assert!(table["lifecycle"].as_object().unwrap().len() > 15);

    world.project.write(".adlc/current-ticket.json", "{");
    world
        .run("doctor -a codex")
        .exits(2)
        .says(&["current-ticket.json"]);
}

#[test]
fn a_call_that_cannot_be_read_is_denied_only_while_enforcing() {
    let world = World::railed("claude-code");
    for payload in ["{", "[]", "{}", ""] {
        world
            .run_with(&[], "hook claude-code pre_tool_use", payload)
            .exits(0)
            .says(&["\"deny\"", "payload", "adlc doctor"]);
    }
    assert_eq!(
        world
            .run_with(&[], "hook claude-code post_tool_use", "{")
            .exits(0)
            .stdout,
        ""
    );
    world.adlc("ticket stop");
    assert_eq!(
        world
            .run_with(&[], "hook claude-code pre_tool_use", "{")
            .exits(0)
            .stdout,
        ""
    );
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
    for event in [
        "session_start",
        "user_prompt_submit",
        "pre_tool_use",
        "post_tool_use",
        "stop",
    ] {
        let run = world.run_with(
            &[("ADLC_P4_ENFORCEMENT", "1")],
            &format!("hook opencode {event}"),
            r#"{"tool_name": "write"}"#,
        );
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(0), "", ""));
    }
    assert!(!world.project.has(".adlc"));
}

#[test]
fn clines_cli_is_refused_a_call_without_ending_its_run() {
    let world = World::railed("cline");
    let answer = |commands: Value| {
        let call = json!({"name": "run_commands", "input": {"commands": commands}});
        let payload =
            json!({"taskId": "1", "tool_call": call, "preToolUse": {"toolName": "run_commands"}});
        world.hook("cline pre_tool_use", &payload).json()
    };
    assert_eq!(answer(json!(["ls"])), json!({"cancel": false}));
    // Each command has a shell of its own, so the first does not move the second.
    let refusal = answer(json!(["cd notes", {"command": "touch", "args": ["checks/a"]}]));
    assert_eq!(
        (&refusal["cancel"], refusal.get("overrideInput")),
        (&json!(false), Some(&Value::Null))
    );
    assert_has(&refusal["contextModification"], &["`checks/a` is frozen"]);
}

#[test]
fn kimis_entry_is_added_on_request_and_goes_with_the_last_project() {
    let world = World::new();
    let config = "model = 'k' # mine\r\n";
    world.home.write(".kimi-code/config.toml", config);
    world
        .adlc("init -a kimi")
        .says(&["can change frozen files", "adlc init -a kimi -y"]);
    assert_eq!(world.home.read(".kimi-code/config.toml"), config);
    world.adlc("status").says(&["can change frozen files"]);

    let other = world.top.folder("other");
    world.adlc("init -a kimi -y");
    world.run_in(&other, "init -a kimi").exits(0);
    world
        .adlc("status")
        .says(&["on, by an entry in your own settings"]);
    world.adlc("ticket create --id T1 --title Tax --rail 'checks/**' --write");
    world.adlc("ticket start T1 --enforce");
    let write_in = |folder: &Folder| {
        let payload =
            json!({"cwd": folder.0, "tool_name": "Write", "tool_input": {"path": "checks/a"}});
        world.run_with(&[], "hook kimi pre_tool_use --global", &payload.to_string())
    };
    write_in(&world.project).exits(2).says(&["is frozen"]);
    let outside = write_in(&world.top.folder("plain")).exits(0);
    assert_eq!(outside.stdout + &outside.stderr, "");

    world.adlc("remove --all");
    assert!(
        world
            .home
            .read(".kimi-code/config.toml")
            .contains("adlc hook kimi")
    );
    world.run_in(&other, "remove --all").exits(0);
    assert_eq!(world.home.read(".kimi-code/config.toml"), config);
    assert!(!world.home.has(".agents"));
}

#[test]
fn an_agent_that_cannot_be_guarded_is_named() {
    let world = World::new();
    for line in ["init -a amp", "status", "doctor"] {
        world
            .run(line)
            .says(&["cannot be guarded", "it can change frozen files"]);
    }
}
