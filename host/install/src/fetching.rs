//! Fetches the sources that a goal needs, side by side, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use adlc_base::{LOCK, Result, SKILLS};
use adlc_bundle::source::Pin;
use adlc_bundle::{Bundle, Kind};

use crate::goal::Goal;
use crate::legacy::unmanaged;
use crate::records::lock::{Lock, Locked, Selection};
use crate::records::manifest::ALL;
use crate::records::merged;
use crate::state::State;

/// A fetch mostly waits, so there are more of them than cores.
const AT_ONCE: usize = 16;

/// Does `work` on every item, many at once. These are no threads of rayon's, since `work` holds locks while it waits.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(only)];
    }
    let next = AtomicUsize::new(0);
    let worker = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indexes.map_while(|index| Some((index, work(items.get(index)?)))))
    };
    let mut results = BTreeMap::new();
    thread::scope(|scope| {
        for thread in Vec::from_iter((0..items.len().min(AT_ONCE)).map(|_| scope.spawn(worker))) {
            results.extend(
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
    });
    results.into_values().collect()
}

impl Goal {
    /// Fetches a source of the manifest, if that is allowed.
    pub fn fetch(&self, state: &State, name: &str, pin: &Pin) -> Result<Bundle> {
        let source = &self.manifest.sources[name];
        state
            .layers
            .check_allowed(&source.spec()?.origin, &state.workspace)?;
        source.fetch(&state.workspace, pin, None)
    }

    /// The sources for which the lock has no answer, as it lacks them or the manifest asks for something else.
    pub fn unanswered(&self, state: &State) -> Vec<String> {
        let mut names = state.disputed.clone().unwrap_or_default();
        for (name, source) in &self.manifest.sources {
            let locked = state.lock.current(name, source);
            if locked.is_none_or(|locked| locked.selection != Selection::of(source))
                && !names.contains(name)
            {
                names.push(name.clone());
            }
        }
        names
    }

    /// Fetches and receives those sources as they are locked, or at their newest if they are not.
    /// Each that cannot be had gives an error.
    pub fn fetch_as_locked(&mut self, state: &State, names: &[String]) -> Vec<adlc_base::Error> {
        let mut seen = BTreeSet::from_iter(self.fetched.keys().cloned());
        let names: Vec<&String> = names
            .iter()
            .filter(|name| seen.insert(name.to_string()))
            .collect();
        let locked =
            |name: &str, goal: &Self| state.lock.current(name, &goal.manifest.sources[name]);
        let bundles = side_by_side(&names, |name| {
            let pin = locked(name, self).map(Locked::pin).unwrap_or_default();
            self.fetch(state, name, &pin).map_err(|mut error| {
                if pin.commit.is_some() {
                    let flag = state.workspace.flag();
                    let way_out = format!("if upstream has lost the locked commit, `adlc update {name}{flag}` moves to its newest");
                    error.hint = Some(error.hint.map_or(way_out.clone(), |hint| format!("{hint}; {way_out}")));
                }
                error.within(format_args!("source `{name}`"))
            })
        });
        let mut errors = Vec::new();
        for (name, bundle) in names.into_iter().zip(bundles) {
            let source = &self.manifest.sources[name];
            // The lifecycle's prompts are those of this adlc, whichever release locked them.
            let is_free = source.embedded().is_some()
                || source.link.is_some()
                || state.disputed.iter().flatten().any(|other| other == name);
            let is_followed =
                |locked: &Locked| locked.followed && source.is_followed(&state.workspace);
            if !is_free && locked(name, self).is_some_and(|locked| !is_followed(locked)) {
                self.pinned.insert(name.clone());
            }
            errors.extend(
                bundle
                    .and_then(|bundle| self.receive(state, name, bundle))
                    .err(),
            );
        }
        errors
    }

    /// The sources that may offer a skill which is here or is asked for, and has no hash. Notes those skills.
    pub fn find_unhashed(&mut self, state: &State) -> Vec<String> {
        let is_unhashed =
            |skill: &String| skill != ALL && state.lock.source_of(Kind::ALL, skill).is_none();
        let here = unmanaged::skills_in(&state.workspace.root.join(SKILLS))
            .into_iter()
            .map(|(name, _)| name);
        let named = self
            .manifest
            .sources
            .values()
            .flat_map(|source| source.skills.iter().flatten().cloned());
        let skills: BTreeSet<String> = here.chain(named).filter(is_unhashed).collect();
        let mut names = Vec::new();
        for (name, source) in self
            .manifest
            .sources
            .iter()
            .filter(|(_, source)| source.embedded().is_none())
        {
            if let Some(locked) = state.lock.current(name, source) {
                let is_empty = locked.artefacts().next().is_none() && locked.plugin.is_none();
                if is_empty
                    || skills
                        .iter()
                        .any(|skill| !source.agents_for(skill).is_empty())
                {
                    names.push((name.clone(), locked.pin(), is_empty));
                }
            }
        }
        // Most such skills are the user's own, so a source that is out of reach is no fault.
        let offered = side_by_side(&names, |(name, pin, is_empty)| {
            let package = self
                .fetch(state, name, pin)
                .map(|bundle| bundle.package)
                .unwrap_or_default();
            let is_wanted =
                |skill: &String| !self.manifest.sources[name].agents_for(skill).is_empty();
            let offers = package.skills().into_iter().filter(|(skill, offer)| {
                skills.contains(*skill) || *is_empty && !offer.is_hidden()
            });
            Vec::from_iter(offers.map(|(skill, _)| skill.clone()).filter(is_wanted))
        });
        self.unhashed.extend(offered.iter().flatten().cloned());
        let found = names
            .into_iter()
            .zip(offered)
            .filter(|(_, skills)| !skills.is_empty());
        found.map(|((name, ..), _)| name).collect()
    }
}

impl State {
    /// Takes back from git's history the pins of sources that the lock has lost, as when one side of a merge was taken.
    pub fn recover_pins(&mut self) {
        let is_lost = |state: &Self, name: &String| {
            let source = &state.manifest.sources[name];
            !source.is_private()
                && source.embedded().is_none()
                && state.lock.current(name, source).is_none()
        };
        let mut lost: Vec<String> = self
            .manifest
            .sources
            .keys()
            .filter(|name| is_lost(self, name))
            .cloned()
            .collect();
        // To delete the lock is to ask for the newest of everything.
        if lost.is_empty() || !self.workspace.records().join(LOCK).exists() {
            return;
        }
        let mut recovered = Lock::default();
        for earlier in self
            .inherited
            .clone()
            .into_iter()
            .chain(merged::earlier(&self.workspace))
        {
            lost.retain(|name| {
                let locked = earlier.current(name, &self.manifest.sources[name]);
                recovered
                    .sources
                    .extend(locked.map(|locked| (name.clone(), locked.clone())));
                locked.is_none()
            });
            if recovered
                .sources
                .keys()
                .any(|name| earlier.sources.contains_key(name))
            {
                // Its servers' entries are ours too.
                let mut servers = Lock::default();
                servers.servers = earlier.servers;
                self.inherited.push(servers);
            }
            if lost.is_empty() {
                break;
            }
        }
        for (name, locked) in &recovered.sources {
            if let Some(commit) = &locked.commit {
                log::info!(
                    "`{name}` is not in {LOCK}, and keeps the commit that it last had there, {commit:.7}"
                );
            }
        }
        self.inherited.push(self.lock.clone());
        self.lock.sources.extend(recovered.sources);
    }
}
