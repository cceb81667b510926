//! A vendor's shared library works like a built-in, and a bad one harms nobody.

use std::path::Path;

use serde_json::{Value, json};

use crate::vendor::{self, REPOSITORY, library_name};
use crate::world::{Run, World};

/// A source with a session-start body and a script that refuses writes, and a folder for libraries.
fn world() -> World {
    let world = World::new();
    let events = json!({"session_start": {"skill": "plan"}, "pre_tool_use": {"skill": "guard", "matcher": "write"}});
    let source = world.source("team", &["plan"]);
    source
        .script_skill("guard", "echo frozen >&2; exit 2")
        .write(".events.json", json!({"events": events}).to_string());
    world.top.folder("libraries");
    world
}

/// Runs adlc with the folder of libraries on its search path.
fn with_libraries(world: &World, fault: &str, line: &str) -> Run {
    Run::of(
        world
            .adlc_command(line)
            .env("ADLC_ADAPTER_PATH", world.top.path("libraries"))
            .env("FAULT", fault),
        "{}",
    )
}

fn listed(run: &Run, id: &str) -> Value {
    run.json()
        .as_array()
        .unwrap()
        .iter()
        .find(|adapter| adapter["id"] == id)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn the_guide_leads_from_new_to_a_working_agent() {
    let world = world();
    let new = format!("adapters new zeta --api-path {REPOSITORY}/adapter-api");
    let in_top = || Run::of(world.adlc_command(&new).current_dir(&world.top.0), "");
    in_top().exits(0).says(&["cargo build"]);
    in_top().exits(1).says(&["adlc-adapter-zeta", "exists"]);
    let folder = world.top.folder("adlc-adapter-zeta");
    // The versions that this repository has built already.
    std::fs::copy(
        Path::new(REPOSITORY).join("Cargo.lock"),
        folder.path("Cargo.lock"),
    )
    .unwrap();
    let library = vendor::build(&folder.0, "zeta", &world.top)
        .display()
        .to_string();

    world
        .adlc(&format!("adapters check {library}"))
        .never_says("FAIL");
    world.adlc(&format!("adapters install {library}"));
    world.top.delete(&library_name("zeta"));
    world.adlc("add ../team -a zeta").never_says("warning");
    assert!(
        world.project.has(".zeta/commands/plan.md")
            && world.project.has(".zeta/skills/plan/SKILL.md")
    );
    let line = world.project.json(".zeta/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"].clone();
    Run::of(
        world.command("sh").args(["-c", line.as_str().unwrap()]),
        "{}",
    )
    .exits(0)
    .says(&["Body of plan."]);

    let adapter = listed(&world.adlc("adapters list --json"), "zeta");
    assert_eq!(
        [&adapter["version"], &adapter["capabilities"]],
        [&json!("0.1.0"), &json!(["skills", "commands", "hooks"])]
    );
    world.adlc("adapters info zeta").says(&[
        "pre_tool_use as PreToolUse, can block",
        "~/.zeta/settings.json",
    ]);
    world.adlc("remove --all");
    assert_eq!(world.project.list(""), [""; 0]);
    world.adlc("adapters uninstall zeta");
    world.refused("adapters uninstall zeta");
    world
        .refused("add ../team -a zeta")
        .says(&["unknown agent `zeta`"]);
}

#[test]
fn the_example_has_its_own_hook_format_and_envelope_beside_another_library() {
    let world = world();
    let libraries = world.top.folder("libraries");
    let foo = vendor::build(Path::new(REPOSITORY), "foo", &libraries);
    vendor::build_old("frozen", &[], &libraries);
    let adlc = |line: &str| with_libraries(&world, "", line).exits(0);
    adlc(&format!("adapters check {}", foo.display()));
    world
        .project
        .write(".foo/hooks.conf", "# mine\r\non wake within 5 run ./hello");
    let before = world.project.snapshot();

    adlc("add ../team -a foo old opencode").says(&["call one as :guard", "Restart Foo"]);
    let config = world.project.read(".foo/hooks.conf");
    let run = |native: &str, path: &str, payload: Value| {
        let line = config
            .lines()
            .find_map(|line| line.strip_prefix(&format!("on {native} within 600 run ")))
            .unwrap();
        let mut shell = world.command("/bin/sh");
        shell
            .args(["-c", &line.replace(":/", ":/nonexistent/")])
            .env("ADLC_ADAPTER_PATH", &libraries.0);
        Run::of(
            shell.envs((!path.is_empty()).then_some(("PATH", path))),
            &payload.to_string(),
        )
    };
    assert_eq!(run("wake", "", json!({})).stdout, "NOTE\nBody of plan.");
    assert!(
        run("wake", "/nonexistent", json!({}))
            .stdout
            .starts_with("NOTE\nadlc was not found")
    );
    assert_eq!(
        run("act", "", json!({"action": {"verb": "scribble"}}))
            .exits(3)
            .stderr,
        "frozen"
    );
    run("act", "", json!({"action": {"verb": "spawn"}})).exits(0);
    assert_eq!(adlc("hook old session_start").stdout, "old: Body of plan.");

    adlc("status")
        .says(&["session_start, pre_tool_use in .foo/hooks.conf"])
        .never_says("out of date");
    adlc("upgrade").says(&["up to date"]);
    assert_eq!(
        listed(&adlc("agents --json"), "old")["checked"],
        "from docs"
    );
    adlc("remove --all");
    assert_eq!(world.project.snapshot(), before);
}

#[test]
fn a_vendors_agent_is_guarded_and_fails_closed() {
    let world = World::railed("");
    let libraries = world.top.folder("libraries");
    vendor::build(Path::new(REPOSITORY), "foo", &libraries);
    vendor::build_old("frozen", &[], &libraries);
    with_libraries(&world, "", "init -a foo old").exits(0);
    let report = with_libraries(&world, "", "doctor").exits(0).stdout;
    assert_eq!(
        report.matches("denied a sample write").count(),
        2,
        "{report}"
    );

    assert_eq!(world.project.read(".old/servers"), "adlc mcp\n");
    with_libraries(&world, "", "coldstart --agent old").exits(0);

    let call = |agent: &str, fault: &str, payload: Value| {
        let variables = [
            ("ADLC_ADAPTER_PATH", libraries.0.to_str().unwrap()),
            ("FAULT", fault),
        ];
        world.run_with(
            &variables,
            &format!("hook {agent} pre_tool_use"),
            &payload.to_string(),
        )
    };
    call(
        "foo",
        "",
        json!({"action": {"verb": "spawn", "with": {"cmd": "rm -r checks"}}}),
    )
    .exits(3)
    .says(&["T1"]);
    let beside = json!({"tool_name": "write", "tool_input": {"path": "notes/a"}});
    call("old", "", beside.clone()).exits(0);
    call("old", "panic in describe", beside.clone())
        .exits(2)
        .says(&["out of luck"]);
    call("old", "segfault in describe", beside.clone()).exits(2);
    libraries.delete(&library_name("old"));
    call("old", "", beside.clone())
        .exits(2)
        .says(&["not installed"]);
    world.adlc("ticket stop");
    call("old", "", beside).exits(0);
}

#[test]
fn libraries_of_earlier_and_later_1_x_releases_work() {
    let later = [
        ("Cargo.toml", "1.0.0", "1.7.0"),
        (
            "src/description.rs",
            "    pub id: String,",
            "    pub id: String,\n    pub mascot: String,",
        ),
        (
            "src/command.rs",
            "    pub mode: Mode,",
            "    pub mode: Mode,\n    pub language: String,",
        ),
        (
            "src/abi.rs",
            "unknown =>",
            "\"subagents\" => answer(request, |()| Ok(1)),\nunknown =>",
        ),
        (
            "src/event.rs",
            "    PreToolUse,\n",
            "    #[serde(rename(serialize = \"pre_thought\"))]\n    PreToolUse,\n",
        ),
    ];
    // As if today's adlc had gained these operations and this field since.
    let earlier = [
        (
            "src/abi.rs",
            "\"read_event\" => answer(request, |call| self.0.read_event(&call)),",
            "\"\" => answer(request, |()| Ok(())),",
        ),
        (
            "src/abi.rs",
            "\"skill_files\" => answer(request, |request| self.0.skill_files(&request)),",
            "",
        ),
        ("src/description.rs", "    pub programs: Vec<String>,\n", ""),
        ("src/hooks.rs", "    pub missing_notice: String,\n", ""),
    ];
    for (variant, patches) in [
        ("frozen", &[][..]),
        ("later", &later),
        ("earlier", &earlier),
    ] {
        let world = world();
        let library = vendor::build_old(variant, patches, &world.top.folder("libraries"));
        let adlc = |line: &str| with_libraries(&world, "", line).exits(0);
        adlc(&format!("adapters check {}", library.display()));
        adlc("add ../team -a old");
        assert!(
            world
                .project
                .read(".old/commands/plan.txt")
                .ends_with("About plan\n"),
            "{variant}"
        );
        assert_eq!(
            adlc("hook old session_start").stdout,
            "old: Body of plan.",
            "{variant}"
        );
        let kit = world.top.folder("kit");
        kit.write("rules/style.md", "Be brief.")
            .write(".mcp.json", r#"{"db": {"command": "db"}}"#);
        adlc("add ../kit -a old").says(&[
            "rule style on old: its adapter",
            "server db on old: its adapter",
        ]);
        adlc("remove --all");
        assert_eq!(world.project.list(""), [""; 0], "{variant}");
    }
}

/// `add` for the agent fails in one line with the file and the cause, and other agents work.
#[track_caller]
fn assert_harmless(world: &World, fault: &str, cause: &str) {
    let run = with_libraries(world, fault, "add ../team -a old -a opencode").exits(1);
    let lines: Vec<&str> = run
        .stderr
        .lines()
        .filter(|line| !line.starts_with("hint: "))
        .collect();
    assert!(
        matches!(lines[..], [line] if line.contains(&library_name("old")) && line.contains(cause)),
        "{fault}: {run:?}"
    );
    assert_eq!(world.project.list(""), [""; 0], "{fault}");
    assert!(!world.top.has("outside"));

    with_libraries(world, fault, "adapters list").exits(0);
    with_libraries(world, fault, "add ../team -a opencode").exits(0);
    with_libraries(world, fault, "hook opencode session_start")
        .exits(0)
        .says(&["Body of plan."]);
    with_libraries(world, fault, "hook old session_start").exits(0);
    world.adlc("remove --all");
}

#[test]
fn a_file_that_is_no_adapter_is_named_with_the_cause() {
    let world = world();
    let read = |variant, patches: &[_]| {
        std::fs::read(vendor::build_old(variant, patches, &world.top)).unwrap()
    };
    let whole = read("frozen", &[]);
    for (content, cause) in [
        (
            b"Just some text, long enough to be taken for a header of some kind or other.\n"
                .to_vec(),
            "not a library",
        ),
        (Vec::new(), "not a library"),
        (whole[..4096].to_vec(), "truncated"),
        (whole[..whole.len() / 4].to_vec(), "truncated"),
        (
            read("unexported", &[("src/abi.rs", "_1as_0lib", "other")]),
            "not an adlc adapter",
        ),
        (
            read("major", &[("Cargo.toml", "1.0.0", "2.0.0")]),
            "built for version 2.0.0",
        ),
        (
            read(
                "layout",
                &[(
                    "src/abi.rs",
                    "#[sabi_trait]\npub trait RawAdapter: Send + Sync {",
                    "#[sabi_trait]\npub trait RawAdapter: Send + Sync {\nfn first(&self) {}",
                )],
            ),
            "binary interface",
        ),
    ] {
        let library = world
            .top
            .write(&format!("libraries/{}", library_name("old")), content)
            .path("libraries")
            .join(library_name("old"));
        assert_harmless(&world, "", cause);
        with_libraries(&world, "", "adapters list").says(&["not loaded: ", cause]);
        for verb in ["check", "install"] {
            world
                .run(&format!("adapters {verb} {}", library.display()))
                .exits(1)
                .says(&[cause]);
        }
    }
}

#[test]
fn an_adapter_that_misbehaves_is_named_with_the_cause() {
    let world = world();
    let libraries = world.top.folder("libraries");
    let check = format!(
        "adapters check {}",
        vendor::build_old("frozen", &[], &libraries).display()
    );
    for (fault, cause) in [
        ("panic in load", "out of luck"),
        ("panic in describe", "it panicked at"),
        ("panic in render", "out of luck"),
        ("panic in merge", "out of luck"),
        ("abort in describe", "it crashed"),
        ("abort in render", "it crashed"),
        ("segfault in load", "it crashed"),
        ("segfault in merge", "it crashed"),
        ("exit in load", "ended the process"),
        ("bad id", "is not an id"),
        ("later host", "it needs adlc ^2"),
        ("folder outside", "`../outside` leads outside"),
        ("file in the home", "`~/.profile` leads outside"),
        ("name outside", "not a plain file name"),
        ("no marker", "does not open with the marker"),
        ("broken config", "unreadable"),
    ] {
        assert_harmless(&world, fault, cause);
        assert_ne!(
            with_libraries(&world, fault, &check)
                .says(&[cause.trim_end_matches("unreadable")])
                .code,
            Some(0),
            "{fault}"
        );
    }
    with_libraries(&world, "greedy teardown", &check)
        .exits(2)
        .says(&["ok    merging twice", "FAIL  teardown gives the user's"]);

    vendor::build_old(
        "nonsense",
        &[(
            "src/command.rs",
            "pub struct File {\n    pub name",
            "pub struct File {\n#[serde(skip)]\npub name",
        )],
        &libraries,
    );
    assert_harmless(&world, "", "its answer makes no sense");
}

#[test]
fn a_built_in_is_replaced_only_on_request() {
    let world = world();
    let library = vendor::build_old("frozen", &[], &world.top.folder("libraries"))
        .display()
        .to_string();
    let is_builtin = |run: Run| listed(&run, "amp")["builtin"] == true;
    let adlc = |line: &str| with_libraries(&world, "built-in id", line);

    assert!(is_builtin(
        adlc("adapters list --json").says(&["--replace-builtin"])
    ));
    assert!(is_builtin(adlc(&format!(
        "adapters list --json --adapter {library}"
    ))));
    assert!(!is_builtin(adlc(&format!(
        "adapters list --json --adapter {library} --replace-builtin"
    ))));
    adlc(&format!("adapters install {library}")).exits(1);
    adlc(&format!("adapters install {library} --replace-builtin")).exits(0);
    adlc("add ../team -a amp").exits(0);
    assert_eq!(adlc("hook amp session_start").stdout, "old: Body of plan.");
    adlc("adapters uninstall amp").exits(0);
    assert!(is_builtin(adlc("adapters list --json")));
}

#[test]
fn nothing_is_loaded_from_the_project_and_a_hook_opens_no_other_library() {
    let world = world();
    let library = vendor::build_old("frozen", &[], &world.top.folder("libraries"));
    for folder in ["", "adlc/adapters", ".agents/adapters"] {
        std::fs::copy(
            &library,
            world.project.folder(folder).path(&library_name("old")),
        )
        .unwrap();
    }
    for line in ["agents", "hook old session_start"] {
        let variables = [
            ("ADLC_ADAPTER_PATH", ".::.agents/adapters"),
            ("XDG_DATA_HOME", "."),
            ("FAULT", "tattle in load"),
        ];
        Run::of(world.adlc_command(line).envs(variables), "{}").exits(0);
    }
    for line in ["hook opencode session_start", "hook absent session_start"] {
        with_libraries(&world, "tattle in load", line).exits(0);
    }
    assert!(!world.project.has("LOADED"));
    with_libraries(&world, "tattle in load", "hook old session_start").exits(0);
    assert!(world.project.has("LOADED"));
}

#[test]
fn without_its_library_an_agent_is_named_and_the_others_go_on() {
    let world = world();
    let library = vendor::build_old("frozen", &[], &world.top)
        .display()
        .to_string();
    world
        .adlc(&format!("add ../team -a old opencode --adapter {library}"))
        .says(&["hooks will not load", "adapters install"]);

    for line in ["status", "upgrade", "add ../team"] {
        world.changes_nothing(line).says(&[
            "the files of `old` are left as they are",
            &library_name("old"),
        ]);
    }
    world
        .hook("old session_start", &json!({}))
        .says(&[&format!("{} is not installed", library_name("old"))]);
    world.adlc("remove --all").says(&["`old`"]);
    assert!(!world.project.has(".opencode"));
    world.adlc(&format!("remove --all --adapter {library}"));
    assert_eq!(world.project.list(""), [""; 0]);
}
