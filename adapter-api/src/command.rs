//! The data behind slash commands and other generated files.

use serde::{Deserialize, Serialize};

/// What a command's body holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// The whole skill.
    #[default]
    Inline,
    /// A request to invoke the skill, and a summary of it.
    Wrapper,
    /// The whole skill, led by an instruction to carry it out.
    Execution,
}

impl Mode {
    /// The mode's name in flags and markers.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Wrapper => "wrapper",
            Self::Execution => "execution",
        }
    }
}

/// An installed skill. All of its text is a stranger's: escape it wherever it goes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Skill {
    /// The name of its folder, which is safe in a file name.
    pub name: String,
    /// The name by which agents list it.
    pub title: String,
    /// When to use it.
    pub description: String,
    /// What to type after the command.
    pub argument_hint: Option<String>,
    /// Only the user may start it (`disable-model-invocation`).
    pub user_invoked: bool,
    /// The text after the frontmatter, with `\n` line ends.
    pub body: String,
    /// Its folder, relative to the project or starting with `~/`.
    pub folder: String,
    /// It is a plugin's command and no skill, and the folder is the plugin's.
    pub stands_alone: bool,
}

/// The input of [`Adapter::render_command`](crate::Adapter::render_command).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CommandRequest {
    /// The skill to call.
    pub skill: Skill,
    /// What the body should hold.
    pub mode: Mode,
    /// Goes before the skill's name in the command's.
    pub prefix: Option<String>,
    /// Where the skill came from.
    pub source: String,
    /// One line by which `adlc` knows the file again. It is safe in any kind of comment.
    pub marker: String,
}

/// The input of [`Adapter::skill_files`](crate::Adapter::skill_files).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SkillRequest {
    /// The skill.
    pub skill: Skill,
    /// The same as [`CommandRequest::marker`].
    pub marker: String,
}

/// A generated file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct File {
    /// For a command, the file's name; for a skill's file, its path within the skill.
    pub name: String,
    /// The content.
    pub text: String,
}

impl File {
    /// A file called `name` that holds `text`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
        }
    }
}
