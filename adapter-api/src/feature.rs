//! What an agent can be asked to do, and on which of its releases that was seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Description, Event, EventSupport};

/// One thing that adlc does through an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    ];
}

/// A release of an agent that adlc's live suite runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LiveRun {
    /// The release, as semver.
    pub release: String,
    /// The features that the adapter has and this release lacks, each with the reason.
    pub gaps: BTreeMap<Feature, String>,
}

impl Description {
    /// Whether the adapter has a way to do this. A [`LiveRun`] may still have a gap there.
    pub fn has(&self, feature: Feature) -> bool {
        let carries = |event| self.event(event).is_some_and(EventSupport::reaches_model);
        let blocks = |event| self.event(event).is_some_and(|support| support.blocks);
        let can = |capability: &str| self.capabilities.iter().any(|has| has == capability);
        match feature {
            Feature::Skills => true,
            Feature::Commands => self.commands.is_some() || self.skill_call.is_some(),
            Feature::Subagents => self.subagents.is_some(),
            Feature::StartContext => carries(Event::SessionStart),
            Feature::PromptContext => carries(Event::UserPromptSubmit),
            Feature::BlockPrompt => blocks(Event::UserPromptSubmit),
            Feature::Guard => blocks(Event::PreToolUse),
            Feature::AfterCall => carries(Event::PostToolUse),
            Feature::BlockStop => blocks(Event::Stop),
            Feature::SessionEnd => self.event(Event::SessionEnd).is_some(),
            Feature::Tools => self.mcp.is_some() || can("plugin_tools"),
            Feature::Reviewer => can("headless"),
        }
    }
}
