//! The options in `.adlc/config.json`, for all agents. The environment wins over them.

use std::collections::BTreeMap;

use adlc_base::process::variable;
use adlc_base::{Error, Result, Workspace, error, limits, text};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

pub const FILE: &str = ".adlc/config.json";
pub const ADVISORY_VARIABLE: &str = "ADLC_ALLOW_ADVISORY_HOOKS";
pub const UNGATED_VARIABLE: &str = "ADLC_UNGATED_TOOLS";
/// The file of the workflow that runs the commit-time gate.
pub const WORKFLOW: &str = ".github/workflows/adlc-rails-guard.yml";
/// The key which says that the team knows that a ticket's rails hold at commit time only once it is on the base.
pub const ACKNOWLEDGEMENT: &str = "acknowledgedNewRailBypass";
pub const USUAL_DENY_CALLS: u64 = 200;
const KEYS: [&str; 8] = [
    "version",
    "guard",
    "advisoryHooks",
    "ungatedTools",
    "handoff",
    "warnCalls",
    "denyCalls",
    ACKNOWLEDGEMENT,
];
/// Those of [`Settings`](crate::proof::Settings).
const CHECK_KEYS: [&str; 8] = [
    "test",
    "lint",
    "results",
    "require",
    "requireTicket",
    "testSeconds",
    "mutationSeconds",
    "blockSeverity",
];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Config {
    version: u32,
    pub guard: Option<Guard>,
    /// Rail denials become warnings.
    pub advisory_hooks: bool,
    pub ungated_tools: Vec<String>,
    pub handoff: Band,
    pub acknowledged_new_rail_bypass: Option<bool>,
    /// The Node toolkit has options of its own here.
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// How a call is judged. A config that does not say is strict.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    /// What cannot be told beforehand runs, and is undone if it has changed a rail.
    Outcome,
    /// It is denied.
    Strict,
}

/// At how many tool calls a session counts as worn.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Band {
    pub warn_calls: u64,
    /// Only where this is set is a session ever locked out.
    pub deny_calls: Option<u64>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl Default for Band {
    fn default() -> Self {
        Self {
            warn_calls: 150,
            deny_calls: None,
            others: BTreeMap::new(),
        }
    }
}

impl Band {
    pub fn handoff_calls(&self) -> u64 {
        self.deny_calls.unwrap_or(USUAL_DENY_CALLS)
    }
}

/// An empty file says nothing.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    text::parse_jsonc(if json.trim().is_empty() { "{}" } else { json })
}

impl Config {
    pub fn load(project: &Workspace) -> Result<Self> {
        let json = text::read(&project.root.join(FILE), &limits::CONFIG_FILE);
        let config: Self = json
            .and_then(|json| parse(&json.unwrap_or_default()))
            .map_err(|cause| Error::syntax(FILE, cause))?;
        let in_band = config.handoff.others.keys();
        let others = config
            .others
            .keys()
            .filter(|key| !CHECK_KEYS.contains(&key.as_str()));
        for key in others.chain(in_band) {
            if KEYS.contains(&key.as_str()) || CHECK_KEYS.contains(&key.as_str()) {
                log::warn!(
                    "{FILE}: `{key}` is ignored there; only `warnCalls` and `denyCalls` belong in `handoff`"
                );
            } else if let Some(slip) = error::misspelt(key, KEYS.into_iter().chain(CHECK_KEYS)) {
                log::warn!("{FILE}: {slip}");
            }
        }
        if config.version > 1 {
            Err(Error::too_new(FILE, config.version))
        } else {
            Ok(config.overridden())
        }
    }

    pub fn judges_outcome(&self) -> bool {
        self.guard == Some(Guard::Outcome)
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
