//! An adapter assembled from the kit's parts.

use super::{Commands, Hooks, Servers};
use crate::{
    Adapter, Checkup, CommandRequest, Description, Envelope, EnvelopeRequest, Error, Feature, File, Finding, Headless,
    HeadlessRequest, HookCall, Launcher, LiveRun, MergeRequest, Merged, Note, Occurrence, Place, Registered, Result,
    Sample, ServerRequest, Settings, SkillRequest, SubagentRequest, Syntax, Teardown, TeardownRequest, ToolkitEntry,
    UserPath,
};

/// An [`Adapter`] made of data. Each setter fills the [`Description`] field of its name.
#[must_use]
pub struct Agent {
    description: Description,
    commands: Option<Commands>,
    hooks: Option<Hooks>,
    skill_files: fn(&SkillRequest) -> Vec<File>,
    subagent: Option<fn(&SubagentRequest) -> File>,
    diagnosis: fn(&Checkup) -> Vec<Finding>,
    servers: Option<Servers>,
    headless: Option<fn(&HeadlessRequest) -> Result<Headless>>,
}

impl Agent {
    /// An agent that reads `.agents/skills` and has nothing else yet.
    pub fn new(id: &str, name: &str) -> Self {
        Self {
            description: Description::new(id, name),
            commands: None,
            hooks: None,
            skill_files: |_| Vec::new(),
            subagent: None,
            diagnosis: |_| Vec::new(),
            servers: None,
            headless: None,
        }
    }

    /// Adds another spelling of the id.
    pub fn alias(mut self, alias: &str) -> Self {
        self.description.aliases.push(alias.into());
        self
    }

    /// Sets the adapter's version, usually to `env!("CARGO_PKG_VERSION")`.
    pub fn version(mut self, version: &str) -> Self {
        self.description.version = version.into();
        self
    }

    /// Sets the range of `adlc` releases that the adapter works with. The default is `^1`.
    pub fn host(mut self, range: &str) -> Self {
        self.description.host = range.into();
        self
    }

    /// Adds a release of the agent that adlc's live suite runs. The newest comes last.
    pub fn verified_live(mut self, release: &str) -> Self {
        self.description.verified_live = Some(release.into());
        self.description.runs.push(LiveRun { release: release.into(), ..LiveRun::default() });
        self
    }

    /// Adds to the [gaps](LiveRun::gaps) of the release that was named last.
    pub fn lacking(mut self, feature: Feature, reason: &str) -> Self {
        if let Some(run) = self.description.runs.last_mut() {
            run.gaps.insert(feature, reason.into());
        }
        self
    }

    /// Sets [`Description::successor`].
    pub fn succeeded_by(mut self, id: &str) -> Self {
        self.description.successor = Some(id.into());
        self
    }

    /// Sets [`Description::render`].
    pub fn render(mut self, version: u32) -> Self {
        self.description.render = version;
        self
    }

    /// Adds to [`Description::capabilities`].
    pub fn capability(mut self, name: &str) -> Self {
        self.description.capabilities.push(name.into());
        self
    }

    /// Sets the agent's user folder.
    pub fn home(mut self, home: impl Into<UserPath>) -> Self {
        self.description.home = home.into();
        self
    }

    /// Adds a program whose presence shows that the agent is installed.
    pub fn program(mut self, program: &str) -> Self {
        self.description.programs.push(program.into());
        self
    }

    /// Names the program that starts the agent, and its oldest release that works, if that is known.
    pub fn launcher(mut self, program: &str, oldest: Option<&str>) -> Self {
        self.description.launcher = Some(Launcher { program: program.into(), oldest: oldest.map(String::from) });
        self
    }

    /// Sets where the agent reads skills.
    pub fn skills(mut self, project: &str, user: impl Into<UserPath>) -> Self {
        self.description.skills = Place::new(project, user);
        self
    }

    /// Adds to [`Description::more_skills`].
    pub fn more_skills(mut self, folder: Place) -> Self {
        self.description.more_skills.push(folder);
        self
    }

    /// Adds to [`Description::former_skills`].
    pub fn former_skills(mut self, folder: Place) -> Self {
        self.description.former_skills.push(folder);
        self
    }

    /// Adds another folder in which the agent reads skills.
    pub fn other_skills(mut self, folder: Place) -> Self {
        self.description.other_skills.push(folder);
        self
    }

    /// Sets how a user calls a skill that has no command, such as `/{name}`.
    pub fn skill_call(mut self, call: &str) -> Self {
        self.description.skill_call = Some(call.into());
        self
    }

    /// Adds a step or caveat to show after an install.
    pub fn note(mut self, note: Note) -> Self {
        self.description.notes.push(note);
        self
    }

    /// Gives the agent slash commands.
    pub fn commands(mut self, commands: Commands) -> Self {
        self.commands = Some(commands);
        self
    }

    /// Gives the agent hooks.
    pub fn hooks(mut self, hooks: Hooks) -> Self {
        self.hooks = Some(hooks);
        self
    }

    /// Supplies [`Adapter::skill_files`].
    pub fn files_in_skills(mut self, files: fn(&SkillRequest) -> Vec<File>) -> Self {
        self.description.capabilities.push("skill_files".into());
        self.skill_files = files;
        self
    }

    /// Gives the agent subagents, whose files go in `folder`.
    pub fn subagents(mut self, folder: Place, render: fn(&SubagentRequest) -> File) -> Self {
        self.description.subagents = Some(folder);
        self.description.capabilities.push("render_subagent".into());
        self.subagent = Some(render);
        self
    }

    /// Adds a file for the [diagnosis](Self::diagnosis) to see. It overrides those added before it.
    pub fn settings(mut self, file: Place, syntax: Syntax) -> Self {
        self.description.settings.push(Settings { file, syntax });
        self
    }

    /// Adds to [`Description::toolkit_entries`].
    pub fn toolkit_entry(mut self, path: &str, list: &str, names: &[&str]) -> Self {
        let names = names.iter().map(|name| (*name).to_owned()).collect();
        self.description.toolkit_entries.push(ToolkitEntry { file: Place::project(path), list: list.into(), names });
        self
    }

    /// Supplies [`Adapter::diagnose`].
    pub fn diagnosis(mut self, diagnose: fn(&Checkup) -> Vec<Finding>) -> Self {
        self.description.capabilities.push("diagnose".into());
        self.diagnosis = diagnose;
        self
    }

    /// Lets the agent have the lifecycle's tools over MCP.
    pub fn mcp(mut self, servers: Servers) -> Self {
        self.description.mcp = Some(servers.support.clone());
        self.description.capabilities.push("register_server".into());
        self.servers = Some(servers);
        self
    }

    /// Supplies [`Adapter::headless`]. `signs` are the [variables](Description::signs) of its shell.
    pub fn reviewer(mut self, signs: &[&str], launch: fn(&HeadlessRequest) -> Result<Headless>) -> Self {
        self.description.signs.extend(signs.iter().map(|sign| (*sign).to_owned()));
        self.description.capabilities.push("headless".into());
        self.headless = Some(launch);
        self
    }

    fn hooks_for(&self, operation: &str) -> Result<&Hooks> {
        self.hooks.as_ref().ok_or_else(|| Error::unsupported(operation))
    }
}

impl Adapter for Agent {
    fn describe(&self) -> Description {
        Description {
            commands: self.commands.as_ref().map(Commands::support),
            hooks: self.hooks.as_ref().map(Hooks::support),
            ..self.description.clone()
        }
    }

    fn render_command(&self, request: &CommandRequest) -> Result<File> {
        let commands = self.commands.as_ref().ok_or_else(|| Error::unsupported("render_command"))?;
        Ok(commands.render(request))
    }

    fn merge_hooks(&self, request: &MergeRequest) -> Result<Merged> {
        self.hooks_for("merge_hooks")?.merge(request)
    }

    fn teardown(&self, request: &TeardownRequest) -> Result<Teardown> {
        self.hooks_for("teardown")?.teardown(request)
    }

    fn read_event(&self, call: &HookCall) -> Result<Option<Occurrence>> {
        Ok(self.hooks_for("read_event")?.read(call))
    }

    fn envelope(&self, request: &EnvelopeRequest) -> Result<Envelope> {
        Ok(self.hooks_for("envelope")?.envelope(request))
    }

    fn skill_files(&self, request: &SkillRequest) -> Result<Vec<File>> {
        Ok((self.skill_files)(request))
    }

    fn render_subagent(&self, request: &SubagentRequest) -> Result<File> {
        self.subagent.map(|render| render(request)).ok_or_else(|| Error::unsupported("render_subagent"))
    }

    fn diagnose(&self, checkup: &Checkup) -> Result<Vec<Finding>> {
        Ok((self.diagnosis)(checkup))
    }

    fn register_server(&self, request: &ServerRequest) -> Result<Registered> {
        self.servers.as_ref().ok_or_else(|| Error::unsupported("register_server"))?.register(request)
    }

    fn headless(&self, request: &HeadlessRequest) -> Result<Headless> {
        self.headless.ok_or_else(|| Error::unsupported("headless"))?(request)
    }

    fn sample_call(&self, sample: &Sample) -> Result<HookCall> {
        Ok(self.hooks_for("sample_call")?.sample(sample.clone()))
    }
}
