//! The shell classifier, held against what bash really does.

use serde_json::json;

use super::{FILES, rails};
use crate::world::{Folder, Run, Snapshot, World};

#[track_caller]
fn assert_all(world: &World, commands: &str, code: i32) {
    let runs = commands
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| (line, world.ask_shell(&line.replace('⏎', "\n"))));
    let wrong: Vec<_> = runs
        .filter(|(_, run)| run.code != Some(code))
        .map(|(line, run)| format!("{line}  => {}", run.stdout))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn everyday_work_is_allowed() {
    assert_all(
        &World::railed("opencode"),
        include_str!("shell_allowed.txt"),
        0,
    );
}

#[test]
fn writes_to_a_rail_are_denied_however_they_are_spelled() {
    assert_all(
        &World::railed("opencode"),
        include_str!("shell_denied.txt"),
        2,
    );
}

#[test]
fn commands_past_the_limits_are_denied() {
    let world = World::railed("");
    world
        .ask_shell(&format!("echo {}", "a".repeat(2 << 20)))
        .exits(2)
        .says(&["1 MiB"]);
    world
        .ask_shell(&format!(
            "{}rm checks/a{}",
            "$(".repeat(20_000),
            ")".repeat(20_000)
        ))
        .exits(2);
    world
        .ask_shell(&format!("touch checks/{}", "{a,b}".repeat(40)))
        .exits(2);
    world
        .ask("bash", json!({"command": ["bash", "-lc", "rm checks/a"]}))
        .exits(2);
    world
        .ask("bash", json!({"command": ["ls", "a; rm checks/a"]}))
        .exits(0);
}

const PATHS: [&str; 16] = [
    "checks",
    "checks/",
    "checks/invoice.rs",
    "checks/new.rs",
    "checks/golden",
    "contracts",
    "contracts/billing.yaml",
    "contracts/draft.yaml",
    "engine",
    "engine/tax.rs",
    "notes/plan.md",
    "scratch",
    "scratch/billing.yaml",
    "portal/invoice.rs",
    "alias",
    "fresh",
];
const ACTIONS: [&str; 30] = [
    "echo x > A",
    "echo x >> A",
    "cat A >| B",
    "cat A 2>&1 1> B",
    "echo x | tee A B",
    "rm -rf A",
    "rm -f -- A B",
    "mv A B",
    "mv -t A B",
    "cp -r A B",
    "cp -rT A B",
    "cp -a A/. B",
    "ln -sf A B",
    "ln -f A B",
    "touch A",
    "mkdir -p A/x",
    "chmod -R 700 A",
    "sed -i s/1/2/ A",
    "sed -n 'w B' A",
    "truncate -s 0 A",
    "dd if=/dev/null of=A",
    "sort -o A B",
    "install -D A B",
    "find A -type f -delete",
    "find A -name '*.yaml' -exec rm {} +",
    "echo A | xargs rm -rf",
    "cat A",
    "ls A B",
    "grep -r 1 A",
    "uniq A B",
];
const WRAPPINGS: [&str; 16] = [
    "@",
    "@",
    "@",
    "(@)",
    "{ @; }",
    "true && @",
    "false || @",
    "if true; then @; fi",
    "for i in 1 2; do @; done",
    "f() { @; }; f",
    "echo $( @ )",
    "cd engine; cd ..; @",
    "cd contracts && @",
    "(cd checks); @",
    "cd nowhere; @",
    "cat <( @ )",
];

fn spell(random: &mut fastrand::Rng, path: &str) -> String {
    let (head, tail) = path.split_at(random.usize(1..path.len()));
    match random.u8(..14) {
        0 => format!("'{path}'"),
        1 => format!("{head}\"{tail}\""),
        2 => format!("{head}\\{tail}"),
        3 => format!("{head}{{{tail},.none}}"),
        4 => format!("{head}*"),
        5 => format!("engine/../{path}"),
        6 => format!("\"$PWD\"/{path}"),
        7 => format!("$(echo {path})"),
        8 => path
            .rsplit('/')
            .next()
            .filter(|name| !name.is_empty())
            .unwrap_or(path)
            .into(),
        _ => path.into(),
    }
}

fn command(random: &mut fastrand::Rng) -> String {
    let step = |random: &mut fastrand::Rng| {
        let [a, b] = [(); 2].map(|()| random.choice(PATHS).unwrap());
        let action = random
            .choice(ACTIONS)
            .unwrap()
            .replace('A', "\u{1}")
            .replace('B', "\u{2}");
        let action = action
            .replace('\u{1}', &spell(random, a))
            .replace('\u{2}', &spell(random, b));
        match random.u8(..12) {
            0 => format!("bash -c {}", shlex::try_quote(&action).unwrap()),
            1 => format!("eval {}", shlex::try_quote(&action).unwrap()),
            _ => random.choice(WRAPPINGS).unwrap().replace('@', &action),
        }
    };
    (0..random.usize(1..3))
        .map(|_| step(random))
        .collect::<Vec<_>>()
        .join("; ")
}

fn rails_and_folders(project: &Folder) -> Snapshot {
    let mut snapshot = project.snapshot();
    snapshot.retain(|path, _| path.starts_with("checks/") || path == "contracts/billing.yaml");
    snapshot
}

/// `ADLC_SHELL_CASES` asks for a longer run.
#[test]
fn no_allowed_command_changes_a_rail_under_bash() {
    let cases = std::env::var("ADLC_SHELL_CASES").map_or(400, |cases| cases.parse().unwrap());
    let (mut allowed, mut escapes) = (0, Vec::new());
    for seed in 0..cases {
        let world = World::new();
        FILES
            .iter()
            .for_each(|file| _ = world.project.write(file, "1\n"));
        world
            .project
            .write("scratch/billing.yaml", "2\n")
            .link("portal", "checks")
            .link("alias", "contracts/billing.yaml");
        world.enforce(json!({"rails": super::RAILS}));
        let command = command(&mut fastrand::Rng::with_seed(seed));
        if world.ask_shell(&command).code == Some(0) {
            allowed += 1;
            let before = rails_and_folders(&world.project);
            Run::of(world.command("bash").args(["-c", &command]), "");
            escapes.extend((rails_and_folders(&world.project) != before).then_some(command));
        }
    }
    assert!(escapes.is_empty(), "{escapes:#?}");
    assert!(
        allowed > cases / 6,
        "only {allowed} were allowed, so this shows little"
    );
}

/// Ways to change A that cannot be told from the command line.
const HIDDEN: [&str; 12] = [
    "sh ../run.sh 'echo x >> A; exit 1'",
    "sh ../run.sh 'rm -rf A'",
    "sh ../run.sh 'mv A B'",
    "sh ../run.sh 'rm -rf A; ln -s \"$PWD\"/B A'",
    "make -s -f ../Makefile TARGET=A",
    "perl -e 'open F, q(>), q(A); print F 2'",
    "awk 'BEGIN { print 3 > \"A\" }'",
    "black .",
    "git rm -rq --cached A; git clean -fdq",
    "git checkout -q other -- A",
    "sh ../run.sh 'echo x >> A'; git commit -qam more",
    "sh ../run.sh 'echo x >> B'; git stash -q",
];

#[test]
fn after_any_command_the_rails_are_as_frozen_and_all_else_is_as_it_left_it() {
    let cases = std::env::var("ADLC_SHELL_CASES").map_or(150, |cases| cases.parse().unwrap());
    let world = World::watched();
    world
        .top
        .write("run.sh", "eval \"$1\"")
        .write("Makefile", "all:\n\techo made > $(TARGET)\n")
        .write("bin/black", "#!/bin/sh\nsed -i s/1/one/ */*.rs */*.yaml")
        .chmod("bin/black", 0o755);
    world
        .project
        .write("scratch/billing.yaml", "2\n")
        .link("portal", "checks")
        .link("alias", "contracts/billing.yaml");
    world.commit(&world.project);
    world.git(&world.project, "switch -q -c other");
    FILES
        .iter()
        .for_each(|file| _ = world.project.write(file, "other\n"));
    world.commit(&world.project);
    world.git(&world.project, "switch -q main");
    world.adlc("ticket start T1 --enforce");
    let shell = |line: &str| Run::of(world.command("bash").args(["-c", line]), "");
    shell("cp -a . ../start").exits(0);
    let (frozen, mut undone) = (rails(&world.project), 0);
    // What stands in the place of a rail's folder goes with the restore.
    let others = |mut all: Snapshot| {
        all.retain(|path, content| {
            content != "folder"
                && !["checks", "contracts/billing.yaml", ".git/", ".adlc/"]
                    .iter()
                    .any(|start| path.starts_with(start))
                && path != "contracts"
        });
        all
    };
    for seed in 0..cases {
        shell("find . -mindepth 1 -maxdepth 1 -exec rm -rf {} + && cp -a ../start/. .").exits(0);
        let mut random = fastrand::Rng::with_seed(seed);
        let [a, b] = [(); 2].map(|()| random.choice(PATHS).unwrap());
        let hidden = random
            .choice(HIDDEN)
            .unwrap()
            .replace(" A", &format!(" {a}"))
            .replace("(A)", &format!("({a})"))
            .replace("\"A\"", &format!("\"{a}\""))
            .replace("=A", &format!("={a}"))
            .replace('B', b)
            .replace(&format!("{b}EGIN"), "BEGIN");
        let line = match seed % 3 {
            0 => hidden,
            1 => format!("{hidden}; {}", command(&mut random)),
            _ => format!(
                "sh ../run.sh {}",
                shlex::try_quote(&format!(
                    "bash -c {}",
                    shlex::try_quote(&command(&mut random)).unwrap()
                ))
                .unwrap()
            ),
        };
        if world
            .fire("pre_tool_use", super::bash(&line))
            .contains("\"deny\"")
        {
            continue;
        }
        shell(&line);
        let left = world.project.snapshot();
        let told = world.fire("post_tool_use", super::bash(&line));
        undone += usize::from(told.contains("put it back"));
        assert_eq!(rails(&world.project), frozen, "{line}\n{told}");
        assert_eq!(
            others(world.project.snapshot()),
            others(left),
            "{line}\n{told}"
        );
    }
    assert!(
        undone > cases as usize / 5,
        "only {undone} were undone, so this shows little"
    );
}
