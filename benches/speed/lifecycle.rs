//! The tables for the guard, the checks and the gates.

use std::fs;
use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::bench::{Bench, FLOOR};

const COMMIT: &str = "git add . && git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm one";

impl Bench {
    pub fn guard(&self) {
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
    pub fn outcome(&self) {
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
                 && {COMMIT} \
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
    pub fn lessons(&self) {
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

    /// A fix among 5,000 files, whose 2,000 tests take ten seconds and report in JUnit.
    pub fn check(&self) {
        const RUNNER: &str = r#"sleep 10
grep -q 20 rate || verdict='<failure/>'
{
echo "<testsuite><testcase classname='tests/rate.sh' name='rate'>$verdict</testcase>"
seq -f "<testcase classname='old' name='t%g'/>" 1999
echo '</testsuite>'
} > results.xml
test -z "$verdict"
"#;
        let folder = self.top.join("shop");
        for number in 0..5000 {
            let file = folder.join(format!("m{}/f{number}.py", number / 20));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("N = {number}\n")).unwrap();
        }
        fs::write(folder.join("run.sh"), RUNNER).unwrap();
        let config = json!({"test": "sh run.sh", "results": "results.xml", "require": ["rails", "scope", "tests"]});
        self.shell(&format!(
            "cd ../shop && git init -q -b main && echo results.xml > .gitignore && echo 19 > rate \
             && adlc init -a claude-code && echo '{config}' > .adlc/config.json && {COMMIT} \
             && adlc start Rate --fix --scope rate && mkdir tests && echo 'grep 20 rate' > tests/rate.sh \
             && adlc freeze && echo 20 > rate"
        ));
        let check = "cd ../shop; exec adlc check";
        let own = [
            ("The test command", "", "cd ../shop; exec sh run.sh"),
            ("`check` after an edit", "echo 20 >> ../shop/rate", check),
            ("`check` again", "", check),
        ];
        self.table("`check`", 3, &own);
    }

    /// Each ticket has a folder of five files and a rail. One in ten waits for another, and one in ten has shipped.
    pub fn backlog(&self) {
        for count in [200, 2000] {
            let folder = self.top.join(format!("backlog-{count}"));
            let ticket = |number: usize| {
                let module = folder.join(format!("src/m{number}"));
                fs::create_dir_all(&module).unwrap();
                for file in 0..5 {
                    fs::write(module.join(format!("f{file}.py")), "from . import f0\n").unwrap();
                }
                let edges = Vec::from_iter(
                    (number % 10 == 1).then(|| json!({"to": format!("T{}", number + 1)})),
                );
                json!({"id": format!("T{number}"), "title": "A title", "scope": [format!("src/m{number}/**")], "rails": [format!("tests/m{number}/**")], "edges": edges})
            };
            let store = json!({"tickets": (0..count).map(ticket).collect::<Vec<_>>()});
            fs::create_dir(folder.join(".adlc")).unwrap();
            fs::write(folder.join(".adlc/tickets.json"), format!("{store:#}")).unwrap();
            self.shell(&format!(
                "cd ../backlog-{count} && git init -q -b main && adlc ticket store migrate --write && {COMMIT} \
                 && for n in $(seq 0 10 {}); do echo 'A = 1' >> src/m$n/f1.py && {COMMIT} -m T$n || exit; done",
                count - 1
            ));
        }
        for gate in ["merge-forecast", "ticket-prune"] {
            let [few, many] =
                [200, 2000].map(|count| format!("cd ../backlog-{count}; exec adlc {gate}"));
            let own = [("200 tickets", "", &*few), ("2,000 tickets", "", &many)];
            self.table(&format!("`{gate}`"), 7, &own);
        }
    }
}
