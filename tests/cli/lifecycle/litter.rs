//! The lifecycle's files among what desktops, editors, killed runs and typing leave behind.

use serde_json::json;

use crate::world::World;

#[test]
fn litter_in_the_ticket_store_is_ignored() {
    let world = World::railed("");
    for name in [
        ".DS_Store",
        "Thumbs.db",
        ".gitkeep",
        "t1.json~",
        ".t1.json.swp",
        "#t1.json#",
        "._t1.json",
        "t1.json.orig",
    ] {
        world
            .project
            .write(&format!(".adlc/tickets/{name}"), b"\0\xff");
    }
    world.adlc("ticket list").prints(&["T1"]);
    world.adlc("ticket create --title More --write");
    world.ask_write("checks/invoice.rs").exits(2).says(&["T1"]);
    world.ask_write("engine/tax.rs").exits(0);
    world.branch_with(&[("engine/tax.rs", "2\n")]);
    world.adlc("rails-guard-ci --base main");
}

#[test]
fn what_a_killed_write_leaves_is_swept_and_never_committed() {
    const LEFT: &str = ".adlc/tickets/.adlc-Ab12Cd.tmp";
    let world = World::railed("claude-code");
    world.project.write(LEFT, "{");
    world.branch_with(&[("engine/tax.rs", "2\n")]);
    assert!(!world.git(&world.project, "ls-files").contains(".tmp"));
    world.adlc("ticket list");
    assert!(!world.project.has(LEFT));

    world.project.write("engine/.adlc-Ab12Cd.tmp", "2");
    world.project.write(
        "engine/tax.rs",
        "fn is_due(day: u32) -> bool {\n    day > 30\n}\n",
    );
    world.git(&world.project, "commit -q -a -m more");
    world.adlc("hollow-test --base main --test-cmd 'git diff --quiet'");
    assert!(!world.project.has("engine/.adlc-Ab12Cd.tmp"));
}

#[test]
fn a_misspelt_key_is_warned_of_with_the_right_one() {
    for (key, right) in [("Rails", "rails"), ("rail", "rails"), ("scopes", "scope")] {
        let world = World::new();
        world.enforce(json!({key: ["checks/**"]}));
        world
            .adlc("ticket list")
            .says(&[&format!("`{key}` is ignored; did you mean `{right}`?")]);
    }
    for (config, words) in [
        (
            json!({"advisory_hooks": true}),
            "did you mean `advisoryHooks`?",
        ),
        (
            json!({"handoff": {"denycalls": 300}}),
            "did you mean `denyCalls`?",
        ),
        (json!({"denyCalls": 300}), "belong in `handoff`"),
    ] {
        let world = World::railed("claude-code");
        world.project.write(".adlc/config.json", config.to_string());
        world.run("doctor").says(&[words]);
        world.ask_write("engine/tax.rs").exits(0).says(&[words]);
    }
}

#[test]
fn a_file_as_it_was_typed_is_read_or_refused_in_plain_words() {
    for (file, text, refusal) in [
        (
            "tickets.json",
            "{\"tickets\": [ // ours\n{\"id\": \"T1\", \"title\": \"A\"},]}",
            Some("takes no comments"),
        ),
        ("config.json", "", None),
        ("config.json", "// None yet.\n{}", None),
        (
            "config.json",
            r#"{"handoff": {"warnCalls": "150"}}"#,
            Some("expected a whole number"),
        ),
        (
            "config.json",
            r#"{"advisoryHooks": null}"#,
            Some("expected true or false"),
        ),
    ] {
        let world = World::new();
        world.enforce(json!({"rails": ["checks/**"]}));
        world.project.write(&format!(".adlc/{file}"), text);
        let run = world.ask_write("engine/tax.rs");
        match refusal {
            Some(words) => run.exits(2).says(&[file, words]),
            None => run.exits(0),
        };
    }
}
