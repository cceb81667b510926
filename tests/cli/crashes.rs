//! A killed run, a full disk or a second run at once leaves nothing half done.

use std::io::Write;
use std::process::Stdio;
use std::time::Instant;

use rayon::prelude::*;

use crate::world::{ADLC, Folder, Run, Snapshot, World};

/// Commands that between them create, replace and delete every kind of thing. Each has a number:
/// before it runs, the source is put into that state.
const STORY: [(u8, &str); 6] = [
    (1, "add ../team -a claude-code codex opencode"),
    (2, "add ../team --prefix p"),
    (2, "mcp add own -- own"),
    (2, "remove -a claude-code"),
    (2, "remove s1"),
    (2, "remove --all"),
];

struct Stage {
    world: World,
    line: &'static str,
    before: Snapshot,
    after: Snapshot,
}

impl Stage {
    /// A project just before one command of the story, and its state after an undisturbed run.
    fn at(chapter: usize, skills: usize) -> Self {
        let world = World::new();
        world
            .project
            .write("AGENTS.md", "Mine.")
            .write(".claude/settings.json", "{}")
            .write(".codex/config.toml", "model = 'x'\n");
        let prepare = |draft: u8| {
            world.top.folder("team");
            world.top.delete("team");
            let source = world.hooked_source("team", &["start"]);
            let server = format!(r#"{{"command": "draft-{draft}"}}"#);
            source
                .write("rules/style.md", format!("Draft {draft}."))
                .write(
                    &format!("rules/r{draft}.md"),
                    "---\npaths: src/**\n---\nText.",
                )
                .write(
                    "agents/critic.md",
                    format!("---\ndescription: Draft {draft}\n---\nText."),
                )
                .write(
                    ".mcp.json",
                    format!(r#"{{"db": {server}, "db{draft}": {server}}}"#),
                );
            for number in usize::from(draft) - 1..skills {
                source.skill(
                    &format!("s{number}"),
                    "disable-model-invocation: true\n",
                    &format!("Draft {draft}."),
                );
                source.write(
                    &format!("skills/s{number}/docs/more.md"),
                    format!("Draft {draft}. ").repeat(300),
                );
            }
        };
        for (draft, line) in &STORY[..chapter] {
            prepare(*draft);
            world.adlc(line);
        }
        let (draft, line) = STORY[chapter];
        prepare(draft);
        Run::of(world.command("cp").args(["-a", ".", "../saved"]), "").exits(0);
        let before = world.project.snapshot();
        world.adlc(line);
        Self {
            after: world.project.snapshot(),
            world,
            line,
            before,
        }
    }

    fn rewind(&self) {
        self.world
            .project
            .list("")
            .iter()
            .for_each(|name| _ = self.world.project.delete(name));
        Run::of(self.world.command("cp").args(["-a", "../saved/.", "."]), "").exits(0);
    }

    /// Every file and every skill is its old self or its new one, and the next run finishes the job.
    #[track_caller]
    fn recover(&self, when: &str) {
        let now = self.world.project.snapshot();
        for (path, content) in now
            .iter()
            .filter(|(path, _)| !path.starts_with(".adlc-stage"))
        {
            assert!(
                [&self.before, &self.after]
                    .iter()
                    .any(|whole| whole.get(path) == Some(content)),
                "{path}, {when}"
            );
        }
        for skill in self.world.project.list(".agents/skills") {
            let within = |snapshot: &Snapshot| {
                let files = snapshot
                    .iter()
                    .filter(|(path, _)| path.starts_with(&format!(".agents/skills/{skill}/")));
                files
                    .map(|(path, content)| (path.clone(), content.clone()))
                    .collect::<Snapshot>()
            };
            assert!(
                [&self.before, &self.after]
                    .iter()
                    .any(|whole| within(whole) == within(&now)),
                "{skill}, {when}"
            );
        }
        // A removal that had come to its end has nothing left to name.
        let run = self.world.run(self.line);
        assert!(
            run.code == Some(0) || run.stderr.contains("no source or skill named"),
            "{run:?}, {when}"
        );
        assert_eq!(
            self.world.project.changed_since(&self.after),
            [""; 0],
            "`{}`, {when}",
            self.line
        );
    }
}

#[test]
fn a_run_that_is_killed_at_random_is_finished_by_the_next() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut landed = 0;
    for chapter in 0..STORY.len() {
        let stage = Stage::at(chapter, 12);
        stage.rewind();
        let started = Instant::now();
        stage.world.adlc(stage.line);
        let whole_run = started.elapsed();
        for _ in 0..12 {
            stage.rewind();
            let mut child = stage
                .world
                .adlc_command(stage.line)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let delay = whole_run.mul_f64(0.4 + 0.6 * rng.f64());
            std::thread::sleep(delay);
            let status = child.kill().and_then(|()| child.wait()).unwrap();
            landed += usize::from(status.code().is_none());
            stage.recover(&format!("killed after {delay:?}"));
        }
    }
    assert!(landed > 0, "every run had ended before it was killed");
}

/// Kills the run at each call that changes the disk, and fails each rename, one at a time.
#[test]
#[ignore = "needs strace"]
fn a_fault_at_every_system_call_is_survived() {
    let inject_into = |chapter| {
        let (stage, mut faults) = (Stage::at(chapter, 2), 0);
        let kills = [
            "rename",
            "mkdir",
            "rmdir",
            "unlinkat",
            "symlink",
            "linkat",
            "write",
            "copy_file_range",
        ]
        .map(|call| (call, "signal=KILL"));
        for (call, fault) in kills
            .into_iter()
            .chain([("rename", "error=ENOSPC"), ("mkdir", "error=ENOSPC")])
        {
            for count in 1.. {
                stage.rewind();
                let inject = format!("inject={call}:{fault}:when={count}");
                let mut traced = stage.world.command("strace");
                traced
                    .args(["-f", "-o", "/dev/null", "-e", &inject, ADLC])
                    .args(stage.line.split(' '))
                    .env("RAYON_NUM_THREADS", "1");
                if Run::of(&mut traced, "").code == Some(0) {
                    break;
                }
                stage.recover(&inject);
                faults += 1;
            }
        }
        faults
    };
    let faults: usize = (0..STORY.len()).into_par_iter().map(inject_into).sum();
    _ = writeln!(std::io::stderr(), "{faults} faults survived");
    assert!(faults >= 200, "only {faults} faults were injected");
}

#[test]
fn a_full_disk_changes_nothing() {
    for chapter in 0..2 {
        let stage = Stage::at(chapter, 4);
        for blocks in [0, 1, 3] {
            stage.rewind();
            // Past this size a write fails, as on a full disk.
            let script = format!(
                "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {}",
                stage.line
            );
            Run::of(stage.world.command("sh").args(["-c", &script, ADLC]), "")
                .exits(1)
                .says(&["nothing was changed"]);
            assert_eq!(stage.world.project.changed_since(&stage.before), [""; 0]);
            stage.recover("after a full disk");
        }
    }
}

#[test]
fn a_second_run_waits_for_the_first() {
    let world = World::new();
    let source = |name: &str| -> Folder {
        let names: Vec<String> = (0..40).map(|number| format!("{name}{number}")).collect();
        world.hooked_source(name, &names.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let held = std::fs::File::open(&world.project.0).unwrap();
    held.lock().unwrap();
    let runs = ["first", "second"].map(|name| {
        source(name);
        let mut add = world.adlc_command(&format!("add ../{name} -a claude-code"));
        let mut child = add
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        std::io::BufRead::read_line(
            &mut std::io::BufReader::new(child.stderr.as_mut().unwrap()),
            &mut line,
        )
        .unwrap();
        assert!(line.starts_with("Waiting for another adlc"), "{line}");
        child
    });
    assert_eq!(world.project.list(""), [""; 0]);
    held.unlock().unwrap();
    assert!(
        runs.into_iter()
            .all(|child| child.wait_with_output().unwrap().status.success())
    );

    assert_eq!(world.project.list(".claude/skills").len(), 80);
    assert_eq!(
        world.project.read("adlc.lock").matches("sha256:").count(),
        80
    );
}
