//! Decides on one canonical tool call. It looks at the disk, and changes nothing.
//!
//! The order is handoff, rails, build gate.

mod adlc_call;
mod class;
mod gate_call;
mod protected;
pub mod rails;
mod targets;

use std::path::{Path, PathBuf};

use adlc_adapter_api::{ToolEffect, ToolCall};
use serde::Deserialize;
use serde_json::{Map, Value};

use self::class::Class;
use self::rails::{Rails, Reach};
use self::targets::Target;
use super::Project;
use super::config::Config;
use super::handoff::Standing;
use super::shell::{self, Analysis, Effect};
use super::ticket::{Active, Ticket};
use crate::error::{Error, Result};

/// All that bears on a decision, besides the call.
pub struct Situation<'a> {
    pub project: &'a Project,
    pub active: &'a Active,
    pub config: &'a Config,
    /// Damage to the guard's own files, which leaves the rail set unresolved.
    pub damage: Option<&'a Error>,
    pub standing: &'a Standing,
    /// The files through which agents call the guard, from the project's root.
    pub hook_files: &'a [String],
    /// The agent has no tool for reading but its shell.
    pub reads_by_shell: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Decision {
    pub denial: Option<String>,
    /// A rail denial that the advisory switch has lifted.
    pub warning: Option<String>,
    /// The denial is the build gate's, which a recorded override lifts.
    pub is_by_build_gate: bool,
}

/// A call, taken apart.
struct Request {
    class: Class,
    /// As the agent calls it.
    tool: String,
    conduct: ToolEffect,
    args: Map<String, Value>,
    /// Where its relative paths start.
    folder: PathBuf,
    targets: Vec<Target>,
    shell: Option<Analysis>,
}

impl Request {
    fn new(call: &ToolCall, class: Class, folder: &Path, project: &Project) -> Self {
        let args = call.canonical_args();
        let is_shell = class == Class::Shell;
        let shell = is_shell.then(|| {
            let folder = folder.join(args.get("workdir").and_then(Value::as_str).unwrap_or_default());
            let analyses = command_lines(&args).into_iter().map(|line| shell::analyse(&line, &folder, project));
            analyses.reduce(Analysis::and).unwrap_or_else(|| Analysis::unknowable("the call has no command".into()))
        });
        let targets = if is_shell { Vec::new() } else { targets::of(&args, class.is_ungated()) };
        Self {
            class,
            tool: call.native.clone(),
            conduct: call.conduct,
            args,
            folder: folder.to_owned(),
            targets,
            shell,
        }
    }

    fn effects(&self) -> &[Effect] {
        self.shell.as_ref().map_or(&[], |analysis| &analysis.effects)
    }

    fn is_reading_by_shell(&self) -> bool {
        let reads = |effect: &Effect| matches!(effect, Effect::Adlc(args) if adlc_call::only_reads(args));
        self.shell.as_ref().is_some_and(|analysis| analysis.is_read_only && analysis.effects.iter().all(reads))
    }
}

/// A `command` that is only a list of `commands` joined stands for those, each in a shell of its own.
fn command_lines(args: &Map<String, Value>) -> Vec<String> {
    let Some(line) = command_line(args) else { return Vec::new() };
    match args.get("commands").map(Vec::<String>::deserialize) {
        Some(Ok(lines)) if lines.join("\n") == line => lines,
        _ => vec![line],
    }
}

fn command_line(args: &Map<String, Value>) -> Option<String> {
    match args.get("command")? {
        Value::Array(words) => shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok(),
        line => line.as_str().map(String::from),
    }
}

/// Whether nothing can ever be held against this call.
pub fn only_reads(call: &ToolCall) -> bool {
    Class::of(call, &[]) == Class::ReadOnly
}

/// The files that an editing tool names. Other tools have none.
pub fn edited_files(call: &ToolCall, folder: &Path) -> Vec<PathBuf> {
    let targets = (Class::of(call, &[]) == Class::Mutating).then(|| targets::of(&call.canonical_args(), false));
    let real = |target: Target| rails::readings(target.spellings(folder).first()?, true).pop();
    targets.into_iter().flatten().filter_map(real).collect()
}

impl Situation<'_> {
    /// `folder` is where the call's relative paths start.
    pub fn decide(&self, call: &ToolCall, folder: &Path) -> Decision {
        let class = Class::of(call, &self.config.ungated_tools);
        if class == Class::ReadOnly || !self.active.location.exists() {
            return Decision::default();
        }
        let request = Request::new(call, class, folder, self.project);
        if self.reads_by_shell && request.is_reading_by_shell() {
            return Decision::default();
        }
        if let Some(denial) = self.standing.denial.clone().or_else(|| protected::check(self.project, &request).err()) {
            return Decision { denial: Some(denial), ..Decision::default() };
        }
        if !self.active.is_enforced {
            return Decision::default();
        }
        let breach = match (&self.active.ticket, self.damage) {
            (Ok(None), _) => None,
            (Err(cause), _) | (_, Some(cause)) => check_unresolved(&request, cause).err(),
            (Ok(Some(ticket)), None) => self.check_rails(&request, ticket).err(),
        };
        if breach.is_some() && !self.config.advisory_hooks {
            return Decision { denial: breach, ..Decision::default() };
        }
        let denial = matches!(class, Class::Mutating | Class::Unknown).then(|| self.build_gate()).flatten();
        let warning = breach.map(|breach| format!("Allowed only because rails are advisory here: {breach}"));
        Decision { is_by_build_gate: denial.is_some(), denial, warning }
    }

    /// Why the active ticket may not be built in this session.
    pub fn build_gate(&self) -> Option<String> {
        let ticket = self.active.ticket().filter(|_| self.active.is_enforced)?;
        let (risk, wear) = (ticket.high_risk()?, self.standing.wear.degradation(self.config.handoff)?);
        Some(format!(
            "The build gate is closed: ticket {} is high risk, as {risk}, and this session is worn, as {wear}. \
             Write down where the work stands, and ask the user to go on in a new session.",
            ticket.id()
        ))
    }

    fn check_rails(&self, request: &Request, ticket: &Ticket) -> Result<(), String> {
        let rails = Rails::new(self.project, ticket, &self.active.location, self.hook_files);
        for target in &request.targets {
            for path in target.spellings(&request.folder) {
                let reach = match request.class {
                    Class::Mutating => Reach::File,
                    Class::Ungated | Class::Gate if target.is_file(&path) => Reach::LikelyFile,
                    _ => Reach::Tree,
                };
                rails.check(&path, reach)?;
            }
        }
        let tool = &request.tool;
        match request.class {
            Class::Shell => request.effects().iter().try_for_each(|effect| check_effect(&rails, effect)),
            Class::Gate => gate_call::check(&request.args, &rails, self.project),
            Class::Mutating if request.targets.is_empty() => {
                Err(rails.unverifiable(&format!("this `{tool}` call names no file"), "Name the file that it changes."))
            }
            Class::Unknown if request.targets.is_empty() => Err(match request.conduct {
                ToolEffect::Worktree => rails
                    .unverifiable(&format!("`{tool}` leads to a worktree, where they are not"), "Stay in this one."),
                ToolEffect::Opaque => rails
                    .unverifiable(&format!("what `{tool}` changes cannot be told from its call"), "Use another tool."),
                _ => rails.unverifiable(
                    &format!("adlc does not know what the tool `{tool}` changes"),
                    "Use another tool. If this one changes no file, the user can list it in ADLC_UNGATED_TOOLS.",
                ),
            }),
            _ => Ok(()),
        }
    }
}

fn check_effect(rails: &Rails, effect: &Effect) -> Result<(), String> {
    match effect {
        Effect::Write(path) => rails.check(path, Reach::File),
        Effect::WriteTree(path) => rails.check(path, if path.is_file() { Reach::File } else { Reach::Tree }),
        Effect::Remove(path) => rails.check(path, Reach::Removal),
        Effect::Passed { program, path } => rails.check(path, Reach::Inside).map_err(|breach| {
            format!("{breach} It was given to `{program}`, which may write it; to read it, use `cat` or `grep`.")
        }),
        Effect::Adlc(args) if adlc_call::changes_the_guard(args) => Err(rails.unverifiable(
            "this `adlc` command would change the tickets or the guard",
            "Only a person may run it, in their own terminal.",
        )),
        Effect::Adlc(_) => Ok(()),
        Effect::Unknowable(reason) => Err(rails.unverifiable(
            &format!("what this command changes cannot be told: {reason}"),
            "Spell out each path that it writes, or use the edit tools.",
        )),
    }
}

fn check_unresolved(request: &Request, cause: &Error) -> Result<(), String> {
    let is_harmless = match request.class {
        Class::Ungated => true,
        Class::Gate => gate_call::needs_no_rails(&request.args),
        _ => false,
    };
    if is_harmless && request.targets.is_empty() { Ok(()) } else { Err(unresolved(cause)) }
}

/// The denial of a guard that is enforcing, and cannot tell what.
pub fn unresolved(cause: &Error) -> String {
    format!(
        "Rails are enforced, but cannot be checked: {}. Only reading works until then. Tell the user.",
        cause.in_full()
    )
}
