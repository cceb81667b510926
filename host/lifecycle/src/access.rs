//! What an `adlc` command may change. Each command declares that, and the guard asks.

use crate::ledger;

/// The places that a command writes when it records evidence.
pub const LEDGER: &[&str] = &[ledger::FILE, ledger::SEGMENTS];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// It only shows what is there.
    Reads,
    /// It works something out, perhaps with a model, and changes nothing.
    Checks,
    /// It writes where its arguments say, and to these places of its own.
    Writes(&'static [&'static str]),
    /// It runs programs, or writes where no argument says.
    Runs,
    /// It could lift the rails, or write one of the guard's own files.
    ChangesGuard,
    /// No agent may run it, whether or not rails are enforced.
    Reserved(Reserved),
}

/// What is never an agent's to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reserved {
    Acceptance,
    /// To approve a spec, amend the frozen tests or waive a finding.
    Decision,
    /// To write a ticket's evidence.
    Evidence,
    RailChange,
    ReviewVerdict,
    HandoffRecovery,
}

/// One word of a command line. `None` is a word that is only known when the line runs.
pub type Word = Option<String>;

/// Says what the arguments of `adlc` may change.
pub type AccessOf = fn(&[Word]) -> Access;

/// A command line that need not parse, since some of its words may be unknown.
pub struct Line<'a> {
    /// The subcommand's own name. It is empty if there is none, and `None` if it is unknown.
    pub verb: Option<&'a str>,
    pub words: &'a [Word],
}

impl Line<'_> {
    /// The names of the options, without their values.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        let options = self.words.iter().flatten().take_while(|word| *word != "--");
        options
            .filter(|word| word.starts_with('-'))
            .filter_map(|word| word.split('=').next())
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.flags().any(|flag| flags.contains(&flag))
    }

    /// Whether the line has `--write`, or a word that may turn out to be that.
    pub fn may_write(&self) -> bool {
        self.has(&["--write"]) || self.words.contains(&None)
    }
}
