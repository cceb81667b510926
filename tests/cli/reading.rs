//! Files as people really save them give the result of a clean one, or a message with the cause.

use crate::world::{World, description_in, skill_text, utf16};

/// The ways in which editors save one text.
fn saved(text: &str) -> [(&'static str, Vec<u8>); 5] {
    let crlf = text.replace('\n', "\r\n");
    let big_endian = utf16(&crlf)
        .chunks(2)
        .flat_map(|pair| [pair[1], pair[0]])
        .collect();
    [
        ("crlf", crlf.clone().into()),
        ("bom", format!("\u{feff}{text}").into()),
        ("no final newline", text.trim_end().into()),
        ("utf-16le", utf16(&crlf)),
        ("utf-16be", big_endian),
    ]
}

#[test]
fn awkward_skills_all_install_with_their_descriptions() {
    let cases = [
        (
            "crlf",
            "---\r\nname: crlf\r\ndescription: Saved on Windows\r\n---\r\n\r\nText.\r\n",
            "Saved on Windows",
        ),
        (
            "bom",
            "\u{feff}---\nname: bom\ndescription: Has a mark\n---\nText.",
            "Has a mark",
        ),
        (
            "folded",
            "---\nname: folded\ndescription: >-\n  Two lines\n  become one\n---\nText.",
            "Two lines become one",
        ),
        (
            "colon",
            "---\nname: colon\ndescription: Use when: the build is red\n---\nText.",
            "Use when: the build is red",
        ),
        (
            "hint",
            "---\nname: hint\ndescription: Two words\nargument-hint: [file] [reason]\n---\nText.",
            "Two words",
        ),
        (
            "quotes",
            "---\nname: quotes\ndescription: \"Says \\\"hi\\\" from C:\\\\tools\"\n---\n\\d+ \"\"\"three\"\"\" end\"",
            "Says \"hi\" from C:\\tools",
        ),
        (
            "404",
            "---\nname: 404\ndescription: Not found\n---\nText.",
            "Not found",
        ),
        (
            "nameless",
            "---\ndescription: Named by its folder\n---\nText.",
            "Named by its folder",
        ),
        (
            "代码审查",
            "---\nname: 代码审查\ndescription: 审查代码\n---\nText.",
            "审查代码",
        ),
        (
            "制定计划",
            "---\nname: 制定计划\ndescription: 制定计划\n---\nText.",
            "制定计划",
        ),
    ];
    let world = World::new();
    let source = world.source("team", &[]);
    for (name, text, _) in cases {
        source.write(&format!("skills/{name}/SKILL.md"), text);
    }
    world
        .adlc("add ../team -a claude-code gemini-cli goose --mode inline")
        .says(&[
            "skills/colon/SKILL.md: line 3: `description` is not valid YAML",
            "skills/hint/SKILL.md: line 4",
            "it has no `name`, so it is installed as `nameless`",
        ]);
    for (name, _, description) in cases {
        for file in [
            format!(".claude/commands/{name}.md"),
            format!(".gemini/commands/{name}.toml"),
            format!(".goose/recipes/{name}.yaml"),
        ] {
            assert_eq!(
                description_in(&file, &world.project.read(&file)).as_deref(),
                Some(description)
            );
        }
    }
    assert!(
        world
            .project
            .read(".claude/commands/hint.md")
            .contains("argument-hint: \"[file] [reason]\"")
    );
    let prompt = world.project.json(".gemini/commands/quotes.toml")["prompt"].to_string();
    assert!(
        prompt.contains(r#"\\d+ \"\"\"three\"\"\" end\""#),
        "{prompt}"
    );
}

#[test]
fn a_skill_and_its_events_give_the_same_install_however_saved() {
    let install = |skill: &[u8], events: &[u8]| {
        let world = World::new();
        world
            .source("team", &[])
            .write("skills/a/SKILL.md", skill)
            .write(".events.json", events);
        world.adlc("add ../team -a qwen-code");
        world.changes_nothing("add ../team");
        let installed = world.project.read(".agents/skills/a/SKILL.md");
        (
            world.project.read(".qwen/commands/a.md"),
            world.start("qwen-code"),
            installed.starts_with("---"),
        )
    };
    let (skill, events) = (
        skill_text("a", "", "Prüfe\nalles."),
        "{\n\"events\": {\"session_start\": {\"skill\": \"A\"}}\n}\n",
    );
    let clean = install(skill.as_bytes(), events.as_bytes());
    for ((how, skill), (_, events)) in saved(&skill).into_iter().zip(saved(events)) {
        assert_eq!(install(&skill, &events), clean, "{how}");
    }
    let commented =
        "{\n// at the start\n\"events\": {\"session_start\": [{\"skill\": \"a\"},]},\n}";
    assert_eq!(install(skill.as_bytes(), commented.as_bytes()), clean);
    assert_eq!(
        install(skill.replace('\n', "\r").as_bytes(), events.as_bytes()),
        clean
    );
}

#[test]
fn the_manifest_is_read_however_saved() {
    for (how, bytes) in
        saved("[sources.team]\nsource = \"../team\"\nagents = [\"claude\"]\nprefix = \"é\"\n")
    {
        let world = World::new();
        world.source("team", &["a"]);
        world.project.write("adlc.toml", &bytes);
        world.adlc("add ../team");
        assert!(world.project.has(".claude/commands/é.a.md"), "{how}");
        assert_eq!(
            std::fs::read(world.project.path("adlc.toml")).unwrap(),
            bytes,
            "{how}"
        );
    }
}

#[test]
fn scripts_dotfiles_and_binaries_are_copied_with_their_modes() {
    let world = World::new();
    let source = world.source("team", &["a"]);
    source
        .write("skills/a/bin/run.sh", "true")
        .chmod("skills/a/bin/run.sh", 0o755)
        .write("skills/a/.env.example", "A=1");
    source.write("skills/a/logo.png", b"\x89PNG\r\n\0\xff");
    let expected = source.folder("skills/a").snapshot();
    source
        .write("skills/a/metadata.json", "{}")
        .write("skills/a/__pycache__/x.pyc", "")
        .write("skills/a/.git/HEAD", "");
    world.adlc("add ../team -a amp");
    assert_eq!(
        world.project.folder(".agents/skills/a").snapshot(),
        expected
    );
}

#[test]
fn one_bad_skill_is_named_and_the_rest_install() {
    for (content, cause) in [
        (
            &b"---\nname: bad\ndescription: caf\xe9\n---\n"[..],
            "line 3: the encoding is not UTF-8",
        ),
        (
            b"# Just a heading",
            "line 1: the file does not open with `---`",
        ),
        (b"---\nname: bad\n", "no closing `---`"),
        (b"---\nname: bad\n---\n", "no `description`"),
    ] {
        let world = World::new();
        let names: Vec<String> = (1..20).map(|number| format!("s{number}")).collect();
        world
            .source(
                "team",
                &names.iter().map(String::as_str).collect::<Vec<_>>(),
            )
            .write("skills/bad/SKILL.md", content);
        world.run("add ../team -a amp").exits(1).says(&[
            "skill `bad` is left out",
            "skills/bad/SKILL.md",
            cause,
        ]);
        assert_eq!(world.project.list(".agents/skills").len(), 19);
        world.adlc("add ../team --exclude bad");
    }
}

#[test]
fn a_skill_at_the_root_is_the_only_one_unless_asked() {
    let world = World::new();
    world
        .source("team", &["inner"])
        .write("SKILL.md", skill_text("outer", "", "Text."));
    world
        .adlc("add ../team -a amp")
        .says(&["1 more skill", "--full-depth"]);
    assert_eq!(world.project.list(".agents/skills"), ["outer"]);
    world.adlc("add ../team --full-depth");
    assert_eq!(world.project.list(".agents/skills"), ["inner", "outer"]);
}

#[test]
fn a_broken_events_file_is_an_error_with_its_place() {
    for (events, cause) in [
        (
            "{\n  \"events\": {\n    \"stop\": [,]\n",
            "line 3 column 14",
        ),
        (
            "{\"events\": {\"stop\": [\n{\"skil\": \"a\"}]}}",
            "missing field `skill` on line 2",
        ),
        ("{\"events\": {\"stop\": \"a\"}}", "expected a handler"),
        (
            "{\"events\": {\"stop\": {\"skill\": \"a\", \"timeout\": 0}}}",
            "above 0",
        ),
        (
            "{\"events\": {\"pre_tool_use\": {\"skill\": \"a\", \"matcher\": \"a)|(b\"}}}",
            "not a regular expression",
        ),
    ] {
        let world = World::new();
        world.source("team", &["a"]).write(".events.json", events);
        world
            .refused("add ../team -a codex")
            .says(&[".events.json", cause, "--no-events"]);
        world.adlc("add ../team -a codex --no-events");
    }
}

#[test]
fn broken_records_are_an_error_with_the_line() {
    for (file, text, cause) in [
        (
            "adlc.lock",
            "version = 1\n<<<<<<< HEAD\nrender = 1\n=======\n>>>>>>> other\n",
            "adlc.lock: line 2: conflict markers",
        ),
        ("adlc.lock", "version = 3\n", "newer adlc"),
        (
            "adlc.toml",
            "[sources.x]\nsource = \"./x\"\nagent = [\"amp\"]\n",
            "adlc.toml: line 3, column 1: unknown field `agent`",
        ),
        ("adlc.toml", "[sources.x\n", "adlc.toml: line 1"),
        (
            "adlc.toml",
            "[sources.x]\nsource = \"./x\"\nagents = []\nprefix = \"../up\"\n",
            "cannot be a prefix",
        ),
    ] {
        let world = World::new();
        world.source("team", &["a"]);
        world.project.write(file, text);
        for line in ["add ../team -a amp", "remove --all", "status"] {
            world.refused(line).says(&[cause, "hint:"]);
        }
    }
}

#[test]
fn a_plugin_gives_the_same_install_however_saved() {
    let files = [
        (
            ".claude-plugin/marketplace.json",
            "{\n\"plugins\": [{\"name\": \"kit\", \"source\": \"./\"}]\n}\n",
        ),
        (".claude-plugin/plugin.json", "{\n\"name\": \"kit\"\n}\n"),
        (
            ".mcp.json",
            "{\n// Ours\n\"db\": {\"command\": \"db\", \"env\": {\"PORT\": 80}},\n}\n",
        ),
        (
            "hooks/hooks.json",
            "{\n\"Stop\": [{\"hooks\": [{\"command\": \"true\"}]}]\n}\n",
        ),
        ("rules/style.md", "# Style\n\nBe brief, café.\n"),
        ("rules/api.md", "---\npaths:\n  - src/**\n---\nOne.\nTwo.\n"),
        ("commands/go.toml", "prompt = \"\"\"\nGo\non.\"\"\"\n"),
        ("agents/critic.md", "---\nmodel: haiku\n---\nBe\nharsh.\n"),
    ];
    let install = |way: Option<usize>| {
        let world = World::new();
        for (file, text) in files {
            let bytes = way.map_or(text.into(), |way| saved(text)[way].1.clone());
            world.top.folder("kit").write(file, bytes);
        }
        world
            .adlc("add ../kit --plugin kit -a claude-code codex")
            .never_says("Not carried over");
        let project = world.project.delete(".agents/adlc-plugins");
        project.delete("adlc.lock").snapshot()
    };
    let clean = install(None);
    for (way, (name, _)) in saved("").iter().enumerate() {
        assert_eq!(install(Some(way)), clean, "{name}");
    }
}
