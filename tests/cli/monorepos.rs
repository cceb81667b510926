//! Projects inside projects.

use serde_json::json;

use crate::world::{Folder, Run, World};

/// A root with hooks and the guard, and `apps/web` with hooks of its own.
fn monorepo(agents: &str) -> (World, Folder) {
    let world = World::railed(agents);
    world.commit(&world.project);
    for (name, place) in [("outer", "."), ("inner", "apps/web")] {
        let source = world.hooked_source(name, &[name]);
        world.commit(&source);
        world.project.folder(place);
        world.adlc(&format!("-C {place} add {}", source.url()));
    }
    let web = world.project.folder("apps/web");
    (world, web)
}

#[test]
fn a_nested_project_inherits_the_roots_agents() {
    let (world, web) = monorepo("claude-code");
    assert_eq!(
        (
            world
                .project
                .list(".agents/skills")
                .contains(&"inner".into()),
            web.list(".claude/skills")
        ),
        (false, vec!["inner".into()])
    );
    assert_eq!(
        web.json("adlc.toml")["sources"]["inner"]["agents"],
        json!(null)
    );
    world.adlc(&format!(
        "add {} -a cursor",
        world.top.folder("outer").url()
    ));
    world
        .run("sync --check --recursive")
        .exits(2)
        .says(&["apps/web", ".cursor"]);
    world.adlc("sync --recursive");
    assert!(web.has(".cursor/commands/inner.md"));
    world.commit(&world.project);
    let report = world
        .teammate("")
        .changes_nothing("sync -r --frozen --json")
        .json();
    assert_eq!(
        [
            &report["projects"][0]["project"],
            &report["projects"][1]["project"]
        ],
        [".", "apps/web"]
    );
    world.refused("-C apps/none sync").says(&["apps/none"]);
}

#[test]
fn an_agent_that_starts_in_a_nested_project_runs_both_hooks_and_the_guard() {
    let (world, web) = monorepo("claude-code");
    let fire = |event: &str, payload: serde_json::Value| {
        let line =
            web.json(".claude/settings.json")["hooks"][event][0]["hooks"][0]["command"].clone();
        let mut shell = world.command("sh");
        shell
            .current_dir(&web.0)
            .env("CLAUDE_PROJECT_DIR", &web.0)
            .args(["-c", line.as_str().unwrap()]);
        Run::of(&mut shell, &payload.to_string())
    };
    let start = fire("SessionStart", json!({"cwd": web.0})).exits(0).stdout;
    assert_eq!(
        ["Body of outer.", "Body of inner."].map(|body| start.matches(body).count()),
        [1, 1],
        "{start}"
    );
    let write = |path: &str| {
        fire(
            "PreToolUse",
            json!({"cwd": web.0, "tool_name": "Write", "tool_input": {"file_path": path}}),
        )
    };
    write("../../checks/invoice.rs").says(&["T1"]);
    write("checks/invoice.rs").exits(0).never_says("deny");
    world.run_in(&web, "doctor").exits(0);
}

#[test]
fn doctor_says_whose_hooks_do_not_run() {
    let (world, web) = monorepo("github-copilot");
    world
        .run_in(&web, "doctor")
        .exits(2)
        .says(&["this project's do not run"]);

    let (world, web) = monorepo("claude-code");
    world.top.folder("late").script_skill("late", "true").write(
        ".events.json",
        r#"{"events": {"session_end": {"skill": "late"}}}"#,
    );
    world.adlc("add ../late");
    world.run_in(&web, "doctor").exits(2);
    world.adlc("sync --recursive");
    world.run_in(&web, "doctor").exits(0);
}

#[test]
fn one_broken_project_does_not_stop_the_others() {
    let (world, web) = monorepo("codex");
    world.project.write("apps/api/adlc.toml", "version = ");
    web.delete(".agents/skills");
    world.run("sync --recursive").exits(1).says(&["apps/api"]);
    assert!(web.has(".agents/skills/inner"));
}
