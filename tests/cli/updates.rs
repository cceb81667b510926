//! Releases and ranges, `outdated`, and updates that meet the user's edits.

use serde_json::json;

use crate::world::{Folder, World};

const SKILL: &str = ".agents/skills/a/SKILL.md";
const STEPS: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven";

fn releases(world: &World, tags: &[&str]) -> Folder {
    let source = world.top.folder("team");
    for tag in tags {
        world.release(source.skill("a", "", tag), tag);
    }
    source
}

#[test]
fn a_range_takes_the_highest_release_in_it() {
    let world = World::new();
    let tags = [
        "v0.9.0",
        "v1.2.0",
        "v1.10.1",
        "v1.9.0",
        "v1.11.0-rc.1",
        "2.0",
        "nightly",
    ];
    let url = releases(&world, &tags).url();
    for (range, tag) in [
        ("^1.2", "v1.10.1"),
        ("~1.2", "v1.2.0"),
        ("^v0.9", "v0.9.0"),
        (">=1.2 <1.10", "v1.9.0"),
        (">=1, <3", "2.0"),
        ("*", "2.0"),
    ] {
        world.adlc(&format!("add '{url}#{range}' -a amp"));
        assert_eq!(world.body("a"), tag, "{range}");
        assert_eq!(
            world.project.json("adlc.toml")["sources"]["team"]["ref"],
            range
        );
    }
    world
        .refused(&format!("add '{url}#^3'"))
        .says(&["no release in the range", "2.0, v1.11.0-rc.1"]);
    world
        .refused(&format!("add '{url}#^one'"))
        .says(&["not a range"]);
}

#[test]
fn outdated_names_what_is_newer_and_the_commands_that_take_it() {
    let world = World::new();
    let url = releases(&world, &["v1.0.0"]).url();
    world.adlc(&format!("add '{url}#^1' -a amp"));
    world.changes_nothing("outdated").prints(&["Up to date"]);
    world.commit(world.top.folder("team").skill("a", "", "Not released."));
    world.changes_nothing("outdated");

    releases(&world, &["v1.1.0", "v2.0.0"]);
    world.changes_nothing("sync");
    let row = world.run("outdated --json").exits(2).json()["sources"][0].clone();
    assert_eq!(
        [&row["locked"], &row["wanted"], &row["latest"]],
        ["v1.0.0", "v1.1.0", "v2.0.0"]
    );
    world.follow(&world.run("outdated").exits(2), "adlc update");
    assert_eq!(world.body("a"), "v1.1.0");
    world.follow(&world.run("outdated").exits(2), "adlc update");
    assert_eq!(world.body("a"), "v2.0.0");
    world.changes_nothing("outdated");
    world.top.delete("team");
    world.refused("outdated").never_says("Up to date");
}

#[test]
fn outdated_knows_branches_tags_commits_and_folders() {
    for (suffix, status) in [
        ("", 2),
        ("#main", 2),
        ("#v1.0.0", 2),
        ("#stable", 0),
        ("#COMMIT", 0),
        ("folder", 2),
    ] {
        let world = World::new();
        let source = releases(&world, &["v1.0.0"]);
        world.git(&source, "branch stable");
        let address = match suffix {
            "folder" => "../team".into(),
            _ => source.url() + &suffix.replace("COMMIT", &world.git(&source, "rev-parse HEAD")),
        };
        world.adlc(&format!("add '{address}' -a amp"));
        world.changes_nothing("outdated");
        releases(&world, &["v1.1.0"]);
        let run = world.run("outdated").exits(status);
        if status == 2 {
            world.follow(&run, "adlc update");
            assert_eq!(world.body("a"), "v1.1.0", "{suffix}");
            world.changes_nothing("outdated");
        }
    }
}

#[test]
fn an_update_lists_its_commits_and_files_and_so_does_a_rollback() {
    let world = World::new();
    let source = releases(&world, &["v1.0.0"]);
    world.adlc(&format!("add '{}#v1.0.0' -a amp", source.url()));
    world.project.append("adlc.toml", "# Reviewed.\n");
    let before = world.project.snapshot();
    source
        .skill("a", "", "Newer.")
        .write("skills/a/more.md", "More.\n");
    for line in ["add --all", "commit -q -m 'Say more'", "tag v2.0.0"] {
        world.git(&source, line);
    }
    let report = world
        .adlc("update team --ref v2.0.0 --dry-run --json")
        .json();
    assert_eq!(report["sources"][0]["commits"][0]["subject"], "Say more");
    assert_eq!(
        report["sources"][0]["files"],
        json!([{"path": SKILL, "change": "changed"}, {"path": ".agents/skills/a/more.md", "change": "added"}])
    );
    world
        .adlc("update team --ref v2.0.0")
        .prints(&["Say more", "a/more.md"]);
    world.refused("update team --ref v9").says(&["v9"]);
    world.refused("update --ref v1.0.0").says(&["one source"]);
    world
        .adlc("update a --ref v1.0.0")
        .prints(&["undone", "Say more"]);
    assert_eq!(world.project.snapshot(), before);
}

/// Runs `test` on an installed skill of seven lines, from a repository and from a folder. Its second argument publishes a change.
fn with_each_origin(test: impl Fn(&World, &dyn Fn(&str, &str))) {
    for is_git in [true, false] {
        let world = World::new();
        let source = world.top.folder("team");
        world.commit(
            source
                .skill("a", "", STEPS)
                .write("skills/a/notes.md", "Notes.  \nEnd"),
        );
        let address = if is_git {
            source.url()
        } else {
            "../team".into()
        };
        world.adlc(&format!("add {address} -a claude-code opencode"));
        world.commit(&world.project);
        test(&world, &|old, new| {
            _ = world.commit(source.edit("skills/a/SKILL.md", old, new))
        });
    }
}

#[test]
fn an_update_merges_an_edit_three_ways() {
    with_each_origin(|world, publish| {
        let project = &world.project;
        project
            .edit(SKILL, "one", "mine")
            .write(".agents/skills/a/own.md", "Own.\n");
        for (old, new) in [("seven", "theirs"), ("four", "later")] {
            publish(old, new);
            world.adlc("update").says(&["merged", ".agents/skills/a"]);
        }
        assert!(
            project
                .read(SKILL)
                .ends_with("mine\ntwo\nthree\nlater\nfive\nsix\ntheirs\n")
        );
        assert_eq!(project.read(".agents/skills/a/own.md"), "Own.\n");
        let check = world.run("sync --check").exits(2).says(&[SKILL]);
        world.follow(&check, "adlc sync");
        assert!(project.read(SKILL).contains("\none\n"));
        world.changes_nothing("sync --check");
    });
}

#[test]
fn on_a_conflict_the_edit_is_kept_and_its_line_is_named() {
    with_each_origin(|world, publish| {
        let edited = world.project.edit(SKILL, "two", "mine").read(SKILL);
        publish("two", "theirs");
        world
            .adlc("update")
            .says(&["kept .agents/skills/a", "a/SKILL.md:7"]);
        assert_eq!(world.project.read(SKILL), edited);
        world.run("sync --check").exits(2);

        world
            .project
            .edit(SKILL, "mine", "two")
            .edit(SKILL, "seven", "mine");
        world.adlc("sync").says(&["merged"]);
        assert!(
            world
                .project
                .read(SKILL)
                .ends_with("theirs\nthree\nfour\nfive\nsix\nmine\n")
        );
    });
}

#[test]
fn a_private_file_in_a_skill_is_no_edit_and_is_never_deleted() {
    with_each_origin(|world, publish| {
        let private = [".env", ".env.local", "node_modules/x/index.js"];
        let skill = world
            .project
            .write(".gitignore", "node_modules/\n")
            .folder(".agents/skills/a");
        private
            .iter()
            .for_each(|file| _ = skill.write(file, "KEY=1\n"));
        world.changes_nothing("sync --check");
        for (old, new, line) in [
            ("seven", "newer", "update"),
            ("newer", "newest", "update --force"),
        ] {
            publish(old, new);
            world.adlc(line).never_says("kept");
            assert_eq!(world.body("a"), new);
        }
        world.adlc("list").never_says("edited");
        world.adlc("remove a").says(&["a/.env stays"]);
        assert!(!skill.has("SKILL.md"));
        private
            .iter()
            .for_each(|file| assert_eq!(skill.read(file), "KEY=1\n"));
    });
}

#[test]
fn a_commit_hooks_trimming_is_no_edit() {
    with_each_origin(|world, publish| {
        let project = &world.project;
        for file in world
            .git(project, "ls-files")
            .lines()
            .filter(|file| project.path(file).is_file())
        {
            let text = project.read(file);
            project.write(
                file,
                text.trim_end()
                    .lines()
                    .flat_map(|line| [line.trim_end(), "\n"])
                    .collect::<String>(),
            );
        }
        assert_eq!(project.read(".agents/skills/a/notes.md"), "Notes.\nEnd\n");
        world.commit(project);
        world.changes_nothing("sync --check");
        publish("seven", "newer");
        world.adlc("update").never_says("kept").never_says("merged");
        assert_eq!(world.body("a"), "newer");
        world.changes_nothing("sync --check");
    });
}
