//! The data behind rules: text that the model is given unasked.

use serde::{Deserialize, Serialize};

use crate::Place;

/// Where an agent reads rules.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleSupport {
    /// The folder in which each rule has a file.
    pub folder: Place,
    /// A project's file and its text, without which the agent does not read that folder. The folder
    /// is then used only where no file of instructions will do.
    pub loader: Option<crate::File>,
    /// A rule in that folder can be kept to some paths.
    pub scopes: bool,
    /// Other agents' rule folders that it reads too.
    pub other_folders: Vec<Place>,
    /// The files of instructions that it reads. Of each list it reads only the first that exists.
    pub files: Vec<Vec<Place>>,
    /// Those of them that adlc may create, best first.
    pub creates: Vec<Place>,
    /// Those of them that only some of its releases or set-ups read.
    pub unsure: Vec<Place>,
    /// It takes in the file that `@path` names in one of them.
    pub imports: bool,
    /// It may be given a rule by such a line, where an agent that follows none would get the text twice.
    pub by_import: bool,
    /// A JSON pointer to the names, in its settings, that take the place of [`files`](Self::files).
    pub names_setting: Option<String>,
    /// The most bytes of such a file that reach the model.
    pub limit: Option<usize>,
}

/// The input of [`Adapter::render_rule`](crate::Adapter::render_rule). All of its text is a
/// stranger's: escape it wherever it goes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleRequest {
    /// Safe in a file name.
    pub name: String,
    /// What it is about.
    pub description: String,
    /// Globs for the files that it applies to. With none, it always does.
    pub paths: Vec<String>,
    /// The rule.
    pub text: String,
    /// The same as [`CommandRequest::marker`](crate::CommandRequest::marker).
    pub marker: String,
}
