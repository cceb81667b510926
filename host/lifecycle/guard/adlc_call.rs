//! Judges the `adlc` commands that an agent runs in its shell.

use crate::lifecycle::shell::Arg;

/// The options that may stand before a command or a verb, and take the next word.
const VALUED: [&str; 3] = ["--adapter", "--tickets", "--dir"];

struct Line<'a>(&'a [Arg]);

impl<'a> Line<'a> {
    /// The command and its verb. One that is missing is empty, and one that is unknown is `None`.
    fn verbs(&self) -> (Option<&'a str>, Option<&'a str>) {
        let mut is_value = false;
        let mut words = self.0.iter().map(Option::as_deref).filter(|word| {
            let was_value = std::mem::replace(&mut is_value, word.is_some_and(|word| VALUED.contains(&word)));
            !was_value && !word.is_some_and(|word| word.starts_with('-'))
        });
        (words.next().unwrap_or(Some("")), words.next().unwrap_or(Some("")))
    }

    fn has(&self, flags: &[&str]) -> bool {
        let before_operands = self.0.iter().flatten().take_while(|word| *word != "--");
        before_operands.into_iter().any(|word| flags.contains(&word.as_str()))
    }

    fn may_write(&self) -> bool {
        self.has(&["--write"]) || self.0.contains(&None)
    }
}

/// Whether it could lift the rails, or write one of the guard's own files.
pub fn changes_the_guard(args: &[Arg]) -> bool {
    let line = Line(args);
    match line.verbs() {
        _ if line.has(&["--help", "-h"]) => false,
        (Some("ticket"), Some("list" | "show" | "schema")) => false,
        (None, _) | (Some("ticket" | "adapters"), None) => true,
        (Some("ticket"), Some("start" | "stop")) | (Some("adapters"), Some("install" | "uninstall")) => true,
        (Some("ticket" | "ticket-prune"), _) => line.may_write(),
        (Some("add" | "install" | "init" | "remove" | "rm" | "sync" | "update" | "upgrade"), _) => {
            !line.has(&["--dry-run", "--check", "--list"])
        }
        _ => false,
    }
}

/// A session may stop itself with `handoff write`. All other verbs are for a person.
pub fn recovers_a_handoff(args: &[Arg]) -> bool {
    let line = Line(args);
    matches!(line.verbs(), (Some("handoff"), verb) if verb != Some("write")) && line.may_write()
}

pub fn only_reads(args: &[Arg]) -> bool {
    let line = Line(args);
    let reads = matches!(
        line.verbs(),
        (Some("" | "status" | "list" | "ls" | "agents" | "run"), _)
            | (Some("ticket"), Some("list" | "show" | "schema" | "doctor"))
            | (Some("gate-manifest"), Some("verify" | "show" | "attest"))
    );
    reads && !line.may_write() && !args.iter().flatten().any(|word| word.starts_with("--adapter"))
}
