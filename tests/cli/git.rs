//! Sources that are git repositories.

use crate::world::{Run, World, skill_text};

#[test]
fn a_branch_a_tag_and_a_commit_are_each_resolved_and_locked() {
    let world = World::new();
    let source = world.source("team", &[]);
    let first = world.commit(source.skill("plan", "", "First."));
    world.git(&source, "tag -a v1 -m release");
    world.git(&source, "branch feature/x");
    let second = world.commit(source.skill("plan", "", "Second."));

    let url = source.url();
    for (spelling, commit, body) in [
        (format!("{url}#{first:.8}"), &first, "First."),
        (url.clone(), &second, "Second."),
        (format!("{url}#v1"), &first, "First."),
        (format!("{url}#main"), &second, "Second."),
        (format!("{url}#feature/x"), &first, "First."),
        (format!("{url}#{second}"), &second, "Second."),
        ("../team#v1".into(), &first, "First."),
    ] {
        world.adlc("remove --all");
        world.adlc(&format!("add '{spelling}' -a amp"));
        assert_eq!(
            world.project.json("adlc.lock")["sources"]["team"]["commit"],
            **commit,
            "{spelling}"
        );
        assert!(
            world
                .project
                .read(".agents/skills/plan/SKILL.md")
                .contains(body),
            "{spelling}"
        );
    }
}

#[test]
fn shorthands_go_through_the_users_git_settings() {
    let world = World::new();
    let source = world.source("hub/owner/repo.git", &["a", "b"]);
    world.commit(source.write("extra/c/SKILL.md", skill_text("c", "", "Text.")));
    let hub = world.top.folder("hub").url();
    world.home.write(
        ".gitconfig",
        format!("[url \"{hub}/\"]\ninsteadOf = https://github.com/\n[core]\nautocrlf = true\n"),
    );

    for (spelling, expected) in [
        ("owner/repo", &["a", "b"][..]),
        ("owner/repo@b", &["b"]),
        ("github:owner/repo#main@a", &["a"]),
        ("owner/repo/extra", &["c"]),
        ("https://github.com/owner/repo/tree/main/extra/c", &["c"]),
    ] {
        world
            .adlc(&format!("add '{spelling}' -a amp"))
            .says(&["Fetching https://github.com/owner/repo.git"]);
        assert_eq!(world.project.list(".agents/skills"), expected, "{spelling}");
        assert!(
            !world
                .project
                .read(&format!(".agents/skills/{}/SKILL.md", expected[0]))
                .contains('\r')
        );
        world.adlc("remove repo");
    }
}

#[test]
fn a_cached_commit_needs_no_upstream() {
    let world = World::new();
    let source = world.source("team", &["plan"]);
    let line = format!("add '{}#{}' -a amp", source.url(), world.commit(&source));
    world.adlc(&line);
    world.adlc("remove --all");
    world.top.delete("team");
    world.adlc(&line).never_says("Fetching");
    assert_eq!(world.home.list(""), [".cache"]);
}

#[test]
fn a_failed_fetch_says_why() {
    let world = World::new();
    let source = world.source("team", &["plan"]);
    world.commit(&source);
    let url = source.url();
    world
        .refused(&format!("add {url}-gone -a amp"))
        .says(&["could not fetch", "git ls-remote"]);
    world
        .refused(&format!("add '{url}#v9' -a amp"))
        .says(&["v9"]);
    world
        .refused(&format!("add '{url}#{}' -a amp", "a".repeat(40)))
        .says(&["has no commit aaaa"]);
    Run::of(
        world
            .adlc_command(&format!("add {url} -a amp"))
            .env("PATH", ""),
        "",
    )
    .exits(1)
    .says(&["git is not on PATH"]);
}

#[test]
fn inside_a_git_hook_the_users_repository_is_left_alone() {
    let world = World::new();
    let source = world.source("team", &["plan"]);
    world.commit(&source);
    world.commit(world.project.write("README", "Hello."));
    let git = world.project.folder(".git");
    let before = git.snapshot();
    let variables = [
        ("GIT_DIR", git.0.clone()),
        ("GIT_INDEX_FILE", git.path("index")),
    ];
    Run::of(
        world
            .adlc_command(&format!("add {} -a amp", source.url()))
            .envs(variables),
        "",
    )
    .exits(0);
    assert_eq!(git.snapshot(), before);
}
