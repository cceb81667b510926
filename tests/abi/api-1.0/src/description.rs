use serde::{Deserialize, Deserializer, Serialize};

use crate::{Event, Launcher, Mode, Settings};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Project,
    User,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Description {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    pub version: String,
    pub host: String,
    pub verified_live: Option<String>,
    pub home: UserPath,
    pub programs: Vec<String>,
    pub launcher: Option<Launcher>,
    pub skills: Place,
    pub other_skills: Vec<Place>,
    pub skill_call: Option<String>,
    pub commands: Option<CommandSupport>,
    pub hooks: Option<HookSupport>,
    pub subagents: Option<Place>,
    #[serde(deserialize_with = "known_only")]
    pub settings: Vec<Settings>,
    pub toolkit_entries: Vec<crate::ToolkitEntry>,
    pub mcp: Option<crate::McpSupport>,
    pub signs: Vec<String>,
    #[serde(deserialize_with = "known_only")]
    pub notes: Vec<Note>,
    pub capabilities: Vec<String>,
}

impl Description {
    pub fn new(id: &str, name: &str) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            version: "1.0.0".into(),
            host: "^1".into(),
            skills: Place::new(".agents/skills", "~/.agents/skills"),
            ..Self::default()
        }
    }

    pub fn event(&self, event: Event) -> Option<&EventSupport> {
        self.hooks.as_ref()?.events.iter().find(|support| support.event == event)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UserPath(pub Vec<String>);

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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Place {
    pub project: Option<String>,
    pub user: UserPath,
}

impl Place {
    pub fn new(project: &str, user: impl Into<UserPath>) -> Self {
        Self { project: Some(project.into()), user: user.into() }
    }

    pub fn project(path: &str) -> Self {
        Self::new(path, UserPath::default())
    }

    pub fn user(path: impl Into<UserPath>) -> Self {
        Self { project: None, user: path.into() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CommandSupport {
    pub folder: Place,
    pub format: String,
    #[serde(deserialize_with = "known_or_default")]
    pub mode: Mode,
    #[serde(deserialize_with = "known_or_default")]
    pub user_invoked_mode: Mode,
    pub call: String,
    pub unwanted_because: Option<String>,
    pub unwanted_only_beside_skill: bool,
    pub needs_skill: bool,
    pub former_folders: Vec<Place>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookSupport {
    pub file: Place,
    pub generated: bool,
    #[serde(deserialize_with = "known_only")]
    pub events: Vec<EventSupport>,
    pub former_files: Vec<Place>,
    pub notice_key: Option<String>,
    pub reads_by_shell: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventSupport {
    pub event: Event,
    pub native: String,
    #[serde(default)]
    pub context: bool,
    #[serde(default)]
    pub blocks: bool,
    #[serde(default)]
    pub limit: Option<usize>,
    #[serde(default)]
    pub limit_per_entry: bool,
}

impl Event {
    pub fn named(self, native: &str) -> EventSupport {
        EventSupport {
            event: self,
            native: native.into(),
            context: false,
            blocks: false,
            limit: None,
            limit_per_entry: false,
        }
    }
}

impl EventSupport {
    pub fn with_context(self) -> Self {
        Self { context: true, ..self }
    }

    pub fn blocking(self) -> Self {
        Self { blocks: true, ..self }
    }

    pub fn limited_to(self, bytes: usize) -> Self {
        Self { limit: Some(bytes), ..self.with_context() }
    }

    pub fn limited_per_entry_to(self, bytes: usize) -> Self {
        Self { limit_per_entry: true, ..self.limited_to(bytes) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    pub topic: Topic,
    #[serde(default)]
    pub scope: Option<Scope>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Topic {
    Skills,
    Commands,
    Hooks,
    Subagents,
}

impl Topic {
    pub fn note(self, text: &str) -> Note {
        Note { topic: self, scope: None, text: text.into() }
    }

    pub fn project_note(self, text: &str) -> Note {
        Note { scope: Some(Scope::Project), ..self.note(text) }
    }
}

fn known_only<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = Vec::<serde_json::Value>::deserialize(deserializer)?;
    Ok(items.into_iter().filter_map(|item| T::deserialize(item).ok()).collect())
}

fn known_or_default<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(serde_json::Value::deserialize(deserializer)?).unwrap_or_default())
}
