//! The kinds of artefact.

/// Each has a name, by which a manifest selects it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Skill,
    Command,
    Subagent,
    Rule,
    Server,
}

impl Kind {
    pub const ALL: &[Self] = &[
        Self::Skill,
        Self::Command,
        Self::Subagent,
        Self::Rule,
        Self::Server,
    ];
    /// The kinds that a user calls by name, and that therefore share their names.
    pub const CALLABLE: &[Self] = &[Self::Skill, Self::Command];
    /// The kinds that are one file of text.
    pub const PROMPTS: [Self; 3] = [Self::Command, Self::Subagent, Self::Rule];

    pub fn word(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Command => "command",
            Self::Subagent => "subagent",
            Self::Rule => "rule",
            Self::Server => "server",
        }
    }

    /// The kinds among which a name of this kind must be the only one.
    pub fn rivals(&self) -> &[Self] {
        if Self::CALLABLE.contains(self) {
            Self::CALLABLE
        } else {
            std::slice::from_ref(self)
        }
    }
}
