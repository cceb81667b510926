//! Looks at the rails around each call, in every work tree that it has to do with, and says what was found.

use std::path::Path;

use adlc_adapter_api::{Action, ToolCall};
use adlc_base::{Result, Workspace, paths, text};
use adlc_lifecycle::proof::log;
use adlc_lifecycle::ticket::{Active, Inherited, Kept, Layout, SHARDED, shards};
use adlc_lifecycle::watch::{Findings, Moment, Role, Snapshot, Terms};

use crate::rails::OWN_FILES;
use crate::session::{Session, Twin};

const MOST_NAMED: usize = 10;
/// Of a larger store, only the active ticket is in the snapshot.
const MOST_TICKETS: usize = 100;

/// What there is to say after a look.
#[derive(Default)]
pub struct News {
    /// Of what a call has done. The model must hear that before its turn ends.
    pub urgent: Vec<String>,
    pub other: Vec<String>,
}

impl Session {
    /// How the names of this session's calls start.
    pub(crate) fn call_prefix(&self) -> String {
        format!(
            "{} ",
            self.id
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default()
        )
    }

    /// The name by which a call's end is matched with its start. One that changes no file has none.
    pub(crate) fn call_name(&self, call: &ToolCall) -> Option<String> {
        if matches!(call.action(), Action::Read | Action::Steer { .. }) {
            return None;
        }
        let digest = text::sha256(call.args.to_string());
        Some(format!(
            "{}{} {digest:.12}",
            self.call_prefix(),
            call.native
        ))
    }

    pub(crate) fn look(&self, moment: Moment, call: Option<&ToolCall>, folder: &Path) -> News {
        let mut news = News::default();
        let here = self.twin_holding(&paths::follow_links(folder).unwrap_or(folder.into()));
        if !self.twins().is_empty()
            && let Moment::After(_) = moment
        {
            _ = Inherited::settle(here.map_or(&self.project, |twin| &twin.project), true);
        }
        let named = call
            .map(|call| self.twins_named(call, folder))
            .unwrap_or_default();
        // People work in the other ones, whose changes are not this session's to answer for.
        let twins = self.twins().iter().filter(|twin| {
            let is_waited_on = matches!(moment, Moment::Stop(_) | Moment::Prompt(_))
                && Snapshot::exists(&twin.project)
                && Snapshot::open(&twin.project)
                    .is_ok_and(|snapshot| snapshot.has_call(&self.call_prefix()));
            is_waited_on || named.iter().chain(&here).any(|other| other.top == twin.top)
        });
        let twins = twins.map(|twin| (&twin.project, twin.active()));
        for (project, active) in [(&self.project, &self.active)].into_iter().chain(twins) {
            let result = self.snapshot(project, active, moment).and_then(|snapshot| {
                let Some(mut snapshot) = snapshot else {
                    return Ok(());
                };
                let findings = snapshot.look(moment)?;
                snapshot
                    .terms()
                    .inspect(|terms| self.tell(project, terms, findings, &mut news));
                Ok(())
            });
            if let Err(error) = result {
                news.other.push(format!(
                    "The rails could not be looked at: {}",
                    error.in_full()
                ));
            }
        }
        news
    }

    /// The snapshot of this work tree's rails, as a person's command needs it.
    pub fn rails(&self) -> Result<Option<Snapshot>> {
        self.active.ticket.clone()?;
        if self.enforced().is_none() {
            return Ok(None);
        }
        self.snapshot(&self.project, &self.active, Moment::ByHand)
    }

    /// Opens the snapshot of a work tree, having brought its terms up to date.
    fn snapshot(
        &self,
        project: &Workspace,
        active: &Active,
        moment: Moment,
    ) -> Result<Option<Snapshot>> {
        if active.enforced().is_none() && !Snapshot::exists(project) {
            return Ok(None);
        }
        let mut snapshot = Snapshot::open(project)?;
        // The pointer and the config are as a call may have left them, until that has been judged.
        let is_in_call = match moment {
            Moment::After(_) => true,
            Moment::Before(session, _) | Moment::Stop(session) => snapshot.has_call(session),
            _ => false,
        };
        let is_unresolved = active.is_enforced && (active.ticket.is_err() || self.damage.is_some());
        let Some(ticket) = active.enforced() else {
            if is_in_call || is_unresolved {
                return Ok(Some(snapshot).filter(|snapshot| snapshot.terms().is_some()));
            }
            snapshot.clear()?;
            return Ok(None);
        };
        let terms = Terms {
            ticket: ticket.id().into(),
            rails: ticket.rails(),
            undoes: self.config.judges_outcome() && !self.config.advisory_hooks,
        };
        if snapshot
            .terms()
            .is_some_and(|old| is_in_call && old.undoes || is_unresolved)
        {
            return Ok(Some(snapshot));
        }
        if self.config.judges_outcome() {
            Kept::write(project, ticket)?;
        }
        let mut own: Vec<String> = OWN_FILES
            .iter()
            .filter(|file| **file != SHARDED)
            .map(|file| file.to_string())
            .collect();
        let store = project
            .relative(&active.location.path)
            .map(|store| store.as_str().to_owned());
        if snapshot.terms() != Some(&terms) {
            snapshot.freeze(terms)?;
            let tickets = store.as_ref().map(|store| project.files(store));
            own.extend(
                tickets
                    .filter(|tickets| tickets.len() <= MOST_TICKETS)
                    .unwrap_or_default(),
            );
        }
        match (store, active.location.layout) {
            (Some(store), Layout::Sharded) => {
                own.extend(
                    [shards::MARKER.into(), shards::file_name(ticket.id())]
                        .map(|name| format!("{store}/{name}")),
                );
            }
            (store, _) => own.extend(store),
        }
        own.iter()
            .try_for_each(|file| snapshot.add(file, Role::Own))?;
        snapshot.add(&log::file(ticket.id()), Role::Evidence)?;
        self.hook_files
            .iter()
            .try_for_each(|file| snapshot.add(file, Role::Settings))?;
        Ok(Some(snapshot))
    }

    /// The other work trees that some word of the call leads into.
    fn twins_named(&self, call: &ToolCall, folder: &Path) -> Vec<&Twin> {
        if self.twins().is_empty() {
            return Vec::new();
        }
        let action = call.action();
        let mut words = Vec::from_iter(action.paths().iter().map(|named| named.written.as_str()));
        let mut named = Vec::new();
        if let Action::Shell {
            lines,
            folder: start,
            ..
        } = &action
        {
            words.push(start);
            for line in lines {
                words.extend(line.split(['\'', '"']));
                words.extend(line.split(|c: char| c.is_whitespace() || "'\";&|=()<>".contains(c)));
            }
        }
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            named.extend(self.twin_holding(&paths::normalised(&folder.join(word))));
        }
        named
    }

    fn tell(&self, project: &Workspace, terms: &Terms, findings: Findings, news: &mut News) {
        let list = |paths: &[String]| {
            let show = |path: &String| {
                format!(
                    "`{}`",
                    text::excerpt(&self.project.show(&project.root.join(path)), 200)
                )
            };
            let mut named: Vec<String> = paths.iter().take(MOST_NAMED).map(show).collect();
            if paths.len() > MOST_NAMED {
                named.push(format!("and {} more", paths.len() - MOST_NAMED));
            }
            named.join(", ")
        };
        let ticket = text::excerpt(&terms.ticket, 200);
        let saved = findings.saved.map(|saved| {
            format!(
                " What was there is saved in `{}`.",
                self.project.show(&saved)
            )
        });
        let saved = saved.unwrap_or_default();
        if !findings.undone.is_empty() {
            news.urgent.push(format!(
                "A tool call changed what ticket {ticket} has frozen, and adlc has put it back: {}.{saved} The call's other \
                 changes stay. Make your work fit the frozen files; if one has to change, stop and ask the user.",
                list(&findings.undone)
            ));
        }
        if !findings.committed.is_empty() {
            news.urgent.push(format!(
                "The change to {} is in a commit all the same. Commit what was put back.",
                list(&findings.committed)
            ));
        }
        if !findings.reverted.is_empty() {
            news.other.push(format!(
                "A tool call has given {} the frozen bytes again, over an earlier change.{saved}",
                list(&findings.reverted)
            ));
        }
        if !findings.left.is_empty() {
            let cause = findings
                .failure
                .map_or(", as the change may be the user's".into(), |error| {
                    format!(" ({error})")
                });
            let text = format!(
                "A rail of ticket {ticket} has changed: {}. adlc has not put it back{cause}. If a command of this session made \
                 it, say so: the commit-time gate will refuse it.",
                list(&findings.left)
            );
            if terms.undoes {
                news.urgent.push(text)
            } else {
                news.other.push(text)
            }
        }
        if !findings.outside.is_empty() && terms.undoes {
            news.other.push(format!(
                "A rail of ticket {ticket} has changed between tool calls: {}. adlc has not put it back, as the change may be \
                 the user's. The checks fail until a person runs `adlc rails accept`, or `adlc rails restore` is run.",
                list(&findings.outside)
            ));
        }
    }
}
