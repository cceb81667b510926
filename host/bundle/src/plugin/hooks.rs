//! Turns a plugin's hook configs into handlers.

use adlc_adapter_api::Event;
use adlc_base::limits::{self, LONGEST_TIMEOUT};
use adlc_base::{Result, bail};
use serde_json::Value;

use super::command_line;
use super::extras::Setting;
use super::manifest::Manifest;
use crate::dialect::Dialect;
use crate::events::{self, Handler, Manner, OwnHook};
use crate::json::Json;
use crate::matcher;
use crate::package::Package;

/// How many times in a row Cursor lets a hook refuse the end of a turn, unless the hook says otherwise.
const CURSOR_LOOP_LIMIT: u64 = 5;

/// Reads the hooks, and says whether the manifest has any, or says that it has none.
pub fn read(manifest: &Manifest, package: &mut Package) -> bool {
    let is_named = !manifest.fields("hooks").is_empty();
    let adds_usual = !is_named || manifest.dialect() == Dialect::Claude;
    let usual = if adds_usual {
        manifest.layout.hooks
    } else {
        &[]
    };
    let before = package.left_out.len();
    let configs = manifest.configs("hooks", usual, "hook", &mut package.left_out);
    let settings = Setting::all(manifest);
    for config in &configs {
        let events = config.unwrapped("hooks");
        let hooks = list(&events);
        let is_object = if events.value().is_object() {
            Ok(())
        } else {
            Err(adlc_base::err!("`hooks` should be an object of events"))
        };
        if let Err(cause) = is_object.and_then(|()| limits::SOURCE_ENTRIES.check(hooks.len())) {
            package
                .left_out
                .push(events.left_out("hook", config.file_name(), cause));
            continue;
        }
        let dialect = dialect_of(&events, manifest.has_file().then(|| manifest.dialect()));
        for (event, group, json) in hooks {
            let hook = Hook {
                dialect,
                event: &event,
                group: group.value(),
                fields: json.value(),
            };
            if let Err(cause) = hook.add(&settings, package) {
                package.left_out.push(json.left_out("hook", &event, cause));
            }
        }
    }
    is_named || !configs.is_empty() || package.left_out.len() > before
}

/// Each hook, with its event and the object that has its matcher.
fn list(events: &Json) -> Vec<(String, Json, Json)> {
    let mut hooks = Vec::new();
    for (event, groups) in events.members() {
        if groups.value().is_array() || groups.value().is_object() {
            for group in groups.items() {
                let own = group.unwrapped("hooks").items().into_iter();
                hooks.extend(own.map(|hook| (event.clone(), group.clone(), hook)));
            }
        }
    }
    hooks
}

/// The dialect that knows most of a config's events. Where several do, the manifest or the config's own words decide.
fn dialect_of(events: &Json, declared: Option<Dialect>) -> Dialect {
    let text = events.value().to_string();
    let signs = [
        (Dialect::Gemini, "${extensionPath}"),
        (Dialect::Copilot, "\"bash\":"),
        (Dialect::Copilot, "\"timeoutSec\":"),
        (Dialect::Codex, "${PLUGIN_ROOT}"),
    ];
    let shown = signs
        .into_iter()
        .filter(|(_, sign)| text.contains(sign))
        .map(|(dialect, _)| dialect);
    let mut candidates: Vec<Dialect> = shown.collect();
    match declared {
        None | Some(Dialect::Apm) => {}
        Some(Dialect::AgentPlugins) => candidates.push(Dialect::Copilot),
        Some(dialect) => candidates.insert(0, dialect),
    }
    candidates.extend([
        Dialect::Claude,
        Dialect::Cursor,
        Dialect::Copilot,
        Dialect::Gemini,
    ]);
    let names = events.members();
    let unknown = |dialect: &Dialect| {
        names
            .iter()
            .filter(|(name, _)| !dialect.has_event(name))
            .count()
    };
    candidates
        .into_iter()
        .min_by_key(unknown)
        .unwrap_or_default()
}

struct Hook<'a> {
    dialect: Dialect,
    event: &'a str,
    group: &'a Value,
    fields: &'a Value,
}

impl Hook<'_> {
    fn add(&self, settings: &[Setting], package: &mut Package) -> Result<()> {
        let Self {
            dialect, fields, ..
        } = *self;
        if !package.handlers.is_empty() {
            bail!("{} takes the place of the plugin's hooks", events::FILE);
        }
        self.check()?;
        let command = match self.kind() {
            "command" => Some(command_line::of(
                fields,
                dialect,
                &package.folder,
                settings,
            )?),
            _ => None,
        };
        let respell = |text: &Value| Some(package.spellings.apply(text.as_str()?));
        let pattern =
            respell(&self.group["matcher"]).filter(|pattern| !matcher::matches_all(pattern));
        let background = fields["async"] == true || fields["asyncRewake"] == true;
        let mut handler = None;
        if let (Some(command), Some((event, tools))) = (&command, dialect.event(self.event)) {
            let mut manner = self.manner(event);
            manner.background = background;
            manner.condition = respell(&fields["if"]);
            manner.event_name = tools.map(|_| self.event.into());
            let matcher = match (tools, &pattern) {
                (Some(tools), _) => Some(tools.into()),
                (None, Some(pattern)) if event.has_tool() || event == Event::SessionStart => {
                    Some(self.anchor(pattern))
                }
                _ => None,
            };
            if tools == Some("bash") {
                manner.command_matcher = pattern.as_deref().map(matcher::anywhere);
            }
            for pattern in matcher.iter().chain(&manner.command_matcher) {
                matcher::compile(pattern)?;
            }
            let plain = Handler::of_skill(event, String::new(), matcher, self.seconds(event));
            handler = Some(Handler {
                command: Some(command.clone()),
                manner,
                ..plain
            });
        }
        let own = (handler.is_none() || background).then(|| OwnHook {
            dialect,
            event: self.event.into(),
            matcher: pattern,
            command,
            fields: package.spellings.apply(&self.own_fields().to_string()),
            background: handler.is_some(),
        });
        if handler
            .iter()
            .any(|new| package.command_hooks.contains(new))
            || own.iter().any(|new| package.own_hooks.contains(new))
        {
            bail!("an earlier hook is the same");
        }
        package.command_hooks.extend(handler);
        package.own_hooks.extend(own);
        Ok(())
    }

    fn kind(&self) -> &str {
        self.fields["type"].as_str().unwrap_or("command")
    }

    /// A handler that an agent does not understand can void all of the user's settings.
    fn check(&self) -> Result<()> {
        let Self {
            dialect,
            event,
            fields,
            ..
        } = *self;
        if !fields.is_object() {
            bail!("it should be an object");
        }
        if !dialect.has_event(event) {
            bail!("{dialect} has no such event");
        }
        let needed: &[&str] = match (self.kind(), dialect) {
            ("command", _) => &[],
            ("prompt", Dialect::Claude | Dialect::Qwen | Dialect::Cursor | Dialect::Copilot) => {
                &["prompt"]
            }
            ("agent", Dialect::Claude) => &["prompt"],
            ("http", Dialect::Claude | Dialect::Qwen | Dialect::Copilot) => &["url"],
            ("mcp_tool", Dialect::Claude) => &["server", "tool"],
            (other, _) => bail!("adlc cannot give {dialect} a hook of the type `{other}`"),
        };
        if let Some(key) = needed.iter().find(|key| !fields[**key].is_string()) {
            bail!("it has no `{key}`");
        }
        if !self.group["matcher"].is_null() && !self.group["matcher"].is_string() {
            bail!("its `matcher` should be a string");
        }
        for (key, value) in fields.as_object().into_iter().flatten() {
            let (fits, shape) = match key.as_str() {
                "if" | "type" => (value.is_string(), "a string"),
                "async" => (value.is_boolean(), "true or false"),
                "timeout" | "timeoutSec" => (value.is_number(), "a number"),
                _ => continue,
            };
            if !fits && !value.is_null() {
                bail!("its `{key}` should be {shape}");
            }
        }
        Ok(())
    }

    fn manner(&self, event: Event) -> Manner {
        let Self {
            dialect, fields, ..
        } = *self;
        let mut manner = Manner {
            dialect,
            ..Manner::default()
        };
        manner.fails_closed = fields["failClosed"] == true
            || dialect == Dialect::Copilot && event == Event::PreToolUse;
        if dialect == Dialect::Cursor && event == Event::Stop {
            manner.loop_limit = fields
                .get("loop_limit")
                .map_or(Some(CURSOR_LOOP_LIMIT), Value::as_u64);
        }
        manner
    }

    /// The time limit, whatever the dialect's unit and default.
    fn seconds(&self, event: Event) -> u64 {
        let stated = self.fields["timeoutSec"]
            .as_f64()
            .or(self.fields["timeout"].as_f64());
        let seconds = match (self.dialect, stated) {
            (Dialect::Gemini, Some(milliseconds)) => milliseconds / 1000.0,
            (Dialect::Qwen, Some(milliseconds @ 1000.0..)) => milliseconds / 1000.0,
            (_, Some(seconds)) => seconds,
            (Dialect::Claude, None) if event == Event::UserPromptSubmit => 30.0,
            (Dialect::Claude | Dialect::Codex, None) if event == Event::SessionEnd => 3.0,
            (Dialect::Claude | Dialect::Codex, None) => 600.0,
            (Dialect::Copilot, None) => 30.0,
            (_, None) => 60.0,
        };
        (seconds.ceil() as u64).clamp(1, LONGEST_TIMEOUT)
    }

    /// adlc's matchers are for a whole name, as Copilot's are. Gemini CLI's may match anywhere, and
    /// so may those of the others unless they are a list of plain names.
    fn anchor(&self, pattern: &str) -> String {
        let is_list = pattern
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
        match self.dialect {
            Dialect::Copilot => pattern.into(),
            Dialect::Gemini | Dialect::Qwen => matcher::anywhere(pattern),
            _ if !is_list => matcher::anywhere(pattern),
            _ => {
                let mut names: Vec<&str> = pattern.split(['|', ',']).map(str::trim).collect();
                for (name, canonical) in [("LS", "list"), ("Agent", "task")] {
                    if names.contains(&name) {
                        names.push(canonical);
                    }
                }
                names.join("|")
            }
        }
    }

    /// The fields that go into its own agent's config beside a command line of adlc's.
    fn own_fields(&self) -> Value {
        let mut fields = self.fields.as_object().cloned().unwrap_or_default();
        fields.retain(|key, _| match self.dialect {
            Dialect::Codex => ["timeout", "async", "statusMessage"].contains(&key.as_str()),
            _ => {
                key != "matcher"
                    && !key.contains("adlc")
                    && !command_line::FIELDS.contains(&key.as_str())
            }
        });
        fields.insert("type".into(), self.kind().into());
        fields.into()
    }
}
