//! The options in `.adlc/config.json`, for all agents. The environment wins over them.

use adlc_base::process::variable;
use adlc_base::{Error, Result, Workspace, limits, text};
use serde::Deserialize;

pub const FILE: &str = ".adlc/config.json";
pub const ADVISORY_VARIABLE: &str = "ADLC_ALLOW_ADVISORY_HOOKS";
pub const UNGATED_VARIABLE: &str = "ADLC_UNGATED_TOOLS";
/// The file of the workflow that runs the commit-time gate.
pub const WORKFLOW: &str = ".github/workflows/adlc-rails-guard.yml";
/// The key which says that the team knows that a ticket's rails hold at commit time only once it is on the base.
pub const ACKNOWLEDGEMENT: &str = "acknowledgedNewRailBypass";
pub const USUAL_DENY_CALLS: u64 = 200;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Config {
    version: u32,
    /// Rail denials become warnings.
    pub advisory_hooks: bool,
    pub ungated_tools: Vec<String>,
    pub handoff: Band,
    pub acknowledged_new_rail_bypass: Option<bool>,
}

/// At how many tool calls a session counts as worn.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Band {
    pub warn_calls: u64,
    /// Only where this is set is a session ever locked out.
    pub deny_calls: Option<u64>,
}

impl Default for Band {
    fn default() -> Self {
        Self {
            warn_calls: 150,
            deny_calls: None,
        }
    }
}

impl Band {
    pub fn handoff_calls(self) -> u64 {
        self.deny_calls.unwrap_or(USUAL_DENY_CALLS)
    }
}

impl Config {
    pub fn load(project: &Workspace) -> Result<Self> {
        let json = text::read(&project.root.join(FILE), &limits::CONFIG_FILE);
        let stored: Result<Option<Self>> =
            json.and_then(|json| json.map(|json| text::parse_jsonc(&json)).transpose());
        let config = stored
            .map_err(|cause| Error::syntax(FILE, cause))?
            .unwrap_or_default();
        if config.version > 1 {
            Err(Error::too_new(FILE, config.version))
        } else {
            Ok(config.overridden())
        }
    }

    /// With what the environment says in place of what is stored.
    pub fn overridden(mut self) -> Self {
        self.advisory_hooks =
            variable(ADVISORY_VARIABLE).map_or(self.advisory_hooks, |value| value == "1");
        if let Some(list) = variable(UNGATED_VARIABLE) {
            self.ungated_tools = list.split(',').map(String::from).collect();
        }
        for tool in self.ungated_tools.iter_mut() {
            *tool = tool.trim().to_lowercase();
        }
        self.ungated_tools.retain(|tool| !tool.is_empty());
        self
    }
}
