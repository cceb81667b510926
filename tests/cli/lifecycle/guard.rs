//! The guard's decisions, asked for with `adlc guard`.

use serde_json::{Value, json};

use super::{FILES, RAILS};
use crate::world::World;

/// The cases are model-labelled. Each has [`FILES`], and [`RAILS`] unless it names its own.
#[test]
fn labelled_cases() {
    let mut wrong = Vec::new();
    for case in include_str!("guard_cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let world = World::new();
        let extra = case["files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        extra
            .chain(FILES)
            .for_each(|file| _ = world.project.write(file, "1\n"));
        world.project.folder("scratch");
        for (link, target) in case["symlinks"].as_object().into_iter().flatten() {
            world.project.link(link, target.as_str().unwrap());
        }
        world.enforce(json!({"rails": case.get("rails").unwrap_or(&json!(RAILS))}));
        let run = world.ask(case["tool"].as_str().unwrap(), case["args"].clone());
        if run.code != Some(if case["expect"] == "deny" { 2 } else { 0 }) {
            wrong.push(format!("{}: {run:?}", case["id"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_denial_names_the_rail_the_ticket_and_the_way_on() {
    let world = World::railed("");
    world.ask_write("checks/invoice.rs").exits(2).says(&[
        "checks/invoice.rs",
        "`checks/**`",
        "T1",
        "instead",
        "ask the user",
    ]);
}

#[test]
fn every_spelling_of_a_path_is_the_same_path() {
    let world = World::railed("claude-code codex");
    world.top.link("alias", &world.project.0);
    world.project.link("engine/up", "../checks/golden");
    let [absolute, aliased] = [
        world.project.path("checks/a"),
        world.top.path("alias/checks/a"),
    ]
    .map(|path| path.display().to_string());
    for path in [
        &absolute,
        &aliased,
        " checks/a ",
        "checks/a\n",
        "../alias/checks/a",
        "engine/up/../a",
        "missing/../engine/up/a",
        ".adlc/config.json",
        ".adlc/current-ticket.json",
        ".adlc/.enforced",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".codex/config.toml",
        ".agents/adlc-hooks.json",
        "adlc.toml",
    ] {
        assert_eq!(world.ask_write(path).code, Some(2), "{path:?}");
    }
    for path in [
        "../checks/a",
        "engine/checks/a",
        "Checks/a",
        ".claude/notes.md",
        ".adlc/specs/a.md",
    ] {
        assert_eq!(world.ask_write(path).code, Some(0), "{path:?}");
    }
}

#[test]
fn a_rail_that_is_a_link_freezes_what_it_leads_to() {
    let world = World::new();
    world.project.write("real/a.rs", "").link("checks", "real");
    world.enforce(json!({"rails": ["checks/**"]}));
    world.ask_write("real/a.rs").exits(2);
    world.ask_shell("rm checks").exits(2);
    world.ask_shell("rm -r real").exits(2);
}

#[test]
fn nothing_is_denied_unless_a_ticket_is_enforced() {
    let world = World::new();
    let run = world.ask_write("checks/a").exits(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    world
        .run_with(&[("ADLC_P4_ENFORCEMENT", "1")], "guard", "not JSON")
        .exits(0);

    let world = World::railed("");
    world.adlc("ticket start T1");
    world.ask_write("checks/a").exits(0);
    world.run_with(&[], "guard", "not JSON").exits(1);
    world
        .ask_with(
            &[("ADLC_P4_ENFORCEMENT", "1")],
            "write",
            json!({"filePath": "checks/a"}),
        )
        .exits(2);
    world.adlc("ticket stop");
    world
        .ask_with(
            &[("ADLC_P4_ENFORCEMENT", "1")],
            "write",
            json!({"filePath": "checks/a"}),
        )
        .exits(0);
    world
        .ask_with(
            &[("ADLC_P4_ENFORCEMENT", "1"), ("ADLC_TICKET", "T1")],
            "write",
            json!({"filePath": "checks/a"}),
        )
        .exits(2);
}

#[test]
fn an_unresolved_rail_set_leaves_only_reading() {
    for (file, damage, cause) in [
        (".adlc/current-ticket.json", "{", "current-ticket.json"),
        (
            ".adlc/current-ticket.json",
            r#"{"id": "T9", "enforce": true}"#,
            "T9 is not in the store",
        ),
        (".adlc/tickets/.store.json", "<<<<<<< HEAD", ".store.json"),
        (
            ".adlc/tickets.json",
            r#"{"tickets": [{"id": "T1"}]}"#,
            "`title`",
        ),
        (
            ".adlc/tickets.json",
            r#"{"tickets": [{"id": "T1", "title": "A"}, {"id": "T1", "title": "B"}]}"#,
            "duplicate",
        ),
        (
            ".adlc/tickets.json",
            r#"{"tickets": [{"id": "T1", "title": "A"}, {"id": "T2", "title": "B", "body": 1}]}"#,
            "`body`",
        ),
        (".adlc/config.json", r#"{"ungatedTools": 3}"#, "config.json"),
    ] {
        let world = World::railed("");
        world.project.write(file, damage);
        world
            .ask_write("notes/a")
            .exits(2)
            .says(&[cause, "Only reading"]);
        for (tool, args, code) in [
            ("read", json!({"filePath": "checks/a"}), 0),
            ("bash", json!({"command": "ls"}), 2),
            ("task", json!({"prompt": "look"}), 0),
            ("task", json!({"target": "notes/a"}), 2),
            ("adlc_gate", json!({"gate": "spec-lint"}), 0),
            (
                "adlc_gate",
                json!({"gate": "spec-lint", "args": ["a.md"]}),
                2,
            ),
            ("adlc_gate", json!({"gate": "preflight"}), 2),
        ] {
            assert_eq!(
                world.ask(tool, args.clone()).code,
                Some(code),
                "{file} {tool} {args}"
            );
        }
    }
    let world = World::railed("");
    world
        .ask_with(&[("ADLC_TICKET", "T2")], "write", json!({"filePath": "a"}))
        .exits(2)
        .says(&["T2", "T1"]);
    world
        .run_with(&[], "guard", "{")
        .exits(2)
        .says(&["the call"]);
}

#[test]
fn the_guard_reads_only_the_active_tickets_shard() {
    let world = World::railed("");
    world.project.write(".adlc/tickets/stray.json", "{");
    world.ask_write("notes/a").exits(0);
    world.run("ticket doctor").exits(2).says(&["stray.json"]);
}

#[test]
fn the_gate_tool_has_limits() {
    let world = World::railed("");
    for (gate, args, code) in [
        ("spec-lint", json!([".adlc/specs/a.md", "--json"]), 0),
        ("preflight", json!([]), 0),
        ("gate-manifest", json!(["verify"]), 0),
        ("premortem", json!(["a.md", "--out=checks/a.md"]), 2),
        ("model-ratchet", json!(["--review-cmd=true"]), 2),
        (
            "gate-manifest",
            json!(["record", "x", "--files", "a,contracts"]),
            2,
        ),
        ("rails-guard", json!(["--record"]), 2),
        ("spec-lint", json!("--write"), 2),
        ("ticket", json!(["stop"]), 2),
    ] {
        assert_eq!(
            world
                .ask("adlc_gate", json!({"gate": gate, "args": args}))
                .code,
            Some(code),
            "{gate} {args}"
        );
    }
    world.enforce(json!({"rails": [".adlc/**"]}));
    world
        .ask("adlc_gate", json!({"gate": "preflight"}))
        .exits(2);
    world
        .ask(
            "adlc_gate",
            json!({"gate": "gate-manifest", "args": ["record", "x"]}),
        )
        .exits(2);
}

#[test]
fn switches_come_from_the_config_and_the_environment_wins() {
    let world = World::railed("");
    let search = |variables| world.ask_with(variables, "Symbol_Search", json!({"query": "x"}));
    search(&[]).exits(2).says(&["ADLC_UNGATED_TOOLS"]);
    search(&[("ADLC_UNGATED_TOOLS", "other, symbol_search")]).exits(0);
    world
        .ask_with(
            &[("ADLC_UNGATED_TOOLS", "purge")],
            "purge",
            json!({"targetDir": "checks"}),
        )
        .exits(2);
    world
        .ask_with(
            &[("ADLC_UNGATED_TOOLS", "bash")],
            "bash",
            json!({"command": "rm -r checks"}),
        )
        .exits(2);

    world.project.write(
        ".adlc/config.json",
        "\u{feff}{\r\n// ours\r\n\"ungatedTools\": [\"symbol_search\"], \"advisoryHooks\": true,}",
    );
    search(&[]).exits(0).never_says("warning");
    search(&[
        ("ADLC_UNGATED_TOOLS", "other"),
        ("ADLC_ALLOW_ADVISORY_HOOKS", "0"),
    ])
    .exits(2);
    world
        .ask_write("checks/a")
        .exits(0)
        .says(&["warning", "checks/**"]);
}

#[test]
fn an_agent_cannot_lift_the_guard_with_adlc() {
    let world = World::railed("opencode");
    for command in [
        "adlc ticket stop",
        "adlc ticket --json start T2",
        "adlc ticket complete T1 --write",
        "cd engine && env X=1 adlc remove lifecycle -y",
        "npx adlc-agents-cli rm --all",
        "/usr/bin/adlc adapters uninstall foo",
        "adlc $VERB",
        "adlc hollow-test --test-cmd 'rm -r checks'",
    ] {
        assert_eq!(world.ask_shell(command).code, Some(2), "{command}");
    }
    for command in [
        "adlc status",
        "adlc ticket stop --help",
        "adlc sync --check",
        "adlc rails-guard --record",
        "adlc run p4",
    ] {
        assert_eq!(world.ask_shell(command).code, Some(0), "{command}");
    }
}
