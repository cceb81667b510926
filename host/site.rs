//! Where an install lives, and the rule that nothing is written outside it.

use std::env;
use std::path::{Component, Path, PathBuf};

use adlc_adapter_api::{Description, Place, Scope, UserPath};

use crate::error::{Error, Result};
use crate::text::{if_present, slashed};

/// The one real copy of each skill is here, whichever agents use it.
pub const SKILLS: &str = ".agents/skills";
pub const MANIFEST: &str = "adlc.toml";
pub const LOCK: &str = "adlc.lock";
const MOST_LINKS: usize = 40;

/// A project, or with `-g` the user's home.
#[derive(Debug, Clone)]
pub struct Site {
    pub scope: Scope,
    /// With no links in it.
    pub root: PathBuf,
}

impl Site {
    /// The project is the nearest folder with an `adlc.toml`, up to the top of the git work tree,
    /// or else the current one.
    pub fn find(global: bool) -> Result<Self> {
        let home = home().and_then(|home| Ok(fs_err::canonicalize(home)?));
        if global {
            return Ok(Self { scope: Scope::User, root: home? });
        }
        let current = fs_err::canonicalize(".")?;
        let boundary =
            current.ancestors().find(|folder| folder.join(MANIFEST).exists() || folder.join(".git").exists());
        let root = boundary.filter(|folder| folder.join(MANIFEST).exists()).unwrap_or(&current);
        if home.is_ok_and(|home| home == root) {
            return Err(Error::new("this is your home folder, where agents keep their settings for all projects")
                .hint("change to a project, or pass `-g` to mean all projects"));
        }
        Ok(Self { scope: Scope::Project, root: root.to_owned() })
    }

    /// The flag that makes a suggested command act on this site.
    pub fn flag(&self) -> &'static str {
        if self.scope == Scope::User { " -g" } else { "" }
    }

    /// The folder of the manifest and the lock.
    pub fn records(&self) -> PathBuf {
        match self.scope {
            Scope::Project => self.root.clone(),
            Scope::User => self.root.join(".agents"),
        }
    }

    pub fn skills(&self) -> Result<PathBuf> {
        self.resolve(&self.root.join(SKILLS))
    }

    /// Where one of an agent's places is, before any link is followed.
    pub fn locate(&self, place: &Place, agent: &Description) -> Option<PathBuf> {
        match self.scope {
            Scope::Project => Some(self.root.join(place.project.as_ref()?)),
            Scope::User => user_path(&place.user, &self.root, user_path(&agent.home, &self.root, None).as_deref()),
        }
    }

    /// Follows the links in `path`, which need not exist. A project's must stay in the project;
    /// the user's may lead anywhere, as dotfile managers make them.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real = follow_links(path).map_err(|error| error.within(self.show(path)))?;
        let inside = real.strip_prefix(&self.root).is_ok_and(|rest| !rest.starts_with(".git"));
        if self.scope == Scope::Project && !inside {
            return Err(Error::new(format!(
                "{} leads outside the project's files, to {}",
                self.show(path),
                real.display()
            ))
            .hint("adlc writes only inside the project: replace the link with a real folder, or use `-g`"));
        }
        Ok(real)
    }

    /// A path as it is shown and stored: relative to the project, or starting with `~/`.
    pub fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.root), self.scope) {
            (Ok(rest), Scope::Project) => slashed(rest),
            (Ok(rest), Scope::User) => format!("~/{}", slashed(rest)),
            (Err(_), _) => slashed(path),
        }
    }

    /// The inverse of [`show`](Self::show), for a path that a person may also have typed.
    pub fn expand(&self, shown: &str) -> Result<PathBuf> {
        Ok(match shown.strip_prefix("~/") {
            Some(rest) => home()?.join(rest),
            None => self.root.join(shown),
        })
    }
}

/// The top of the git work tree around `folder`.
pub fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("cannot tell where your home folder is").hint("set HOME"))
}

pub fn cache() -> Result<PathBuf> {
    Ok(variable("XDG_CACHE_HOME").map_or_else(|| home().map(|home| home.join(".cache")), Ok)?.join("adlc"))
}

/// A variable that names a folder. An empty one counts as unset.
pub fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

pub fn user_path(path: &UserPath, home: &Path, agent_home: Option<&Path>) -> Option<PathBuf> {
    let mut plain = Vec::new();
    for candidate in &path.0 {
        let (first, rest) = candidate.split_once('/').unwrap_or((candidate, ""));
        match first.strip_prefix('$').map(variable) {
            Some(Some(folder)) => return Some(folder.join(rest)),
            Some(None) => {}
            None if first == "~" => plain.push(home.join(rest)),
            None => plain.extend(agent_home.map(|folder| folder.join(candidate))),
        }
    }
    plain.iter().find(|path| path.exists()).or(plain.last()).cloned()
}

/// Whether `path` names something below the folder that it is joined to, on any platform.
pub fn stays_below(path: &str) -> bool {
    !path.contains(['\\', ':'])
        && !path.contains(char::is_control)
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// `path` with its `.` and `..` worked out by their spelling alone.
pub fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}

/// Like `canonicalize`, but the path's end may be missing and its links may dangle.
pub fn follow_links(path: &Path) -> Result<PathBuf> {
    fn walk(mut real: PathBuf, path: &Path, links: &mut usize) -> Result<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(_) => {
                    real.push(part);
                    if if_present(real.symlink_metadata())?.is_some_and(|metadata| metadata.is_symlink()) {
                        *links += 1;
                        if *links > MOST_LINKS {
                            return Err(Error::new("its links go round in a circle"));
                        }
                        let target = real.read_link()?;
                        real.pop();
                        real = walk(real, &target, links)?;
                    }
                }
            }
        }
        Ok(real)
    }
    walk(PathBuf::new(), &std::path::absolute(path)?, &mut 0)
}
