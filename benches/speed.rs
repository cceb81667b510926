//! Times adlc as a whole process beside the floor for the same work, and under `benches/run` beside its peers.
//!
//! The contestants of a table take turns, so that a busy machine slows them all alike.
#![allow(clippy::print_stdout)]

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const ADLC: &str = env!("CARGO_BIN_EXE_adlc");

struct Bench {
    top: PathBuf,
    /// The folders of `node` and `skills`. `benches/run` sets them, and keeps them off the network.
    peers: Option<String>,
}

/// A name, what to do untimed before each run, and the shell line to time.
type Contestant<'a> = (&'a str, &'a str, &'a str);

const FLOOR: Contestant = ("A shell that runs `true`", "", "exec /usr/bin/true");

/// Empties the project. Deleting is left for the end, and writing back is done before each run:
/// either would charge one contestant for another's files.
const CLEAR: &str =
    "find . -mindepth 1 -maxdepth 1 -exec mv -t \"$(mktemp -d -p ../spent)\" {} +; sync";

impl Bench {
    fn shell(&self, line: &str) -> (Duration, f64) {
        let own = [
            Path::new(ADLC).parent().unwrap().display().to_string(),
            std::env::var("PATH").unwrap(),
        ];
        let path = [&own[..1], self.peers.as_slice(), &own[1..]]
            .concat()
            .join(":");
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .current_dir(self.top.join("project"))
            .env_clear()
            .env("HOME", self.top.join("home"))
            .env("DO_NOT_TRACK", "1")
            .env("PATH", path);
        shell
            .stdin(fs::File::open(self.top.join("payload.json")).unwrap())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = Instant::now();
        let memory = peak_memory(shell.spawn().unwrap(), line);
        (start.elapsed(), memory)
    }

    /// Prints each contestant's median, and its ratio to the first's.
    fn table(&self, title: &str, rounds: usize, contestants: &[Contestant]) {
        let mut times = vec![Vec::new(); contestants.len()];
        for _ in 0..rounds {
            for ((_, prepare, line), times) in contestants.iter().zip(&mut times) {
                if !prepare.is_empty() {
                    self.shell(prepare);
                }
                times.push(self.shell(line));
            }
        }
        times
            .iter_mut()
            .for_each(|times| times.sort_by_key(|(time, _)| *time));
        println!("\n| {title} | Median of {rounds} | Ratio |\n|---|---|---|");
        for ((name, ..), own) in contestants.iter().zip(&times) {
            let [median, floor] = [own, &times[0]].map(|times| times[rounds / 2].0.as_secs_f64());
            // A child starts out as a copy of this process, whose size would hide a small one's.
            let memory = own
                .iter()
                .map(|(_, bytes)| bytes / 1e6)
                .reduce(f64::max)
                .filter(|_| median > 0.1);
            let memory = memory
                .map(|megabytes| format!(", {megabytes:.0} MB"))
                .unwrap_or_default();
            println!(
                "| {name} | {:.2} ms{memory} | {:.2} |",
                median * 1000.0,
                median / floor
            );
        }
    }

    fn with_peer<'a>(&self, own: &[Contestant<'a>], peer: Contestant<'a>) -> Vec<Contestant<'a>> {
        own.iter()
            .copied()
            .chain(self.peers.as_ref().map(|_| peer))
            .collect()
    }

    fn source(&self, name: &str, skills: usize) {
        let body =
            "A line of instructions, about as long as lines in skills tend to be.\n".repeat(40);
        for number in 0..skills {
            let folder = self.top.join(format!("{name}/skills/skill-{number}"));
            fs::create_dir_all(folder.join("references")).unwrap();
            let frontmatter =
                format!("---\nname: skill-{number}\ndescription: Does job number {number}\n---\n");
            fs::write(folder.join("SKILL.md"), format!("{frontmatter}\n{body}")).unwrap();
            fs::write(folder.join("references/more.md"), &body).unwrap();
        }
        fs::write(
            self.top.join(name).join(".events.json"),
            r#"{"events": {"session_start": {"skill": "skill-0"}}}"#,
        )
        .unwrap();
    }

    fn hooks(&self) {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vendor");
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([
                "build",
                "--quiet",
                "--release",
                "--package",
                "adlc-adapter-foo",
                "--target-dir",
            ])
            .arg(&target);
        assert!(cargo.status().unwrap().success());
        let library = target
            .join("release/libadlc_adapter_foo")
            .with_extension(std::env::consts::DLL_EXTENSION);
        self.source("one", 1);
        self.shell(&format!(
            "adlc adapters install '{}' && adlc add ../one -a claude-code foo",
            library.display()
        ));

        let read = |file: &str| fs::read_to_string(self.top.join("project").join(file)).unwrap();
        let settings: Value = serde_json::from_str(&read(".claude/settings.json")).unwrap();
        let built_in = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
            .as_str()
            .unwrap();
        let config = read(".foo/hooks.conf");
        let vendors = config.split_once(" run ").unwrap().1;
        let own = [
            FLOOR,
            ("Built-in adapter", "", built_in),
            ("Library", "", vendors),
        ];
        self.table(
            "A hook's command line, 3 KB body",
            501,
            &self.with_peer(&own, ("`node -e 0`", "", "exec node -e 0")),
        );
        self.shell("adlc remove --all && adlc adapters uninstall foo");
    }

    fn guard(&self) {
        let project = self.top.join("project");
        let ticket = |number: usize| {
            let body =
                "A sentence about what is to be built, and how it will be checked. ".repeat(8);
            json!({"id": format!("T{number}"), "title": "A title", "body": body, "scope": ["src/**"], "rails": ["tests/**"]})
        };
        let mut lines = Vec::new();
        for (folder, count, conversion) in [
            ("flat", 200, "true"),
            ("sharded", 10_000, "adlc ticket store migrate --write"),
        ] {
            fs::create_dir_all(project.join(folder).join(".adlc")).unwrap();
            let store = json!({"tickets": (0..count).map(ticket).collect::<Vec<_>>()});
            fs::write(
                project.join(folder).join(".adlc/tickets.json"),
                format!("{store:#}"),
            )
            .unwrap();
            self.shell(&format!(
                "cd {folder} && {conversion} && adlc init -a claude-code && adlc ticket start T100 --enforce"
            ));
            let settings =
                fs::read_to_string(project.join(folder).join(".claude/settings.json")).unwrap();
            let entry = &serde_json::from_str::<Value>(&settings).unwrap()["hooks"]["PreToolUse"]
                [0]["hooks"][0]["command"];
            lines.push(format!("cd {folder}; exec adlc guard"));
            lines.push(format!("cd {folder}; {}", entry.as_str().unwrap()));
        }
        let args = json!({"command": "cargo test --workspace 2>&1 | tail -n 20 > out.txt"});
        let call = json!({"tool": "bash", "args": args, "session_id": "1", "tool_name": "Bash", "tool_input": args});
        fs::write(self.top.join("payload.json"), call.to_string()).unwrap();
        self.table(
            "The guard on a shell call, rails enforced",
            501,
            &[
                FLOOR,
                ("`adlc guard`, 200 tickets, flat", "", &lines[0]),
                ("The hook's command line, the same", "", &lines[1]),
                ("`adlc guard`, 10,000 tickets, sharded", "", &lines[2]),
                ("The hook's command line, the same", "", &lines[3]),
            ],
        );
        self.shell("mv flat sharded ../spent");
    }

    /// 500 files are frozen by a `**` pattern, among others in folders of twenty.
    fn outcome(&self) {
        let payload = json!({"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "npm test 2>&1 | tail -n 20"}});
        fs::write(self.top.join("payload.json"), payload.to_string()).unwrap();
        for count in [5000, 50_000] {
            let folder = self.top.join(format!("files-{count}"));
            for number in 0..count {
                let ending = if number < 2500 && number % 5 == 0 {
                    "test.ts"
                } else {
                    "ts"
                };
                let file = folder.join(format!(
                    "p{}/m{}/f{number}.{ending}",
                    number / 1000,
                    number / 20
                ));
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, format!("export const n = {number};\n")).unwrap();
            }
            self.shell(&format!(
                "cd ../files-{count} && git init -q -b main && adlc init -a claude-code \
                 && adlc ticket create --id T1 --title A --rail '**/*.test.ts' --write && adlc gate-manifest record p4-build \
                 && git add . && git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm one \
                 && adlc ticket start T1 --enforce && sync"
            ));
            let lines = [
                "user_prompt_submit",
                "pre_tool_use",
                "post_tool_use",
                "stop",
            ]
            .map(|event| format!("cd ../files-{count}; exec adlc hook claude-code {event}"));
            let own = [
                FLOOR,
                ("Prompt", "", &lines[0]),
                ("Before", "", &lines[1]),
                ("After", "", &lines[2]),
                ("Stop", "", &lines[3]),
            ];
            self.table(&format!("{count} files, 500 frozen"), 101, &own);
        }

        self.shell("cd ../files-5000 && head -c 250000000 /dev/urandom > large.test.ts");
        let hook = |event: &str| format!("cd ../files-5000; exec adlc hook claude-code {event}");
        let ledger = self.top.join("files-5000/.adlc/manifest.jsonl");
        let (mut file, mut prev) = (BufWriter::new(fs::File::create(ledger).unwrap()), None);
        for seq in 1..=230_000 {
            let line = json!({"seq": seq, "gate": "tests", "ts": "2026-01-01T00:00:00.000Z", "data": {"note": "x".repeat(900)}, "files": {}, "prev": prev}).to_string();
            writeln!(file, "{line}").unwrap();
            prev = Some(adlc_base::text::sha256(line));
        }
        drop(file);
        let own = [
            (
                "Freezing a rail of 250 MB",
                "",
                "cd ../files-5000; exec adlc ticket start T1 --enforce",
            ),
            (
                "Putting it back",
                "echo more >> ../files-5000/large.test.ts",
                &hook("post_tool_use"),
            ),
            (
                "Stop, once a ledger of 250 MB has changed",
                "touch ../files-5000/.adlc/manifest.jsonl",
                &hook("stop"),
            ),
        ];
        self.table("Large files", 3, &own);
    }

    /// A fifth of the findings are variations on a few hundred, and the rest are each their own.
    fn lessons(&self) {
        let mut random = fastrand::Rng::with_seed(1);
        // Some words are far more common than others, as in any language.
        let word = |random: &mut fastrand::Rng| format!("w{} ", 3000f64.powf(random.f64()) as u32);
        for count in [1000, 10_000] {
            let finding = |_| {
                let mut theme = if random.u8(..5) == 0 {
                    fastrand::Rng::with_seed(random.u64(..300))
                } else {
                    random.fork()
                };
                let desc =
                    (0..9).map(|_| word(&mut theme)).collect::<String>() + &word(&mut random);
                format!(
                    "{}\n",
                    json!({"file": "src/a.rs", "line": 1, "category": "correctness", "desc": desc})
                )
            };
            let folder = self.top.join(format!("findings-{count}/.adlc"));
            fs::create_dir_all(&folder).unwrap();
            fs::write(
                folder.join("findings.jsonl"),
                (0..count).map(finding).collect::<String>(),
            )
            .unwrap();
        }
        self.table(
            "`lesson-foundry`",
            31,
            &[
                (
                    "1,000 findings",
                    "",
                    "cd ../findings-1000; exec adlc lesson-foundry",
                ),
                (
                    "10,000 findings",
                    "",
                    "cd ../findings-10000; exec adlc lesson-foundry",
                ),
            ],
        );
    }

    fn installs(&self) {
        const ADD: &str = "exec adlc add ../many -a claude-code opencode";
        const PEER: &str = "skills add ../many -a claude-code opencode --skill '*' -y && test -e .claude/skills/skill-999";
        self.source("many", 1000);
        self.source("more", 10_000);
        self.shell(&format!("({ADD}) && cp -a . ../result"));
        let own = [
            ("`cp -a` of the result", CLEAR, "cp -a ../result/. ."),
            ("`add`", CLEAR, ADD),
            ("`add` again", "", ADD),
            ("`status`", "", "exec adlc status"),
            ("`sync --check`", "", "exec adlc sync --check"),
            (
                "`add` of 10,000 skills",
                CLEAR,
                "exec adlc add ../more -a claude-code opencode",
            ),
        ];
        self.table(
            "1,000 skills, two agents",
            7,
            &self.with_peer(&own, ("`skills` 1.7.4", CLEAR, PEER)),
        );
        self.shell(CLEAR);
    }

    /// A plugin with so many skills, half as many commands and subagents, and a tenth as many of the rest.
    fn plugin(&self, folder: &str, name: &str, skills: usize) {
        let write = |path: String, text: &str| {
            let path = self.top.join(folder).join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let text = |fields: &str| {
            let body = "A line of instructions, about as long as such lines tend to be.\n";
            format!(
                "---\ndescription: Does a job\n{fields}---\n{}",
                body.repeat(40)
            )
        };
        let (mut servers, mut hooks) = (json!({}), Vec::new());
        for number in 0..skills {
            let own = format!("{name}-{number}");
            write(
                format!("skills/{own}/SKILL.md"),
                &text(&format!("name: {own}\n")),
            );
            write(format!("skills/{own}/references/more.md"), &text(""));
            if number % 2 == 0 {
                write(format!("commands/do-{own}.md"), &text("model: haiku\n"));
                write(format!("agents/{own}.md"), &text("tools: Read, Bash\n"));
            }
            if number % 10 == 0 {
                let fields = if number == 0 { "" } else { "paths: [src/**]\n" };
                write(format!("rules/{own}.md"), &text(fields));
                write(format!("hooks/{own}.sh"), "exit 0\n");
                let line = format!("sh ${{CLAUDE_PLUGIN_ROOT}}/hooks/{own}.sh");
                hooks.push(json!({"matcher": "Bash", "hooks": [{"command": line}]}));
                servers[&own] = json!({"command": "npx", "args": [own], "env": {"KEY": "${KEY}"}});
            }
        }
        let manifest = json!({"name": name, "mcpServers": servers, "hooks": {"PreToolUse": hooks}});
        write(".claude-plugin/plugin.json".into(), &manifest.to_string());
    }

    fn set_ups(&self) {
        self.plugin("whole", "whole", 200);
        let names: Vec<String> = (0..50).map(|number| format!("p{number}")).collect();
        for name in &names {
            self.plugin(&format!("market/{name}"), name, 4);
        }
        let entries = names
            .iter()
            .map(|name| json!({"name": name, "source": format!("./{name}")}));
        let list = json!({"plugins": entries.collect::<Vec<_>>()});
        fs::write(self.top.join("market/marketplace.json"), list.to_string()).unwrap();
        for (title, source) in [
            ("One plugin", "whole"),
            ("50 plugins", "market --plugin '*'"),
        ] {
            let add = format!(
                "exec adlc add ../{source} -a claude-code codex cursor gemini-cli opencode"
            );
            self.shell(&format!("({add}) && rm -rf ../result && cp -a . ../result"));
            let own = [
                ("`cp -a` of the result", CLEAR, "cp -a ../result/. ."),
                ("`add`", CLEAR, &add),
                ("`sync --check`", "", "exec adlc sync --check"),
            ];
            self.table(&format!("{title}, five agents"), 15, &own);
            self.shell(CLEAR);
        }
    }

    /// Thirty repositories, behind a stand-in for `ssh` that takes a quarter of a second to connect.
    fn sources(&self) {
        let mut manifest = String::from("version = 2\nagents = [\"claude-code\"]\n");
        for number in 0..30 {
            let name = format!("r{number}");
            self.plugin(&name, &name, 4);
            self.shell(&format!(
                "cd ../{name} && git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm one"
            ));
            let folder = self.top.join(&name);
            manifest += &format!(
                "[sources.{name}]\nsource = \"ssh://git.example{}\"\n",
                folder.display()
            );
        }
        fs::write(self.top.join("adlc.toml"), manifest).unwrap();
        fs::write(self.top.join("ssh"), "sleep 0.25; exec sh -c \"$2\"\n").unwrap();
        let ssh = format!(
            "[ssh]\nvariant = simple\n[core]\nsshCommand = sh {}/ssh\n",
            self.top.display()
        );
        fs::write(self.top.join("home/.gitconfig"), ssh).unwrap();
        self.shell("cp ../adlc.toml . && adlc sync && cp adlc.lock ..");

        let warm = format!("{CLEAR}; git init -q; cp ../adlc.toml ../adlc.lock .");
        let cold = format!("{warm}; mv ../home/.cache \"$(mktemp -d -p ../spent)\"");
        let one_by_one = "for url in $(grep -o 'ssh:[^\"]*' adlc.toml); do git clone -q --depth=1 $url || exit; done";
        // This git only leaves word that it was started.
        let no_git = "mkdir -p ../bin; printf '#!/bin/sh\\ntouch ../started\\n' > ../bin/git; chmod +x ../bin/git";
        self.shell(no_git);
        let frozen = "PATH=../bin:$PATH adlc sync --frozen && test ! -e ../started";
        let own = [
            ("`git clone` of each in turn", &*warm, one_by_one),
            ("`sync`, empty cache", &cold, "exec adlc sync"),
            ("`outdated`", "", "exec adlc outdated"),
            (
                "`sync --frozen` in a new clone, warm cache, no git",
                &warm,
                frozen,
            ),
            ("`sync --frozen` again, no git", "", frozen),
        ];
        self.table("30 git sources", 5, &own);
        self.shell(CLEAR);
    }
}

/// Waits for `child`, which must succeed, and returns the most memory that it held, in bytes.
fn peak_memory(child: Child, line: &str) -> f64 {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and nothing else waits for this child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "`{line}` failed");
    usage.ru_maxrss as f64 * 1024.0
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let bench = Bench {
        top: scratch.path().to_owned(),
        peers: std::env::var("ADLC_PEERS").ok(),
    };
    for folder in ["project", "home", "spent"] {
        fs::create_dir(bench.top.join(folder)).unwrap();
    }
    fs::write(
        bench.top.join("payload.json"),
        r#"{"session_id": "1", "source": "startup"}"#,
    )
    .unwrap();
    // As in `cargo bench -- guard`.
    let wanted = |table: &str| {
        std::env::args()
            .skip(1)
            .find(|word| !word.starts_with('-'))
            .is_none_or(|word| word == table)
    };
    let tables = [
        ("installs", Bench::installs as fn(&Bench)),
        ("set-ups", Bench::set_ups),
        ("sources", Bench::sources),
        ("hooks", Bench::hooks),
        ("guard", Bench::guard),
        ("outcome", Bench::outcome),
        ("lessons", Bench::lessons),
    ];
    tables
        .into_iter()
        .filter(|(name, _)| wanted(name))
        .for_each(|(_, table)| table(&bench));
}
