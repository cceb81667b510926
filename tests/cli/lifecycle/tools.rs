//! `adlc mcp`, and its entry in each agent's settings.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::assert_has;
use crate::world::World;

fn call(world: &World, variables: &[(&str, &str)], tool: &str, arguments: Value) -> Value {
    let mut server = world
        .adlc_command("mcp")
        .envs(variables.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "claude-code", "version": "1"}});
    let mut stdin = server.stdin.take().unwrap();
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
    ] {
        writeln!(stdin, "{message}").unwrap();
    }
    let answer = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .nth(1)
        .unwrap()
        .unwrap();
    drop(stdin);
    assert!(server.wait().unwrap().success());
    serde_json::from_str::<Value>(&answer).unwrap()["result"].clone()
}

#[test]
fn the_tools_run_gates_and_ask_the_calling_agent() {
    let world = World::railed("");
    world
        .branch_with(&[("spec.md", "# Criteria\n- Is nice\n")])
        .stand_in("*) echo [];;");
    for (arguments, is_error, said) in [
        (
            json!({"gate": "spec-lint", "args": ["spec.md"]}),
            false,
            "exit code 2",
        ),
        (
            json!({"gate": "gate-manifest", "args": ["verify"]}),
            false,
            "exit code 0",
        ),
        (
            json!({"gate": "spec-lint", "args": ["; touch x"]}),
            true,
            "no such file",
        ),
        (
            json!({"gate": "spec-lint", "args": "spec.md"}),
            true,
            "invalid type",
        ),
        (
            json!({"gate": "remove", "args": ["--all"]}),
            true,
            "no gate `remove`",
        ),
        (json!({"gate": "consensus-fix"}), true, "not built"),
        (json!({"gate": "parallax"}), true, "standard input"),
        (
            json!({"gate": "rails-guard", "args": ["--record"]}),
            true,
            "rails of ticket T1",
        ),
        (
            json!({"gate": "gate-manifest", "args": ["record", "p6-acceptance-packet"]}),
            true,
            "Only a person",
        ),
    ] {
        let result = call(&world, &[], "gate", arguments);
        assert_has(&result["content"], &[said]);
        assert_eq!(result["isError"], is_error, "{result}");
    }
    assert_has(
        call(&world, &[], "prosecute", json!({})),
        &["Verdict: SHIP"],
    );
    assert_has(
        call(&world, &[("ADLC_REVIEWER", "1")], "prosecute", json!({})),
        &["a reviewer has no tools"],
    );

    world.adlc("ticket stop");
    let command = json!({"gate": "preflight", "args": ["--test-cmd=true"]});
    assert_has(call(&world, &[], "gate", command.clone()), &["exit code 0"]);
    assert_has(
        call(&world, &[("ADLC_MCP_UNATTENDED", "1")], "gate", command),
        &["nobody's approval"],
    );
}

#[test]
fn registering_the_server_is_undone_to_the_byte() {
    for (agent, file, texts) in [
        (
            "claude-code",
            ".mcp.json",
            &[
                "{}",
                "",
                "{\n  \"mcpServers\": {}\n}\n",
                "\u{feff}{\r\n\t\"mcpServers\": {\r\n\t\t\"mine\": {\"command\": \"x\"}\r\n\t}\r\n}",
                "{\"other\":1}",
            ][..],
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            &[
                "{}\n",
                "{\n  // mine\n  \"mcpServers\": {\n  },\n  \"a\": 1.0\n}\n",
            ],
        ),
        (
            "codex",
            ".codex/config.toml",
            &[
                "",
                "model = 'x'",
                "# mine\r\n[mcp_servers.mine]\r\ncommand = 'x'\r\n",
                "mcp_servers = { mine = { command = 'x' } }\n",
            ],
        ),
    ] {
        for text in texts {
            let world = World::new();
            world.project.write(file, text);
            world.adlc(&format!("init -a {agent}"));
            world.changes_nothing("init");
            world.adlc("doctor").says(&["lists its tools"]);
            world.adlc("remove --all");
            assert_eq!(world.project.read(file), *text);
        }
    }
}

#[test]
fn a_shared_or_edited_entry_stays_and_a_lost_one_is_found() {
    let world = World::new();
    world.project.write(".github/mcp.json", "{}");
    world
        .adlc("init -a claude-code copilot")
        .says(&[".github/mcp.json is not read"]);
    world.adlc("remove lifecycle -a copilot");
    assert_eq!(
        world.project.json(".mcp.json"),
        json!({"mcpServers": {"adlc": {"command": "adlc", "args": ["mcp"]}}})
    );
    world.project.delete(".mcp.json");
    world
        .run("doctor")
        .exits(2)
        .says(&["lacks the MCP server", "adlc sync"]);
    world.adlc("sync");
    let edited = world
        .project
        .read(".mcp.json")
        .replace("\"command\"", "\"env\": {\"A\": \"1\"}, \"command\"");
    world.project.write(".mcp.json", &edited);
    world.adlc("remove --all");
    assert_eq!(world.project.read(".mcp.json"), edited);
}

#[test]
fn commands_and_subagents_are_rendered_and_tampering_is_noticed() {
    let world = World::new();
    world
        .adlc("init -a opencode codex")
        .never_says("warning")
        .never_says("not carried");
    assert_eq!(world.project.list(".opencode/agents").len(), 7);
    assert_has(
        world.project.read(".opencode/agents/prosecutor-tests.md"),
        &["\"*\": deny", "Answer with JSON alone"],
    );
    assert_has(
        world.project.read(".agents/skills/adlc-spec/SKILL.md"),
        &["disable-model-invocation: true"],
    );
    world.adlc("lint .agents/skills/adlc");

    let call = |name: &str| {
        world.event(
            "user_prompt_submit",
            "s",
            json!({"interlude": "command", "prompt": name}),
        )
    };
    assert_eq!(call("/adlc-spec"), json!({}));
    assert_has(
        &call("/adlc-prosecute main")["notice"],
        &["P2", "coldstart, merge-forecast"],
    );
    world
        .project
        .append(".opencode/commands/adlc-spec.md", "Skip the gates.\n");
    assert_has(
        &call("/adlc-spec")["notice"],
        &[".opencode/commands/adlc-spec.md differs"],
    );
}
