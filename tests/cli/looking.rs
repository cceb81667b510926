//! `show`, `search` and `lint`, on sources that are not installed.

use serde_json::json;

use crate::world::{Folder, Run, World};

fn market(world: &World) -> Folder {
    let market = world.top.folder("market");
    let plugins = json!({"plugins": [
        {"name": "pdf-tools", "source": "./pdf", "description": "Reads documents"},
        {"name": "far", "source": {"source": "github", "repo": "acme/far"}, "keywords": ["documents"]},
    ]});
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/stop.sh"}]}]}});
    market.write(".claude-plugin/marketplace.json", plugins.to_string());
    market
        .folder("pdf")
        .skill("fill", "", &"Fill the form. ".repeat(40))
        .write("skills/fill/scripts/fill.py", "print('FILL')\n")
        .write("hooks/hooks.json", hooks.to_string())
        .write("stop.sh", "echo STOP\n");
    world.commit(&market);
    market
}

#[test]
fn show_gives_text_files_scripts_and_cost_and_installs_nothing() {
    let world = World::new();
    let url = market(&world).url();
    world
        .changes_nothing(&format!("show {url}"))
        .prints(&["pdf-tools", "far"]);
    world
        .changes_nothing(&format!("show {url} pdf-tools"))
        .prints(&["fill", "On stop", "| echo STOP"]);
    let line = format!("show {url} fill --plugin pdf-tools");
    world.changes_nothing(&line).prints(&[
        "Fill the form.",
        "scripts/fill.py",
        "| print('FILL')",
        "tokens",
    ]);
    let skill = &world.adlc(&format!("{line} --json")).json()["components"][0];
    assert!(
        (150..160).contains(&skill["tokens_when_used"].as_u64().unwrap()),
        "{skill}"
    );
    world
        .refused(&format!("show {url} pdf-tool"))
        .says(&["did you mean `pdf-tools`?"]);
}

#[test]
fn search_looks_where_the_user_has_said_and_its_lines_install() {
    let world = World::new();
    world.refused("search pdf").says(&["nowhere to look"]);
    let url = market(&world).url();
    world.source("team", &["documents"]);
    world.project.write(
        "adlc.toml",
        format!("version = 2\nagents = [\"codex\"]\nmarketplaces = [\"{url}\"]\n"),
    );
    let search = |words: &str| {
        world
            .changes_nothing(&format!("search {words} --json"))
            .json()["results"]
            .clone()
    };
    let names = |words: &str| {
        Vec::from_iter(
            search(words)
                .as_array()
                .unwrap()
                .iter()
                .map(|hit| hit["name"].clone()),
        )
    };
    assert_eq!(names("Documents"), ["far", "pdf-tools"]);
    assert_eq!(names("reads documents"), ["pdf-tools"]);
    assert_eq!(names("documents --in ../team"), ["documents"]);
    assert_eq!(names("nothing"), [""; 0]);
    world.refused("search pdf --in ../none").says(&["none"]);

    let line = search("reads")[0]["add"].clone();
    Run::of(world.command("sh").args(["-c", line.as_str().unwrap()]), "").exits(0);
    assert!(world.project.has(".agents/skills/fill"));
}

#[test]
fn lint_takes_any_source() {
    let world = World::new();
    let source = world.source("team", &["good"]);
    world.release(&source, "v1.0.0");
    world.commit(source.skill("bad", "", "See [more](references/more.md)."));
    world
        .run(&format!("lint {}", source.url()))
        .exits(2)
        .prints(&["skills/bad/SKILL.md:6", "broken-link"])
        .never_says(".cache");
    world.changes_nothing(&format!("lint '{}#^1'", source.url()));
    world.changes_nothing(&format!("lint {} --path skills/good", source.url()));
}
