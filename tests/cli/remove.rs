//! The three kinds of `remove`, and what the manifest says afterwards.

use serde_json::json;

use crate::world::World;

#[test]
fn a_bare_remove_keeps_skills_until_the_agent_is_named_again() {
    let world = World::new();
    world.hooked_source("first", &["a"]);
    world.hooked_source("second", &["b"]);
    world.adlc("add ../first -a claude-code opencode codex");
    world.adlc("add ../second");
    let installed = world.project.snapshot();

    for comeback in ["upgrade -a claude-code", "add ../first -a claude-code"] {
        world.adlc("remove -a claude-code");
        assert_eq!(world.project.list(".claude"), ["skills"]);
        assert_eq!(
            world.project.json("adlc.toml")["skills-only"],
            json!(["claude-code"])
        );
        assert!(
            ["opencode", "codex"]
                .iter()
                .all(|agent| world.start(agent).contains("Body of b."))
        );
        world.changes_nothing("upgrade");
        world.changes_nothing("add ../first");

        world.adlc(comeback);
        assert_eq!(
            world.project.changed_since(&installed),
            [""; 0],
            "{comeback}"
        );
    }
}

#[test]
fn removing_one_source_leaves_the_others_files_unchanged() {
    let world = World::new();
    world.hooked_source("first", &["a"]);
    world.hooked_source("second", &["b"]);
    world.adlc("add ../second -a claude-code opencode codex");
    let second_alone = world.project.snapshot();

    for name in ["first", "../first"] {
        world.adlc("add ../first");
        assert!(world.start("codex").contains("Body of a.\\n\\nBody of b."));
        world.adlc(&format!("remove {name}"));
        assert_eq!(world.project.changed_since(&second_alone), [""; 0]);
    }
}

#[test]
fn a_removed_skill_stays_removed_for_the_agents_named() {
    let world = World::new();
    world.hooked_source("team", &["a", "b"]);
    world.adlc("add ../team -a claude-code opencode");

    world.adlc("remove -a claude-code a");
    assert_eq!(
        [
            world.project.list(".claude/skills"),
            world.project.list(".claude/commands")
        ],
        [["b"], ["b.md"]]
    );
    assert!(
        !world.start("claude-code").contains("Body of a.")
            && world.start("opencode").contains("Body of a.")
    );
    world.changes_nothing("add ../team");

    world.adlc("remove a");
    assert_eq!(world.project.list(".agents/skills"), ["b"]);
    assert_eq!(
        world.project.json("adlc.toml")["sources"]["team"]["exclude"],
        json!(["a"])
    );
    world.changes_nothing("add ../team");
}

#[test]
fn what_agents_share_goes_with_the_last_of_them() {
    let world = World::new();
    world
        .source("team", &[])
        .skill("a", "disable-model-invocation: true\n", "Text.");
    world.adlc("add ../team -a codex opencode");

    world
        .adlc("remove --all -a codex")
        .says(&["can still see 1 skill in .agents/skills"]);
    assert_eq!(world.project.list(".agents/skills/a"), ["SKILL.md"]);
    world.adlc("remove team -a opencode");
    assert_eq!(world.project.list(""), [""; 0]);
    world.adlc("remove --all").says(&["Nothing to remove"]);
}

#[test]
fn a_name_that_is_one_sources_and_anothers_skill_is_not_guessed() {
    let world = World::new();
    world.source("plan", &["a"]);
    world.source("team", &["plan", "b"]);
    world.adlc("add ../plan -a amp");
    world.adlc("add ../team");
    world
        .refused("remove plan")
        .says(&["--skill plan", "../plan"]);
    world.adlc("remove --skill plan");
    assert_eq!(world.project.list(".agents/skills"), ["a", "b"]);
}

#[test]
fn the_users_comments_in_the_manifest_outlive_every_edit() {
    let world = World::new();
    world.source("team", &["a"]);
    let manifest = "# Ask before changing.\r\n\r\n# The team's skills\r\n[sources.team]\r\nsource = '../team' # a sibling\r\n\
                    agents = [\r\n    \"opencode\", # for reviews\r\n]\r\n";
    world.project.write("adlc.toml", manifest);
    world.adlc("add ../team");
    assert_eq!(world.project.read("adlc.toml"), manifest);

    world.adlc("add ../team -a amp");
    assert_eq!(
        world.project.read("adlc.toml"),
        manifest.replace("# for reviews\r\n", "# for reviews\r\n    \"amp\",\r\n")
    );
    world.adlc("remove --all");
    let left = world.project.read("adlc.toml");
    assert!(
        ["Ask before", "team's skills", "a sibling", "for reviews"]
            .iter()
            .all(|comment| left.contains(comment)),
        "{left}"
    );
    assert_eq!(world.project.list(""), ["adlc.toml"]);
}
