//! Decides whose a change is, a call's, git's or a person's, and undoes a call's.

use std::path::PathBuf;

use adlc_base::{Error, Result, WorkTree};

use super::content::Content;
use super::moves::{self, Account};
use super::record::Role;
use super::snapshot::Snapshot;
use super::{restore, settings};
use crate::git::Git;
use crate::proof::Log;
use crate::ticket::{ENFORCED_NOTE, POINTER};

/// Stands among the suspects for a call that is known to have made a change, which is yet to be undone.
const GUILTY: &str = "";
/// How many calls are remembered whose end was never heard of.
const MOST_OPEN: usize = 64;

/// When the rails are looked at. A call goes by a name that starts with its session's.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// A person asks.
    ByHand,
    /// A turn of this session begins, so none of its calls is running.
    Prompt(&'a str),
    /// This call of this session is about to run.
    Before(&'a str, &'a str),
    After(&'a str),
    /// A turn of this session ends. A call that is still open has failed without a word.
    Stop(&'a str),
}

#[derive(Default)]
pub struct Findings {
    /// The files that a call changed, and that are as they were again.
    pub undone: Vec<String>,
    /// Those of them whose change is in a commit all the same.
    pub committed: Vec<String>,
    /// Where the bytes that were overwritten are, if there were any.
    pub saved: Option<PathBuf>,
    /// The files that a call changed and that stay so, as only reports are asked for, or for the `failure`.
    pub left: Vec<String>,
    pub failure: Option<Error>,
    /// The rails that have changed outside any call, each named once.
    pub outside: Vec<String>,
    /// The rails that a call has given their frozen bytes, over a change that was not its own.
    pub reverted: Vec<String>,
}

impl Snapshot {
    pub fn look(&mut self, moment: Moment) -> Result<Findings> {
        let ended = self.end_calls(moment);
        let mark = self.tree.as_ref().map_or(0, WorkTree::log_length);
        let changed = self.scan(matches!(moment, Moment::ByHand))?;
        let mut findings = Findings::default();
        let running = [&self.progress.calls[..], &ended].concat();
        let mut suspects = ended.clone();
        if let Moment::Stop(_) = moment {
            // A person may have lifted the rails since a call that never ran.
            self.clear_suspects(|role, _| !role.is_rail());
        }
        for (path, now) in &changed {
            self.note(
                path,
                now.clone(),
                &running,
                !ended.is_empty(),
                &mut findings,
            )?;
        }
        // Some agents tell of a failed call late or never, and the next must not run on what that has changed.
        if let Moment::Before(session, _) = moment {
            let rails = self
                .record
                .files
                .values_mut()
                .filter(|file| file.role.is_rail());
            for change in rails.filter_map(|file| file.change.as_mut()) {
                if change.suspects.iter().any(|call| call.starts_with(session)) {
                    change.suspects.push(GUILTY.into());
                }
            }
        }
        suspects.push(GUILTY.into());
        let is_guilty = |call: &String| suspects.contains(call);
        let is_open = self
            .changes()
            .any(|(_, change)| change.suspects.iter().any(is_guilty));
        let (mut account, mut is_in_conflict) = (Account::default(), false);
        if !changed.is_empty() || is_open || mark != self.progress.moves {
            // Half way through a merge or a rebase nothing can be judged, so all of it is once that has ended.
            is_in_conflict = self.tree.as_ref().is_some_and(moves::is_under_way);
            if !is_in_conflict {
                account = self.follow_git();
                is_in_conflict = account.has_conflict();
            }
        }
        if !is_in_conflict {
            self.progress.moves = mark;
        }

        let mut guilty = Vec::new();
        for (path, file) in &mut self.record.files {
            let Some(change) = &mut file.change else {
                continue;
            };
            if change.suspects.iter().any(is_guilty) {
                self.is_dirty |= change.suspects != [GUILTY];
                change.suspects = vec![GUILTY.into()];
                if !is_in_conflict || [POINTER, ENFORCED_NOTE].contains(&path.as_str()) {
                    guilty.push(path.clone());
                }
            }
        }
        self.undo(guilty, &account, &mut findings)?;
        let open = self.progress.calls.clone();
        self.clear_suspects(|_, call| call != GUILTY && !open.contains(call));
        if let Moment::Prompt(session) | Moment::Before(session, _) | Moment::Stop(session) = moment
            && !is_in_conflict
        {
            findings.outside = self.untold(session);
        }
        if let Moment::Before(_, call) = moment {
            self.progress.calls.push(call.into());
            self.progress
                .calls
                .drain(..open.len().saturating_sub(MOST_OPEN));
        }
        self.save()?;
        Ok(findings)
    }

    /// Takes the calls that are over off the list, and returns those that are to answer for what has changed.
    fn end_calls(&mut self, moment: Moment) -> Vec<String> {
        let calls = &mut self.progress.calls;
        match moment {
            Moment::After(call) => {
                // Another hook may have changed its arguments, which end its name.
                let tool = call.rsplit_once(' ').map_or(call, |(tool, _)| tool);
                let index = calls
                    .iter()
                    .position(|open| open == call)
                    .or_else(|| calls.iter().rposition(|open| open.starts_with(tool)));
                vec![index.map_or_else(|| call.into(), |index| calls.remove(index))]
            }
            Moment::Stop(session) => calls
                .extract_if(.., |call| call.starts_with(session))
                .collect(),
            Moment::Prompt(session) => {
                calls.retain(|call| !call.starts_with(session));
                Vec::new()
            }
            Moment::ByHand | Moment::Before(..) => Vec::new(),
        }
    }

    fn note(
        &mut self,
        path: &str,
        now: Content,
        running: &[String],
        has_ended: bool,
        findings: &mut Findings,
    ) -> Result<()> {
        let Some(file) = self.record.files.get_mut(path) else {
            return Ok(());
        };
        let persons = file
            .change
            .as_ref()
            .filter(|change| change.suspects.is_empty());
        if let Some(copy) = persons.and_then(|change| self.store.file(&change.now))
            && now == file.content
            && has_ended
        {
            let saved = findings
                .saved
                .get_or_insert_with(|| restore::new_folder(&self.project))
                .join(path);
            fs_err::create_dir_all(saved.with_file_name(""))?;
            fs_err::copy(copy, saved)?;
            findings.reverted.push(path.into());
        }
        let is_plain = |content: &Content| matches!(content, Content::File(..) | Content::Nothing);
        let [old, new] = [&file.content, &now].map(|content| self.store.file(content));
        let log = |file: Option<PathBuf>| {
            Log::parse(
                &file
                    .and_then(|file| std::fs::read_to_string(file).ok())
                    .unwrap_or_default(),
            )
        };
        let is_harmless = match file.role {
            _ if !is_plain(&file.content) || !is_plain(&now) => false,
            Role::Settings => settings::have_same_hooks(path, old.as_deref(), new.as_deref()),
            Role::Evidence => {
                matches!((log(old), log(new)), (Ok(old), Ok(new)) if old.may_become(&new))
            }
            Role::Rail | Role::Own => false,
        };
        let is_back = self
            .record
            .shelved
            .iter()
            .any(|(own, content)| own == path && *content == now);
        file.note(now, running);
        if is_harmless || is_back {
            file.accept();
        }
        Ok(())
    }

    /// Takes what a checkout, a merge or their like has brought for frozen.
    fn follow_git(&mut self) -> Account {
        let paths: Vec<&str> = self.changes().map(|(path, _)| path.as_str()).collect();
        let Some(tree) = self.tree.as_ref().filter(|_| !paths.is_empty()) else {
            return Account::default();
        };
        let Ok(account) = Account::of(&self.project, tree, self.progress.moves, &paths) else {
            return Account::default();
        };
        for (path, file) in &mut self.record.files {
            let was_undone = |(own, content): &(String, Content)| {
                own == path && content == file.now() && *content != Content::Nothing
            };
            if file.change.is_none()
                || !account.has_brought(path)
                || self.record.undone.iter().any(was_undone)
            {
                continue;
            }
            if self
                .store
                .file(&file.content)
                .is_some_and(|copy| !account.had(&self.project, path, &copy))
            {
                self.record
                    .shelved
                    .push((path.clone(), file.content.clone()));
            }
            file.accept();
            self.is_dirty = true;
        }
        account
    }

    fn undo(
        &mut self,
        paths: Vec<String>,
        account: &Account,
        findings: &mut Findings,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let mut wanted = Vec::new();
        for (path, change) in self.changes().filter(|(path, _)| paths.contains(path)) {
            wanted.push((path.clone(), change.before.clone()));
        }
        let result = if self.record.terms.undoes {
            let committed = self
                .changes()
                .filter(|(path, _)| account.committed.contains(*path) && paths.contains(path));
            let committed =
                Vec::from_iter(committed.map(|(path, change)| (path.clone(), change.now.clone())));
            findings.committed = committed.iter().map(|(path, _)| path.clone()).collect();
            self.record.undone.extend(committed);
            // With this on the disk, the next look finishes what a kill cuts short.
            self.is_dirty = true;
            self.save()?;
            Some(self.put_back(wanted, &mut findings.saved))
        } else {
            None
        };
        if let Some(Ok(())) = result {
            for path in paths.iter().filter(|path| account.is_staged(path)) {
                _ = Git(&self.project).bytes(&["update-index", "--add", "--remove", "--", path]);
            }
            findings.undone = paths;
            return Ok(());
        }
        for path in &paths {
            let change = self
                .record
                .files
                .get_mut(path)
                .and_then(|file| file.change.as_mut());
            change
                .into_iter()
                .for_each(|change| (change.suspects, change.is_told) = (Vec::new(), true));
        }
        self.is_dirty = true;
        findings.failure = result.and_then(Result::err);
        findings.left = paths;
        findings.left.retain(|path| {
            findings.failure.is_some()
                || self
                    .record
                    .files
                    .get(path)
                    .is_some_and(|file| file.role.is_rail())
        });
        Ok(())
    }

    /// Gives each path that content, and sets `saved` if that overwrites anything.
    pub(super) fn put_back(
        &mut self,
        wanted: Vec<(String, Content)>,
        saved: &mut Option<PathBuf>,
    ) -> Result<()> {
        let mut changes = Vec::new();
        for (path, content) in &wanted {
            changes.push((
                path.as_str(),
                self.store
                    .change(content)
                    .map_err(|error| error.within(path))?,
            ));
        }
        let folder = saved
            .clone()
            .unwrap_or_else(|| restore::new_folder(&self.project));
        let result = restore::apply(&self.project, changes, &folder);
        *saved = folder.exists().then_some(folder);
        result?;
        for (path, content) in wanted {
            if let Some(file) = self.record.files.get_mut(&path) {
                file.note(content, &[]);
                file.stamp = Default::default();
                file.change
                    .iter_mut()
                    .for_each(|change| change.is_told = true);
            }
        }
        self.is_dirty = true;
        Ok(())
    }

    /// Lets the calls go for which `is_cleared` holds. What none has done to one of the guard's own files is a person's.
    fn clear_suspects(&mut self, is_cleared: impl Fn(Role, &String) -> bool) {
        for file in self.record.files.values_mut() {
            let Some(change) = &mut file.change else {
                continue;
            };
            let count = change.suspects.len();
            change
                .suspects
                .retain(|call| call == GUILTY || !is_cleared(file.role, call));
            self.is_dirty |= change.suspects.len() != count;
            if change.suspects.is_empty() && !file.role.is_rail() {
                file.accept();
                self.is_dirty = true;
            }
        }
    }

    /// The changed rails that nobody has been told of, but for those that a running call of `session` may answer for.
    fn untold(&mut self, session: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, file) in self
            .record
            .files
            .iter_mut()
            .filter(|(_, file)| file.role.is_rail())
        {
            if let Some(change) = &mut file.change
                && !change.is_told
                && !change.suspects.iter().any(|call| call.starts_with(session))
            {
                (change.is_told, self.is_dirty) = (true, true);
                paths.push(path.clone());
            }
        }
        paths
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = (&String, &super::record::Change)> {
        self.record
            .files
            .iter()
            .filter_map(|(path, file)| Some((path, &**file.change.as_ref()?)))
    }
}
