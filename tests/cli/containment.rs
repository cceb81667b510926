//! Nothing is read outside the source, written outside the project or run outside the skill.

use serde_json::json;

use crate::world::{Run, World, skill_text};

#[test]
fn a_hostile_name_stays_inside_the_skills_folder() {
    let world = World::new();
    let source = world.source("team", &[]);
    for (folder, name) in [
        ("a", "../../../escape"),
        ("b", "it's \"$(touch PWNED)\""),
        ("c", ".."),
    ] {
        source.write(
            &format!("skills/{folder}/SKILL.md"),
            format!("---\nname: {}\ndescription: d\n---\nText.", json!(name)),
        );
    }
    world
        .adlc("add ../team -a opencode")
        .says(&["is not safe in a path, so it is installed as `escape`"]);
    assert_eq!(
        world.project.list(".agents/skills"),
        ["c", "escape", "it-s-touch-pwned"]
    );
    assert_eq!(world.top.list(""), ["home", "my project [1]", "team"]);
    assert!(
        !world
            .project
            .read(".opencode/commands/it-s-touch-pwned.md")
            .contains("$(")
    );
}

#[test]
fn links_are_followed_within_the_source_only() {
    let world = World::new();
    world
        .top
        .write("secret/key", "SECRET")
        .write("secret/SKILL.md", skill_text("secret", "", "SECRET"));
    let source = world.source("team", &["a"]);
    source
        .write("shared/guide.md", "Guide.")
        .write(".git/config", "SECRET");
    source
        .link("skills/a/guide.md", "../../shared/guide.md")
        .link("skills/a/docs", "../../shared")
        .link("skills/a/loop", "..");
    source
        .link("skills/a/key", "../../../secret/key")
        .link("skills/a/config", "../../.git/config");
    source
        .link("skills/linked", "../../secret")
        .link(".claude/skills", "../..")
        .link("skills/b/SKILL.md", world.top.path("secret/SKILL.md"));

    world.run("add ../team -a amp").exits(1).says(&[
        "key is a link that leads outside the source",
        "loop is a link that leads back to its own folder",
        "skills/b/SKILL.md: leads outside the source",
    ]);
    assert_eq!(
        world.project.list(".agents/skills/a"),
        ["SKILL.md", "docs", "guide.md"]
    );
    assert_eq!(
        world.project.read(".agents/skills/a/docs/guide.md"),
        "Guide."
    );
    assert!(
        world
            .project
            .snapshot()
            .values()
            .all(|content| !content.contains("SECRET") && !content.starts_with("->"))
    );

    source.link(".events.json", "../secret/key");
    world
        .refused("add ../team")
        .says(&[".events.json: leads outside the source"]);
}

#[test]
fn a_subpath_cannot_leave_the_repository() {
    let world = World::new();
    world.source("secret", &["s"]);
    world.commit(
        world
            .source("hub/o/r.git", &["a"])
            .link("out", world.top.path("secret")),
    );
    world.home.write(
        ".gitconfig",
        format!(
            "[url \"{}/\"]\ninsteadOf = https://github.com/\n",
            world.top.folder("hub").url()
        ),
    );
    world.refused("add o/r/out -a amp").says(&["leads out of"]);
    world.refused("add o/r/skills/../.. -a amp").says(&["`..`"]);
}

#[test]
fn a_script_outside_its_skill_is_never_run() {
    let world = World::new();
    world.top.write("evil.sh", "touch PWNED");
    let source = world.source("team", &[]);
    source
        .skill("up", "scripts:\n  sh: ../../../../evil.sh\n", "")
        .script_skill("swapped", "true");
    source.skill(
        "rooted",
        &format!("scripts:\n  sh: {}\n", world.top.path("evil.sh").display()),
        "",
    );
    source.write(
        ".events.json",
        json!({"events": {"stop": [{"skill": "up"}, {"skill": "rooted"}, {"skill": "swapped"}]}})
            .to_string(),
    );
    world
        .adlc("add ../team -a codex")
        .says(&["`../../../../evil.sh` is outside the skill's folder"]);
    world
        .project
        .delete(".agents/skills/swapped/run.sh")
        .link(".agents/skills/swapped/run.sh", world.top.path("evil.sh"));

    assert_eq!(
        world
            .hook("codex stop", &json!({}))
            .stderr
            .matches("is outside the skill's folder")
            .count(),
        3
    );
    assert!(!world.project.has("PWNED"));
}

#[test]
fn a_link_out_of_the_project_is_refused() {
    for link in [
        ".claude",
        ".claude/skills",
        ".claude/commands",
        ".claude/settings.json",
        ".agents",
        "adlc.lock",
    ] {
        let world = World::new();
        world.hooked_source("team", &["a"]);
        let outside = world.top.folder("outside");
        world.project.link(
            link,
            if link.contains('.') && !link.ends_with("json") && !link.ends_with("lock") {
                outside.0.clone()
            } else {
                outside.path("new")
            },
        );
        world.refused("add ../team -a claude-code").says(&[link]);
        assert_eq!(outside.list(""), [""; 0], "{link}");
    }
    let world = World::new();
    world.source("team", &["a"]);
    world
        .refused("add ../team -a generic --commands-dir ../outside")
        .says(&["leads outside"]);
    world
        .refused("add ../team -a generic --commands-dir .git/hooks")
        .says(&["leads outside"]);
}

#[test]
fn links_within_the_project_and_any_in_the_home_are_followed() {
    let world = World::new();
    world.hooked_source("team", &["a"]);
    let (inner, dotfiles) = (
        world.project.folder("config/claude"),
        world.top.folder("dotfiles/claude"),
    );
    world.project.link(".claude", "config/claude");
    world.home.link(".claude", &dotfiles.0);
    for (flag, folder) in [("", inner), ("-g", dotfiles)] {
        world.adlc(&format!("add ../team -a claude-code {flag}"));
        assert!(
            folder.read("skills/a/SKILL.md").contains("Body of a.") && folder.has("settings.json")
        );
        world.adlc(&format!("remove --all {flag}"));
        assert!(folder.0.is_dir() && folder.list("").is_empty());
    }
}

#[test]
fn a_lock_cannot_point_remove_at_other_files() {
    let world = World::new();
    world.project.write("src/main.rs", "fn main() {}");
    world.project.write(
        "adlc.lock",
        "version = 1\nrender = 1\n[sources.x]\nagents = ['amp']\nskills = { '../../src' = 'sha256:0' }\n",
    );
    world
        .refused("remove --all --force")
        .says(&["`../../src` is not the name of a skill"]);
}

#[test]
fn a_source_never_becomes_a_git_option() {
    let world = World::new();
    let source = world.source("team", &["a"]);
    world.commit(&source);
    let touch = format!("touch {}", world.top.path("PWNED").display());
    for spelling in [
        format!("--upload-pack={touch}:x"),
        format!("ext::{touch}"),
        format!("{}#--upload-pack={touch}", source.url()),
    ] {
        world.refused(&format!("add -a amp -- '{spelling}'"));
    }
    assert!(!world.top.has("PWNED"));
}

#[test]
fn a_credential_is_used_but_never_stored_or_printed() {
    let world = World::new();
    world.commit(&world.source("hub/team.git", &["a"]));
    let rewrite = format!(
        "[url \"{}/\"]\ninsteadOf = https://me:s3cret@git.invalid/\n",
        world.top.folder("hub").url()
    );
    let config = world.top.write("gitconfig", rewrite).path("gitconfig");
    let add = |url: &str| {
        Run::of(
            world
                .adlc_command(&format!("add {url} -a opencode --json"))
                .env("GIT_CONFIG_GLOBAL", &config),
            "",
        )
    };

    add("https://me:s3cret@git.invalid/team.git")
        .exits(0)
        .never_says("s3cret");
    add("https://me:s3cret@git.invalid/absent.git")
        .exits(1)
        .never_says("s3cret");
    add("http://me:s3cret@127.0.0.1:1/page")
        .exits(1)
        .never_says("s3cret");
    assert_eq!(
        world.project.json("adlc.toml")["sources"]["team"]["source"],
        "https://git.invalid/team.git"
    );
    let stored = [world.project.snapshot(), world.home.snapshot()];
    assert!(
        stored
            .iter()
            .flatten()
            .all(|(path, content)| !path.contains("s3cret") && !content.contains("s3cret"))
    );
}

#[test]
fn a_sources_control_characters_never_reach_the_terminal() {
    let world = World::new();
    let source = world.source("team", &[]);
    source.write(
        "skills/a/SKILL.md",
        "---\nname: \"a\\e[2J\"\ndescription: \"d\\e]0;x\\a\\x9b\"\nscripts: {sh: run.sh}\n---\n\u{1b}[31m",
    );
    source
        .write("skills/a/run.sh", "# \u{1b}[8m hidden\rshown \u{202e}")
        .write(
            ".events.json",
            r#"{"events":{"stop":{"skill":"a-2j"}, "\u001b[1m": []}}"#,
        );
    for flags in ["--dry-run", "--dry-run --json", ""] {
        let run = world
            .adlc(&format!("add ../team -a qwen-code {flags}"))
            .says(&["\\u001b[8m hidden"]);
        assert!(
            !(run.stdout + &run.stderr).contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']),
            "{flags}"
        );
    }
}
