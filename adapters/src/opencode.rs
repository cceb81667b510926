//! The plugin and reviewer of OpenCode 1 and 2, and the plugin of Kilo Code.

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Error, Headless, HeadlessRequest, Result};
use serde_json::{Map, Value, json};

use crate::plugins;

pub fn extend(agent: Agent) -> Agent {
    extend_kilo(agent).reviewer(&["OPENCODE"], read_only)
}

pub fn extend_kilo(agent: Agent) -> Agent {
    plugins::extend(agent, plugins::OPENCODE)
}

/// Only an agent's own permissions outrank the project's, so one is made up under a name that the
/// project cannot know.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
    let unique: String = request
        .scratch
        .rsplit(['/', '\\'])
        .take(1)
        .flat_map(str::chars)
        .filter(char::is_ascii_alphanumeric)
        .collect();
    let name = format!("adlc-reviewer-{unique}");
    let mut config: Map<String, Value> =
        serde_json::from_str(request.env.get(VARIABLE).map_or("{}", String::as_str))
            .map_err(|error| Error::new(format!("{VARIABLE}: {error}")))?;
    let permission = json!({"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"});
    config.insert(
        "agent".into(),
        json!({&name: {"mode": "all", "description": "Reviews for adlc", "permission": permission}}),
    );
    // Release 2 has no `--pure`, and its background service would not see the variable.
    let is_first = request
        .release
        .as_ref()
        .is_none_or(|release| release.starts_with("1."));
    let apart = if is_first { "--pure" } else { "--standalone" };
    let mut launch = request.piped_to(
        "opencode",
        &[
            "run",
            apart,
            "--title=adlc reviewer",
            &format!("--agent={name}"),
        ],
    );
    launch
        .env
        .insert(VARIABLE.into(), Value::Object(config).to_string());
    Ok(launch)
}
