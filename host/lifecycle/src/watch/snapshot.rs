//! The frozen files of one work tree, and how they compare with the disk.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use adlc_base::{Result, WorkTree, Workspace, files, limits, paths, text};

use super::content::{self, Content, Stamp, Store};
use super::folders::{Folder, Search};
use super::record::{Frozen, Progress, Record, Role, Terms};
use crate::glob::Glob;

/// How many folders without a frozen file one hook call looks at. With more, it takes them in turn.
const SLICE: usize = 600;
const RECORD: &str = "record.json";

/// Whoever has one has the work tree's snapshot to themselves.
pub struct Snapshot {
    pub(super) project: Workspace,
    pub(super) tree: Option<WorkTree>,
    pub(super) store: Store,
    pub(super) record: Record,
    pub(super) progress: Progress,
    pub(super) is_dirty: bool,
    folder: PathBuf,
    /// The file of `progress`, which is also the lock.
    lock: File,
}

fn folder_of(project: &Workspace) -> PathBuf {
    project.lasting_state().join("rails")
}

impl Snapshot {
    pub fn exists(project: &Workspace) -> bool {
        folder_of(project).join(RECORD).exists()
    }

    /// Waits for any other hook call. A snapshot that is missing or damaged has no terms.
    pub fn open(project: &Workspace) -> Result<Self> {
        let folder = folder_of(project);
        let path = folder.with_extension("json");
        let open = || {
            fs_err::OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .open(&path)
        };
        let mut lock: File = open()
            .or_else(|_| fs_err::create_dir_all(project.lasting_state()).and_then(|()| open()))?
            .into();
        lock.lock()?;
        let mut progress = Vec::new();
        lock.read_to_end(&mut progress)?;
        Ok(Self {
            project: project.clone(),
            tree: WorkTree::around(&project.root),
            store: Store(folder.join("contents")),
            record: read(&folder.join(RECORD)).unwrap_or_default(),
            progress: serde_json::from_slice(&progress).unwrap_or_default(),
            is_dirty: false,
            folder,
            lock,
        })
    }

    pub fn terms(&self) -> Option<&Terms> {
        Some(&self.record.terms).filter(|terms| !terms.ticket.is_empty())
    }

    pub fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_dirty) && self.terms().is_some() {
            self.record.files.retain(|_, file| {
                file.change.is_some() || file.content != Content::Nothing || !file.role.is_rail()
            });
            write(&self.folder.join(RECORD), &self.record)?;
        }
        // In place and unflushed, which costs a fraction of a rename. Its loss only forgets the running calls.
        let progress = serde_json::to_vec(&self.progress).map_err(std::io::Error::from)?;
        self.lock.rewind()?;
        self.lock.write_all(&progress)?;
        Ok(self.lock.set_len(progress.len() as u64)?)
    }

    /// Ends the watch.
    pub fn clear(&mut self) -> Result<()> {
        text::if_present(fs_err::remove_file(self.folder.join(RECORD)))?;
        text::if_present(fs_err::remove_dir_all(&self.folder))?;
        self.record = Record::default();
        self.progress.calls.clear();
        self.save()
    }

    /// Freezes the rails as they are now. What was known under the same ticket stays, so its changes still show.
    pub fn freeze(&mut self, terms: Terms) -> Result<()> {
        if terms.ticket != self.record.terms.ticket {
            self.clear()?;
            self.progress.moves = self.tree.as_ref().map_or(0, WorkTree::log_length);
        }
        let globs: Vec<Glob> = terms
            .rails
            .iter()
            .flat_map(|rail| self.with_links_followed(rail))
            .collect();
        let mut search = Search::new(&self.project, &globs, content::now());
        let (folders, found) = (search.everywhere(), search.files);
        self.record.files.retain(|path, file| {
            !file.role.is_rail() || globs.iter().any(|glob| glob.matches(path))
        });
        let holders: BTreeSet<&Path> = found
            .iter()
            .map(String::as_str)
            .chain(globs.iter().map(Glob::stem))
            .flat_map(|path| Path::new(path).ancestors())
            .collect();
        let (near, far): (Vec<Folder>, Vec<Folder>) = folders
            .into_iter()
            .partition(|folder| holders.contains(Path::new(&folder.0)));
        for (number, slice) in far.chunks(SLICE).enumerate() {
            write(&self.slice_file(number), &slice)?;
        }
        for path in &found {
            self.add(path, Role::Rail)?;
        }
        (self.record.terms, self.record.globs) = (terms, globs);
        (self.record.near, self.record.slices) = (near, far.len().div_ceil(SLICE));
        self.is_dirty = true;
        Ok(())
    }

    /// The globs for where a rail's files really are. None leads out of the project.
    fn with_links_followed(&self, rail: &Glob) -> Vec<Glob> {
        let stem = self.project.root.join(rail.stem());
        let real = self
            .project
            .resolve(&stem)
            .ok()
            .map(|real| self.project.show(&real));
        let rest = rail.as_str()[rail.stem().len()..].trim_start_matches('/');
        let mut globs =
            Glob::all(real.map(|real| format!("{real}/{rest}").trim_end_matches('/').to_owned()));
        if stem.is_symlink() && !stem.is_dir() && paths::stays_below(rail.stem()) {
            globs.push(rail.clone());
        }
        globs
    }

    /// Freezes one path as it is, unless it is known.
    pub fn add(&mut self, path: &str, role: Role) -> Result<()> {
        if !self.record.files.contains_key(path) {
            let (now, file) = (content::now(), self.project.root.join(path));
            let metadata = file.symlink_metadata().ok();
            let frozen = Frozen {
                content: self.store.take(&file, metadata.as_ref())?,
                stamp: Stamp::of(metadata.as_ref(), now),
                role,
                change: None,
            };
            self.record.files.insert(path.into(), frozen);
            self.is_dirty = true;
        }
        Ok(())
    }

    /// The files that are not as they were last seen, each with what it now is. With `is_thorough`, no folder waits its turn.
    pub(super) fn scan(&mut self, is_thorough: bool) -> Result<Vec<(String, Content)>> {
        let now = content::now();
        let mut search = Search::new(&self.project, &self.record.globs, now);
        self.is_dirty |= search.again(&mut self.record.near);
        let count = self.record.slices;
        let mut slices = Vec::new();
        for _ in 0..if is_thorough { count } else { count.min(1) } {
            self.progress.slice = (self.progress.slice + 1) % count;
            let file = self.slice_file(self.progress.slice);
            let mut folders: Vec<Folder> = read(&file).unwrap_or_default();
            if search.again(&mut folders) {
                slices.push((file, folders));
            }
        }
        let Search {
            files: found, gone, ..
        } = search;
        for path in found {
            self.record.files.entry(path).or_default();
        }
        let mut changed = Vec::new();
        for (path, file) in &mut self.record.files {
            let is_in = |folder: &String| {
                path.strip_prefix(folder)
                    .is_some_and(|rest| rest.starts_with('/'))
            };
            let place = self.project.root.join(path);
            let metadata = place
                .symlink_metadata()
                .ok()
                .filter(|_| !gone.iter().any(is_in));
            let stamp = Stamp::of(metadata.as_ref(), now);
            if stamp.proves_same(file.stamp) {
                continue;
            }
            let content = self.store.take(&place, metadata.as_ref())?;
            self.is_dirty |= std::mem::replace(&mut file.stamp, stamp) != stamp;
            if content != *file.now() {
                changed.push((path.clone(), content));
            }
        }
        // A kill must not leave a folder marked as listed, while the files that were found in it are forgotten.
        if changed.is_empty() {
            slices
                .iter()
                .try_for_each(|(file, folders)| write(file, folders))?;
        }
        self.is_dirty |= !changed.is_empty();
        Ok(changed)
    }

    fn slice_file(&self, number: usize) -> PathBuf {
        self.folder.join(format!("folders-{number}.json"))
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&text::read_bytes(path, &limits::LEDGER).ok()??).ok()
}

fn write(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    files::replace(
        path,
        serde_json::to_vec(value).map_err(std::io::Error::from)?,
    )
}
