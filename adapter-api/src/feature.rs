//! What an agent can be asked to do, and on which of its releases that was seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One thing that adlc does through an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Feature {
    /// Skills are listed to the model.
    Skills,
    /// A slash command expands.
    Commands,
    /// Subagents are offered to the model.
    Subagents,
    /// Text from the start of a session reaches the model.
    StartContext,
    /// Text that is added to a prompt reaches the model.
    PromptContext,
    /// A prompt can be refused.
    BlockPrompt,
    /// A tool call can be refused.
    Guard,
    /// Text from after a tool call reaches the model.
    AfterCall,
    /// The end of a turn can be refused.
    BlockStop,
    /// A hook runs when the session ends.
    SessionEnd,
    /// The model is offered the lifecycle's tools.
    Tools,
    /// The agent can be started as a read-only reviewer.
    Reviewer,
    /// The model is offered the tools of a team's MCP servers.
    Servers,
    /// A rule that always applies reaches the model.
    Rules,
    /// A rule for some paths reaches the model when it works on one.
    ScopedRules,
    /// A hook can change a tool's input.
    Rewrite,
}

impl Feature {
    /// Every feature of this release.
    pub const ALL: &[Self] = &[
        Self::Skills,
        Self::Commands,
        Self::Subagents,
        Self::StartContext,
        Self::PromptContext,
        Self::BlockPrompt,
        Self::Guard,
        Self::AfterCall,
        Self::BlockStop,
        Self::SessionEnd,
        Self::Tools,
        Self::Reviewer,
        Self::Servers,
        Self::Rules,
        Self::ScopedRules,
        Self::Rewrite,
    ];
}

/// A release of an agent that adlc's live suite runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct LiveRun {
    /// The release, as semver.
    pub release: String,
    /// The features that the adapter has and this release lacks, each with the reason.
    pub gaps: BTreeMap<Feature, String>,
}
