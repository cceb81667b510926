//! Generated plugins, for agents that have no command hooks. A plugin hands each event to `adlc hook`.

use adlc_adapter_api::kit::{Agent, Editor};
use adlc_adapter_api::{
    Envelope, EventSupport, FoundEntry, HookCall, HookEvent, MergeRequest, Merged, Reply, Result,
    Sample, Teardown, TeardownRequest,
};
use serde_json::{Map, json};

pub const OPENCODE: &str = include_str!("opencode.ts");
pub const PI: &str = include_str!("pi.ts");
/// Every plugin opens with this, as it may import nothing.
const BRIDGE: &str = include_str!("bridge.ts");
const SETTINGS_DECLARATION: &str = "declare const SETTINGS: Settings;";

/// Gives the agent hooks that `source` carries out, in the bridge's protocol.
pub fn extend(agent: Agent, source: &'static str) -> Agent {
    agent.map_hooks(|hooks| {
        let hooks = hooks.edited_by(Plugin(source)).notice_key("notice");
        hooks
            .reader(read)
            .sampler(Sample::common_payload)
            .replier(reply)
    })
}

fn reply(_: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Context(text) => Envelope::print(json!({"context": text})),
        Reply::Deny(reason) => Envelope::print(json!({"deny": reason})),
        _ => Envelope::silent(),
    }
}

fn read(call: &HookCall) -> Option<HookEvent> {
    let mut event = call.read_common();
    event.interlude = serde_json::from_value(call.payload["interlude"].clone()).ok();
    Some(event)
}

struct Plugin(&'static str);

impl Editor for Plugin {
    fn merge(&self, request: &MergeRequest, _: &[EventSupport]) -> Result<Merged> {
        let calls: Map<_, _> = request
            .entries
            .iter()
            .map(|entry| (entry.event.to_string(), json!(entry.arguments)))
            .collect();
        let settings = json!({
            "scope": request.scope,
            "calls": calls,
            "installFolders": request.install_folders,
            "missingNotice": request.missing_notice,
            "hasLifecycle": request.has_lifecycle,
            "tools": request.tools,
        });
        let bridge = BRIDGE.replace(
            SETTINGS_DECLARATION,
            &format!("const SETTINGS: Settings = {settings:#};"),
        );
        Ok(Merged::new(format!(
            "// {}\n{bridge}\n{}",
            request.marker, self.0
        )))
    }

    fn teardown(&self, TeardownRequest { text, .. }: &TeardownRequest) -> Result<Teardown> {
        let mut teardown = Teardown::delete();
        teardown.removed = former_entries(text);
        Ok(teardown)
    }

    fn generates_whole_file(&self) -> bool {
        true
    }
}

/// The handlers in the Node tool's plugin, as the command lines that it ran. Each is a call
/// `runEvent("SKILL", "EVENT", TIMEOUT)`, whose first argument may be a `_key` set just before.
fn former_entries(plugin: &str) -> Vec<FoundEntry> {
    let entry = |(offset, call): (usize, &str)| {
        let arguments: Vec<&str> = plugin[offset + call.len()..]
            .split(')')
            .next()?
            .split(',')
            .map(str::trim)
            .collect();
        let [skill, event, timeout, ..] = arguments[..] else {
            return None;
        };
        let skill = if skill == "_key" {
            plugin[..offset].rsplit_once("_key = ")?.1
        } else {
            skill
        };
        let [skill, event] =
            [skill, event].map(|literal| literal.strip_prefix('"')?.split('"').next());
        Some(FoundEntry::new(
            format!(
                "node .agents/dispatcher.mjs {} {} .agents/skills {timeout}",
                event?, skill?
            ),
            None,
        ))
    };
    plugin
        .match_indices("runEvent(")
        .filter_map(entry)
        .collect()
}
