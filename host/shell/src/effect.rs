//! What a command is found to do.

use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// The file at this path is created or changed, or the folder is made.
    Write(PathBuf),
    /// This path and all that is below it may be changed.
    WriteTree(PathBuf),
    /// This path and all that is below it is removed or moved away. A link at its end is not followed.
    Remove(PathBuf),
    /// A program whose ways are not known is given this path.
    Passed { program: String, path: PathBuf },
    /// This may happen or not, as a formatter leaves a file alone that is in shape.
    Perhaps(Box<Effect>),
    /// `adlc` is run with these arguments.
    Adlc(Vec<Arg>),
    /// Something is or may be written, and it cannot be told where. The text says why.
    Unknowable(String),
}

impl Effect {
    /// The effect, taking what may happen to do so.
    pub fn at_worst(&self) -> &Self {
        match self {
            Self::Perhaps(effect) => effect.at_worst(),
            effect => effect,
        }
    }
}

/// An argument's text. `None` is one that is only known when the command runs.
pub type Arg = Option<String>;

#[derive(Debug, Default)]
pub struct Analysis {
    /// Paths are absolute, and may still hold `..` and links.
    pub effects: Vec<Effect>,
    /// Every part is known to change nothing, leaving aside the calls of `adlc`.
    pub is_read_only: bool,
}

impl Analysis {
    /// What this and another command do together.
    pub fn and(mut self, other: Self) -> Self {
        self.effects.extend(other.effects);
        self.is_read_only &= other.is_read_only;
        self
    }

    pub fn unknowable(reason: String) -> Self {
        Self {
            effects: vec![Effect::Unknowable(reason)],
            is_read_only: false,
        }
    }
}
