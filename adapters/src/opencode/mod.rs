//! opencode, as seen on 1.19.5. It has no command hooks, so a generated plugin calls the dispatcher.

use adlc_adapter_api::kit::{Agent, Commands, Editor, Hazard, Hooks};
use adlc_adapter_api::{
    Envelope, Error, Event, EventSupport, File, FoundEntry, Headless, HeadlessRequest, MergeRequest, Merged, Place,
    Reply, Result, Sample, SubagentRequest, Teardown, TeardownRequest,
};
use serde_json::{Map, Value, json};

/// Quoting a mention adds backticks, so the shell syntax is disarmed last.
pub(crate) const HAZARDS: &[Hazard] = &[Hazard::Positional, Hazard::Mention, Hazard::BangBacktick];

const TOOLKIT: &[&str] = &["@adlc/opencode", "plugins/adlc-opencode"];
const PLUGIN: &str = include_str!("plugin.ts");
const SETTINGS_DECLARATION: &str = "declare const SETTINGS: Settings;";

crate::builtin!("opencode", |id| {
    Agent::new(id, "opencode")
        .verified_live("1.19.5")
        .home(["$XDG_CONFIG_HOME/opencode", "~/.config/opencode"])
        .launcher("opencode", Some("1.18.0"))
        .other_skills(Place::new(".opencode/skills", "skills"))
        .other_skills(Place::project(".opencode/skill"))
        .other_skills(Place::new(".claude/skills", "~/.claude/skills"))
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".opencode/commands", "commands"))
                .former_folder(Place::project(".opencode/command"))
                .wrappers()
                .wrapping_user_invoked_skills()
                .hazards(HAZARDS),
        )
        .hooks(
            Hooks::new(Place::new(".opencode/plugin/adlc-agents-events.ts", "plugin/adlc-agents-events.ts"), Plugin)
                .former_file(".opencode/plugin/adlc-skills-events.ts")
                .on(Event::SessionStart.named("chat.message").with_context())
                .on(Event::UserPromptSubmit.named("chat.message").with_context().blocking())
                .on(Event::PreToolUse.named("tool.execute.before").blocking())
                .on(Event::PostToolUse.named("tool.execute.after").with_context())
                .on(Event::SessionEnd.named("dispose"))
                .on(Event::Stop.named("session.idle").blocking())
                .tools(&[("edit", "edit"), ("write", "write"), ("apply_patch", "edit"), ("apply_patch", "write")])
                .steering_tools(&["plan_enter", "plan_exit", "invalid"])
                .notice_key("notice")
                .reader(|call| {
                    let mut occurrence = call.read_common();
                    occurrence.interlude = serde_json::from_value(call.payload["interlude"].clone()).ok();
                    Some(occurrence)
                })
                .sampler(Sample::common_payload)
                .replier(|_, reply| match reply {
                    Reply::Context(text) => Envelope::print(json!({"context": text})),
                    Reply::Deny(reason) => Envelope::print(json!({"deny": reason})),
                    _ => Envelope::silent(),
                }),
        )
        .toolkit_entry("opencode.json", "plugin", TOOLKIT)
        .toolkit_entry("opencode.jsonc", "plugin", TOOLKIT)
        .toolkit_entry(".opencode/opencode.json", "plugin", TOOLKIT)
        .toolkit_entry(".opencode/opencode.jsonc", "plugin", TOOLKIT)
        .reviewer(&["OPENCODE"], read_only)
        .subagents(Place::new(".opencode/agents", "agents"), subagent)
});

/// Only an agent's own permissions outrank the project's, so one is made up under a name that the
/// project cannot know.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
    let unique: String =
        request.scratch.rsplit(['/', '\\']).take(1).flat_map(str::chars).filter(char::is_ascii_alphanumeric).collect();
    let name = format!("adlc-reviewer-{unique}");
    let mut config: Map<String, Value> = serde_json::from_str(request.env.get(VARIABLE).map_or("{}", String::as_str))
        .map_err(|error| Error::new(format!("{VARIABLE}: {error}")))?;
    let permission = json!({"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"});
    config.insert(
        "agent".into(),
        json!({&name: {"mode": "all", "description": "Reviews for adlc", "permission": permission}}),
    );
    let mut launch =
        request.piped_to("opencode", &["run", "--pure", "--title=adlc reviewer", &format!("--agent={name}")]);
    launch.env.insert(VARIABLE.into(), Value::Object(config).to_string());
    Ok(launch)
}

fn subagent(request: &SubagentRequest) -> File {
    // One permission covers every tool that changes a file.
    let same =
        ["read", "grep", "glob", "list", "edit", "bash", "webfetch", "websearch", "skill"].map(|tool| (tool, tool));
    let permission = request.native_tools(&[&same[..], &[("edit", "write")]].concat()).map(|tools| {
        let allowed: String = tools.iter().map(|tool| format!("  {tool}: allow\n")).collect();
        format!("permission:\n  \"*\": deny\n{allowed}")
    });
    request.markdown("md", &format!("mode: subagent\n{}", permission.unwrap_or_default()))
}

struct Plugin;

impl Editor for Plugin {
    fn merge(&self, request: &MergeRequest, _: &[EventSupport]) -> Result<Merged> {
        let calls: Map<_, _> =
            request.entries.iter().map(|entry| (entry.event.to_string(), json!(entry.arguments))).collect();
        let settings = json!({
            "scope": request.scope,
            "calls": calls,
            "installFolders": request.install_folders,
            "missingNotice": request.missing_notice,
        "hasLifecycle": request.has_lifecycle,
        "tools": request.tools,
        });
        let plugin = PLUGIN.replace(SETTINGS_DECLARATION, &format!("const SETTINGS: Settings = {settings:#};"));
        Ok(Merged::new(format!("// {}\n{plugin}", request.marker)))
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
        let arguments: Vec<&str> = plugin[offset + call.len()..].split(')').next()?.split(',').map(str::trim).collect();
        let [skill, event, timeout, ..] = arguments[..] else { return None };
        let skill = if skill == "_key" { plugin[..offset].rsplit_once("_key = ")?.1 } else { skill };
        let [skill, event] = [skill, event].map(|literal| literal.strip_prefix('"')?.split('"').next());
        Some(FoundEntry::new(
            format!("node .agents/dispatcher.mjs {} {} .agents/skills {timeout}", event?, skill?),
            None,
        ))
    };
    plugin.match_indices("runEvent(").filter_map(entry).collect()
}
