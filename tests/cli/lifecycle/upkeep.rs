//! `skill-rot`, `model-ratchet` and `ticket-prune`.

use serde_json::{Value, json};

use crate::world::World;

#[test]
fn only_what_a_skill_relies_on_can_rot() {
    let world = World::new();
    world
        .project
        .write("src/tax.rs", "")
        .write("package.json", r#"{"scripts": {"build": "x"}}"#)
        .write("skills/a/notes.md", "");
    for (body, stale) in [
        (
            "See `src/tax.rs:12` and [notes](notes.md). Run `npm run build` and `git status`.",
            "",
        ),
        (
            "The logic is in `src/levy.rs`. Do not change it.",
            "src/levy.rs",
        ),
        ("Read [this](gone.md).", "gone.md"),
        ("Run `npm run deploy`.", "deploy"),
        ("Run `no-such-tool sync`.", "no-such-tool"),
        (
            "Then:\n\n```sh\n$ cd src && no-such-tool \\\n  other words\n./scripts/gone.sh\n```",
            "no-such-tool ./scripts/gone.sh",
        ),
        (
            "```bash\ncat <<END\nplain words\nEND\ngit commit -m \"two\nmore lines\"\n```",
            "",
        ),
        (
            "Use `src/<name>.rs`, `path/to/a.rs`, `src/foo.rs`, `npm run <script>` and `and/or`.",
            "",
        ),
        (
            "Name it well, e.g. `src/levy.rs`. Write the plan to `docs/plan.md`. Then read `docs/plan.md`.",
            "",
        ),
        (
            "For example:\n\n- `src/levy.rs`\n- `no-such-tool --all`",
            "",
        ),
        (
            "## Example\n\n```sh\nno-such-tool\n```\n\n```python\nimport src\n```",
            "",
        ),
        ("Answer `needs more info`.", ""),
    ] {
        world.project.skill("a", "", body);
        let report = world
            .run("skill-rot --json")
            .exits(if stale.is_empty() { 0 } else { 2 })
            .json();
        let claims = report["skills"][0]["claims"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|claim| claim["status"] == "stale");
        assert_eq!(
            claims
                .map(|claim| claim["text"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
            stale,
            "{body}"
        );
    }
    // Whatever the words around it, a file that the project once had is rot.
    world
        .project
        .skill("a", "", "If need be, write to `src/tax.rs`.");
    world.commit(&world.project);
    world.commit(world.project.delete("src"));
    world.run("skill-rot").exits(2).says(&["src/tax.rs"]);
    World::new().refused("skill-rot").says(&["no skill"]);
}

#[test]
fn a_stamp_goes_only_on_the_projects_own_clean_skills() {
    let world = World::new();
    world.source("team", &["theirs"]);
    world.adlc("add ../team -a claude-code");
    world.adlc("init -a codex");
    let own = "\u{feff}---\r\nname: own\r\nmetadata:\r\n    a: b # mine\r\ndescription: Mine\r\n---\r\nText";
    world
        .project
        .write("skills/own/SKILL.md", own)
        .skill("plain", "", "Text")
        .skill("rotten", "", "See `src/gone.rs`.");
    let before = world.project.snapshot();
    world
        .run("skill-rot")
        .exits(2)
        .says(&["skills/rotten/SKILL.md:6", "4 skills"]);
    for _ in 0..2 {
        world.run("skill-rot --write").exits(2);
    }
    assert_eq!(
        world.project.changed_since(&before),
        ["skills/own/SKILL.md", "skills/plain/SKILL.md"]
    );
    let stamped = world.project.read("skills/own/SKILL.md");
    let (stamps, rest): (Vec<&str>, Vec<&str>) = stamped
        .split_inclusive('\n')
        .partition(|line| line.starts_with("    last-verified: \"2"));
    assert_eq!((stamps.len(), &*rest.concat()), (1, own));
    world.adlc("lint skills/plain").never_says("last-verified");
}

#[test]
fn the_ratchet_reviews_what_churns_and_is_imported() {
    let world = World::new();
    world
        .project
        .write("a.py", "import core\n")
        .write("b.py", "from core import x\n")
        .write("tests/test_a.py", "import a\n");
    for round in 0..2 {
        ["core.py", "it's $(x).js", "tests/b.py", "notes.md"]
            .iter()
            .for_each(|file| _ = world.project.write(file, round.to_string()));
        world.commit(&world.project);
    }
    world.top.write(
        "review.sh",
        r#"test -f "$1" || exit 9; echo Reading; echo "$1:7 Is odd"; echo '- And slow'; exit 2"#,
    );
    let line = "model-ratchet --top 2 --review-cmd 'sh ../review.sh {file}' --json";
    let ranked = json!([
        {"file": "core.py", "commits": 2, "importers": 2, "score": 6, "findings": null},
        {"file": "it's $(x).js", "commits": 2, "importers": 0, "score": 2, "findings": null},
    ]);
    assert_eq!(
        world.changes_nothing(&format!("{line} --dry-run")).json()["files"],
        ranked
    );
    world
        .refused("model-ratchet --review-cmd 'exit 3'")
        .says(&["core.py", "exited 3"]);
    world.adlc(line);
    let findings: Vec<Value> = world
        .project
        .read(".adlc/findings.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (findings.len(), &findings[0]["line"], &findings[3]["file"]),
        (4, &json!(7), &json!("it's $(x).js"))
    );
}

#[test]
fn only_work_that_has_happened_counts_as_shipped() {
    for is_flat in [true, false] {
        let world = World::new();
        ["old", "named", "touched"]
            .iter()
            .for_each(|folder| _ = world.project.write(&format!("{folder}/a"), "1"));
        if is_flat {
            world
                .project
                .write(".adlc/tickets.json", r#"{"tickets": []}"#);
        }
        for (id, mut ticket) in [
            ("unstarted", json!({"scope": ["old/"]})),
            ("half", json!({"scope": ["new/", "missing/"]})),
            ("created", json!({"scope": ["new/"]})),
            ("T1", json!({"scope": ["touched/"]})),
            (
                "T12",
                json!({"scope": ["named/"], "edges": [{"to": "created"}]}),
            ),
            ("railed", json!({"status": "Done", "rails": ["old/"]})),
            ("reopened", json!({"scope": ["new/"], "status": "open"})),
        ] {
            (ticket["id"], ticket["title"]) = (id.into(), "A title".into());
            world
                .run_with(&[], "ticket create --input - --write", &ticket.to_string())
                .exits(0);
        }
        world.commit(&world.project);
        ["new", "named", "touched"]
            .iter()
            .for_each(|folder| _ = world.project.write(&format!("{folder}/a"), "2"));
        world.git(&world.project, "add --all");
        world.git(&world.project, "commit -q -m 'Build T12.'");

        let report = world.changes_nothing("ticket-prune --json").json();
        let ids = |list: &Value| {
            list.as_array()
                .unwrap()
                .iter()
                .map(|one| one["id"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(
            ["stale", "needsCeremony", "uncertain"].map(|key| ids(&report[key])),
            ["T12 railed created", "railed", "T1"]
        );
        world
            .adlc("ticket-prune --base-ref HEAD~")
            .says(&["1 ticket shipped"]);
        assert_eq!(
            world.adlc("ticket-prune --write --json").json()["pruned"],
            json!(["T12", "created"])
        );
        assert_eq!(world.project.has(".adlc/ticket-archive"), !is_flat);
        world
            .changes_nothing("ticket-prune --write")
            .says(&["adlc ticket complete railed --write --authorize"]);
    }
}
