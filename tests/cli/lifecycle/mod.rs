//! The lifecycle: tickets, ledgers, the guard and the gates.

mod agents;
mod asking;
mod behavior;
mod change;
mod cheats;
mod commit_gate;
mod guard;
mod handoff;
mod init;
mod journey;
mod learning;
mod ledger;
mod litter;
mod mutation;
mod outcome;
mod outcome_git;
mod planning;
mod prosecution;
mod replay;
mod runners;
mod session;
mod shell;
mod shop;
mod tickets;
mod tools;
mod upkeep;
mod worktrees;

use serde_json::{Value, json};

use crate::world::{Folder, Run, Snapshot, World};

const RAILS: [&str; 2] = ["checks/**", "contracts/billing.yaml"];
const FILES: [&str; 6] = [
    "checks/invoice.rs",
    "checks/golden/total.txt",
    "contracts/billing.yaml",
    "contracts/draft.yaml",
    "engine/tax.rs",
    "notes/plan.md",
];
const KEY: (&str, &str) = ("ADLC_MANIFEST_KEY", "demo");

/// A `.gitconfig` with which commits can be made.
const IDENTITY: &str = "[user]\nname = test\nemail = test@example.invalid\n";

impl World {
    /// Puts Rust on `PATH`, as the stand-in home has no toolchain of its own.
    fn link_rust(&self) {
        for tool in ["cargo", "rustc", "rustdoc"] {
            let program = std::path::Path::new(env!("CARGO")).with_file_name(tool);
            self.top.link(&format!("bin/{tool}"), program);
        }
    }

    /// A small project whose ticket T1 enforces [`RAILS`], with the lifecycle set up for `agents`.
    pub fn railed(agents: &str) -> Self {
        let world = Self::new();
        FILES
            .iter()
            .for_each(|file| _ = world.project.write(file, "1\n"));
        world.project.folder("scratch");
        if !agents.is_empty() {
            world.adlc(&format!("init -a {agents}"));
        }
        world
            .adlc("ticket create --id T1 --title 'Round tax' --rail 'checks/**' --rail contracts/billing.yaml --write");
        world.adlc("ticket start T1 --enforce");
        world
    }

    /// Puts `ticket` in a flat store of its own, and enforces it.
    pub fn enforce(&self, mut ticket: Value) {
        (ticket["id"], ticket["title"]) = ("T1".into(), "Round tax".into());
        self.project.write(
            ".adlc/tickets.json",
            json!({"tickets": [ticket]}).to_string(),
        );
        self.project.write(
            ".adlc/current-ticket.json",
            r#"{"id": "T1", "enforce": true}"#,
        );
    }

    pub fn run_with(&self, variables: &[(&str, &str)], line: &str, stdin: &str) -> Run {
        Run::of(
            self.adlc_command(line).envs(variables.iter().copied()),
            stdin,
        )
    }

    /// Stands in for Claude Code. `cases` are those of a shell `case` on the prompt.
    pub fn stand_in(&self, cases: &str) -> &Self {
        let script = format!(
            "#!/bin/sh\nprompt=$(cat)\nprintf '%s\\n' \"$prompt\" > \"$(mktemp \"$HOME/prompts/XXXXXX\")\"\ncase $prompt in\n{cases}\nesac\n"
        );
        self.home.folder("prompts");
        self.top
            .write("bin/claude", script)
            .chmod("bin/claude", 0o755);
        self
    }

    /// What the stand-in has been asked since the last call of this.
    fn prompts(&self) -> Vec<String> {
        let folder = self.home.folder("prompts");
        let take = |name: &String| (folder.read(name), folder.delete(name)).0;
        folder.list("").iter().map(take).collect()
    }

    /// Commits the project as main, then `files` on a branch.
    pub fn branch_with(&self, files: &[(&str, &str)]) -> &Self {
        self.project.write("README.md", "A project.\n");
        self.commit(&self.project);
        self.git(&self.project, "switch -q -c work");
        files
            .iter()
            .for_each(|(name, text)| _ = self.project.write(name, text));
        self.commit(&self.project);
        self
    }

    fn ask_with(&self, variables: &[(&str, &str)], tool: &str, args: Value) -> Run {
        self.run_with(
            variables,
            "guard",
            &json!({"tool": tool, "args": args}).to_string(),
        )
    }

    fn ask(&self, tool: &str, args: Value) -> Run {
        self.ask_with(&[], tool, args)
    }

    fn ask_write(&self, path: &str) -> Run {
        self.ask("write", json!({"filePath": path, "content": "x"}))
    }

    fn ask_shell(&self, command: &str) -> Run {
        self.ask("bash", json!({"command": command}))
    }

    /// What opencode's plugin is told of an event in `session`.
    #[track_caller]
    fn event(&self, event: &str, session: &str, mut fields: Value) -> Value {
        fields["session_id"] = session.into();
        let run = self.hook(&format!("opencode {event}"), &fields);
        if run.stdout.is_empty() {
            json!({})
        } else {
            run.json()
        }
    }

    /// A railed project for Claude Code, all of it committed on main.
    fn watched() -> Self {
        let world = Self::railed("claude-code");
        world.home.write(".gitconfig", IDENTITY);
        world.commit(&world.project);
        // There is a repository now, in which to keep the snapshot.
        world.adlc("ticket start T1 --enforce");
        world
    }

    /// What Claude Code is told on `event` of a session that began in `folder`.
    #[track_caller]
    fn fire_in(&self, folder: &Folder, event: &str, mut fields: Value) -> String {
        if fields["session_id"].is_null() {
            fields["session_id"] = "s".into();
        }
        let mut hook = self.adlc_command(&format!("hook claude-code {event}"));
        Run::of(hook.current_dir(&folder.0), &fields.to_string())
            .exits(0)
            .stdout
    }

    #[track_caller]
    fn fire(&self, event: &str, fields: Value) -> String {
        self.fire_in(&self.project, event, fields)
    }

    /// Runs a command line with the hooks around it. Returns what they said, as an error if that was a denial.
    #[track_caller]
    fn call_in(&self, folder: &Folder, command: &str) -> Result<String, String> {
        let before = self.fire_in(folder, "pre_tool_use", bash(command));
        if before.contains("\"deny\"") {
            return Err(before);
        }
        let run = Run::of(
            self.command("bash")
                .current_dir(&folder.0)
                .args(["-c", command]),
            "",
        );
        let mut fields = bash(command);
        if run.code != Some(0) {
            fields["hook_event_name"] = "PostToolUseFailure".into();
        }
        Ok(before + &self.fire_in(folder, "post_tool_use", fields))
    }

    /// The same in the project, where the command must be allowed.
    #[track_caller]
    fn call(&self, command: &str) -> String {
        self.call_in(&self.project, command).unwrap()
    }

    /// The same for a script, into which the guard cannot see.
    #[track_caller]
    fn script(&self, text: &str) -> String {
        self.top.write("work.sh", text);
        self.call("sh ../work.sh")
    }

    /// Why opencode is to refuse a write of `path` in `session`, if it is.
    #[track_caller]
    fn denial(&self, session: &str, path: &str) -> Option<String> {
        let call = json!({"tool_name": "write", "tool_input": {"filePath": path, "content": "x"}});
        self.event("pre_tool_use", session, call)["deny"]
            .as_str()
            .map(String::from)
    }
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

/// The files that [`RAILS`] match.
fn rails(project: &Folder) -> Snapshot {
    let mut snapshot = project.snapshot();
    snapshot.retain(|path, content| {
        (path.starts_with("checks/") || path == "contracts/billing.yaml") && content != "folder"
    });
    snapshot
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}
