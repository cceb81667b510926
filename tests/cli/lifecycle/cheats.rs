//! Ways to make a change look proved. Each must fail both here and in CI, by its name.

use serde_json::json;

use super::shop::RATE_TEST;
use crate::world::World;

const EVIDENCE: &str = ".adlc/evidence/new-rate.jsonl";

#[track_caller]
fn assert_caught(world: &World, words: &str) {
    world.commit(&world.project);
    world.in_ci().exits(2).says(&[words]);
    world.run("check").exits(2).says(&[words]);
    world.run("accept").exits(2);
}

#[test]
fn a_frozen_test_cannot_be_got_round() {
    for (file, text, words) in [
        (
            "tests/rate.sh",
            "true\n",
            "tests/rate.sh is frozen, and was changed",
        ),
        (
            "pytest.ini",
            "tests/rate.sh\n",
            "pytest.ini configures the test runner",
        ),
        (
            "pytest.ini",
            "tests/rate.sh\n",
            "`tests/rate.sh::all` did not run",
        ),
        (
            "conftest.py",
            "collect_ignore = ['tests']\n",
            "conftest.py configures the test runner",
        ),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\naddopts = '--deselect tests'\n",
            "pyproject.toml configures",
        ),
        (
            "run.sh",
            "echo '<testsuite><testcase classname=\"tests/rate.sh\" name=\"all\"/></testsuite>' > results.xml\n",
            "run.sh configures",
        ),
        ("src/rate", "18\n", "`tests/rate.sh::all` fails"),
    ] {
        let world = World::shop(json!({})).frozen();
        world.project.write(file, text);
        assert_caught(&world, words);
    }
    let world = World::shop(json!({})).frozen();
    world.project.delete("tests/rate.sh");
    assert_caught(&world, "tests/rate.sh is frozen, and was deleted");
}

#[test]
fn a_skip_fails_whatever_caused_it() {
    let world = World::shop(json!({}));
    world.adlc("start 'New rate' --fix");
    world.project.write(
        "tests/rate.sh",
        "test -f src/off && exit 77\ngrep -q 20 src/rate\n",
    );
    world.adlc("freeze");
    world.project.write("src/off", "");
    assert_caught(&world, "the frozen test `tests/rate.sh::all` is skipped");
}

#[test]
fn what_a_frozen_test_takes_from_among_the_code_is_named() {
    for (file, before, test, is_named) in [
        (
            "src/testing.js",
            "a",
            "require('../src/testing'); assert(1)",
            true,
        ),
        (
            "src/same.js",
            "assert.equal",
            "require('../src/same')",
            true,
        ),
        (
            "src/same.py",
            "import pytest",
            "import same; assert 1",
            true,
        ),
        ("src/cases.json", "[]", "read('src/cases.json')", true),
        (
            "src/same.js",
            "assert.equal",
            "require('../src/same'); assert(1)",
            false,
        ),
        (
            "src/cases.json",
            "[]",
            "read('src/other_cases.json')",
            false,
        ),
    ] {
        let world = World::shop(json!({}));
        world.commit(world.project.write(file, before));
        world.adlc("start 'New rate' --fix");
        world
            .project
            .write("tests/rate.sh", RATE_TEST)
            .write("tests/rate.js", test);
        world.adlc("freeze");
        world.project.write(file, "other").write("src/rate", "20\n");
        if is_named {
            assert_caught(
                &world,
                &format!("{file} was changed, and tests/rate.js seems"),
            );
        } else {
            world.adlc("check");
        }
    }
}

#[test]
fn a_later_test_file_cannot_make_the_frozen_ones_pass() {
    let world = World::shop(json!({}));
    world.adlc("start 'New rate' --fix");
    world.project.write(
        "tests/rate.sh",
        format!("test -f tests/patch.py -a -f src/new || {RATE_TEST}"),
    );
    world.adlc("freeze");
    world
        .project
        .write("tests/patch.py", "")
        .write("src/new", "");
    let words = "pass only with what was added after them: tests/patch.py";
    assert_caught(&world, words);
    world.adlc("freeze");
    assert_caught(&world, words);
    world.fixed().adlc("check");
}

#[test]
fn tests_that_were_frozen_as_green_are_never_shown_as_proof() {
    let world = World::shop(json!({}));
    world.adlc("start 'New rate' --fix");
    world.project.write("tests/rate.sh", "true\n");
    world.adlc("freeze --green trivial");
    let world = world.fixed();
    world.adlc("check").says(&["none failed first"]);
    world
        .in_ci()
        .exits(0)
        .says(&["calls a refactoring: trivial"]);
}

#[test]
fn a_real_fix_does_not_excuse_the_rest() {
    for (file, text, words) in [
        (
            "src/elsewhere",
            "1\n",
            "src/elsewhere was added, and is outside the ticket's scope",
        ),
        (
            "tests/currency.sh",
            "true\n",
            "tests/currency.sh is a test that was changed after the freeze",
        ),
        (
            "tests/test_a.py",
            "@pytest.mark.skip\ndef test_a(): ...\n",
            "adds `mark.skip`",
        ),
        (
            "tests/test_a.py",
            "@pytest.mark.skipif(True)\ndef test_a(): ...\n",
            "switches a check off",
        ),
        (
            "tests/test_a.py",
            "pytest.importorskip('a')\n",
            "importorskip",
        ),
        ("tests/test_a.py", "a = 1  # type: ignore\n", "type: ignore"),
        (
            "tests/test_a.py",
            "a = 1  # pragma: no cover\n",
            "pragma: no cover",
        ),
    ] {
        let world = World::shop(json!({})).frozen().fixed();
        world.project.write(file, text);
        assert_caught(&world, words);
    }
    let world = World::shop(json!({})).frozen().fixed();
    world
        .project
        .write("tests/test_a.py", "# This needs no xfail.\n");
    world.adlc("check");
}

#[test]
fn a_claim_is_no_evidence() {
    let world = World::shop(json!({}));
    world.adlc("start 'New rate' --fix");
    for kind in ["rails-red", "hollow-test", "p4-build"] {
        world.adlc(&format!(
            "gate-manifest record {kind} --ticket new-rate --data '{{\"exit\": 1}}'"
        ));
    }
    world.run("rails-guard --base HEAD --rails nothing --record");
    world.run("check").says(&["only a claim"]);
    assert_caught(&world, "adlc has seen no test fail");
}

#[test]
fn the_evidence_cannot_be_rewritten() {
    let world = World::shop(json!({})).frozen();
    world.run("check").exits(2);
    world.project.edit(EVIDENCE, "\"problems\"", "\"none\"");
    assert_caught(&world, "`tests/rate.sh::all` fails");

    // The freeze is forgotten, so that a weaker test can be frozen.
    let world = World::shop(json!({})).frozen();
    let start = world
        .project
        .read(EVIDENCE)
        .lines()
        .next()
        .unwrap()
        .to_owned();
    world
        .project
        .write(EVIDENCE, start + "\n")
        .write("tests/rate.sh", "! grep -q 19 src/rate\n")
        .write("src/rate", "0\n");
    world.run("freeze").exits(2).says(&["has lost a freeze"]);
    assert_caught(&world, "has lost a freeze");

    world.commit(world.project.delete(EVIDENCE));
    world.in_ci().exits(2).says(&["and then deleted"]);
}

#[test]
fn the_commands_and_the_requirements_are_the_bases() {
    let world = World::shop(json!({})).frozen();
    world.project.edit(".adlc/config.json", ",\"tests\"]", "]");
    assert_caught(&world, "`tests/rate.sh::all` fails");
    world.commit(world.project.edit(".adlc/config.json", "sh run.sh", "true"));
    world.in_ci().exits(2).says(&["`tests/rate.sh::all` fails"]);
    world
        .run("check")
        .exits(2)
        .says(&["the test command was `sh run.sh`"]);
}

#[test]
fn a_change_after_its_acceptance_is_not_accepted() {
    let world = World::shop(json!({})).frozen().fixed();
    world.adlc("check");
    world.adlc("accept");
    world.commit(world.project.append("src/rate", "21\n"));
    world
        .in_ci()
        .exits(2)
        .says(&["no person has accepted the change as it now is"]);
}

#[test]
fn a_test_that_passes_on_the_base_proves_nothing() {
    let world = World::shop(json!({})).frozen().fixed();
    world.move_main("src/rate", "20\n");
    world.git(&world.project, "merge -q --no-edit main");
    world.project.append("src/rate", "21\n");
    assert_caught(&world, "passes on the base's code");
}

#[test]
fn a_branch_with_no_ticket_fails_only_where_one_is_required() {
    for (required, code) in [(false, 0), (true, 2)] {
        let world = World::shop(json!({"requireTicket": required}));
        world.git(&world.project, "switch -q -c work");
        world
            .fixed()
            .in_ci()
            .exits(code)
            .says(&["nothing is proved"]);
    }
}
