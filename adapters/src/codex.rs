//! Codex's entries and record of trust.

use adlc_adapter_api::kit::{Agent, Config};
use adlc_adapter_api::{
    Checkup, Event, File, Finding, HookEntry, Sample, Scope, SettingsFile, SkillRequest,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const PROJECT_CONFIG: &str = ".codex/config.toml";
const USER_CONFIG: &str = "config.toml";

pub fn extend(agent: Agent) -> Agent {
    agent
        .map_hooks(|hooks| {
            hooks
                .edited_by(Config::toml().handler(handler))
                .sampler(sample)
        })
        .files_in_skills(hide_user_invoked_skill)
        .diagnosis(diagnose)
}

fn handler(entry: &HookEntry) -> Value {
    // Codex warns at every start of a SessionEnd time-out over 3 seconds.
    let timeout = if entry.event == Event::SessionEnd {
        3
    } else {
        entry.timeout_seconds
    };
    let mut handler = json!({"type": "command", "command": entry.shell, "timeout": timeout});
    if !matches!(entry.event, Event::SessionEnd | Event::Stop) {
        // Lifts the cap of 10 KB, past which Codex cuts out the middle of the context.
        handler["additionalContextLimit"] = 0.into();
    }
    handler
}

/// Codex ignores `disable-model-invocation` and reads this file instead.
fn hide_user_invoked_skill(SkillRequest { skill, marker, .. }: &SkillRequest) -> Vec<File> {
    if !skill.user_invoked {
        return Vec::new();
    }
    let text = format!("# {marker}\npolicy:\n  allow_implicit_invocation: false\n");
    vec![File::new("agents/openai.yaml", text)]
}

fn sample(mut sample: Sample) -> Value {
    if let (Some(patch), Some(tool)) = (sample.patch(), &mut sample.tool) {
        tool.args = json!({"command": patch});
    }
    sample.common_payload()
}

fn diagnose(checkup: &Checkup) -> Vec<Finding> {
    let mut findings = Vec::from_iter(checkup.switched_off("/features/hooks", false));
    let user = checkup
        .file(USER_CONFIG)
        .map_or(&Value::Null, |file| &file.value);
    let mut folders = [&checkup.root].into_iter().chain(&checkup.work_tree);
    let trust = folders.find_map(|folder| user["projects"][folder]["trust_level"].as_str());
    if checkup.scope == Scope::Project && trust != Some("trusted") {
        findings.push(Finding::warning(
            format!("this project is not trusted, so Codex does not read {PROJECT_CONFIG}"),
            "start `codex` in the project and trust it",
        ));
    }

    let Some(config) = checkup.file(if checkup.scope == Scope::Project {
        PROJECT_CONFIG
    } else {
        USER_CONFIG
    }) else {
        return findings;
    };
    let (mut disabled, mut unapproved) = (Vec::new(), Vec::new());
    for entry in &checkup.entries {
        let Some((key, hash)) = identity(config, entry) else {
            continue;
        };
        let state = &user["hooks"]["state"][key];
        if state["enabled"] == false {
            disabled.push(entry.event.as_str());
        } else if state["trusted_hash"] != hash {
            unapproved.push(entry.event.as_str());
        }
    }
    if !disabled.is_empty() {
        findings.push(Finding::error(
            format!("hooks are switched off for {}", disabled.join(", ")),
            "start `codex` and switch the adlc hooks on under `/hooks`",
        ));
    }
    if !unapproved.is_empty() {
        findings.push(Finding::warning(
            format!(
                "hooks are not trusted as they now stand, so `codex exec` skips {}",
                unapproved.join(", ")
            ),
            "start `codex` and approve the adlc hooks",
        ));
    }
    findings
}

/// The key under which Codex files its trust in an entry, which is the entry's position, and the
/// hash that it expects there.
fn identity(config: &SettingsFile, entry: &HookEntry) -> Option<(String, String)> {
    fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    let is_ours = |handler: &Value| {
        handler["command"]
            .as_str()
            .is_some_and(|command| entry.is_run_by(command))
    };
    let mut groups = config.value["hooks"]
        .as_object()?
        .values()
        .flat_map(numbered);
    groups.find_map(|(group_index, group)| {
        let (index, handler) = numbered(&group["hooks"]).find(|(_, handler)| is_ours(handler))?;
        let mut hashed = json!({"async": false});
        for key in [
            "type",
            "command",
            "timeout",
            "async",
            "statusMessage",
            "additionalContextLimit",
        ] {
            if let Some(value) = handler.get(key) {
                hashed[key] = value.clone();
            }
        }
        let mut identity = json!({"event_name": entry.event, "hooks": [hashed]});
        identity.sort_all_objects();
        let hash = hex::encode(Sha256::digest(identity.to_string()));
        Some((
            format!("{}:{}:{group_index}:{index}", config.path, entry.event),
            format!("sha256:{hash}"),
        ))
    })
}
