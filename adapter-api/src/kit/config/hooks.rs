//! Puts adlc's hook entries into a settings file, and takes them out.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::document::{Document, Ours, Syntax};
use super::tree::{Leniency, Node};
use crate::kit::editor::Editor;
use crate::kit::template::fill;
use crate::{
    Error, Event, EventSupport, HookEntry, MergeRequest, Merged, NativeHook, Result, Scope,
    Teardown, TeardownRequest,
};

const HOOKS: &str = "hooks";
/// On a handler, says that the file's `version` is ours too and goes when we do.
const ADDED_VERSION: &str = "_adlc_added_version";

/// What a plugin's own hook may have in TOML besides.
const NATIVE_KEYS: [&str; 2] = ["async", "statusMessage"];

/// Where the lists of the events stand.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Under {
    /// Under `hooks`.
    #[default]
    Hooks,
    /// At the top level.
    Top,
    /// At the top level in a project, and under `hooks` in the user's file.
    TopInProject,
    /// At the top level, unless the file has `hooks`.
    Either,
    /// Under `adlc`, as each tool has a key. Only tool events have groups, and those need a matcher.
    OwnKey,
}

/// The shape of a hook config, as it differs from the common one:
///
/// ```json
/// {"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "...", "timeout": 600}]}]}}
/// ```
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Config {
    syntax: Syntax,
    /// The agent accepts comments in JSON.
    comments: bool,
    under: Under,
    /// Handlers stand straight in the event's list, with no group around them.
    flat: bool,
    /// `hooks` is one list for all events, and each handler names its own under this key.
    event_key: Option<String>,
    /// By an event's name, the other names under which its entry goes.
    also_under: BTreeMap<String, Vec<String>>,
    /// `PreToolUse` and `pre_tool_use` are one event.
    any_case: bool,
    /// Each handler needs a `name` that no other has.
    named: bool,
    /// The agent may reject a key that it does not know, so handlers get no marker.
    unmarked: bool,
    /// The top-level `version` that the file needs.
    version: Option<Value>,
    /// A handler, with `{command}`, `{powershell}`, and `{seconds}` or `{milliseconds}` for its time-out.
    entry: Option<Map<String, Value>>,
    #[serde(skip)]
    handler: Option<fn(&HookEntry) -> Value>,
}

impl Config {
    /// Strict JSON. The user is warned of comments and trailing commas, which adlc keeps.
    pub fn json() -> Self {
        Self::default()
    }

    /// JSON in which the agent accepts comments.
    pub fn json_with_comments() -> Self {
        Self {
            comments: true,
            ..Self::json()
        }
    }

    /// TOML, with `[[hooks.EVENT]]` and `[[hooks.EVENT.hooks]]`.
    pub fn toml() -> Self {
        Self {
            syntax: Syntax::Toml,
            ..Self::json()
        }
    }

    /// Handlers stand straight in the event's list, with no group around them.
    pub fn flat(mut self) -> Self {
        self.flat = true;
        self
    }

    /// In the project's file, events stand at the top level instead of under `hooks`.
    pub fn bare_in_project(mut self) -> Self {
        self.under = Under::TopInProject;
        self
    }

    /// Events stand at the top level instead of under `hooks`.
    pub fn bare(mut self) -> Self {
        self.under = Under::Top;
        self
    }

    /// Events stand at the top level, unless the user's file has them under `hooks`.
    pub fn bare_or_wrapped(mut self) -> Self {
        self.under = Under::Either;
        self
    }

    /// `hooks` is one list for all events, and each handler names its own under `event_key`.
    pub fn single_list(mut self, event_key: &'static str) -> Self {
        self.event_key = Some(event_key.into());
        self
    }

    /// The entry of the event `native` also goes under `others`, for an agent that splits it up.
    pub fn also_under(mut self, native: &'static str, others: &[&'static str]) -> Self {
        let names = self.also_under.entry(native.into()).or_default();
        names.extend(others.iter().map(ToString::to_string));
        self
    }

    /// `PreToolUse` and `pre_tool_use` are one event, so entries join the list that the user has.
    pub fn events_in_any_case(mut self) -> Self {
        self.any_case = true;
        self
    }

    /// Each handler needs a `name` that no other has, in either scope.
    pub fn named(mut self) -> Self {
        self.named = true;
        self
    }

    /// The agent may reject a key that it does not know, so handlers get no marker and are known by
    /// their command lines alone.
    pub fn unmarked(mut self) -> Self {
        self.unmarked = true;
        self
    }

    /// The JSON file needs a top-level `version`.
    pub fn version(mut self, version: impl Into<Value>) -> Self {
        self.version = Some(version.into());
        self
    }

    /// The agent counts `timeout` in milliseconds.
    pub fn milliseconds(self) -> Self {
        self.handler(
            |entry| json!({"type": "command", "command": entry.shell, "timeout": entry.timeout_seconds * 1000}),
        )
    }

    /// Replaces the object that is written for an entry. The marker is added to it.
    pub fn handler(mut self, handler: fn(&HookEntry) -> Value) -> Self {
        self.handler = Some(handler);
        self
    }

    fn fields(&self, entry: &HookEntry, native: &str) -> Map<String, Value> {
        let mut fields = Map::new();
        if self.named {
            let words: Vec<&str> = entry
                .arguments
                .iter()
                .map(|word| word.trim_start_matches('-'))
                .collect();
            fields.insert("name".into(), format!("adlc-{}", words.join("-")).into());
        }
        if let Some(key) = &self.event_key {
            fields.insert(key.clone(), native.into());
        }
        let values = [
            ("{seconds}", entry.timeout_seconds.into()),
            ("{milliseconds}", (entry.timeout_seconds * 1000).into()),
            ("{powershell}", entry.powershell.clone().into()),
            ("{command}", entry.shell.clone().into()),
        ];
        let handler = match (self.handler, &self.entry) {
            (Some(handler), _) => handler(entry),
            (None, Some(template)) => fill(&template.clone().into(), &values),
            (None, None) => {
                json!({"type": "command", "command": entry.shell, "timeout": entry.timeout_seconds})
            }
        };
        fields.extend(handler.as_object().cloned().unwrap_or_default());
        fields
    }

    fn item(&self, entry: &HookEntry, native: &str, added_version: bool) -> Value {
        let mut handler = self.fields(entry, native);
        self.mark(&mut handler);
        if added_version {
            handler.insert(ADDED_VERSION.into(), true.into());
        }
        match self.under {
            Under::OwnKey if entry.event.has_tool() => json!({"matcher": "*", "hooks": [handler]}),
            Under::OwnKey => handler.into(),
            _ if !self.flat && self.event_key.is_none() => json!({"hooks": [handler]}),
            _ => handler.into(),
        }
    }

    fn mark(&self, handler: &mut Map<String, Value>) {
        let marker = match self.syntax {
            _ if self.unmarked => return,
            Syntax::Toml => "adlc_marker",
            Syntax::Json => "_adlc_agents_cli",
        };
        handler.insert(marker.into(), true.into());
    }

    /// The marked handler of a plugin's own hook, and the item of its event's list that holds it.
    fn native_item(&self, hook: &NativeHook) -> (Value, Value) {
        let mut handler = hook.handler.clone();
        self.mark(&mut handler);
        let mut item = Map::from_iter(
            hook.matcher
                .iter()
                .map(|text| ("matcher".into(), json!(text))),
        );
        if self.flat {
            item.extend(handler);
            return (item.clone().into(), item.into());
        }
        item.insert("hooks".into(), json!([handler]));
        (handler.into(), item.into())
    }

    /// The keys that lead to the list for the event `native`.
    fn path(&self, root: &Node, scope: Scope, native: &str) -> Vec<String> {
        if self.event_key.is_some() {
            return vec![HOOKS.into()];
        }
        let is_wrapped = match self.under {
            Under::OwnKey => return vec!["adlc".into(), native.into()],
            Under::Hooks => true,
            Under::Top => false,
            Under::TopInProject => scope == Scope::User,
            Under::Either => root.get(HOOKS).is_some(),
        };
        let lists = if is_wrapped {
            root.get(HOOKS)
        } else {
            Some(root)
        };
        let mut keys = lists
            .into_iter()
            .flat_map(|lists| &lists.children)
            .filter_map(|list| list.key.as_deref());
        let folded = |name: &str| name.replace('_', "").to_lowercase();
        let key = keys
            .find(|key| self.any_case && folded(key) == folded(native))
            .unwrap_or(native);
        is_wrapped
            .then_some(HOOKS)
            .into_iter()
            .chain([key])
            .map(String::from)
            .collect()
    }

    /// Removes, last first, each of our handlers that `stale` finds.
    fn remove_where(
        &self,
        document: &mut Document,
        stale: impl Fn(&Document) -> Result<Option<Ours>>,
    ) -> Result<()> {
        let sample = self.fields(&HookEntry::new(Event::SessionStart, Vec::new()), "");
        let written: Vec<&str> = sample
            .keys()
            .map(String::as_str)
            .chain(NATIVE_KEYS)
            .collect();
        while let Some(ours) = stale(document)? {
            document.remove(&ours, &written)?;
        }
        document.remove_former_banner()
    }
}

fn has_added_version(document: &Document) -> bool {
    document
        .ours()
        .iter()
        .any(|ours| document.has_flag(ours, ADDED_VERSION))
}

impl Editor for Config {
    fn merge(&self, request: &MergeRequest, events: &[EventSupport]) -> Result<Merged> {
        let mut document = Document::parse(self.syntax, &request.text)?;
        let rejection = document.rejected_by(Leniency {
            comments: self.comments,
            trailing_commas: false,
        });
        let mut warnings = Vec::from_iter(rejection.map(|error| {
            format!("{error}; the agent does not accept that, and runs none of this file's hooks until it is gone")
        }));

        let mut added_version = has_added_version(&document);
        if let Some(version) = &self.version
            && document.root().get("version").is_none()
        {
            // In a file of our own making, `version` stays for hooks that the user adds later.
            let is_users = !request.text.trim().is_empty();
            if is_users && self.unmarked {
                // With no key of ours to say who added it, teardown could not take it out again.
                warnings.push(format!(
                    "the agent runs none of this file's hooks until it has \"version\": {version}"
                ));
            } else {
                added_version = is_users;
                document.set_top_level("version", version)?;
            }
        }

        let mut wanted = Vec::new();
        for entry in &request.entries {
            let support = events.iter().find(|support| support.event == entry.event);
            let support = support
                .ok_or_else(|| Error::new(format!("the agent has no `{}` event", entry.event)))?;
            let others = self.also_under.get(&support.native).into_iter().flatten();
            let failure = support.on_failure.iter().filter(|_| entry.hears_failures);
            for native in [&support.native].into_iter().chain(others).chain(failure) {
                wanted.push((
                    entry,
                    native,
                    self.path(document.root(), request.scope, native),
                ));
            }
        }
        let mut natives = Vec::new();
        for hook in &request.native {
            let path = self.path(document.root(), request.scope, &hook.event);
            natives.push((hook, self.native_item(hook), path));
        }
        // For each of our handlers, its index among the wanted entries and then the native hooks.
        let identify = |document: &Document| -> Result<Vec<(Ours, Option<usize>)>> {
            let value = if natives.is_empty() {
                Value::Null
            } else {
                document.value()?
            };
            let stands_for = |ours: Ours| {
                let command = &ours.entry.command;
                let entries = wanted.iter().map(|(entry, _, path)| {
                    entry.is_run_by(command)
                        && entry.replaces.as_ref() != Some(command)
                        && ours.keys.starts_with(path)
                });
                let hooks = natives.iter().map(|(hook, (handler, _), path)| {
                    value.pointer(&ours.pointer) == Some(handler)
                        && ours.entry.matcher == hook.matcher
                        && ours.keys.starts_with(path)
                });
                let index = entries.chain(hooks).position(|is_it| is_it);
                (ours, index)
            };
            Ok(document.ours().into_iter().map(stands_for).collect())
        };
        // Appending before removing keeps a list from vanishing and coming back elsewhere.
        let present = identify(&document)?;
        let entries = wanted
            .iter()
            .map(|(entry, native, path)| (path, self.item(entry, native, added_version)));
        let hooks = natives
            .iter()
            .map(|(_, (_, item), path)| (path, item.clone()));
        for (index, (path, item)) in entries.chain(hooks).enumerate() {
            if present.iter().all(|(_, found)| *found != Some(index)) {
                let path: Vec<&str> = path.iter().map(String::as_str).collect();
                document.append(&path, item)?;
            }
        }
        self.remove_where(&mut document, |document| {
            let mut found = identify(document)?;
            while let Some((ours, index)) = found.pop() {
                if index.is_none() || found.iter().any(|(_, earlier)| *earlier == index) {
                    return Ok(Some(ours));
                }
            }
            Ok(None)
        })?;
        Ok(Merged {
            text: document.into_text(),
            warnings,
        })
    }

    fn teardown(&self, TeardownRequest { text, .. }: &TeardownRequest) -> Result<Teardown> {
        let mut document = Document::parse(self.syntax, text)?;
        let removed: Vec<_> = document.ours().into_iter().map(|ours| ours.entry).collect();
        if removed.is_empty() {
            return Ok(Teardown::keep(text));
        }
        let added_version = has_added_version(&document);
        self.remove_where(&mut document, |document| Ok(document.ours().pop()))?;
        if added_version {
            document.remove_top_level("version")?;
        }
        let scaffold: &[&str] = if self.version.is_some() {
            &["version"]
        } else {
            &[]
        };
        Ok(Teardown {
            text: (!document.is_hollow(scaffold)).then(|| document.into_remains()),
            removed,
        })
    }
}
