//! The runners that every machine with Rust has. `tests/live/test_runners.py` has the others.

use serde_json::json;

use crate::world::World;

#[test]
fn an_unknown_runner_is_judged_by_its_exit_status() {
    let world = World::shop(json!({"test": "sh tests/rate.sh", "results": null}));
    world.adlc("start Rate --fix");
    world.project.write("tests/rate.sh", super::shop::RATE_TEST);
    world.adlc("freeze").prints(&["the proof is weaker"]);
    world
        .run("check")
        .exits(2)
        .prints(&["the test command fails"]);
    let world = world.fixed();
    world.adlc("check").prints(&["weaker proof"]);
    world.in_ci().exits(0).prints(&["weaker proof"]);
}

#[test]
fn a_test_within_a_rust_source_is_frozen_apart_from_the_code() {
    const CODE: &str = "pub fn rate() -> u8 {\n    19\n}\n";
    const TESTS: &str = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_new() {\n        assert_eq!(super::rate(), 20);\n    }\n}\n";
    let world = World::shop(
        json!({"test": "cargo test --lib", "results": null, "require": ["rails", "tests", "mutation"]}),
    );
    world.link_rust();
    world
        .project
        .write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n")
        .write("src/lib.rs", CODE)
        .append(".gitignore", "target\nCargo.lock\n");
    world.commit(&world.project);
    world.adlc("start Rate --fix");
    world.project.append("src/lib.rs", TESTS);
    world
        .adlc("freeze")
        .prints(&["tests::is_new", "src/lib.rs#tests"]);
    world.ask_write("src/lib.rs").exits(0);

    world.project.edit("src/lib.rs", "(), 20", "(), 19");
    world
        .run("check")
        .exits(2)
        .prints(&["src/lib.rs#tests is frozen, and was changed"]);
    world.commit(
        world
            .project
            .write("src/lib.rs", CODE.replace("19", "20") + TESTS),
    );
    world
        .adlc("check")
        .prints(&["1 failed on the base's code", "0 survived"]);
    world.adlc("check --ci --base main");
}
