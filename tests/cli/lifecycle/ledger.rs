//! The hash-chained ledger, the findings, and what each phase lacks.

use std::process::Stdio;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::KEY;
use crate::world::World;

const FILE: &str = ".adlc/manifest.jsonl";
const MARKER: &str = r#"{"format": "adlc-manifest-segments", "version": 1, "auth": "keyless"}"#;

fn with_entries(count: usize) -> World {
    let world = World::new();
    (0..count).for_each(|n| {
        _ = world
            .run_with(&[KEY], &format!("gate-manifest record g{n}"), "")
            .exits(0)
    });
    world
}

#[test]
fn both_signature_versions_match_their_vectors() {
    let world = World::new();
    let entry = r#"{"seq":1,"gate":"lint","ts":"2026-01-01T00:00:00.000Z","files":{},"prev":null"#;
    for signature in [
        r#""sig":"afa89b04665db39460167c5cae2781ac47549694aed2ebfb956ba25b9ea851d6""#,
        r#""sigVersion":2,"sig":"2e9934cb749374db16ff05d7e73ed50db27c695e6b48b6dc99b51f4d6d6961b3""#,
    ] {
        world
            .project
            .write(FILE, format!("\n{entry},{signature}}}\n"));
        assert_eq!(
            world
                .run_with(&[KEY], "gate-manifest verify --json", "")
                .exits(0)
                .json()["signed"],
            true
        );
        assert_eq!(
            world.adlc("gate-manifest verify --json").json()["signed"],
            false
        );
        world
            .run_with(&[(KEY.0, "other")], "gate-manifest verify", "")
            .exits(2);
    }
}

#[test]
fn an_entry_chains_to_the_bytes_before_it_and_hashes_its_files() {
    let world = with_entries(1);
    world.project.write("a.txt", "a");
    let first = world.project.read(FILE);
    let entry = world
        .adlc(
            r#"gate-manifest record lint --ticket T1 --data '{"n": 1}' --files a.txt,gone --json"#,
        )
        .json();
    assert_eq!(entry["prev"], hex::encode(Sha256::digest(first.trim_end())));
    assert_eq!(
        entry["files"],
        json!({"a.txt": hex::encode(Sha256::digest("a")), "gone": null})
    );
    world
        .adlc("gate-manifest attest --ticket T1")
        .says(&["lint"])
        .never_says("g0");
    world.refused("gate-manifest record lint --data '{'");
}

#[test]
fn damage_is_named_by_its_line_and_can_be_repaired() {
    type Damage = fn(&mut Vec<String>);
    let damages: [(Damage, u64); 3] = [
        (|lines| lines[0] = lines[0].replace("g0", "gx"), 2),
        (|lines| _ = lines.remove(1), 2),
        (|lines| lines.swap(0, 2), 1),
    ];
    for (damage, line) in damages {
        let world = World::new();
        (0..3).for_each(|n| _ = world.adlc(&format!("gate-manifest record g{n}")));
        let mut lines: Vec<String> = world.project.read(FILE).lines().map(String::from).collect();
        damage(&mut lines);
        world.project.write(FILE, lines.join("\n"));
        assert_eq!(
            world.run("gate-manifest verify --json").exits(2).json()["break"]["lineNo"],
            line
        );
        assert_ne!(world.run("gate-manifest record more").code, Some(0));
        world.changes_nothing("gate-manifest repair-chain --reason merge");
        world.adlc("gate-manifest repair-chain --reason merge --write");
        assert_eq!(
            world.adlc("gate-manifest verify --json").json()["count"],
            lines.len() + 1
        );
        let state = world.project.folder(".adlc");
        assert!(
            state
                .list("")
                .iter()
                .any(|name| state.read(name) == lines.join("\n")),
            "there is no backup"
        );
    }
}

#[test]
fn only_an_unsigned_start_is_excused() {
    let world = World::new();
    let verify = |flag: &str| {
        world
            .run_with(&[KEY], &format!("gate-manifest verify {flag}"), "")
            .code
    };
    world.adlc("gate-manifest record old");
    world
        .run_with(&[KEY], "gate-manifest record new", "")
        .exits(0);
    assert_eq!(
        (verify(""), verify("--allow-legacy-unsigned")),
        (Some(2), Some(0))
    );
    world.adlc("gate-manifest record forged");
    assert_eq!(verify("--allow-legacy-unsigned"), Some(2));
}

#[test]
fn each_branch_of_a_segmented_ledger_has_its_own_chain() {
    let world = with_entries(2);
    world
        .project
        .write(".adlc/manifest.d/.store.json", MARKER)
        .write(".gitignore", ".lineage");
    world.commit(&world.project);
    let root = world.project.read(FILE);
    for branch in ["one", "Two/2"] {
        world.git(&world.project, &format!("switch -q -c {branch}"));
        (0..2).for_each(|_| {
            _ = world
                .run_with(&[KEY], "gate-manifest record lint", "")
                .exits(0)
        });
    }
    let report = world
        .run_with(&[KEY], "gate-manifest verify --json", "")
        .exits(0)
        .json();
    assert_eq!(
        (&report["count"], world.project.read(FILE)),
        (&json!(6), root.clone())
    );
    assert!(
        world
            .project
            .list(".adlc/manifest.d")
            .iter()
            .any(|name| name.starts_with("two-2-"))
    );

    world.project.write(".adlc/manifest.d/stray.txt", "");
    world.run("gate-manifest verify").exits(2).says(&["stray"]);
    world
        .project
        .delete(".adlc/manifest.d/stray.txt")
        .write(FILE, root.lines().next().unwrap());
    world
        .run("gate-manifest verify")
        .exits(2)
        .says(&["dangles"]);
    world.project.write(FILE, root).write(
        ".adlc/manifest.d/.store.json",
        MARKER.replace("keyless", "keyed"),
    );
    world.run("gate-manifest record unsigned").says(&[KEY.0]);
}

#[test]
fn concurrent_appends_and_kills_lose_no_entry() {
    let world = with_entries(1);
    let mut random = fastrand::Rng::with_seed(6);
    let mut recorded = Vec::new();
    for round in 0..6 {
        let start = |n| {
            (
                format!("r{round}-{n}"),
                world
                    .adlc_command(&format!("gate-manifest record r{round}-{n}"))
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap(),
            )
        };
        let mut writers: Vec<_> = (0..10).map(start).collect();
        for (_, victim) in &mut writers[..4] {
            std::thread::sleep(std::time::Duration::from_micros(random.u64(..4000)));
            victim.kill().unwrap();
        }
        for (index, (gate, mut writer)) in writers.into_iter().enumerate() {
            let succeeded = writer.wait().unwrap().success();
            assert!(succeeded || index < 4);
            recorded.extend(succeeded.then_some(gate));
        }
    }
    world.adlc("gate-manifest verify");
    let shown = world.adlc("gate-manifest show --json").json();
    let gates: Vec<&Value> = shown["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| &entry["gate"])
        .collect();
    recorded
        .iter()
        .for_each(|gate| assert!(gates.contains(&&json!(gate)), "{gate} was lost"));
}

#[test]
fn a_key_is_made_outside_the_repository_and_never_shown() {
    let world = World::new();
    world.git(&world.project, "init -q");
    assert_ne!(
        world.run("gate-manifest generate-key --output key").code,
        Some(0)
    );
    let run = world.adlc("gate-manifest generate-key --output ../key");
    run.never_says(world.top.read("key").trim());
    assert!(world.top.snapshot()["key"].starts_with("600 "));
    assert_ne!(
        world.run("gate-manifest generate-key --output ../key").code,
        Some(0)
    );
}

#[test]
fn findings_are_short_and_hold_no_secret() {
    let world = World::new();
    let finding = |desc: &str| {
        world.run(&format!(
            "gate-manifest finding --file a.rs --desc '{desc}'"
        ))
    };
    finding("An error is swallowed").exits(0);
    for desc in ["x".repeat(601), format!("leaks ghp_{}", "a1".repeat(18))] {
        assert_ne!(finding(&desc).code, Some(0));
    }
    assert_eq!(
        world.project.read(".adlc/findings.jsonl").lines().count(),
        1
    );
}

#[test]
fn a_phase_says_what_it_lacks() {
    let world = World::railed("");
    world.adlc("gate-manifest record p4-build --ticket T1");
    world.adlc("gate-manifest record flail-check --ticket T2");
    world.run("run p4 --ticket T1").exits(2).says(&[
        "rails-check",
        "flail-check",
        "adlc rails-guard --record",
    ]);
    world.adlc("gate-manifest record rails-check --ticket T1");
    world.adlc("gate-manifest record flail-check --ticket T1");
    world.adlc("run p4");
    world.adlc("ticket stop");
    world.run("run p4").exits(1).says(&["--ticket"]);
    world.run("run p9").exits(1);
}
