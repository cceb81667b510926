//! `adlc list`: the sources and skills that are here, and what they cost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use adlc_adapter_api::Event;
use adlc_agents::AdapterArgs;
use adlc_base::{MANIFEST, Result, SKILLS, Tree, text};
use adlc_bundle::prompt::Reach;
use adlc_bundle::{Dialect, Handler, Kind, Prompt, SkillFile};
use adlc_hooks::Run;
use adlc_hooks::plugin::folders;
use adlc_install::legacy::unmanaged;
use adlc_install::{Locked, Source, State, edits};
use adlc_lifecycle::{Access, Line};
use serde::Serialize;
use serde_json::json;

use super::options::Target;
use super::verdict::Verdict;
use crate::ui::{self, sayln};

/// The usual rule of thumb for English text.
pub const BYTES_PER_TOKEN: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct SourceRow<'a> {
    name: &'a str,
    source: &'a str,
    #[serde(rename = "ref")]
    reference: Option<&'a str>,
    commit: Option<&'a str>,
    agents: Vec<&'a str>,
    state: &'static str,
    tokens: usize,
    skills: Vec<SkillRow<'a>>,
    commands: Vec<&'a String>,
    subagents: Vec<&'a String>,
    hooks: BTreeSet<Event>,
    plugin: Option<&'a str>,
    rules: Vec<RuleRow<'a>>,
    servers: Vec<&'a String>,
    /// The release that its range has come to.
    tag: Option<&'a str>,
    personal: bool,
    link: Option<&'a str>,
}

#[derive(Serialize)]
struct RuleRow<'a> {
    name: &'a str,
    /// Only such a rule counts towards every session.
    always: bool,
    tokens: usize,
}

#[derive(Serialize)]
struct SkillRow<'a> {
    name: String,
    agents: Vec<&'a str>,
    state: &'static str,
    tokens: usize,
}

pub fn access(_: &Line) -> Access {
    Access::Reads
}

pub fn run(Args { target, json }: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = target.open(libraries, None)?;
    let agents = target.named_or_in_use(&state)?;
    let names = super::names::sources(&state);
    let mut sources: Vec<SourceRow> = names
        .into_iter()
        .filter_map(|name| source_row(&state, name))
        .collect();
    sources.retain(|row| row.agents.is_empty() || row.agents.iter().any(|id| agents.contains(*id)));
    let others = unmanaged_rows(&state, &agents);
    let ours: usize = sources.iter().map(|row| row.tokens).sum();
    let tokens = ours + others.iter().map(|row| row.tokens).sum::<usize>();

    let servers: Vec<&String> = state.manifest.mcp.keys().collect();

    if *json {
        ui::json(
            &json!({"sources": sources, "servers": servers, "unmanaged": others, "tokens": tokens}),
        );
    } else if sources.is_empty() && others.is_empty() && servers.is_empty() {
        sayln!(
            "No skills are here. Start with `adlc add SOURCE -a AGENT{}`.",
            state.workspace.flag()
        );
    } else {
        sources.iter().for_each(print_source);
        if !servers.is_empty() {
            sayln!("{MANIFEST}\n  servers: {}\n", text::list(&servers));
        }
        if !others.is_empty() {
            ui::say("Not managed by adlc");
            print_skills(&others);
            ui::say("");
        }
        sayln!(
            "About {tokens} tokens in every session, besides what hook scripts print and the tools of servers."
        );
    }
    Ok(Verdict::Done)
}

fn source_row<'s>(state: &'s State, name: &'s str) -> Option<SourceRow<'s>> {
    let source = state.manifest.sources.get(name);
    let locked = state.lock.source(name);
    let names = |kind| locked.map(|locked| locked.names(kind)).unwrap_or_default();
    let rules = locked
        .map(|locked| rule_rows(state, name, locked))
        .unwrap_or_default();
    let always: usize = rules
        .iter()
        .filter(|rule| rule.always)
        .map(|rule| rule.tokens)
        .sum();
    let mut servers = names(Kind::Server);
    servers
        .retain(|server| source.is_none_or(|source| !source.agents_for_server(server).is_empty()));
    let skills = locked
        .map(|locked| skill_rows(state, source, locked))
        .unwrap_or_default();
    let plugin = locked.and_then(|locked| locked.plugin.as_ref());
    let handlers = locked
        .into_iter()
        .flat_map(|locked| &locked.events)
        .chain(plugin.into_iter().flat_map(|plugin| &plugin.hooks));
    Some(SourceRow {
        name,
        source: locked
            .map(|locked| &locked.source)
            .or(source.map(|source| &source.source))?,
        reference: locked.and_then(|locked| locked.reference.as_deref()),
        commit: locked.and_then(|locked| locked.commit.as_deref()),
        agents: source
            .into_iter()
            .flat_map(|source| &source.agents)
            .map(String::as_str)
            .collect(),
        state: match (source, locked) {
            (Some(source), Some(locked)) if locked.is_of(source) => "installed",
            (Some(_), _) => "not synced",
            (None, _) => "no longer wanted",
        },
        tokens: always + skills.iter().map(|row| row.tokens).sum::<usize>(),
        plugin: locked.and_then(|locked| locked.plugin_name.as_deref()),
        tag: locked.and_then(|locked| locked.tag.as_deref()),
        personal: source.is_some_and(|source| source.is_personal),
        link: source.and_then(|source| source.link.as_deref()),
        rules,
        servers,
        skills,
        commands: names(Kind::Command),
        subagents: names(Kind::Subagent),
        hooks: if source.is_some_and(Source::has_events) {
            handlers.map(|handler| handler.event).collect()
        } else {
            Default::default()
        },
    })
}

fn rule_rows<'s>(state: &State, source: &str, locked: &'s Locked) -> Vec<RuleRow<'s>> {
    let kept = state.workspace.root.join(folders::kept(source));
    let mut rows = Vec::new();
    for (name, path) in locked.plugin.iter().flat_map(|plugin| &plugin.rules) {
        let mut row = RuleRow {
            name,
            always: false,
            tokens: 0,
        };
        if let Ok(mut rule) = Prompt::read(&kept, path, Dialect::default()) {
            rule.take_in_imports(&kept);
            row.always = rule.reach().is_ok_and(|reach| reach == Reach::Always);
            row.tokens = rule.body.len().div_ceil(BYTES_PER_TOKEN);
        }
        rows.push(row);
    }
    rows
}

fn skill_rows<'s>(state: &State, source: Option<&'s Source>, locked: &Locked) -> Vec<SkillRow<'s>> {
    let handlers = if source.is_some_and(Source::has_events) {
        &locked.events[..]
    } else {
        &[]
    };
    let row = |(name, hash): (&String, &String)| {
        let folder = state.workspace.root.join(SKILLS).join(name);
        let differs = |path: &String| {
            let theirs = Tree::installed(&state.workspace.expand(path).unwrap_or_default())
                .and_then(|mut tree| tree.hash());
            path.rsplit('/').next() == Some(name) && theirs.is_ok_and(|theirs| theirs != *hash)
        };
        let state = match Tree::installed(&folder).and_then(|mut tree| tree.hash()) {
            Ok(_) if locked.link.is_some() => "linked",
            Ok(found) if found == *hash && locked.borrowed.iter().any(differs) => "clash",
            Ok(found) if found == *hash => "ok",
            Err(_) if !folder.exists() => "missing",
            _ if edits::is_unedited(state, &folder, hash).unwrap_or(false) => "ok",
            _ => "edited",
        };
        let agents = source
            .map(|source| source.agents_for(name))
            .unwrap_or_default();
        SkillRow {
            name: name.clone(),
            agents,
            state,
            tokens: installed_tokens(name, &folder, handlers),
        }
    };
    // A skill that one of the user's is in the way of is excluded in the lock alone.
    let blocked = locked.selection.exclude.iter().filter_map(|name| {
        let agents = source?.agents_for(name);
        let is_taken = state.workspace.root.join(SKILLS).join(name).exists();
        (is_taken && !agents.is_empty()).then(|| SkillRow {
            name: name.clone(),
            agents,
            state: "clash",
            tokens: 0,
        })
    });
    locked.skills.iter().map(row).chain(blocked).collect()
}

fn unmanaged_rows<'a>(state: &State, agents: &'a BTreeSet<String>) -> Vec<SkillRow<'a>> {
    let workspace = &state.workspace;
    let folder_of = |id: &'a String| {
        let agent = state.registry.get(id)?;
        Some((Some(id.as_str()), workspace.locate(&agent.skills, agent)?))
    };
    let mut rows: BTreeMap<String, SkillRow> = BTreeMap::new();
    for (agent, folder) in agents
        .iter()
        .filter_map(folder_of)
        .chain([(None, workspace.root.join(SKILLS))])
    {
        for (name, path) in unmanaged::skills_in(&folder)
            .into_iter()
            .filter(|(name, _)| state.lock.source_of(&[Kind::Skill], name).is_none())
        {
            let new = |name: &String| SkillRow {
                name: name.clone(),
                agents: Vec::new(),
                state: "unmanaged",
                tokens: installed_tokens(name, &path, &[]),
            };
            rows.entry(name)
                .or_insert_with_key(new)
                .agents
                .extend(agent);
        }
    }
    rows.into_values().collect()
}

fn installed_tokens(name: &str, folder: &Path, handlers: &[Handler]) -> usize {
    SkillFile::read(folder).map_or(0, |file| tokens(name, &file, folder, handlers))
}

/// A skill's line in the model's list, and its text if a hook hands that over unasked.
pub fn tokens(name: &str, file: &SkillFile, folder: &Path, handlers: &[Handler]) -> usize {
    let listed = if file.user_invoked {
        0
    } else {
        name.len() + file.description.len()
    };
    let given =
        handlers
            .iter()
            .filter(|handler| handler.skill == name)
            .map(|handler| match Run::of(handler, file, folder, None).0 {
                Some(Run::Body { text, .. }) => text.len(),
                _ => 0,
            });
    (listed + given.sum::<usize>()).div_ceil(BYTES_PER_TOKEN)
}

fn print_source(row: &SourceRow) {
    let reference = row
        .reference
        .map(|reference| format!("#{reference}"))
        .unwrap_or_default();
    let commit = super::report::at(row.commit);
    let state = if row.state == "installed" {
        String::new()
    } else {
        format!(" ({}; run `adlc sync`)", row.state)
    };
    let plugin = row
        .plugin
        .map(|plugin| format!("the plugin {plugin} of "))
        .unwrap_or_default();
    let tag = row.tag.map(|tag| format!(" ({tag})")).unwrap_or_default();
    let scope = match (row.link, row.personal) {
        (Some(link), _) => format!(", linked to {link}"),
        (None, true) => ", for you alone".into(),
        (None, false) => String::new(),
    };
    sayln!(
        "{}: {plugin}{}{reference}{commit}{tag}{scope}{state}",
        row.name,
        row.source
    );
    print_skills(&row.skills);
    let hooks = text::list(&row.hooks);
    let rule = |rule: &RuleRow| {
        format!(
            "{} (~{} tokens{})",
            rule.name,
            rule.tokens,
            if rule.always { "" } else { ", when it applies" }
        )
    };
    for (label, list) in [
        ("commands", text::list(&row.commands)),
        ("subagents", text::list(&row.subagents)),
        ("hooks", hooks),
        ("rules", text::list(row.rules.iter().map(rule))),
        ("servers", text::list(&row.servers)),
    ] {
        if !list.is_empty() {
            sayln!("  {label}: {list}");
        }
    }
    ui::say("");
}

fn print_skills(skills: &[SkillRow]) {
    let row = |skill: &SkillRow| {
        let (name, tokens) = (format!("  {}", skill.name), format!("~{}", skill.tokens));
        [name, skill.state.into(), tokens, skill.agents.join(", ")]
    };
    if !skills.is_empty() {
        let headings = ["  SKILL", "STATE", "TOKENS", "AGENTS"];
        ui::listing(headings, skills.iter().map(row));
    }
}
