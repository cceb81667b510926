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

/// Too large a change for one reviewer.
fn large_world() -> World {
    let world = World::railed("");
    let lines: String = (0..50).map(|n| format!("fn f{n}() {{}}\n")).collect();
    world.branch_with(&[("engine/tax.rs", &format!("fn tax() {{ 5 }}\n{lines}"))]);
    world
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
    let fenced = "*) echo '```json\n{\"findings\": []}\n```';;";
    let mute = "*'**contracts**'*) ;; *) echo [];;";
    let large: fn() -> World = large_world;
    for (world, verifier, lenses, verdict, incomplete, standing, calls) in [
        (large, real, "*) echo [];;", "SHIP", false, 0, 5),
        (large, real, fenced, "SHIP", false, 0, 5),
        (large, real, &one, "NO-SHIP", false, 1, 11),
        (large, unreal, &one, "SHIP", false, 0, 6),
        (large, "echo Probably not", &one, "NO-SHIP", false, 1, 11),
        (
            large,
            r#"echo '{"real": "false"}'"#,
            &one,
            "NO-SHIP",
            false,
            1,
            11,
        ),
        (large, unreal, &reworded, "SHIP", false, 0, 6),
        (large, real, &reworded, "NO-SHIP", false, 1, 11),
        (large, unreal, &flood, "NO-SHIP", false, 50, 20),
        (large, unreal, mute, "NO-SHIP", true, 1, 5),
        (
            large,
            unreal,
            "*) echo 'SHIP it. []';;",
            "NO-SHIP",
            true,
            5,
            5,
        ),
        (large, unreal, "*) echo '[{}]';;", "NO-SHIP", true, 5, 5),
        (self::world, real, "*) echo [];;", "SHIP", false, 0, 1),
        (self::world, real, &one, "NO-SHIP", false, 1, 2),
        (self::world, real, &flood, "NO-SHIP", false, 50, 4),
    ] {
        assert_eq!(
            outcome(&world(), verifier, lenses),
            (verdict.into(), incomplete, standing, calls),
            "{verifier} / {lenses}"
        );
    }
}

#[test]
fn a_finding_stands_until_a_change_to_its_file_is_seen_to_fix_it() {
    let world = world();
    let (gone, silent) = (r#"echo '{"real": false}'"#, "*) echo [];;");
    let one = format!("*) echo '[{}]';;", finding("A constant", "high"));
    assert_eq!(outcome(&world, r#"echo '{"real": true}'"#, &one).2, 1);
    assert_eq!(
        outcome(&world, gone, silent),
        ("NO-SHIP".into(), false, 1, 0)
    );

    world.commit(world.project.append("README.md", "More.\n"));
    assert_eq!(outcome(&world, gone, silent).0, "NO-SHIP");
    world
        .run("prosecute --agent claude --base HEAD~")
        .says(&["part of the branch"]);
    world.run("run p5").exits(2);

    world.prompts();
    world.commit(
        world
            .project
            .write("engine/tax.rs", "fn tax() { rate() }\n"),
    );
    world
        .adlc("prosecute --agent claude")
        .prints(&["Fixed: engine/tax.rs:1: A constant"]);
    let prompts = world.prompts().concat();
    assert!(prompts.contains("+fn tax() { rate() }") && !prompts.contains("+More."));
}

#[test]
fn a_slight_finding_does_not_block_and_a_person_may_waive_a_grave_one() {
    let world = world();
    world
        .project
        .write(".adlc/config.json", r#"{"blockSeverity": "high"}"#);
    world.commit(&world.project);
    let mut slight = finding("A poor name", "medium");
    (slight["line_start"], slight["evidence"]) = (40.into(), "x".into());
    let both = json!([finding("A constant", "high"), slight]);
    world.stand_in(&format!(
        r#"*disprove*) echo '{{"real": true}}';; *) echo '{both}';;"#
    ));
    world
        .run("prosecute --agent claude")
        .exits(2)
        .prints(&["[1] engine/tax.rs:1: A constant", "which does not block"]);
    world
        .run("waive 7 --reason 'It is the law'")
        .exits(2)
        .says(&["no finding 7"]);
    world.adlc("waive 1 --reason 'It is the law'");
    world
        .adlc("prosecute --agent claude")
        .prints(&["Waived: [1]"]);
}

#[test]
fn any_model_can_answer_the_prompt() {
    let world = world();
    world
        .adlc("prosecute --prompt-only")
        .prints(&["Round tax", "+fn tax() { 5 }", "security"]);
    world.top.write(
        "answer",
        json!({"findings": [finding("A constant", "high")]}).to_string(),
    );
    world
        .run("prosecute --prompt-only --record-verdict ../answer")
        .exits(2)
        .prints(&["A constant", "NO-SHIP"]);
    world
        .ask_shell("adlc prosecute --prompt-only --record-verdict ../answer")
        .exits(2);
}

#[test]
fn findings_merge_are_reported_and_reach_both_ledgers() {
    let world = large_world();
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
            && report["calls"] == report["parts"].as_u64().unwrap() * 5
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
