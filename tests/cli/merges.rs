//! The lock through branches, merges and hand edits.

use serde_json::json;

use crate::world::{Folder, World};

/// A merge in progress of two branches that each added a source, both of which have moved on since. Returns their pins.
fn two_branches(world: &World) -> [String; 2] {
    let project = &world.project;
    let first = world.source("first", &["f"]);
    world.commit(&first);
    world.adlc(&format!("add {} -a codex", first.url()));
    world.commit(project);
    let pins = ["left", "right"].map(|name| {
        let source = world.source(name, &[name]);
        let pin = world.commit(&source);
        world.git(project, &format!("switch -q -c {name} main"));
        world.adlc(&format!("add {}", source.url()));
        world.commit(project);
        world.commit(source.skill(name, "", "Unreviewed."));
        pin
    });
    world.merge("left");
    pins
}

#[test]
fn both_branches_pins_survive_a_merge_however_the_lock_is_left() {
    for way in [
        "--merge",
        "--conflict=diff3",
        "--conflict=zdiff3",
        "--ours",
        "--theirs",
    ] {
        for is_committed in [false, true] {
            let world = World::new();
            let pins = two_branches(&world);
            world.git(&world.project, &format!("checkout {way} adlc.lock"));
            if is_committed {
                let tables = ["left", "right"].map(|name| {
                    let url = world.top.folder(name).url();
                    format!("[sources.{name}]\nsource = \"{url}\"\nagents = [\"codex\"]\n")
                });
                let before = world.git(&world.project, "show main:adlc.toml");
                world
                    .project
                    .write("adlc.toml", format!("{before}\n{}", tables.concat()));
                world.commit(&world.project);
            }
            let mate = is_committed.then(|| world.teammate(""));
            let world = mate.as_ref().unwrap_or(&world);
            assert_ne!(world.run("sync --check").code, Some(0));
            let refusal = world.refused("sync --frozen");
            world.follow(&refusal, "adlc sync");
            assert_eq!([world.pin("left"), world.pin("right")], pins, "{way}");
            assert_eq!(world.body("left"), "Body of left.");
            world.changes_nothing("sync --frozen");
            for skill in ["left", "right"] {
                let file = format!(".agents/skills/{skill}/SKILL.md");
                world.project.append(&file, "Mine.\n");
                world.run("sync --check").exits(2).says(&[&file]);
            }
        }
    }
}

#[test]
fn other_commands_send_a_lock_in_conflict_to_sync() {
    let world = World::new();
    two_branches(&world);
    let refusal = world.refused("update").says(&["conflict markers"]);
    world.follow(&refusal, "adlc sync");
    world.adlc("update");
}

#[test]
fn of_a_manifest_in_conflict_sync_settles_only_what_both_sides_have_added() {
    const START: &str = "version = 2\n\n[sources.a]\nsource = \"../a\"\nagents = [\"amp\"]\n";
    let with = |name: &str| {
        format!(
            "{START}\n# Why {name}.\n[sources.{name}]\nsource = \"../{name}\" # Here.\nagents = [\"amp\"]\n\n[sources.{name}.for.amp]\nexclude = [\"x\"]\n"
        )
    };
    for (ours, theirs, is_settled) in [
        (with("b"), with("c"), true),
        (with("b"), with("b").replace("../b", "../c"), false),
        ("version = 2\n".into(), START.replace("amp", "codex"), false),
        (with("b"), format!("{START}prefix = \"p\"\n"), false),
        (with("b"), format!("{START}# A remark.\n"), false),
    ] {
        let world = World::new();
        for name in ["a", "b", "c"] {
            world.source(name, &[name]);
        }
        let project = &world.project;
        world.commit(project.write("adlc.toml", START));
        for (branch, text) in [("theirs", &theirs), ("ours", &ours)] {
            world.git(project, &format!("switch -q -c {branch} main"));
            world.commit(project.write("adlc.toml", text));
        }
        world.merge("theirs");
        if is_settled {
            world.adlc("sync");
            assert_eq!(project.read("adlc.toml"), ours + &theirs[START.len()..]);
        } else {
            world.refused("sync").says(&["conflict markers"]);
        }
    }
}

#[test]
fn of_two_pins_of_one_source_the_later_is_kept() {
    for (ours, theirs) in [("old", "new"), ("new", "old")] {
        let (world, mut commit) = (World::new(), String::new());
        let source = world.source("team", &["a", "b"]);
        world.commit(&source);
        world.adlc(&format!("add {} -a codex", source.url()));
        world.commit(&world.project);
        for (branch, skill) in [("old", "a"), ("new", "b")] {
            commit = world.commit(source.skill(skill, "", branch));
            world.git(&world.project, &format!("switch -q -c {branch} main"));
            world.adlc("update");
            world.commit(&world.project);
        }
        world.commit(source.skill("a", "", "Unreviewed."));
        world.git(&world.project, &format!("switch -q {ours}"));
        world.merge(theirs);
        world.adlc("sync");
        assert_eq!(world.pin("team"), commit);
        assert_eq!([world.body("a"), world.body("b")], ["old", "new"]);
        world.changes_nothing("sync --check");
    }
}

#[test]
fn to_ask_for_more_of_a_source_moves_nothing_of_it() {
    for is_git in [true, false] {
        for more in ["-s b", "-a cursor", "--prefix p", "--exclude c"] {
            if !is_git && more != "-s b" {
                continue;
            }
            let world = World::new();
            let source = world.source("team", &["a", "b", "c"]);
            world.commit(&source);
            let address = if is_git {
                source.url()
            } else {
                "../team".into()
            };
            world.adlc(&format!("add {address} -a codex -s a"));
            world.commit(source.skill("a", "", "Unreviewed."));
            world.adlc(&format!("add {address} {more}"));
            assert_eq!(world.body("a"), "Body of a.", "{address} {more}");
            world.changes_nothing("sync --check");
        }
    }
}

#[test]
fn a_skill_that_came_after_the_pin_takes_an_update() {
    let world = World::new();
    let source = world.source("team", &["a"]);
    world.commit(&source);
    world.adlc(&format!("add {} -a codex -s a", source.url()));
    world.commit(source.skill("a", "", "Newer.").skill("late", "", "Late."));
    let add = format!("add {} -s late", source.url());
    let refusal = world.refused(&add).says(&["It is locked at"]);
    world.follow(&refusal, "adlc update").says(&["changed   a"]);
    world.adlc(&add);
}

#[test]
fn a_source_in_the_repository_is_followed() {
    type Change = fn(&Folder) -> &Folder;
    let changes: [(Change, &str); 4] = [
        (|kit| kit.skill("a", "", "Newer."), ".agents/skills/a"),
        (|kit| kit.skill("c", "", "New."), ".agents/skills/c"),
        (|kit| kit.delete("skills/b"), ".agents/skills/b"),
        (
            |kit| kit.write("rules/style.md", "Be brief.\n"),
            "AGENTS.md",
        ),
    ];
    for (change, path) in changes {
        let world = World::new();
        let kit = world.project.folder("kit");
        kit.skill("a", "", "A.").skill("b", "", "B.");
        world.adlc("add ./kit -a codex");
        world.commit(&world.project);
        change(&kit);
        world.commit(&world.project);

        let mate = world.teammate("");
        let check = mate.run("sync --check").exits(2).says(&[path]);
        mate.refused("sync --frozen").says(&["is stale"]);
        mate.follow(&check, "adlc sync");
        mate.changes_nothing("sync --check");
        mate.changes_nothing("sync --frozen");
    }
}

#[test]
fn a_wanted_skill_with_no_hash_fails_the_check() {
    let world = World::new();
    let source = world.source("team", &["a", "b"]);
    world.commit(&source);
    world.adlc(&format!("add {} -a codex", source.url()));
    let lock = world.project.read("adlc.lock");
    let kept = lock.lines().filter(|line| !line.starts_with("b = "));
    world.project.write(
        "adlc.lock",
        kept.flat_map(|line| [line, "\n"]).collect::<String>(),
    );
    let check = world.run("sync --check").exits(2).says(&["adlc.lock"]);
    world.refused("sync --frozen").says(&["is stale"]);
    world.follow(&check, "adlc sync");
    assert_eq!(world.project.read("adlc.lock"), lock);
}

#[test]
fn a_frozen_sync_installs_the_lock_and_never_changes_it() {
    let world = World::new();
    let source = world.hooked_source("team", &["a", "b"]);
    world.commit(&source);
    world.adlc(&format!("add {} -a claude-code", source.url()));
    let (project, installed) = (&world.project, world.project.snapshot());
    world.commit(source.skill("a", "", "Newer."));
    project.delete(".agents").delete(".claude");
    world.adlc("sync --frozen");
    assert_eq!(project.snapshot(), installed);

    let manifest = project.read("adlc.toml");
    for more in [
        "ref = \"main\"",
        "exclude = [\"b\"]",
        "[sources.x]\nsource = \"../team\"\nagents = [\"amp\"]",
    ] {
        project.write("adlc.toml", format!("{manifest}{more}\n"));
        world.refused("sync --frozen").says(&["is stale"]);
    }
    project.write("adlc.toml", "version = 1\n");
    world.refused("sync --frozen").says(&["is stale"]);
    project
        .write("adlc.toml", manifest)
        .append(".agents/skills/a/SKILL.md", "Mine.\n");
    world.run("sync --frozen").exits(2).says(&["it was edited"]);
    project.delete("adlc.lock");
    world.refused("sync --frozen").says(&["is stale"]);
}

#[test]
fn a_warm_frozen_sync_starts_no_git() {
    let world = World::new();
    let source = world.hooked_source("team", &["a"]);
    world.commit(source.write("skills/a/more.md", "More.\n"));
    world.git(&source, "tag v1.0.0");
    world.adlc(&format!("add '{}#^1' -a claude-code", source.url()));
    world.commit(&world.project);
    world
        .top
        .write(
            "bin/git",
            "#!/bin/sh\necho \"$*\" >> \"$HOME/started\"\nexit 1\n",
        )
        .chmod("bin/git", 0o755);
    world.changes_nothing("sync --frozen");
    world.project.delete(".agents").delete(".claude");
    world.adlc("sync --frozen");
    assert!(!world.home.has("started"), "{}", world.home.read("started"));
}

#[test]
fn a_setting_that_turns_our_hooks_off_fails_the_check() {
    for (agent, file, old, new) in [
        (
            "claude-code",
            ".claude/settings.json",
            "\"hooks\": {",
            "\"disableAllHooks\": true, \"hooks\": {",
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            "\"hooks\": {",
            "\"hooksConfig\": {\"enabled\": false}, \"hooks\": {",
        ),
        (
            "codex",
            ".codex/config.toml",
            "[[hooks.SessionStart]]",
            "[features]\nhooks = false\n\n[[hooks.SessionStart]]",
        ),
    ] {
        let world = World::new();
        world.hooked_source("team", &["a"]);
        world.adlc(&format!("add ../team -a {agent}"));
        world.project.edit(file, old, new);
        let report = world.run("sync --check --json").exits(2).json();
        assert_eq!(
            report["drift"],
            json!([{"path": file, "state": "hooks-off"}])
        );
    }
}
