//! One adapter, with the checks that its answers pass before anything acts on them.

use std::ops::Deref;

use adlc_adapter_api::{Adapter, CommandRequest, Description, File, Place, SkillRequest, UserPath};
use adlc_adapters::Builtin;

use crate::error::{Error, Result};
use crate::{marker, site};

pub struct Agent {
    description: Description,
    pub adapter: Box<dyn Adapter>,
}

impl Deref for Agent {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.description
    }
}

impl Agent {
    pub fn builtin(builtin: &Builtin) -> Result<Self> {
        let adapter = (builtin.build)(builtin.id);
        let description = adapter.describe();
        check(&description)?;
        Ok(Self { description, adapter: Box::new(adapter) })
    }

    /// Whether the agent seems to be installed for this user.
    pub fn is_detected(&self) -> bool {
        let folder = site::home().ok().and_then(|home| site::user_path(&self.home, &home, None));
        folder.is_some_and(|folder| folder.is_dir()) || self.programs.iter().any(|name| which::which(name).is_ok())
    }

    /// The agent has commands, but no folder of its own for them.
    pub fn needs_commands_folder(&self) -> bool {
        self.commands.as_ref().is_some_and(|commands| commands.folder == Place::default())
    }

    pub fn command(&self, request: &CommandRequest) -> Result<File> {
        let file = self.adapter.render_command(request).map_err(|error| self.fault(error))?;
        if file.name.contains('/') {
            return Err(self.fault(format!("`{}` is not a plain file name", file.name)));
        }
        self.seal(file)
    }

    pub fn skill_files(&self, request: &SkillRequest) -> Result<Vec<File>> {
        let files = self.adapter.skill_files(request).map_err(|error| self.fault(error))?;
        files.into_iter().map(|file| self.seal(file)).collect()
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        places(self)
    }

    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|has| has == capability)
    }

    /// An error that is the adapter's doing.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).within(format_args!("the adapter for {}", self.id))
    }

    fn seal(&self, File { name, text, .. }: File) -> Result<File> {
        if !site::stays_below(&name) {
            return Err(self.fault(format!("`{name}` leads out of its folder")));
        }
        let text = marker::seal(text).ok_or_else(|| self.fault(format!("`{name}` does not open with the marker")))?;
        Ok(File::new(name, text))
    }
}

/// Every file and folder that adlc may write for the agent.
fn places(description: &Description) -> impl Iterator<Item = &Place> {
    let commands =
        description.commands.iter().flat_map(|commands| commands.former_folders.iter().chain([&commands.folder]));
    let hooks = description.hooks.iter().flat_map(|hooks| hooks.former_files.iter().chain([&hooks.file]));
    commands.chain(hooks).chain([&description.skills])
}

/// Ids end up in command lines and paths are written to, so neither is taken on trust.
fn check(description: &Description) -> Result<()> {
    let is_id = |id: &str| {
        id.starts_with(|first: char| first.is_ascii_lowercase())
            && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    if let Some(id) = description.aliases.iter().chain([&description.id]).find(|id| !is_id(id)) {
        return Err(Error::new(format!("`{id}` is not an id: use lower-case letters, digits and hyphens")));
    }
    let places: Vec<&Place> = places(description).collect();
    let user = places.iter().map(|place| &place.user).chain([&description.home]).flat_map(|UserPath(paths)| paths);
    match places.iter().flat_map(|place| &place.project).chain(user).find(|path| !site::stays_below(path)) {
        Some(path) => Err(Error::new(format!("the path `{path}` leads outside the project or the agent's folder"))),
        None => Ok(()),
    }
}
