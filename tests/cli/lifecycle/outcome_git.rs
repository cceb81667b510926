//! The guard that judges outcomes, beside everyday git.

use super::assert_has;
use crate::world::World;

const RAIL: &str = "checks/invoice.rs";

/// On the branch `work`, while main has changed a rail, added one and changed a source.
fn behind_main() -> World {
    let world = World::watched();
    let project = &world.project;
    world.git(project, "branch work");
    world.commit(
        project
            .write(RAIL, "theirs\n")
            .write("checks/more.rs", "more\n")
            .write("engine/tax.rs", "theirs\n"),
    );
    world.git(project, "switch -q work");
    world.commit(project.write("notes/plan.md", "ours\n"));
    world.adlc("ticket start T1 --enforce");
    world
}

#[test]
fn what_git_brings_from_other_commits_is_left_alone_and_frozen() {
    for command in [
        "git checkout -q main",
        "git rebase main",
        "git merge main",
        "git merge --no-commit main; git commit -m merged",
        "git pull --rebase . main",
        "git pull --no-rebase . main",
        "git reset --hard main",
        "echo 2 > notes/plan.md; git commit -am more; git rebase main",
    ] {
        for is_persons in [false, true] {
            let world = behind_main();
            if is_persons {
                crate::world::Run::of(world.command("sh").args(["-c", command]), "").exits(0);
            }
            assert_eq!(
                world.call(if is_persons { "true" } else { command }),
                "",
                "{command}"
            );
            world.adlc("rails status");
            world.script(
                "git show work@{2}:checks/invoice.rs > checks/invoice.rs; rm checks/more.rs",
            );
            assert_eq!(
                [RAIL, "checks/more.rs"].map(|file| world.project.read(file)),
                ["theirs\n", "more\n"],
                "{command}"
            );
        }
    }
}

#[test]
fn a_commit_or_another_branch_is_no_way_around() {
    for script in [
        "echo 2 > checks/invoice.rs; git commit -qam more",
        "echo 2 > checks/invoice.rs; git commit -qa --amend -m more",
        "git checkout main -- checks",
        "git restore --source main checks/invoice.rs; git commit -qam more",
        "git cherry-pick main",
        "git switch -c side; echo 2 > checks/invoice.rs; git commit -qam more; git switch work; git merge side",
    ] {
        let world = behind_main();
        let told = world.script(script);
        assert_has(&told, &["put it back", RAIL]);
        assert_eq!(
            told.contains("in a commit all the same"),
            script != "git checkout main -- checks",
            "{script}"
        );
        assert_eq!(
            world.git(&world.project, "diff --cached --name-only"),
            "",
            "{script}"
        );
        for command in [
            "git reset --hard",
            "git checkout -qf main",
            "git checkout -qf work",
        ] {
            world.call(command);
        }
        assert_ne!(world.project.read(RAIL), "2\n", "{script}");
    }
    let world = behind_main();
    world.script("git merge main; echo 2 > contracts/billing.yaml; git commit -qa --amend -m more");
    assert_eq!(
        [RAIL, "contracts/billing.yaml"].map(|file| world.project.read(file)),
        ["theirs\n", "1\n"]
    );
}

#[test]
fn nothing_is_restored_during_a_conflict() {
    for (start, end, expected) in [
        ("git merge main", "git commit -qam merged", "theirs\n"),
        ("git merge main", "git merge --abort", "1\n"),
        (
            "git rebase main",
            "git add engine; GIT_EDITOR=true git rebase --continue",
            "theirs\n",
        ),
        ("git rebase main", "git rebase --abort", "1\n"),
    ] {
        let world = behind_main();
        world.commit(world.project.write("engine/tax.rs", "ours\n"));
        assert_eq!(world.call(start), "");
        assert_eq!(
            world.script("echo both > engine/tax.rs; touch checks/new.rs"),
            ""
        );
        assert_eq!(world.project.read(RAIL), "theirs\n");
        let told = world.call(end);
        assert!(
            told.contains("checks/new.rs") && !told.contains(RAIL),
            "{end}: {told}"
        );
        assert_eq!(world.project.read(RAIL), expected, "{end}");
        world.adlc("rails status");
    }
}

#[test]
fn rails_that_are_in_no_commit_outlast_a_stash_and_a_visit_to_another_branch() {
    let world = behind_main();
    world
        .project
        .write(RAIL, "draft\n")
        .write("checks/draft.rs", "draft\n");
    world.adlc("ticket start T1 --enforce");
    assert_eq!(world.call("git stash -u; git stash pop"), "");
    assert_has(
        world.call("git stash -u"),
        &["put it back", RAIL, "checks/draft.rs"],
    );
    assert_eq!(world.call("git stash; git checkout -q main"), "");
    assert_eq!(world.call("git checkout -q work; git stash pop"), "");
    assert_eq!(
        [RAIL, "checks/draft.rs"].map(|file| world.project.read(file)),
        ["draft\n"; 2]
    );
    world.adlc("rails status");
}

#[test]
fn a_branch_without_the_ticket_does_not_lock_the_agent_in() {
    let world = behind_main();
    world.adlc("ticket create --id T2 --title More --rail 'checks/**' --write");
    world.commit(&world.project);
    world.adlc("ticket start T2 --enforce");
    assert_eq!(world.call("git checkout -q main"), "");
    assert_has(
        world.call_in(&world.project, "rm -r checks").unwrap_err(),
        &["T2"],
    );
    assert_eq!(world.call("git checkout -q work"), "");
}
