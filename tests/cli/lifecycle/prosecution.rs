//! The prosecution loop, with a script in the reviewers' place.

use serde_json::{Value, json};

use super::assert_has;
use crate::world::World;

const PROSECUTE: &str = "prosecute --agent claude --json";

fn world() -> World {
    let world = World::railed("");
    world.branch_with(&[("engine/tax.rs", "fn tax() { 5 }\n")]);
    world
}

fn finding(title: &str, severity: &str) -> Value {
    json!({"severity": severity, "file": "engine/tax.rs", "line_start": 1, "title": title, "evidence": "fn tax() { 5 }"})
}

/// The verdict, whether it is incomplete, the findings that stand, and the calls made.
fn outcome(world: &World, verifier: &str, lenses: &str) -> (String, bool, usize, usize) {
    let run = world
        .stand_in(&format!("*disprove*) {verifier};;\n{lenses}"))
        .run(PROSECUTE);
    let report = run.json();
    run.exits(if report["verdict"] == "SHIP" { 0 } else { 2 });
    assert_eq!(report["calls"], world.prompts().len());
    let count = |key: &str| {
        report[key]
            .as_array()
            .map_or_else(|| report[key].as_u64().unwrap() as usize, Vec::len)
    };
    (
        report["verdict"].as_str().unwrap().into(),
        report["incomplete"] == true,
        count("findings"),
        count("calls"),
    )
}

#[test]
fn the_loop_is_bounded_and_fails_closed() {
    let world = world();
    let (real, unreal) = (
        r#"echo '{"real": true}'"#,
        r#"echo '{"real": false, "reason": "No."}'"#,
    );
    let one = format!("*) echo '[{}]';;", finding("A constant", "low"));
    let reworded = format!(
        "*'**security**'*) echo '[{}]' | sed s/ID/$$/;; *) echo [];;",
        finding("Wording ID", "low")
    );
    let flood = format!(
        "*) echo '{}';;",
        Value::from_iter((0..50).map(|n| finding(&format!("Fault {n}"), "low")))
    );
    for (verifier, lenses, verdict, incomplete, standing, calls) in [
        (real, "*) echo [];;", "SHIP", false, 0, 10),
        (
            real,
            "*) echo '```json\n{\"findings\": []}\n```';;",
            "SHIP",
            false,
            0,
            10,
        ),
        (real, &one, "NO-SHIP", false, 1, 16),
        (unreal, &one, "SHIP", false, 0, 11),
        ("echo Probably not", &one, "NO-SHIP", false, 1, 16),
        (r#"echo '{"real": "false"}'"#, &one, "NO-SHIP", false, 1, 16),
        (unreal, &reworded, "SHIP", false, 0, 12),
        (real, &reworded, "NO-SHIP", true, 4, 24),
        (unreal, &flood, "NO-SHIP", true, 15, 40),
        (
            unreal,
            "*'**contracts**'*) ;; *) echo [];;",
            "NO-SHIP",
            false,
            1,
            15,
        ),
        (unreal, "*) echo 'SHIP it. []';;", "NO-SHIP", false, 5, 15),
        (unreal, "*) echo '[{}]';;", "NO-SHIP", false, 5, 15),
    ] {
        assert_eq!(
            outcome(&world, verifier, lenses),
            (verdict.into(), incomplete, standing, calls),
            "{verifier} / {lenses}"
        );
    }
}

#[test]
fn findings_merge_are_reported_and_reach_both_ledgers() {
    let world = world();
    let title = format!("Leaks ghp_{}", "a1".repeat(18));
    let [mild, grave] = [
        finding(&title, "low"),
        finding(&title.replace("Leaks ", "LEAKS\t "), "Critical"),
    ];
    world.stand_in("*) echo [];;").adlc(PROSECUTE);
    world.adlc("run p5");
    world.stand_in(&format!(
        r#"*disprove*) echo '{{"real": true}}';; *'**security**'*) printf %s '[{grave}]';; *) echo '[{mild}]';;"#
    ));
    world.run("prosecute --agent claude").exits(2).says(&[
        "engine/tax.rs:1: Leaks",
        "[critical, correctness, confirmed]",
        "Evidence: fn tax()",
        "NO-SHIP. 1 standing",
    ]);
    for ledger in [".adlc/findings.jsonl", ".adlc/manifest.jsonl"] {
        assert_has(
            world.project.read(ledger),
            &["Leaks [redacted]", "critical"],
        );
    }
    world.run("run p5").exits(2).says(&["NO-SHIP"]);
}

#[test]
fn a_verdict_holds_only_for_what_was_reviewed() {
    let world = world();
    world.stand_in("*) echo [];;").adlc(PROSECUTE);
    assert!(
        world
            .prompts()
            .iter()
            .all(|prompt| prompt.contains("Round tax") && prompt.contains("+fn tax() { 5 }"))
    );
    world.commit(world.project.write("engine/more.rs", ""));
    world
        .run("run p5")
        .exits(2)
        .says(&["engine/more.rs has been committed"]);
    world.project.write("engine/tax.rs", "fn tax() { 6 }\n");
    world
        .run("run p5")
        .exits(2)
        .says(&["engine/tax.rs has changed"]);
    world.changes_nothing("prosecute --agent claude --uncommitted");
    assert!(
        world
            .prompts()
            .iter()
            .all(|prompt| prompt.contains("+fn tax() { 6 }"))
    );
}

#[test]
fn a_large_diff_is_split_and_nothing_hides_from_it() {
    let world = World::railed("");
    let big: String = (0..9000)
        .map(|n| format!("let value_{n} = {n};\n"))
        .collect();
    world
        .branch_with(&[("big.rs", &big), (".gitattributes", "* -diff\n")])
        .project
        .delete("checks/invoice.rs");
    world.commit(&world.project);
    let report = world.stand_in("*) echo [];;").adlc(PROSECUTE).json();
    let prompts = world.prompts();
    assert!(
        report["parts"].as_u64() > Some(2)
            && report["calls"] == report["parts"].as_u64().unwrap() * 10
    );
    let seen: std::collections::BTreeSet<&str> =
        prompts.iter().flat_map(|prompt| prompt.lines()).collect();
    assert!(
        big.lines().all(|line| seen.contains(&*format!("+{line}")))
            && seen.contains("--- a/checks/invoice.rs")
    );
}

#[test]
fn what_cannot_be_prosecuted_exits_1() {
    let world = world();
    world.stand_in("*) echo [];;");
    world.refused("prosecute").says(&["--agent"]);
    world
        .refused("prosecute --agent claude --base nowhere")
        .says(&["nowhere"]);
    world
        .refused("prosecute --agent claude --base HEAD")
        .says(&["no verdict"]);
    assert_eq!(world.prompts().len(), 0);
}
