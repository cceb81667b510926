//! The prompts, switches and trust of Gemini CLI, and of the agents that are built on it.

use std::path::Path;

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{
    Checkup, Event, File, Finding, Headless, HeadlessRequest, HookCall, HookEvent, Result, Scope,
};
use serde_json::Value;

const TRUSTED_FOLDERS: &str = "trustedFolders.json";

pub fn extend(agent: Agent) -> Agent {
    extend_tabnine(agent)
        .reviewer(&["GEMINI_CLI"], read_only)
        .diagnosis(|checkup| switches(checkup).chain(distrust(checkup)).collect())
}

pub fn extend_tabnine(agent: Agent) -> Agent {
    agent
        .map_hooks(|hooks| hooks.reader(read))
        .diagnosis(|checkup| switches(checkup).collect())
}

/// Plan mode would not do: headless, the model can leave it and write.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    const POLICY: &str = r#"[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 950
"#;
    let mut launch = request.piped_to(
        "gemini",
        &[&format!("--policy={}/read-only.toml", request.scratch)],
    );
    launch.files.push(File::new("read-only.toml", POLICY));
    Ok(without_mentions(launch))
}

/// Any `@` in a prompt would attach a file, and shift the spaces around it. The backslash that stops this stays.
pub(crate) fn without_mentions(mut launch: Headless) -> Headless {
    if launch.stdin.contains('@') {
        launch.stdin = launch.stdin.replace('@', r"\@")
            + "\n\nA backslash has been put before each at-sign above. Read the text without it.";
    }
    launch
}

fn read(call: &HookCall) -> Option<HookEvent> {
    let mut event = call.read_common();
    // Headless, the session's context is glued to the front of the first prompt.
    if let Some(prompt) = &mut event.prompt
        && prompt.starts_with("<hook_context>")
        && let Some((_, typed)) = prompt.split_once("</hook_context>")
    {
        *prompt = typed.trim_start().to_owned();
    }
    // Quitting the terminal interface ends the session three times.
    event.may_repeat = call.event == Event::SessionEnd;
    Some(event)
}

fn switches(checkup: &Checkup) -> impl Iterator<Item = Finding> {
    // A hook with no name is listed by its command, and the lists of all scopes add up.
    let one_by_one = checkup.files.iter().filter_map(|file| {
        let mut listed = file.value["hooksConfig"]["disabled"].as_array()?.iter();
        let entry = listed
            .find_map(|command| checkup.entries.iter().find(|entry| *command == entry.shell))?;
        Some(Finding::error(
            format!(
                "hooks are switched off for {} by `hooksConfig.disabled` in {}",
                entry.event, file.shown
            ),
            "take adlc's command lines out of that list",
        ))
    });
    checkup
        .switched_off("/hooksConfig/enabled", false)
        .into_iter()
        .chain(one_by_one)
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let is_trusted = match checkup
        .env
        .get("GEMINI_CLI_TRUST_WORKSPACE")
        .map(String::as_str)
    {
        Some("true") => true,
        Some("false") => false,
        _ => asks_for_trust(checkup) == Some(false) || trust_rule(checkup) == Some(true),
    };
    if checkup.scope == Scope::User || is_trusted {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, so Gemini CLI loads none of its hooks and skills",
        "start `gemini` in the project's root and trust the folder",
    ))
}

/// Whether the agent asks to trust a folder, which only the user's own settings decide.
pub(crate) fn asks_for_trust(checkup: &Checkup) -> Option<bool> {
    checkup
        .value("settings.json", "/security/folderTrust/enabled")
        .and_then(Value::as_bool)
}

/// Whether the longest rule that covers the project trusts it.
pub(crate) fn trust_rule(checkup: &Checkup) -> Option<bool> {
    let covers = |(path, level): &(&String, &Value)| {
        let folder = Path::new(path)
            .ancestors()
            .nth(usize::from(*level == "TRUST_PARENT"));
        folder.is_some_and(|folder| Path::new(&checkup.root).starts_with(folder))
    };
    let rules = checkup.file(TRUSTED_FOLDERS)?.value.as_object()?;
    rules
        .iter()
        .filter(covers)
        .max_by_key(|(path, _)| path.len())
        .map(|(_, level)| level != "DO_NOT_TRUST")
}
