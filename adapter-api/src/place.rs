//! Where an agent keeps things, in a project and among the user's folders.

use serde::{Deserialize, Serialize};

/// Whose folders are meant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// One project's.
    #[default]
    Project,
    /// The user's, for all projects (`-g`).
    User,
}

/// A path among the user's folders, as a list of candidates.
///
/// A candidate starts with `$VARIABLE`, starts with `~`, or is relative to
/// the agent's own user folder. The first one whose variable is set wins, then the first that exists,
/// then the last. With no candidate, the agent has no such path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "Candidates")]
pub struct UserPath(pub Vec<String>);

/// A path, or a list of candidates for it.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a path or a list of paths")]
enum Candidates {
    One(String),
    Many(Vec<String>),
}

impl From<Candidates> for UserPath {
    fn from(candidates: Candidates) -> Self {
        match candidates {
            Candidates::One(path) => Self(vec![path]),
            Candidates::Many(paths) => Self(paths),
        }
    }
}

impl From<&str> for UserPath {
    fn from(path: &str) -> Self {
        Self(vec![path.into()])
    }
}

impl<const N: usize> From<[&str; N]> for UserPath {
    fn from(candidates: [&str; N]) -> Self {
        Self(candidates.map(String::from).into())
    }
}

/// A file or folder, in each scope. Paths use `/` and have no `..`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    /// The path from the project's root.
    pub project: Option<String>,
    /// Among the user's folders.
    pub user: UserPath,
}

impl Place {
    /// A place that exists in both scopes.
    pub fn new(project: &str, user: impl Into<UserPath>) -> Self {
        Self {
            project: Some(project.into()),
            user: user.into(),
        }
    }

    /// A place that only projects have.
    pub fn project(path: &str) -> Self {
        Self::new(path, UserPath::default())
    }

    /// A place that only the user's folders have.
    pub fn user(path: impl Into<UserPath>) -> Self {
        Self {
            project: None,
            user: path.into(),
        }
    }
}
