//! Skills that another installer, or a person, put in a skills folder.

use std::path::{Path, PathBuf};

use adlc_base::name::folder_name;
use adlc_base::{Owner, SKILL_FILE, Tree, Workspace, limits, text};
use adlc_bundle::discovery::is_skill;
use serde_json::Value;

use crate::slots::file::owner;

/// The lock of `npx skills`, which adlc reads and never writes.
pub const SKILLS_LOCK: &str = "skills-lock.json";

/// The skills in `folder`, by the name that adlc would give them.
pub fn skills_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut skills = folders_in(folder);
    skills.retain(|(_, path)| !is_command(path));
    skills
}

/// The commands that adlc has written into `folder` as skills.
pub fn commands_in(folder: &Path) -> impl Iterator<Item = String> {
    folders_in(folder)
        .into_iter()
        .filter(|(_, path)| is_command(path))
        .map(|(name, _)| name)
}

fn folders_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named = entries.map(|entry| {
        (
            folder_name(&entry.file_name().to_string_lossy()),
            entry.path(),
        )
    });
    let mut skills: Vec<_> = named
        .filter(|(name, path)| !name.is_empty() && is_skill(path))
        .collect();
    skills.sort();
    skills
}

/// Whether this skill is a plugin's command, for agents that have no others.
pub fn is_command(skill: &Path) -> bool {
    !skill.is_symlink() && owner(&skill.join(SKILL_FILE)) != Owner::User
}

/// The files that adlc wrote for such a command.
pub fn command_files(skill: &Path) -> Vec<PathBuf> {
    let tree = if is_command(skill) {
        Tree::installed(skill).unwrap_or_default()
    } else {
        Tree::default()
    };
    tree.paths()
        .map(|path| skill.join(path))
        .filter(|file| owner(file) != Owner::User)
        .collect()
}

/// Where `npx skills` says that each skill came from. It only fills in markers.
pub fn recorded_sources(workspace: &Workspace) -> Value {
    let json = text::read(&workspace.root.join(SKILLS_LOCK), &limits::CONFIG_FILE)
        .ok()
        .flatten();
    json.and_then(|json| {
        text::parse_json::<Value>(&json)
            .ok()?
            .get_mut("skills")
            .map(Value::take)
    })
    .unwrap_or_default()
}
