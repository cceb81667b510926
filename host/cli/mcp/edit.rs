//! `adlc mcp add` and `remove`: change the servers in the manifest, and then in each agent's list.

use std::collections::{BTreeMap, BTreeSet};

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Error, MANIFEST, Result, Workspace, err, error, text};
use adlc_bundle::{Kind, Server};
use adlc_install::kinds::server;
use adlc_install::records::manifest::{McpServer, Transport, include};
use adlc_install::{Goal, State};

use crate::cli::options::{self, Target, Writing};
use crate::cli::verdict::Verdict;
use crate::cli::write;
use crate::ui;

const USAGE: &str =
    "adlc mcp add [OPTIONS] <NAME> <URL>\n       adlc mcp add [OPTIONS] <NAME> -- <COMMAND>...";

#[derive(clap::Args)]
#[command(override_usage = USAGE)]
pub struct Add {
    /// The server's name, and then its URL if it is remote
    #[arg(value_name = "NAME")]
    words: Vec<String>,
    /// The program and its arguments
    #[arg(last = true)]
    command: Vec<String>,
    /// A variable for the program; with no value, each user's own is passed on
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// A header for a remote server, such as 'Authorization: Bearer ${TOKEN}'
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The remote server speaks server-sent events, and not streamable HTTP
    #[arg(long)]
    sse: bool,
    /// The agents that get it, or '*' for all [default: those in use]
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    agents: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
pub struct Remove {
    /// The servers to take out
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    #[command(flatten)]
    writing: Writing,
}

pub fn add(mut args: Add, libraries: &AdapterArgs) -> Result<Verdict> {
    let mut target = Target {
        agents: args.agents.clone(),
        global: args.global,
        commands_dir: None,
    };
    let state = target.open(libraries, Some(&args.writing))?;
    args.words
        .extend(target.take_trailing_names(&state.registry));
    let (name, mut server) = args.server()?;
    let before = state.manifest.mcp.get(&name);
    server.agents = if !target.agents.is_empty() {
        let mut agents: Vec<String> = before
            .iter()
            .flat_map(|before| state.manifest.agents_of(before))
            .cloned()
            .collect();
        for agent in target.named(&state)? {
            include(&mut agents, agent);
        }
        Some(agents)
    } else if let Some(before) = before {
        before.agents.clone()
    } else if state.manifest.usual_agents.is_some()
        || state
            .manifest
            .sources
            .values()
            .any(|source| !source.is_personal)
    {
        None
    } else if state.agents_in_use().is_empty() {
        Some(options::pick_agents(&state, &args.writing)?)
    } else {
        Some(state.agents_in_use().into_iter().collect())
    };
    for (key, value) in server.env.iter().chain(&server.headers) {
        if adlc_bundle::server::is_secret(key, value) {
            ui::warn(format_args!(
                "the value of `{key}` goes into {MANIFEST} and each agent's config; for a secret, write '${{NAME}}' in single quotes"
            ));
        }
    }

    let mut goal = goal_for_servers(&state, &args.writing);
    goal.agents.extend(server.agents.iter().flatten().cloned());
    goal.manifest.mcp.insert(name.clone(), server);
    write::carry_out(&state, &goal, &args.writing, |plan| {
        let verb = if plan.steps().is_empty() {
            "Already added:"
        } else {
            "Added"
        };
        format!("{verb} the server {name}")
    })
}

pub fn remove(args: &Remove, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        !args.writing.dry_run,
    )?;
    let mut goal = goal_for_servers(&state, &args.writing);
    for name in &args.names {
        if goal.manifest.mcp.remove(name).is_some() {
            continue;
        }
        let has_it = |source: &String| {
            state
                .lock
                .source(source)
                .is_some_and(|locked| locked.has(Kind::Server, name))
        };
        let mut sources = goal
            .manifest
            .sources
            .iter_mut()
            .filter(|(source, _)| has_it(source))
            .peekable();
        if sources.peek().is_none() {
            let known = server::wanted(&state.manifest, &state.lock);
            let hint = error::nearest(name, known.keys().map(String::as_str));
            let list = || format!("`adlc mcp list{}` shows them", state.workspace.flag());
            return Err(
                err!("adlc has installed no server named `{name}`").hint(hint.unwrap_or_else(list))
            );
        }
        for (_, source) in sources {
            include(&mut source.exclude_servers, name.clone());
        }
    }
    goal.manifest.tidy();
    write::carry_out(&state, &goal, &args.writing, |_| {
        format!("Removed {}", text::list(&args.names))
    })
}

/// A goal that leaves the sources' files alone.
fn goal_for_servers(state: &State, writing: &Writing) -> Goal {
    let mut goal = Goal::as_recorded(state, BTreeSet::new());
    goal.cover_all(state);
    goal.sources.clear();
    goal.force = writing.force;
    goal
}

impl Add {
    fn server(&self) -> Result<(String, McpServer)> {
        let usage = || {
            Error::new("a server takes a name, and then a URL or a command")
                .hint("run `adlc mcp add NAME URL`, or `adlc mcp add NAME -- COMMAND`")
        };
        let mut server = McpServer {
            transport: self.sse.then_some(Transport::Sse),
            ..McpServer::default()
        };
        let name = match (&self.words[..], &self.command[..]) {
            ([name, url], []) if url.contains("://") || url.starts_with("${") => {
                server.url = Some(url.clone());
                name
            }
            ([name], [program, args @ ..]) | ([name, program, args @ ..], []) => {
                (server.command, server.args) = (Some(program.clone()), args.into());
                name
            }
            _ => return Err(usage()),
        };
        let safe = Server::safe_name(name)?;
        if safe != *name {
            return Err(err!("not every agent takes `{name}` for a server's name")
                .hint(format!("call it `{safe}`")));
        }
        for setting in &self.env {
            let (key, value) = match setting.split_once('=') {
                Some((key, value)) => (key, value.to_owned()),
                None => (setting.as_str(), format!("${{{setting}}}")),
            };
            server.env.insert(key.into(), value);
        }
        server.headers = self.headers()?;
        server
            .server()
            .check()
            .map_err(|error| error.within(format_args!("the server `{name}`")))?;
        Ok((safe, server))
    }

    fn headers(&self) -> Result<BTreeMap<String, String>> {
        let split = |header: &String| {
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| Error::new("a header is written 'NAME: VALUE'"))?;
            Ok((name.trim().into(), value.trim().into()))
        };
        self.header.iter().map(split).collect()
    }
}
