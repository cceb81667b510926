//! `check` on a repository or a test run that cannot prove anything.

use std::process::Stdio;

use serde_json::json;

use super::shop::RATE_TEST;
use crate::world::World;

#[test]
fn a_clone_without_the_base_is_an_error() {
    let world = World::shop(json!({})).frozen().fixed();
    let shallow = world.teammate("--no-local --depth 1 --no-single-branch");
    shallow
        .refused("check --ci --base origin/main")
        .says(&["shallow"]);
    let whole = world.teammate("");
    whole
        .refused("check --ci --base origin/trunk")
        .says(&["origin/trunk"]);
    whole
        .refused("check --ci --base HEAD")
        .says(&["nothing to check"]);
}

#[test]
fn a_run_that_says_nothing_is_an_error() {
    for (command, words) in [
        ("no-such-runner", "could not start"),
        ("sleep 60", "stopped after 1 second"),
        (
            "echo '<testsuite' > results.xml; false",
            "results.xml cannot be read",
        ),
        ("echo '<testsuite/>' > results.xml", "found no test"),
        ("true", "wrote no results"),
    ] {
        let world = World::shop(json!({"test": command, "testSeconds": 1}));
        world.adlc("start Rate --fix");
        world.project.write("tests/rate.sh", RATE_TEST);
        world.run("freeze").exits(1).says(&[words]);
    }
}

#[test]
fn tests_that_cannot_start_neither_pass_nor_fail() {
    let world = World::shop(json!({"test": "runner"}));
    world
        .top
        .write("bin/runner", "#!/bin/sh\nexec sh run.sh\n")
        .chmod("bin/runner", 0o755);
    let world = world.frozen().fixed();
    world.top.delete("bin/runner");
    world.run("check").exits(1).says(&["could not start"]);
    world.in_ci().exits(1).says(&["could not start"]);
}

#[test]
fn a_slip_in_the_config_is_named() {
    for (settings, words) in [
        (json!({"require": ["test"]}), "`test`"),
        (json!({"test": ["sh", "run.sh"]}), "expected a string"),
        (json!({"testSeconds": 0}), "nonzero"),
        (json!({"blockSeverity": "grave"}), "`critical`"),
    ] {
        World::shop(settings)
            .run("start Rate --fix")
            .exits(1)
            .says(&[".adlc/config.json", words]);
    }
}

#[test]
fn a_replay_leaves_the_tree_and_the_index_alone_even_if_it_is_killed() {
    let test = "test -f ~/hang && { touch ~/hanging; sleep 5; }; sh run.sh";
    let world = World::shop(json!({"test": test})).frozen().fixed();
    world
        .project
        .write("staged", "1")
        .write("src/rate", "unfinished");
    world.git(&world.project, "add staged");
    let state = || {
        let mut files = world.project.snapshot();
        files.retain(|path, _| !path.starts_with(".git/"));
        (
            files,
            world.git(&world.project, "ls-files --stage"),
            world.git(&world.project, "worktree list"),
        )
    };
    let before = state();
    world.home.write("hang", "");
    let mut replay = world
        .adlc_command("check --ci --base main")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !world.home.has("hanging") {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    replay.kill().unwrap();
    replay.wait().unwrap();
    assert_eq!(state(), before);
    world.home.delete("hang");
    world.adlc("check --ci --base main");
    assert_eq!(state(), before);
}

#[test]
fn a_project_in_a_subfolder_is_checked_there_and_never_passed_from_the_top() {
    let world = World::new();
    world.project.folder("my shop/.adlc");
    world.git(&world.project, "init -q -b main");
    world
        .adlc("-C 'my shop' init -a codex --ci-source https://example.invalid/adlc#0a1b2c3")
        .says(&["only at the top of the repository"]);
    let workflow = world
        .project
        .read("my shop/.github/workflows/adlc-rails-guard.yml");
    assert_eq!(
        workflow
            .matches("working-directory: \"${{ 'my shop' }}\"")
            .count(),
        2
    );
    world.commit(&world.project);
    world.adlc("-C 'my shop' start Rate --fix");
    world.commit(&world.project);
    world
        .refused("check --ci --base main")
        .says(&["is in my shop"]);
}
