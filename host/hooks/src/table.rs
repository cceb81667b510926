//! `.agents/adlc-hooks.json`: all that the dispatcher needs to know, small enough to read on every
//! call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::{Description, Event, HookEntry, NativeHook, Scope};
use adlc_agents::{Agent, entry};
use adlc_base::paths::{self, HANDLER_TABLE, PERSONAL_TABLE};
use adlc_base::{Error, Result, bail, limits, text};
use adlc_bundle::{Dialect, Handler, OwnHook};
use serde::{Deserialize, Serialize};

/// Version 2 has handlers with a `manner`, and `own`.
const VERSION: u32 = 2;
/// A cap well above what adlc writes. The table may be a stranger's, and say any number.
const MOST_PARTS: usize = 64;
const BUILTIN_EVENTS: [Event; 4] = [
    Event::UserPromptSubmit,
    Event::PreToolUse,
    Event::PostToolUse,
    Event::Stop,
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    #[serde(rename = "_adlc_agents_cli")]
    marker: bool,
    version: u32,
    pub scope: Scope,
    pub handlers: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own: Vec<OwnRow>,
    /// How many entries an agent has for an event, where that is more than one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, BTreeMap<Event, usize>>,
    /// The agents that run the hook that is built into adlc, each with the files that could switch it off.
    #[serde(rename = "lifecycle")]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub builtin: BTreeMap<String, Vec<String>>,
    /// That hook also runs after a tool call that has failed, where the agent has an event apart for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hears_failures: bool,
    /// In the user's table: the agents whose entries there stand in for a project's, each with the
    /// projects that asked for that. The entries go with the last of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub guarded: BTreeMap<String, BTreeSet<String>>,
    /// In a personal table: the team's handlers that a linked checkout does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hides: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub handler: Handler,
    /// A plugin's folder, or a skill's if another installer put it elsewhere than in `.agents/skills`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    pub agents: Vec<String>,
}

/// A plugin's hook that has an entry of its own in its agent's config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnRow {
    pub source: String,
    #[serde(flatten)]
    pub hook: OwnHook,
    pub agents: Vec<String>,
}

impl OwnRow {
    /// What its entry calls it. It changes with the line, so an agent that has the user trust each entry asks again.
    pub fn key(&self) -> String {
        text::sha256(format!(
            "{}\0{}",
            self.source,
            self.hook.command.as_deref().unwrap_or_default()
        ))[..12]
            .into()
    }
}

impl Table {
    pub fn new(scope: Scope) -> Self {
        Self {
            marker: true,
            version: 1,
            own: Vec::new(),
            scope,
            handlers: Vec::new(),
            parts: BTreeMap::new(),
            builtin: BTreeMap::new(),
            hears_failures: false,
            guarded: BTreeMap::new(),
            hides: Vec::new(),
        }
    }

    pub fn read(root: &Path) -> Result<Option<Self>> {
        Self::read_file(root, HANDLER_TABLE)
    }

    pub fn read_personal(root: &Path) -> Result<Option<Self>> {
        Self::read_file(root, PERSONAL_TABLE)
    }

    fn read_file(root: &Path, name: &str) -> Result<Option<Self>> {
        let damaged = |cause: Error| {
            cause
                .within(name)
                .hint("delete it and run `adlc upgrade` to have it made again")
        };
        let parse = |json: &str| {
            #[derive(Deserialize)]
            struct Versioned {
                version: u32,
            }
            match text::parse_json(json).map_err(damaged)? {
                Versioned { version } if version > VERSION => Err(Error::too_new(name, version)),
                _ => text::parse_json(json)
                    .or_else(|error| Self::without_later_events(json).ok_or(error))
                    .map_err(damaged),
            }
        };
        let Some(json) = text::read(&root.join(name), &limits::CONFIG_FILE).map_err(damaged)?
        else {
            return Ok(None);
        };
        // Until `sync` has settled a merge, our side's hooks go on running.
        parse(&json)
            .or_else(|error| parse(&text::sides(&json).ok_or(error)?[0]))
            .map(Some)
    }

    /// Adds the handlers of a personal table, or of a project around this one.
    pub fn join(&mut self, other: &Self) {
        self.handlers.retain(|row| !other.hides.contains(row));
        self.handlers.extend(other.handlers.iter().cloned());
    }

    /// A teammate's newer adlc may know more events, and the others must go on working.
    fn without_later_events(json: &str) -> Option<Self> {
        let mut table: serde_json::Value = text::parse_json(json).ok()?;
        let is_known = |event: &str| event.parse::<Event>().is_ok();
        table["handlers"]
            .as_array_mut()?
            .retain(|row| row["event"].as_str().is_none_or(is_known));
        for parts in table
            .get_mut("parts")
            .and_then(|parts| parts.as_object_mut())
            .into_iter()
            .flat_map(|agents| agents.values_mut())
        {
            parts.as_object_mut()?.retain(|event, _| is_known(event));
        }
        serde_json::from_value(table).ok()
    }

    /// Gives the table the lowest version that can hold it.
    pub fn set_version(&mut self) {
        let is_plain = self.own.is_empty()
            && self
                .handlers
                .iter()
                .all(|row| row.handler.manner.is_usual());
        self.version = if is_plain { 1 } else { VERSION };
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("the table has string keys") + "\n"
    }

    pub fn rows_for<'t>(&'t self, agent: &'t str) -> impl Iterator<Item = &'t Row> {
        self.handlers
            .iter()
            .filter(move |row| row.agents.iter().any(|id| id == agent))
    }

    pub fn agents(&self) -> impl Iterator<Item = &String> {
        self.handlers
            .iter()
            .flat_map(|row| &row.agents)
            .chain(self.own.iter().flat_map(|row| &row.agents))
            .chain(self.builtin.keys())
            .chain(self.guarded.keys())
    }

    pub fn serves(&self, agent: &str) -> bool {
        self.agents().any(|id| id == agent)
    }

    /// The events for which the agent needs an entry.
    pub fn events(&self, agent: &Description) -> BTreeSet<Event> {
        let mut events: BTreeSet<Event> = self
            .rows_for(&agent.id)
            .map(|row| row.handler.event)
            .collect();
        if self.builtin.contains_key(&agent.id) || self.guarded.contains_key(&agent.id) {
            events.extend(BUILTIN_EVENTS);
        }
        let carriers: Vec<Event> = events
            .iter()
            .filter_map(|event| agent.event(*event)?.carrier)
            .collect();
        events.extend(carriers);
        // Session start is where a missing adlc is announced.
        if self.serves(&agent.id) {
            events.insert(Event::SessionStart);
        }
        events.retain(|event| agent.event(*event).is_some());
        events
    }

    /// The entries that the agent's hook files in this table's scope must hold.
    pub fn entries(&self, agent: &Agent) -> Result<Vec<HookEntry>> {
        let mut entries = Vec::new();
        if self.scope == Scope::Project && agent.has_only_user_hooks() {
            return Ok(entries);
        }
        let is_guard = self.hears_failures && self.builtin.contains_key(&agent.id)
            || self.guarded.contains_key(&agent.id);
        for event in self.events(agent) {
            for part in 1..=self.parts(&agent.id, event).min(MOST_PARTS) {
                let mut entry = entry::build(agent, self.scope, event, part)?;
                entry.hears_failures = is_guard
                    && part == 1
                    && agent
                        .event(event)
                        .is_some_and(|support| support.on_failure.is_some());
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    /// The plugins' own hooks that they must hold besides.
    pub fn native(&self, agent: &Agent) -> Result<Vec<NativeHook>> {
        let mut hooks = Vec::new();
        for row in self.own.iter().filter(|row| row.agents.contains(&agent.id)) {
            let mut hook = NativeHook::default();
            hook.event.clone_from(&row.hook.event);
            hook.matcher.clone_from(&row.hook.matcher);
            hook.handler = text::parse_json(&row.hook.fields)?;
            if row.hook.command.is_some() {
                let key = if row.hook.dialect == Dialect::Copilot {
                    "bash"
                } else {
                    "command"
                };
                hook.handler.insert(
                    key.into(),
                    entry::own_line(agent, self.scope, &row.key())?.into(),
                );
            }
            if !hooks.contains(&hook) {
                hooks.push(hook);
            }
        }
        Ok(hooks)
    }

    pub fn guard_files(&self) -> Vec<String> {
        self.builtin.values().flatten().cloned().collect()
    }

    pub fn parts(&self, agent: &str, event: Event) -> usize {
        self.parts
            .get(agent)
            .and_then(|events| events.get(&event))
            .map_or(1, |parts| *parts)
    }
}

impl Row {
    pub fn skill_folder(&self, root: &Path) -> Result<PathBuf> {
        let folder = self
            .folder
            .clone()
            .unwrap_or_else(|| format!("{}/{}", paths::SKILLS, self.handler.skill));
        if !paths::stays_below(&folder) {
            bail!("its folder `{folder}` leads outside the project");
        }
        Ok(root.join(folder))
    }
}
