//! `adlc lint` and `adlc new`, and the warnings that `add` shares with them.

use crate::world::{World, skill_text, utf16};

/// Each finding as `FILE:LINE RULE`. The exit status must agree with them.
#[track_caller]
fn findings(world: &World, path: &str) -> Vec<String> {
    let run = world.run(&format!("lint --json {path}"));
    let report = run.json();
    let findings = report["findings"].as_array().unwrap();
    run.exits(
        if findings
            .iter()
            .any(|finding| finding["severity"] == "error")
        {
            2
        } else {
            0
        },
    );
    let brief = |finding: &serde_json::Value| {
        format!(
            "{}:{} {}",
            finding["file"], finding["line"], finding["rule"]
        )
    };
    findings
        .iter()
        .map(|finding| brief(finding).replace('"', ""))
        .collect()
}

/// The findings for this text as the SKILL.md of `a`, as `LINE RULE, …`.
#[track_caller]
fn findings_in(world: &World, text: impl AsRef<[u8]>) -> String {
    world.project.write("skills/a/SKILL.md", text);
    findings(world, "")
        .join(", ")
        .replace("skills/a/SKILL.md:", "")
}

/// Each body starts at line 6.
#[track_caller]
fn check_bodies(world: &World, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(
            findings_in(world, skill_text("a", "", body)),
            *expected,
            "{body:?}"
        );
    }
}

#[test]
fn the_examples_pass() {
    let examples =
        shlex::try_quote(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/skills")).unwrap();
    World::new()
        .changes_nothing(&format!("lint {examples}"))
        .says(&["0 errors, 0 warnings"]);
}

#[test]
fn findings_name_file_line_and_rule_and_only_errors_fail() {
    let world = World::new();
    world.project.skill("a", "", "Run !`date`.");
    let warning =
        "skills/a/SKILL.md:6: warning: some agents run !`date` in a shell [executable-text]\n";
    assert_eq!(
        world.adlc("lint").stdout,
        format!("{warning}Checked 1 skill: 0 errors, 1 warning.\n")
    );
    world.project.skill("b", "", "[x](x.md)");
    world
        .run("lint")
        .exits(2)
        .says(&["skills/b/SKILL.md:6: error: the link to `x.md` leads to no file [broken-link]"]);
}

#[test]
fn a_path_is_a_repository_a_folder_or_a_file() {
    let world = World::new();
    world.refused("lint").says(&["no skills", "adlc new"]);
    world.refused("lint nowhere").says(&["nowhere", "hint:"]);
    world
        .project
        .skill("a", "", "[x](x.md)")
        .skill("b", "", "Fine.")
        .write("README.md", "");
    world.refused("lint README.md").says(&["is not a SKILL.md"]);
    for path in [".", "skills", "./skills/a/", "skills/a/SKILL.md"] {
        assert_eq!(
            findings(&world, path),
            ["skills/a/SKILL.md:6 broken-link"],
            "{path}"
        );
    }
    world.adlc("lint skills/b");
    let inside = world
        .adlc_command("lint SKILL.md")
        .current_dir(world.project.path("skills/b"))
        .output()
        .unwrap();
    assert!(inside.status.success());
}

#[test]
fn frontmatter_is_held_to_the_specification() {
    let world = World::new();
    world.project.write("skills/a/run.sh", "");
    let described = |length| format!("name: a\ndescription: {}", "é".repeat(length));
    let with = |fields: &str| format!("name: a\ndescription: d\n{fields}");
    for (yaml, expected) in [
        (described(1024), ""),
        (described(1025), "3 description"),
        (described(0), "3 description"),
        ("license: MIT".into(), "1 description, 1 name"),
        ("name: A b\ndescription: d".into(), "2 name"),
        ("name: a--b\ndescription: d".into(), "2 name"),
        (
            format!("name: {}\ndescription: d", "a".repeat(65)),
            "2 name",
        ),
        (
            "name: 404\ndescription: [d]".into(),
            "2 name, 3 description",
        ),
        ("description: d\n\"name\": b".into(), "3 name-folder"),
        (
            "name: b\ndescription: Use when: red".into(),
            "2 name-folder, 3 frontmatter",
        ),
        (with("name: a"), "4 frontmatter"),
        (
            with(
                "license: MIT\ncompatibility: no\nallowed-tools: Read Grep\nargument-hint: [file]\nmodel: m",
            ),
            "",
        ),
        (
            with(&format!("compatibility: {}", "x".repeat(501))),
            "4 field-value",
        ),
        (with("allowed-tools:\n  - Read"), ""),
        (with("allowed-tools:\n  Read: true"), "4 field-value"),
        (with("license: a --- b"), "4 portability"),
        (
            "name: é\ndescription: d".into(),
            "2 name-folder, 2 portability",
        ),
        ("name: É\ndescription: d".into(), "2 name"),
        (with("metadata: text"), "4 field-value"),
        (
            with("metadata:\n  internal: true\n  name: 1.0\n  b: '1.0'"),
            "6 field-value",
        ),
        (with("author: me"), "4 unknown-field"),
        (
            with("scripts:\n  sh: ./run.sh --now\n  ps: run.ps1\n  py: ../x.py"),
            "6 missing-script, 7 missing-script",
        ),
        (with("scripts:\n  bash: run.sh"), "5 unknown-field"),
    ] {
        assert_eq!(
            findings_in(&world, format!("---\n{yaml}\n---\nBody.\n")),
            expected,
            "{yaml}"
        );
    }
    for (text, expected) in [
        (&b""[..], "1 frontmatter"),
        (b"---\nname: a\n", "1 frontmatter"),
        (
            b"\n---\nname: b\ndescription: d\n---\n",
            "1 frontmatter, 3 name-folder",
        ),
        (b"---\nname: a\ndescription: caf\xe9\n---\n", "3 unreadable"),
    ] {
        assert_eq!(
            findings_in(&world, text),
            expected,
            "{}",
            text.escape_ascii()
        );
    }
    check_bodies(
        &world,
        &[
            (&"x\n".repeat(494), ""),
            (&"x\n".repeat(495), "501 long-skill"),
        ],
    );
}

#[test]
fn a_repository_that_is_one_skill_may_be_cloned_under_any_name() {
    let world = World::new();
    world
        .project
        .write("SKILL.md", skill_text("a", "", "Body."));
    assert_eq!(findings(&world, ""), ["SKILL.md:2 name-folder"]);
    world.commit(&world.project);
    assert_eq!(findings(&world, ""), ["SKILL.md:2 portability"]);
}

#[test]
fn links_and_scripts_must_be_there() {
    let world = World::new();
    world
        .project
        .skill("b", "", "Body.")
        .write("docs/far.md", "");
    world
        .project
        .write("skills/a/my notes.md", "")
        .write("skills/a/scripts/run.sh", "");
    check_bodies(
        &world,
        &[
            (
                "[x](gone.md) \n![x](img/gone.png)",
                "6 broken-link, 7 broken-link",
            ),
            (
                "| a |\n|---|\n| [x][r] |\n\n[r]: gone.md#top",
                "8 broken-link",
            ),
            (
                "[x](my%20notes.md#top) [x](<my notes.md>) [x](./scripts/) [x](../b/SKILL.md)",
                "",
            ),
            (
                "[x](https://a.invalid/x.md) [x](#top) [x](/x.md) [x]() <me@a.invalid> [x](mailto:me@a.invalid)",
                "",
            ),
            (
                "[x](url) [x]({base}/x.md) [x]($DIR/x.md) [x](path/to/x.md) [x](docs/<name>.md)",
                "",
            ),
            (
                "`[x](gone.md)`\n\n```\n[x](gone.md)\n```\n\n    [x](gone.md)\n\n<!-- [x](gone.md) -->",
                "",
            ),
            ("[x](../../docs/far.md)", "6 not-installed"),
            (
                "`scripts/run.sh` `scripts/<name>.sh` `app/scripts/x.sh`",
                "",
            ),
            (
                "`./scripts/x.sh`\n\n```sh\ncd .\npython scripts/x.py -v\n```",
                "6 mentioned-script, 10 mentioned-script",
            ),
        ],
    );
    world
        .project
        .skill("a", "", "Body.")
        .write("skills/a/assets/page.md", "[x](gone.md)");
    world.project.write(
        "skills/a/references/r.md",
        "[x](../SKILL.md) [x](scripts/run.sh)\n[x](gone.md)",
    );
    world.project.link("skills/b/far.md", "../../../home");
    assert_eq!(
        findings(&world, ""),
        [
            "skills/a/references/r.md:2 broken-link",
            "skills/b/SKILL.md:1 not-installed"
        ]
    );
}

#[test]
fn text_that_agents_execute_is_told_from_text_that_looks_like_it() {
    check_bodies(
        &World::new(),
        &[
            ("Now: !`date`", "6 executable-text"),
            ("`a` is(!`date`)", "6 executable-text"),
            ("```\n!`date`\n```", "7 executable-text"),
            ("```!\ndate\n```", "6 executable-text"),
            (
                "!{date}\n@{notes.txt}",
                "6 executable-text, 7 executable-text",
            ),
            ("`println!` or `write!`, `!` and `?`, `#!`", ""),
            (
                "`HEAD@{1}` stash@{0} @{u} @{-1} @{Name = 1} @{} me@a.invalid $1",
                "",
            ),
        ],
    );
}

#[test]
fn invisible_characters_are_errors_unless_the_writing_needs_them() {
    let world = World::new();
    check_bodies(
        &world,
        &[
            (
                "a\u{202e}b\u{202c}\n\u{2066}",
                "6 text-direction, 7 text-direction",
            ),
            ("a\u{200f}b", "6 text-direction"),
            (
                "a\u{200b}b\na\u{200d}b\n\u{feff}",
                "6 hidden-character, 7 hidden-character, 8 hidden-character",
            ),
            ("1\u{200d}2", "6 hidden-character"),
            ("😀\u{fe01}\u{e0105}", "6 hidden-character"),
            ("🏴\u{e0072}\u{e006d}\u{e007f}", "6 hidden-character"),
            (
                "⚠\u{fe0f} 1\u{fe0f}\u{20e3} 👩🏽\u{200d}💻 ❤\u{fe0f}\u{200d}🔥",
                "",
            ),
            (
                "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
                "",
            ),
            (
                "می\u{200c}خواهم क्\u{200d}ष ไทย\u{200b}ไทย 葛\u{e0100} שלום!\u{200f} a\u{a0}b",
                "",
            ),
        ],
    );
    world
        .project
        .write("skills/a/run.py", "\u{feff}#\n# \u{e0068}\u{e0069}")
        .write("skills/a/x.bin", "\0\u{202e}");
    assert_eq!(findings(&world, ""), ["skills/a/run.py:2 hidden-character"]);
    world.run("lint").says(&["which spell \"hi\""]);
}

#[test]
fn the_way_a_file_was_saved_changes_no_finding() {
    let world = World::new();
    let text = skill_text("a", "author: me\n", "[x](gone.md)\n\n!`date`\na\u{200b}b");
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    for saved in [
        utf16(&windows),
        text.replace('\n', "\r").into(),
        windows.into(),
        marked.into(),
        text.into(),
    ] {
        let expected = "4 unknown-field, 7 broken-link, 9 executable-text, 10 hidden-character";
        assert_eq!(
            findings_in(&world, &saved),
            expected,
            "{}",
            saved.escape_ascii()
        );
    }
}

#[test]
fn skills_that_add_would_leave_out_are_checked() {
    let world = World::new();
    world
        .project
        .skill("a", "", "Body.")
        .write("skills/b/SKILL.md", "[x](gone.md)");
    world
        .project
        .write("skills/copy/a/SKILL.md", skill_text("a", "", "Body."));
    world
        .project
        .write("skills/other/a/SKILL.md", skill_text("a", "", "!`date`"));
    let expected = [
        "skills/b/SKILL.md:1 broken-link",
        "skills/b/SKILL.md:1 frontmatter",
        "skills/other/a/SKILL.md:1 duplicate-name",
        "skills/other/a/SKILL.md:6 executable-text",
    ];
    assert_eq!(findings(&world, ""), expected);
}

#[test]
fn every_fault_in_the_events_file_has_its_line() {
    let world = World::new();
    world
        .project
        .skill("text", "", "Body.")
        .script_skill("run", "");
    for (events, expected) in [
        (
            r#""session_start": {"skill": "text"}, /* why */ "stop": [{"skill": "run", "matcher": "*"},]"#,
            "",
        ),
        ("\"stop\": [\n{\"skill\": }]", "3 events-syntax"),
        ("\"stop\": [\n{\"skill\": 1}]", "3 events-syntax"),
        (
            "\"sesion_start\": [\n{\"skill\": \"gone\"}]",
            "2 unknown-event, 3 unknown-skill",
        ),
        (
            "\"pre_tool_use\": {\"skill\": \"run\",\n\"matcher\": \"(\",\n\"timeout\": 0}",
            "3 matcher, 4 timeout",
        ),
        (
            r#""stop": {"skill": "run", "timeout": 5000, "match": "x"}"#,
            "2 timeout, 2 unknown-field",
        ),
        (r#""stop": {"skill": "text"}"#, "2 idle-handler"),
    ] {
        let json = format!("{{\"events\": {{\n{events}\n}}}}");
        for saved in [utf16(&json.replace('\n', "\r\n")), json.into()] {
            world.project.write(".events.json", saved);
            assert_eq!(
                findings(&world, "").join(", ").replace(".events.json:", ""),
                expected,
                "{events}"
            );
        }
    }
}

#[test]
fn add_warns_briefly_of_hidden_and_executable_text_only() {
    let world = World::new();
    let source = world.source("source", &["clean"]);
    source
        .skill("sly", "author: me\n", &"!`date`\n".repeat(9))
        .write("skills/sly/notes.md", "[x](gone.md)\n\u{202e}");
    let run = world.adlc("add ../source -a codex");
    let run = run.says(&[
        "sly/notes.md:2: the direction-changing character U+202E",
        "sly/SKILL.md:7:",
        "7 more",
    ]);
    run.never_says("gone.md").never_says("clean/SKILL.md:");
    assert!(world.project.has(".agents/skills/sly/notes.md"));
}

#[test]
fn a_new_skill_passes_and_installs() {
    let world = World::new();
    world
        .adlc("new first")
        .says(&["adlc lint first", "adlc add ./first"]);
    world.adlc("lint first").says(&["0 errors, 0 warnings"]);
    world.project.folder("skills");
    for name in ["404", "null", "1e3", "inf", "nan", "pdf-tools"] {
        world.adlc(&format!(
            "new {name} --description 'Use when: \"red\" # --- é\nor not'"
        ));
        world
            .adlc(&format!("lint skills/{name}"))
            .says(&["0 errors, 0 warnings"]);
    }
    world
        .adlc("add ./skills/404 -a codex")
        .never_says("warning");
    assert_eq!(
        world.project.read(".agents/skills/404/SKILL.md"),
        world.project.read("skills/404/SKILL.md")
    );
}

#[test]
fn new_refuses_what_would_not_pass_and_never_overwrites() {
    let world = World::new();
    world
        .project
        .write("taken/SKILL.md", "Mine.")
        .write("file", "Mine.");
    for (arguments, expected) in [
        ("'My_PDF tools!'", "adlc new my-pdf-tools"),
        ("../up", "adlc new up"),
        ("代码", "adlc new my-skill"),
        ("''", "is empty"),
        (&"a".repeat(65), "the most is 64"),
        ("a --description ' '", "`description` is empty"),
        (
            &format!("a --description {}", "x".repeat(1025)),
            "the most is 1024",
        ),
        ("taken", "exists already"),
        ("file", "another name"),
    ] {
        world.refused(&format!("new {arguments}")).says(&[expected]);
    }
}
