//! Asks one of the user's agents, started headless and read-only as its adapter says.

use std::process::Command;
use std::time::Duration;

use adlc_adapter_api::HeadlessRequest;
use adlc_agents::{AdapterArgs, Agent, Registry, release};
use adlc_base::process::{self, End, Job, variable};
use adlc_base::{Error, Result, Workspace, err, files, limits, text};
use adlc_lifecycle::ledger::key;

use super::{BRIDGE_VARIABLE, Question};

pub const AGENT_VARIABLE: &str = "ADLC_AGENT";
/// A switch that is on inside an agent that is being asked. Our hooks and tools do nothing there.
pub const REVIEWER_VARIABLE: &str = "ADLC_REVIEWER";
const CAPABILITY: &str = "headless";

pub struct Headless {
    agent: Agent,
    release: Option<String>,
}

impl Headless {
    pub fn find(named: Option<&str>, libraries: &AdapterArgs) -> Result<Self> {
        let registry = Registry::load(libraries)?;
        let able = || registry.agents.iter().filter(|agent| agent.can(CAPABILITY));
        let way_out = format!(
            "pass `--agent` with one of {}",
            text::list(able().map(|agent| agent.id.as_str()))
        );
        let agent = match named.map(String::from).or(variable(AGENT_VARIABLE)) {
            Some(name) => Some(registry.require(&name)?),
            None => able().find(|agent| agent.signs.iter().any(|sign| variable(sign).is_some())),
        };
        let id = match agent {
            Some(agent) if agent.can(CAPABILITY) => agent.id.clone(),
            Some(agent) => {
                return Err(err!("adlc knows no way to run {} read-only", agent.name).hint(way_out));
            }
            None => {
                return Err(Error::new("there is no model to ask").hint(format!(
                    "{way_out}, or set {AGENT_VARIABLE}; most gates also have `--prompt-only`"
                )));
            }
        };
        let agent = registry
            .agents
            .into_iter()
            .find(|agent| agent.id == id)
            .expect("it came from there");
        let program = if agent.can("headless_by_release") {
            agent.launcher.as_ref()
        } else {
            None
        };
        let release =
            program.and_then(|launcher| release::of(&which::which(&launcher.program).ok()?));
        let this = Self {
            agent,
            release: release.map(|release| release.to_string()),
        };
        this.command("", None, tempfile::tempdir()?.path())?;
        Ok(this)
    }

    pub fn id(&self) -> &str {
        &self.agent.id
    }

    /// The command, and what goes on its standard input.
    fn command(
        &self,
        prompt: &str,
        model: Option<String>,
        scratch: &std::path::Path,
    ) -> Result<(Command, String)> {
        let agent = &self.agent;
        let mut request = HeadlessRequest::default();
        request.prompt = prompt.into();
        request.model = model;
        request.scratch = scratch.display().to_string();
        request.env = process::environment();
        request.release.clone_from(&self.release);
        let launch = agent.headless(&request)?;
        for file in &launch.files {
            files::replace(&scratch.join(&file.name), &file.text)?;
        }
        let missing = |_| {
            err!("`{}` is not on PATH", launch.program)
                .hint(format!("install {}, or name another `--agent`", agent.name))
        };
        let mut command = Command::new(which::which(&launch.program).map_err(missing)?);
        command.args(&launch.arguments);
        // It must not take itself for a child of the agent that called us, nor be able to sign.
        for name in agent
            .signs
            .iter()
            .map(String::as_str)
            .chain([BRIDGE_VARIABLE, key::VARIABLE])
        {
            command.env_remove(name);
        }
        command.envs(&launch.env).env(REVIEWER_VARIABLE, "1");
        Ok((command, launch.stdin))
    }

    /// Asks one question. It gives `None` if no answer came in time.
    pub fn ask(
        &self,
        project: &Workspace,
        question: &Question,
        timeout: Duration,
    ) -> Result<Option<String>> {
        process::unwind_on_interrupt()?;
        let scratch = tempfile::tempdir()?;
        let (mut command, stdin) =
            self.command(&question.text, question.tier.model(), scratch.path())?;
        command.current_dir(&project.root).env("PWD", &project.root);
        let output = Job {
            stdin: stdin.into(),
            ..Job::new(command, timeout, limits::PROMPT.most)
        }
        .run()?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        match output.end {
            End::Exited(status) if status.success() => Ok(Some(stdout.into_owned())),
            End::Exited(status) => {
                let said = text::last_lines(&stderr)
                    .or(text::last_lines(&stdout))
                    .unwrap_or_default();
                Err(err!("{} failed ({status}): {said}", self.agent.name)
                    .hint("check that it runs here, and is logged in"))
            }
            End::TimedOut => Ok(None),
            End::Flooded => Err(limits::PROMPT.exceeded().within("the answer")),
        }
    }
}
