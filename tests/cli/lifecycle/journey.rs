//! Runs the manual's walk-through, from P0 to P6, as it is printed.

use super::assert_has;
use crate::world::{Run, World};

#[test]
fn the_walk_through_works_as_written() {
    let world = World::new();
    world.stand_in(
        r#"*'"gaps"'*) echo '{"gaps": []}';; *'"causes"'*) echo '{"causes": [{"cause": "Negative amounts"}]}';; *) echo [];;"#,
    );
    world.top.link(
        "bin/rustc",
        std::path::Path::new(env!("CARGO")).with_file_name("rustc"),
    );
    world.home.write(
        ".gitconfig",
        "[user]\nname = test\nemail = test@example.invalid\n",
    );
    let page = include_str!("../../../docs/walk-through.md");
    let blocks: Vec<&str> = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    let (acceptance, steps) = blocks.split_last().unwrap();
    let shell = |script: &str| Run::of(world.command("sh").args(["-ec", script]), "").exits(0);

    let packet = shell(&steps.concat()).stdout;
    assert_has(
        &packet,
        &[
            "# Acceptance of T1",
            "killed: ",
            "verdict: SHIP",
            "behavior-diff: no run is recorded",
        ],
    );
    assert!(!packet.contains("MISSING"), "{packet}");
    world
        .run("run p6 --ticket T1")
        .exits(2)
        .says(&["only a person"]);
    world
        .ask_shell(acceptance)
        .exits(2)
        .says(&["Only a person"]);
    shell(acceptance);
    (0..=6).for_each(|phase| _ = world.adlc(&format!("run p{phase} --ticket T1")));
}
