//! The paths that are frozen while a ticket is built, and whether a write would reach one.

use std::path::{Path, PathBuf};

use crate::hook::table;
use crate::lifecycle::glob::{self, Glob};
use crate::lifecycle::ticket::{ENFORCED_NOTE, FLAT, Location, POINTER, SHARDED, Ticket};
use crate::lifecycle::{Project, config};
use crate::{site, text};

/// Whoever could change one of these could lift the rails.
const OWN_FILES: [&str; 8] =
    [FLAT, SHARDED, POINTER, ENFORCED_NOTE, config::FILE, table::FILE, site::MANIFEST, site::LOCK];
const LONGEST_SHOWN: usize = 400;

/// How much a change at a path takes in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reach {
    File,
    /// A file, or a folder that is frozen whole.
    Inside,
    /// Taken for a file, unless a rail spells it out as a folder.
    LikelyFile,
    Tree,
    /// What is there now, without following a link at the path's end.
    Removal,
}

struct Rail {
    glob: Glob,
    /// Where the glob's stem really is, links followed.
    place: PathBuf,
    is_the_tickets: bool,
}

pub struct Rails<'a> {
    project: &'a Project,
    ticket: &'a Ticket,
    rails: Vec<Rail>,
}

impl<'a> Rails<'a> {
    pub fn new(project: &'a Project, ticket: &'a Ticket, store: &Location, hook_files: &[String]) -> Self {
        let rail = |glob: Glob, is_the_tickets| {
            let place = project.root.join(glob.stem());
            Rail { place: place.canonicalize().unwrap_or(place), glob, is_the_tickets }
        };
        let own = Glob::all(OWN_FILES.into_iter().chain(hook_files.iter().map(String::as_str)));
        let mut rails: Vec<_> = ticket.rails().into_iter().map(|glob| rail(glob, true)).collect();
        rails.extend(own.into_iter().map(|glob| rail(glob, false)));
        let place = store.path.canonicalize().unwrap_or_else(|_| store.path.clone());
        rails.extend(Glob::new(&project.show(&store.path)).map(|glob| Rail { glob, place, is_the_tickets: false }));
        Self { project, ticket, rails }
    }

    /// The error is what the model is told.
    pub fn check(&self, path: &Path, reach: Reach) -> Result<(), String> {
        for path in readings(path, reach != Reach::Removal) {
            if let Some(rail) = self.rails.iter().find(|rail| rail.is_reached(self.project, &path, reach)) {
                return Err(self.breach(rail, &path));
            }
        }
        Ok(())
    }

    fn breach(&self, Rail { glob, is_the_tickets, .. }: &Rail, path: &Path) -> String {
        let shown = Some(self.project.show(path)).filter(|shown| !shown.is_empty()).unwrap_or_else(|| ".".into());
        let relation = if path.is_dir() && !glob.matches(&shown) { "holds files that are frozen" } else { "is frozen" };
        let [shown, glob, id] =
            [&shown, glob.as_str(), self.ticket.id()].map(|text| text::excerpt(text, LONGEST_SHOWN));
        let (whose, instead) = match is_the_tickets {
            true => (format!("of ticket {id}"), "Leave it as it is, and make your work fit it instead."),
            false => (format!("while ticket {id} is enforced"), "It is one of the guard's own files, so leave it."),
        };
        format!(
            "`{shown}` {relation} by the rail `{glob}` {whose}. {instead} If it has to change, stop and ask the user, \
             who can lift the rails with `adlc ticket stop`."
        )
    }

    /// For a call that names no rail, and might still reach one.
    pub fn unverifiable(&self, why: &str, instead: &str) -> String {
        let rails = text::excerpt(&glob::listed(&self.ticket.rails()), LONGEST_SHOWN);
        let (id, why) = (text::excerpt(self.ticket.id(), LONGEST_SHOWN), text::excerpt(why, LONGEST_SHOWN));
        format!("The rails of ticket {id} are enforced ({rails}), and {why}. {instead}")
    }
}

impl Rail {
    fn is_reached(&self, project: &Project, path: &Path, reach: Reach) -> bool {
        let is_folder = || path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let reach = match reach {
            Reach::Removal if is_folder() => Reach::Tree,
            // A link to a folder may be on the way to a rail.
            Reach::Removal => Reach::LikelyFile,
            reach => reach,
        };
        let by_place = path.strip_prefix(&self.place).map(|rest| Path::new(self.glob.stem()).join(rest));
        let mut names = path.strip_prefix(&project.root).into_iter().chain(by_place.as_deref());
        names.any(|name| self.takes_in(text::slashed(name).trim_end_matches('/'), reach))
            || reach == Reach::Tree && (self.place.starts_with(path) || self.has_match_in(project, path))
    }

    fn takes_in(&self, name: &str, reach: Reach) -> bool {
        self.glob.matches(name)
            || match reach {
                Reach::Inside => !name.is_empty() && self.glob.as_str() == format!("{name}/**"),
                Reach::LikelyFile => self.glob.passes_through_file(name),
                Reach::Tree => self.glob.passes_through(name),
                Reach::File | Reach::Removal => false,
            }
    }

    /// A rail that starts with `**` may match in any folder, so only a look inside can tell.
    fn has_match_in(&self, project: &Project, folder: &Path) -> bool {
        let walk = || ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        self.glob.as_str().starts_with("**")
            && folder.starts_with(&project.root)
            && walk().any(|entry| self.glob.matches(&project.show(entry.path())))
    }
}

/// What a path may come to: some tools work out `..` by its spelling, and the system follows links.
pub fn readings(path: &Path, follows_last_link: bool) -> Vec<PathBuf> {
    let plain = site::normalised(path);
    let ends_openly = path.as_os_str().to_string_lossy().trim_end_matches('.').ends_with('/');
    let real = |path: &Path| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !follows_last_link && !ends_openly => {
            Some(site::follow_links(folder).ok()?.join(name))
        }
        _ => site::follow_links(path).ok(),
    };
    let mut paths: Vec<PathBuf> = [Some(plain.clone()), real(&plain), real(path)].into_iter().flatten().collect();
    paths.dedup();
    paths
}
