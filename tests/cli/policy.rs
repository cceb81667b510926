//! Many repositories: top-level keys, an organisation's base manifest, and what that allows.

use serde_json::json;

use crate::world::{Folder, World};

/// A base with `lines` and one source, which the project extends.
fn organisation(world: &World, lines: &str) -> Folder {
    let source = world.source("approved/common", &["a", "b"]);
    world.commit(&source);
    let base = world.top.folder("base");
    let manifest = format!(
        "version = 2\nagents = [\"claude-code\"]\n{lines}\n[sources.common]\nsource = \"{}\"\n",
        source.url()
    );
    world.commit(base.write("adlc.toml", manifest));
    world.project.write(
        "adlc.toml",
        format!("version = 2\nextends = \"{}\"\n", base.url()),
    );
    base
}

#[test]
fn top_level_agents_serve_every_source_that_names_none() {
    let world = World::new();
    world.source("one", &["a"]);
    world.source("two", &["b"]);
    let project = world
        .project
        .write("adlc.toml", "version = 2\nagents = [\"claude-code\"]\n");
    world.adlc("add ../one");
    world.adlc("add ../two -a cursor");
    assert_eq!(
        project.json("adlc.toml")["sources"]["one"],
        json!({"source": "../one"})
    );
    project.edit(
        "adlc.toml",
        "[\"claude-code\"]",
        "[\"claude-code\", \"opencode\"]",
    );
    world.adlc("sync");
    assert_eq!(project.list(".opencode/commands"), ["a.md"]);
}

#[test]
fn a_base_is_locked_like_a_source() {
    let world = World::new();
    let base = organisation(&world, "");
    let manifest = world.project.read("adlc.toml");
    world.adlc("sync");
    assert_eq!(world.project.list(".claude/skills"), ["a", "b"]);
    world.commit(&world.project);

    base.append(
        "adlc.toml",
        "\n[sources.own]\nsource = \"./kit\"\n\n[mcp.docs]\nurl = \"https://docs.example/mcp\"\n",
    );
    base.folder("kit").skill("c", "", "C.");
    world.commit(&base);
    let mate = world.teammate("");
    mate.changes_nothing("sync --frozen");
    mate.changes_nothing("sync");
    let outdated = world.run("outdated").exits(2).prints(&["extends"]);
    world.follow(&outdated, "adlc update");
    assert_eq!(world.project.list(".claude/skills"), ["a", "b", "c"]);
    assert!(world.project.read(".mcp.json").contains("docs.example"));
    assert_eq!(world.project.read("adlc.toml"), manifest);
    world.changes_nothing("sync --check");
    world.changes_nothing("outdated");
}

#[test]
fn the_manifest_says_only_how_it_differs_from_its_base() {
    let world = World::new();
    organisation(&world, "");
    world.adlc("sync");
    let own = || world.project.json("adlc.toml")["sources"].clone();
    world.adlc("remove b");
    assert_eq!(own(), json!({"common": {"exclude": ["b"]}}));
    world.adlc("remove common");
    assert_eq!(own()["common"]["agents"], json!([]));
    assert!(!world.project.has(".agents"));
    world.changes_nothing("sync --check");
}

#[test]
fn an_allow_list_can_be_narrowed_and_never_widened() {
    let world = World::new();
    let approved = world.top.folder("approved").url();
    organisation(&world, &format!("allow = [\"{approved}/*\"]"));
    world.adlc("sync");
    let [more, other] = ["approved/more", "other"].map(|name| {
        let source = world.source(name, &[name.rsplit('/').next().unwrap()]);
        world.commit(&source);
        source.url()
    });
    let project = world
        .project
        .edit("adlc.toml", "version = 2", "version = 2\nallow = [\"*\"]");
    for line in [
        format!("add {other}"),
        format!("add {other} --local"),
        "add ../other".into(),
        "add ../approved/../other".into(),
    ] {
        world
            .refused(&line)
            .says(&["is not allowed here", "the base"]);
    }
    world.adlc(&format!("add {more}"));
    project.folder("kit").skill("own", "", "Own.");
    world.commit(project);
    world.adlc("add ./kit");

    let manifest = project.read("adlc.toml");
    project.append(
        "adlc.toml",
        &format!("[sources.other]\nsource = \"{other}\"\n"),
    );
    for line in ["sync", "sync --check"] {
        world.refused(line).says(&["is not allowed here"]);
    }
    project.write("adlc.toml", &manifest).edit(
        "adlc.toml",
        "\"*\"",
        &format!("\"{approved}/common\""),
    );
    for line in ["sync", "sync --check", "sync --frozen"] {
        world.refused(line).says(&["more is not allowed here"]);
    }
    world.adlc("remove more");

    project.edit("adlc.lock", "allow = ", "# allow = ");
    world
        .refused("sync --check")
        .says(&["not that of the locked version"]);
}

#[test]
fn an_older_adlc_than_a_manifest_or_its_base_asks_for_is_refused() {
    let world = World::new();
    organisation(&world, "min-version = \"99.1\"\nfuture-key = true");
    world.refused("sync").says(&["99.1", "the base"]);
    world
        .project
        .write("adlc.toml", "version = 2\nmin-version = \"99\"\n");
    world.refused("list").says(&["99", "install"]);
    world
        .project
        .write("adlc.toml", "version = 2\nmin-version = \"1.0\"\n");
    world.adlc("sync");
}

#[test]
fn a_circle_or_a_long_chain_of_bases_is_refused() {
    let world = World::new();
    let extend = |folder: &Folder, base: &str| {
        _ = folder.write("adlc.toml", format!("version = 2\nextends = \"{base}\"\n"))
    };
    for base in [".", "./adlc.toml", "../my project [1]"] {
        extend(&world.project, base);
        world.refused("sync").says(&["extends itself"]);
    }
    extend(&world.project, "../0");
    for number in 0..12 {
        extend(
            &world.top.folder(&number.to_string()),
            &format!("../{}", number + 1),
        );
    }
    world.refused("sync").says(&["8"]);
    extend(&world.top.folder("2"), "../0");
    world.refused("sync").says(&["extends itself"]);
    world
        .top
        .write("2/adlc.toml", "version = 2\nagents = [\"codex\"]\n");
    world.adlc("sync");
    world.top.delete("0/adlc.toml");
    world.refused("update").says(&["has no adlc.toml"]);
}
