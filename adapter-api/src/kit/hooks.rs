//! An agent's hooks: the config that holds them, the events, and the protocol of a call.

use serde_json::Value;

use super::protocol;
use crate::{
    Conduct, Envelope, EnvelopeRequest, EventSupport, HookCall, HookSupport, MergeRequest, Merged, Occurrence, Place,
    Reply, Result, Sample, Teardown, TeardownRequest,
};

/// Puts adlc's entries into one kind of hook file, and takes them out again.
///
/// [`Config`](super::Config) covers JSON and TOML settings. Implement this for anything else.
pub trait Editor: Send + Sync {
    /// As [`Adapter::merge_hooks`](crate::Adapter::merge_hooks). `events` has the native names.
    fn merge(&self, request: &MergeRequest, events: &[EventSupport]) -> Result<Merged>;

    /// As [`Adapter::teardown`](crate::Adapter::teardown).
    fn teardown(&self, request: &TeardownRequest) -> Result<Teardown>;

    /// As [`HookSupport::generated`].
    fn generates_whole_file(&self) -> bool {
        false
    }
}

type Replier = fn(&EventSupport, &Reply) -> Envelope;

/// The hook half of an [`Agent`](super::Agent).
#[must_use]
pub struct Hooks {
    support: HookSupport,
    editor: Box<dyn Editor>,
    tools: Vec<(&'static str, &'static str)>,
    conducts: Vec<(&'static str, Conduct)>,
    arguments: Vec<(&'static str, &'static str)>,
    project_variable: Option<&'static str>,
    reader: fn(&HookCall) -> Option<Occurrence>,
    replier: Replier,
    variants: Vec<(&'static str, Replier)>,
    sampler: fn(Sample) -> Value,
}

impl Hooks {
    /// Hooks kept in `file`, with no events yet. Until told otherwise, payloads are read by
    /// [`HookCall::read_common`] and answered by [`protocol::hook_specific_output`].
    pub fn new(file: Place, editor: impl Editor + 'static) -> Self {
        Self {
            support: HookSupport { file, generated: editor.generates_whole_file(), ..HookSupport::default() },
            editor: Box::new(editor),
            tools: Vec::new(),
            conducts: Vec::new(),
            arguments: Vec::new(),
            project_variable: None,
            reader: |call| Some(call.read_common()),
            replier: protocol::hook_specific_output,
            variants: Vec::new(),
            sampler: |sample| sample.in_snake_case().common_payload(),
        }
    }

    /// Adds an event.
    pub fn on(mut self, event: EventSupport) -> Self {
        self.support.events.push(event);
        self.support.events.sort_by_key(|support| support.event);
        self
    }

    /// Maps native tool names to canonical ones. A tool may stand in several pairs; one that
    /// stands in none is known by its name in lower case. A [`Sample`] calls the first that fits.
    pub fn tools(mut self, pairs: &[(&'static str, &'static str)]) -> Self {
        self.tools.extend(pairs);
        self
    }

    /// Names tools that have no canonical name and [only read](Conduct::Reads).
    pub fn reading_tools(mut self, natives: &[&'static str]) -> Self {
        self.conducts.extend(natives.iter().map(|native| (*native, Conduct::Reads)));
        self
    }

    /// Names tools that have no canonical name and [change no file](Conduct::Steers).
    pub fn steering_tools(mut self, natives: &[&'static str]) -> Self {
        self.conducts.extend(natives.iter().map(|native| (*native, Conduct::Steers)));
        self
    }

    /// Names tools that [work on git worktrees](Conduct::Worktree).
    pub fn worktree_tools(mut self, natives: &[&'static str]) -> Self {
        self.conducts.extend(natives.iter().map(|native| (*native, Conduct::Worktree)));
        self
    }

    /// Names tools whose [effects cannot be told](Conduct::Opaque).
    pub fn opaque_tools(mut self, natives: &[&'static str]) -> Self {
        self.conducts.extend(natives.iter().map(|native| (*native, Conduct::Opaque)));
        self
    }

    /// Sets [`HookSupport::reads_by_shell`].
    pub fn reading_by_shell(mut self) -> Self {
        self.support.reads_by_shell = true;
        self
    }

    /// Sets [`HookSupport::notice_key`].
    pub fn notice_key(mut self, key: &str) -> Self {
        self.support.notice_key = Some(key.into());
        self
    }

    /// Maps native argument names to [canonical](crate::ToolCall::canonical_args) ones, beyond the
    /// common spellings.
    pub fn arguments(mut self, pairs: &[(&'static str, &'static str)]) -> Self {
        self.arguments.extend(pairs);
        self
    }

    /// Names the variable in which the agent passes the project's folder.
    pub fn project_variable(mut self, name: &'static str) -> Self {
        self.project_variable = Some(name);
        self
    }

    /// Replaces how payloads are read. `None` skips the call.
    pub fn reader(mut self, reader: fn(&HookCall) -> Option<Occurrence>) -> Self {
        self.reader = reader;
        self
    }

    /// Replaces how replies are wrapped.
    pub fn replier(mut self, replier: fn(&EventSupport, &Reply) -> Envelope) -> Self {
        self.replier = replier;
        self
    }

    /// Sets how replies are wrapped for calls of this [variant](Occurrence::variant).
    pub fn variant(mut self, name: &'static str, replier: fn(&EventSupport, &Reply) -> Envelope) -> Self {
        self.variants.push((name, replier));
        self
    }

    /// Sets [`HookSupport::in_users_shell`].
    pub fn in_users_shell(mut self) -> Self {
        self.support.in_users_shell = true;
        self
    }

    /// Replaces how a sample's payload is made. Its tool already has the names that
    /// [`tools`](Self::tools) and [`arguments`](Self::arguments) give.
    pub fn sampler(mut self, sampler: fn(Sample) -> Value) -> Self {
        self.sampler = sampler;
        self
    }

    /// Adds a project file in which an earlier tool kept its entries.
    pub fn former_file(mut self, path: &str) -> Self {
        self.support.former_files.push(Place::project(path));
        self
    }

    pub(super) fn support(&self) -> HookSupport {
        self.support.clone()
    }

    pub(super) fn merge(&self, request: &MergeRequest) -> Result<Merged> {
        self.editor.merge(request, &self.support.events)
    }

    pub(super) fn teardown(&self, request: &TeardownRequest) -> Result<Teardown> {
        self.editor.teardown(request)
    }

    pub(super) fn read(&self, call: &HookCall) -> Option<Occurrence> {
        let mut occurrence = (self.reader)(call)?;
        if let Some(folder) = self.project_variable.and_then(|name| call.env.get(name)) {
            occurrence.project_folder = Some(folder.clone());
        }
        if let Some(tool) = &mut occurrence.tool {
            let pairs = self.tools.iter().filter(|(native, _)| *native == tool.native);
            let mapped: Vec<String> = pairs.map(|(_, canonical)| (*canonical).into()).collect();
            if !mapped.is_empty() {
                tool.canonical = mapped;
            }
            if let Some((_, conduct)) = self.conducts.iter().find(|(native, _)| *native == tool.native) {
                tool.conduct = *conduct;
            }
            tool.spellings.extend(self.arguments.iter().map(|(native, own)| ((*native).into(), (*own).into())));
        }
        Some(occurrence)
    }

    pub(super) fn sample(&self, mut sample: Sample) -> HookCall {
        if let Some(tool) = &mut sample.tool
            && let Some((native, _)) = self.tools.iter().find(|(_, canonical)| tool.is(canonical))
        {
            tool.native = (*native).into();
        }
        let env = self.project_variable.map(|name| (name.to_owned(), sample.folder.clone())).into_iter().collect();
        HookCall { event: sample.event, payload: (self.sampler)(sample.spelled(&self.arguments)), env }
    }

    pub(super) fn envelope(&self, EnvelopeRequest { event, reply, variant }: &EnvelopeRequest) -> Envelope {
        let own = self.variants.iter().find(|(name, _)| variant.as_deref() == Some(name));
        let replier = own.map_or(self.replier, |(_, replier)| *replier);
        match (self.support.events.iter().find(|support| support.event == *event), reply) {
            (Some(support), Reply::Context(_)) if support.context => replier(support, reply),
            (Some(support), Reply::Deny(_)) if support.blocks => replier(support, reply),
            (Some(support), _) => replier(support, &Reply::Nothing),
            (None, _) => Envelope::silent(),
        }
    }
}
