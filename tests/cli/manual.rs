//! The manual's command lines work, and the README's output is real.

use serde_json::{Value, json};

use crate::vendor::REPOSITORY;
use crate::world::{Folder, Run, World};

/// These two are run by tests of their own.
const ELSEWHERE: [&str; 2] = ["walk-through.md", "adapters.md"];
/// These take a project in mid-work for granted.
const IN_MID_WORK: [&str; 6] = [
    "gates.md",
    "guard.md",
    "handoff.md",
    "ledger.md",
    "prosecution.md",
    "tickets.md",
];

fn blocks<'t>(page: &'t str, language: &str) -> Vec<&'t str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

/// Every repository that the manual names is a local one, and every agent a script.
fn world_for(page: &str) -> World {
    let world = if IN_MID_WORK.contains(&page) {
        World::railed("")
    } else {
        World::new()
    };
    let source = world.hooked_source("hub/repo", &["plan"]);
    let plugins = json!({"plugins": [{"name": "commit-commands", "source": "./"}]});
    source.write(".claude-plugin/marketplace.json", plugins.to_string());
    world.commit(&source);
    let names = [
        "owner/repo",
        "obra/superpowers",
        "anthropics/claude-plugins-official",
    ]
    .map(|name| format!("insteadOf = https://github.com/{name}.git\n"));
    let user = "[user]\nname = test\nemail = test@example.invalid\n";
    let notes = world.source("hub/notes", &["notes"]);
    world.commit(&notes);
    let user = format!(
        "{user}[url \"{}\"]\ninsteadOf = https://github.com/owner/notes.git\n",
        notes.url()
    );
    world.home.write(
        ".gitconfig",
        format!("{user}[url \"{}\"]\n{}", source.url(), names.concat()),
    );
    world
        .stand_in("*) echo [];;")
        .top
        .link("bin/codex", "claude");
    if IN_MID_WORK.contains(&page) {
        world.adlc("ticket create --id T2 --title Later --write");
        if page == "guard.md" {
            world.enforce(json!({"rails": ["tests/**"]}));
        }
    }
    if page == "authoring.md" {
        world.source("skills-checkout", &["release-notes"]);
    }
    if page == "teams.md" {
        world
            .project
            .write(".claude/commands/ship.md", "Ship it.\n")
            .write("apps/web/README.md", "An app.\n");
    }
    world.branch_with(&[("src/tax.rs", "const IS_DUE: bool = 1 < 2;\n")]);
    world
}

#[test]
fn every_command_line_runs() {
    let root = Folder(REPOSITORY.into());
    let pages = root
        .list("docs")
        .into_iter()
        .filter(|page| !ELSEWHERE.contains(&page.as_str()));
    let mut count = 0;
    for (name, page) in pages
        .map(|page| (root.read(&format!("docs/{page}")), page))
        .chain([(root.read("README.md"), String::new())])
        .map(|(text, name)| (name, text))
    {
        // Those that build or fetch adlc itself are the packaging test's.
        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        let lines: Vec<&str> = lines
            .filter(|line| {
                !["cargo ", "npm ", "npx ", "benches/"]
                    .iter()
                    .any(|start| line.starts_with(start))
            })
            .collect();
        if lines.is_empty() {
            continue;
        }
        let world = world_for(&name);
        for line in lines {
            let variables = [("ADLC_MANIFEST_KEY", "demo"), ("ADLC_AGENT", "claude-code")];
            let run = Run::of(world.command("sh").args(["-c", line]).envs(variables), "");
            // These two examples show a check that fails.
            let fails = line.contains("adlc guard") || line.contains("review-calibration");
            assert_eq!(
                run.code,
                Some(if fails { 2 } else { 0 }),
                "{name}: {line}\n{run:?}"
            );
            count += 1;
        }
    }
    assert!(count > 30);
}

#[test]
fn the_readme_shows_real_output() {
    let world = World::new();
    let output = world
        .adlc(&format!(
            "add '{REPOSITORY}/examples/skills' -a claude-code -a opencode"
        ))
        .stdout;
    let (_, report) = output.split_once('\n').unwrap();
    let readme = Folder(REPOSITORY.into()).read("README.md");
    assert_eq!(
        blocks(&readme, "text")[0],
        format!("Installed 3 skills from ./examples/skills\n{report}")
    );
}

#[test]
fn the_schemas_take_what_adlc_takes() {
    let world = World::new();
    let is_valid = |format: &str, value: &Value| {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler
            .add_resource(
                "schema.json",
                world.adlc(&format!("schema {format}")).json(),
            )
            .unwrap();
        let schema = compiler.compile("schema.json", &mut schemas).unwrap();
        schemas.validate(value, schema).is_ok()
    };
    let files = Folder(REPOSITORY.into()).read("docs/files.md");
    let whole = blocks(&files, "toml")[0];
    for (old, new) in [
        ("", ""),
        ("copy = true", "copy = 1"),
        ("full-depth", "depth"),
        ("\"inline\" ", "\"other\" "),
        ("\nagents", "\nagent"),
        ("commands-dir", "dir"),
    ] {
        let manifest = whole.replace(old, new);
        world.project.write("adlc.toml", &manifest);
        let verdicts = [
            is_valid("manifest", &toml_edit::de::from_str(&manifest).unwrap()),
            world.run("list").code == Some(0),
        ];
        assert_eq!(verdicts, [old.is_empty(); 2], "{new}");
    }

    let source = world.source("team", &["plan"]);
    for (events, expected) in [
        (
            json!({"stop": {"skill": "plan"}, "pre_tool_use": [{"skill": "plan", "matcher": "edit", "timeout": 0.5}]}),
            true,
        ),
        (json!({"stop": {"timeout": 5}}), false),
        (json!({"stop": {"skill": "plan", "timeout": 0}}), false),
        (json!({"stop": "plan"}), false),
    ] {
        let file = json!({"$schema": "events.schema.json", "events": events});
        source.write(".events.json", file.to_string());
        assert_eq!(
            [
                is_valid("events", &file),
                world.run("lint ../team").code == Some(0)
            ],
            [expected; 2],
            "{file}"
        );
    }
    assert!(
        is_valid("ticket", &json!({"id": "T1", "title": "A", "rails": ["a"]}))
            && !is_valid("ticket", &json!({"id": "T1"}))
    );
}
