//! A component that is not installed, or the part of one that has no effect.

use std::fmt::Display;

use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct LeftOut {
    /// The source's name in the manifest, once it has one.
    pub source: String,
    /// `skill`, `command`, `subagent`, `hook`, `server`, `rule`, or what else a plugin may hold.
    pub kind: &'static str,
    pub name: String,
    /// The agent that does not get it. With none, no agent does.
    pub agent: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub reason: String,
}

impl LeftOut {
    pub fn new(kind: &'static str, name: impl Display, reason: impl Display) -> Self {
        Self {
            kind,
            name: name.to_string(),
            reason: reason.to_string(),
            ..Self::default()
        }
    }

    pub fn of(self, source: &str) -> Self {
        Self {
            source: source.into(),
            ..self
        }
    }

    pub fn on(self, agent: &str) -> Self {
        Self {
            agent: Some(agent.into()),
            ..self
        }
    }

    /// Its name, and where it stands.
    pub fn label(&self) -> String {
        let name = &self.name;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{name} ({file}, line {line})"),
            (Some(file), None) if file != name => format!("{name} ({file})"),
            _ => name.clone(),
        }
    }

    /// Names its file. A reason that opens with a line's number gives that up.
    pub fn in_file(mut self, file: &str) -> Self {
        if let Some((line, rest)) = self
            .reason
            .strip_prefix("line ")
            .and_then(|rest| rest.split_once(": "))
            && let Some(Ok(line)) = line.split(',').next().map(str::parse)
        {
            (self.line, self.reason) = (Some(line), rest.into());
        }
        Self {
            file: Some(file.into()),
            ..self
        }
    }
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.label())?;
        if let Some(agent) = &self.agent {
            write!(f, " on {agent}")?;
        }
        write!(f, ": {}", self.reason)
    }
}
