//! A worn session is stopped, and a person hands its work on.

use serde_json::json;

use super::{KEY, assert_has};
use crate::world::World;

const RECORD: &str = ".adlc/handoffs/denies/old.json";

/// Not enforcing, with a band of 2 and 4 calls.
fn banded() -> World {
    let world = World::railed("opencode codex");
    world.adlc("ticket start T1");
    world.project.write(
        ".adlc/config.json",
        r#"{"handoff": {"warnCalls": 2, "denyCalls": 4}}"#,
    );
    world
}

fn worn() -> World {
    let world = banded();
    let denials: Vec<bool> = (0..4)
        .map(|_| world.denial("old", "notes/a").is_some())
        .collect();
    assert_eq!(denials, [false, false, false, true]);
    world
}

#[test]
fn the_band_warns_once_and_locks_nobody_out_unless_asked() {
    let world = banded();
    world
        .project
        .write(".adlc/config.json", r#"{"handoff": {"warnCalls": 2}}"#);
    let read = json!({"tool_name": "read", "tool_input": {"filePath": "a"}});
    let notices: Vec<bool> = (0..3)
        .map(|_| {
            world
                .event("pre_tool_use", "s", read.clone())
                .get("notice")
                .is_some()
        })
        .collect();
    assert_eq!(notices, [false, true, false]);
    assert_has(
        &world.event("post_tool_use", "s", read.clone())["context"],
        &["2 tool calls"],
    );
    assert_eq!(world.event("post_tool_use", "s", read), json!({}));

    world
        .project
        .write(".adlc/handoffs/sessions/s.calls", ".".repeat(500));
    assert_eq!(world.denial("s", "notes/a"), None);
    assert!(!world.project.has(".adlc/.deny-store"));
}

#[test]
fn the_printed_commands_take_a_denial_to_a_signed_resume() {
    let world = worn();
    let record = world.project.json(RECORD);
    assert_eq!(
        (
            &record["status"],
            &record["ticket_id"],
            &record["content_hash"]
        ),
        (&json!("open"), &json!("T1"), &json!(null))
    );
    assert_has(world.denial("old", "notes/a").unwrap(), &["D2"]);

    let denial = world.denial("it's new", "notes/a").unwrap();
    let commands: Vec<&str> = denial
        .lines()
        .filter_map(|line| line.strip_prefix("  adlc "))
        .collect();
    assert_eq!(commands.len(), 2, "{denial}");
    world
        .run_with(&[KEY], commands[1], "")
        .exits(2)
        .says(&["not bound"]);
    for command in commands {
        world
            .changes_nothing(&command.replace("--write", ""))
            .says(&["dry run"]);
        world.refused(command).says(&["ADLC_MANIFEST_KEY"]);
        world.run_with(&[KEY], command, "").exits(0);
    }
    assert_eq!(world.denial("it's new", "notes/a"), None);
    assert_has(world.denial("old", "notes/a").unwrap(), &["D2"]);
    assert_eq!(world.project.json(RECORD)["consumed_by"], "it's new");
    world
        .run_with(&[KEY], "gate-manifest verify", "")
        .exits(0)
        .says(&["2 entries, all signed"]);
    world
        .run_with(
            &[KEY],
            "handoff resume --session third --deny-session old --write",
            "",
        )
        .exits(2);

    // While a record is open, only the signature lets the new session through.
    world.project.write(
        RECORD,
        world.project.read(RECORD).replace("consumed\"", "open\""),
    );
    let ask = |variables, session: &str| {
        world.run_with(
            variables,
            &format!("guard --session {session:?}"),
            r#"{"tool": "task"}"#,
        )
    };
    ask(&[KEY], "it's new").exits(0);
    ask(&[], "it's new")
        .exits(2)
        .says(&["resume_auth_unverifiable:no_manifest_key"]);
    ask(&[(KEY.0, "other")], "it's new").exits(2);
    world.project.write(
        ".adlc/handoffs/thief.resume-auth.json",
        world
            .project
            .read(".adlc/handoffs/it's new.resume-auth.json"),
    );
    ask(&[KEY], "thief").exits(2);
}

#[test]
fn under_a_deny_only_reading_works() {
    let world = worn();
    let is_denied = |agent: &str, tool: &str, command: &str| {
        let payload =
            json!({"session_id": "old", "tool_name": tool, "tool_input": {"command": command}})
                .to_string();
        let run = world.run_with(
            &[("ADLC_ALLOW_ADVISORY_HOOKS", "1")],
            &format!("hook {agent} pre_tool_use"),
            &payload,
        );
        run.exits(0).stdout.contains("deny")
    };
    assert!(!is_denied("opencode", "read", ""));
    assert!(is_denied("opencode", "bash", "ls") && is_denied("opencode", "task", ""));
    assert!(!is_denied(
        "codex",
        "Bash",
        "cat notes/plan.md | grep x; git status; adlc ticket show T1"
    ));
    for command in [
        "cargo test",
        "echo x > notes/a",
        "adlc handoff bypass --session old",
        "./cat a",
    ] {
        assert!(is_denied("codex", "Bash", command), "{command}");
    }
}

#[test]
fn damaged_state_denies() {
    for session in ["", " padded", "a/b", "a..b"] {
        assert_eq!(banded().denial(session, "notes/a"), None);
        assert_has(worn().denial(session, "notes/a").unwrap(), &["D0"]);
    }
    let world = worn();
    world.project.write(RECORD, "{");
    assert_has(world.denial("new", "notes/a").unwrap(), &["D3", "old.json"]);
    world
        .project
        .delete(RECORD)
        .delete(".adlc/handoffs/sessions");
    assert_has(world.denial("old", "notes/a").unwrap(), &["D1"]);
    world.project.delete(".adlc/handoffs");
    assert_has(world.denial("new", "notes/a").unwrap(), &["D0"]);
}

#[test]
fn the_records_are_protected_without_enforcement() {
    let world = banded();
    world.commit(&world.project);
    world
        .project
        .link("door", ".adlc/handoffs")
        .write("engine/a.pyc", "");
    world.ask_write(".adlc/handoffs/denies/a.json").exits(2);
    world.ask_write("door/a.lock").exits(2);
    for (code, commands) in [
        (
            2,
            &[
                "rm .adlc/.deny-store",
                "rm -rf .adlc",
                "mv .adlc x",
                "rm -rf .",
                "rm -rf ..",
                "cd .adlc && rm -r hand{offs,x}",
                "git clean -fdx",
            ][..],
        ),
        (
            2,
            &[
                "python3 -c \"import shutil; shutil.rmtree('.adlc/handoffs')\"",
                "adlc handoff resume --session a --deny-session b --write",
            ],
        ),
        (
            0,
            &[
                "cat .adlc/specs/a.md",
                "ls .adlc/handoffs",
                "mkdir -p .adlc/specs",
                "rm -r checks \"$X\"",
                "git clean -fd",
                "git stash",
                "git reset --hard",
            ],
        ),
        (
            0,
            &[
                "find . -name '*.pyc' -delete",
                "rm door",
                "tar -xf a.tar",
                "prettier --write .",
                "rm -rf *",
            ],
        ),
    ] {
        commands
            .iter()
            .for_each(|command| assert_eq!(world.ask_shell(command).code, Some(code), "{command}"));
    }
}

#[test]
fn repair_bypass_and_the_lock() {
    let world = worn();
    let handoff = |line: &str| world.run_with(&[KEY], &format!("handoff {line} --write"), "");
    handoff("repair --session none --ticket T1 --content-hash abc").exits(2);
    assert!(!world.project.has(".adlc/handoffs/denies/none.json"));
    handoff("repair --session old --ticket T2 --content-hash abc").exits(0);
    assert_eq!(world.project.json(RECORD)["content_hash"], "abc");
    handoff("resume --session old --deny-session old").exits(2);
    handoff("bypass --session new").exits(0);
    assert!(world.denial("new", "notes/a").is_some());
    handoff("write --session ../x").exits(1);
    handoff("write --session old --dir engine").exits(1);

    let host = world.project.json(RECORD)["host"]
        .as_str()
        .unwrap()
        .to_owned();
    let lock = |pid: u32| {
        world.project.write(
            ".adlc/handoffs/old.lock",
            json!({"pid": pid, "started_at": "t", "host": host, "nonce": "n"}).to_string(),
        );
        format!("unlock --session old --pid {pid} --started-at t --host {host} --nonce")
    };
    let unlock = lock(std::process::id());
    handoff("write --session old")
        .exits(2)
        .says(&["holds the lock"]);
    handoff(&format!("{unlock} n")).exits(2);
    let unlock = lock(i32::MAX as u32);
    handoff(&format!("{unlock} other")).exits(2);
    world.adlc(&format!("handoff {unlock} n --write"));
    assert!(!world.project.has(".adlc/handoffs/old.lock"));
}

#[test]
fn a_failed_ledger_append_undoes_the_files() {
    let world = worn();
    world
        .project
        .write(".adlc/manifest.jsonl", "broken\n")
        .folder(".adlc/handoffs/finals");
    let before = world.project.snapshot();
    world
        .run_with(&[KEY], "handoff write --session old --write", "")
        .exits(1)
        .says(&["nothing was changed"]);
    assert_eq!(world.project.changed_since(&before), [""; 0]);
}

#[test]
fn calls_made_at_once_are_all_counted() {
    let world = banded();
    world
        .project
        .write(".adlc/config.json", r#"{"handoff": {"denyCalls": 21}}"#);
    let denied = std::thread::scope(|scope| {
        let calls: Vec<_> = (0..20)
            .map(|_| scope.spawn(|| world.denial("s", "notes/a")))
            .collect();
        calls
            .into_iter()
            .filter_map(|call| call.join().unwrap())
            .count()
    });
    assert_eq!((denied, world.denial("s", "notes/a").is_some()), (0, true));
}
