//! Handlers, and the `.events.json` in which a source says which skills to run on which events.

use std::collections::BTreeMap;
use std::fmt;

use adlc_adapter_api::{Event, HookEvent};
use adlc_base::limits::LONGEST_TIMEOUT;
use adlc_base::name::folder_name;
use adlc_base::{Result, bail, error, text};
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::dialect::Dialect;
use crate::matcher;

pub const FILE: &str = ".events.json";
pub const DEFAULT_TIMEOUT: u64 = 60;

/// One skill on one event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    pub event: Event,
    pub skill: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    /// Its time limit, in seconds.
    pub timeout: u64,
    /// A plugin's shell line. `skill` then names the plugin's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Manner::is_usual")]
    pub manner: Manner,
}

/// How a plugin's hook differs from a plain one of Claude Code's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Manner {
    #[serde(skip_serializing_if = "Dialect::is_claude")]
    pub dialect: Dialect,
    /// The dialect's name for the event, where that is one for some tools only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_name: Option<String>,
    /// A permission rule, such as `Bash(git *)`, that the call must fit.
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// A regular expression that the call's command line must hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_matcher: Option<String>,
    /// It is started and not waited for. Its own agent gets it as an [`OwnHook`] instead.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// Its failure is a refusal.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fails_closed: bool,
    /// How many times in a row it may refuse the end of a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loop_limit: Option<u64>,
}

impl Manner {
    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }
}

/// A plugin's hook that goes into its own agent's config, since the dispatcher could not carry its meaning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnHook {
    pub dialect: Dialect,
    /// The dialect's name for the event.
    pub event: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    /// Its shell line, if it is of the type `command`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its other fields, as a JSON object.
    pub fields: String,
    /// Other agents get it as a handler that runs in the background.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
}

impl Handler {
    /// A skill's handler.
    pub fn of_skill(event: Event, skill: String, matcher: Option<String>, timeout: u64) -> Self {
        Self {
            event,
            skill,
            matcher,
            timeout,
            command: None,
            manner: Manner::default(),
        }
    }

    /// Whether the matcher fits. It is tried on a tool's native name and its canonical ones, so that
    /// one pattern suits every agent. A plugin may also match how a session starts.
    pub fn admits(&self, input: &HookEvent) -> Result<bool> {
        let Some(pattern) = &self.matcher else {
            return Ok(true);
        };
        if !self.event.has_tool() {
            return Ok(self.command.is_none()
                || matcher::compile(pattern)?.is_match(matcher::start_of(input)));
        }
        let (regex, Some(tool)) = (matcher::compile(pattern)?, &input.tool) else {
            return Ok(false);
        };
        let mut names = tool.canonical.clone();
        names.push(tool.native.clone());
        if tool.mcp.is_some() {
            names.extend(Dialect::Claude.tool_names(tool));
        }
        if !self.manner.dialect.is_claude() {
            names.extend(self.manner.dialect.tool_names(tool));
        }
        Ok(names.iter().any(|name| regex.is_match(name)))
    }
}

pub fn parse(json: &str, warnings: &mut Vec<String>) -> Result<Vec<Handler>> {
    let Manifest {
        version,
        events: Events(events),
    } = text::parse_jsonc(json)?;
    if let Some(later @ 2..) = version.as_u64() {
        warnings.push(format!(
            "{FILE} has format version {later}, of which this adlc knows only what version 1 has"
        ));
    }
    let mut handlers = Vec::new();
    for (name, Entries(entries)) in events {
        let Ok(event) = name.parse::<Event>() else {
            let nearest = error::nearest(&name, Event::ALL.iter().map(|event| event.as_str()))
                .unwrap_or_default();
            warnings.push(
                format!("{FILE}: the unknown event `{name}` is ignored. {nearest}")
                    .trim_end()
                    .to_owned(),
            );
            continue;
        };
        for Entry {
            skill,
            matcher,
            timeout,
            others,
        } in entries
        {
            let slips = others
                .keys()
                .filter_map(|key| error::misspelt(key, ["matcher", "timeout"]));
            warnings.extend(slips.map(|slip| format!("{FILE}: {slip}")));
            let matcher = matcher.filter(|matcher| !matcher::matches_all(matcher));
            if let Some(Err(cause)) = matcher.as_deref().map(matcher::compile) {
                return Err(cause.within(format_args!("the matcher of `{skill}` on {event}")));
            }
            let seconds = timeout.unwrap_or(DEFAULT_TIMEOUT as f64);
            if seconds <= 0.0 {
                bail!("the timeout of `{skill}` on {event} must be above 0 seconds");
            }
            if seconds > LONGEST_TIMEOUT as f64 {
                warnings.push(format!(
                    "{FILE}: the timeout of `{skill}` is cut to the longest, {} seconds",
                    LONGEST_TIMEOUT
                ));
            }
            let timeout = (seconds.ceil() as u64).min(LONGEST_TIMEOUT);
            let handler = Handler::of_skill(event, folder_name(&skill), matcher, timeout);
            if !handlers.contains(&handler) {
                handlers.push(handler);
            }
        }
    }
    Ok(handlers)
}

/// Whether `json` has the right fields and types, whatever their values.
pub fn check_shape(json: &str) -> Result<()> {
    text::parse_jsonc::<Manifest>(json).map(drop)
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `events`")]
struct Manifest {
    #[serde(default)]
    version: serde_json::Value,
    events: Events,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `skill`")]
struct Entry {
    skill: String,
    matcher: Option<String>,
    timeout: Option<f64>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// In the file's order. An event that is written twice keeps both lists.
struct Events(Vec<(String, Entries)>);

/// A list of handlers, or one. An untagged enum would lose the line of an error.
struct Entries(Vec<Entry>);

impl<'de> Deserialize<'de> for Events {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Events {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of events")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(event) = map.next_entry()? {
            self.0.push(event);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a handler such as {\"skill\": \"NAME\"}, or a list of them")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Entry::deserialize(de::value::MapAccessDeserializer::new(map))
            .map(|entry| Self(vec![entry]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Self)
    }
}
