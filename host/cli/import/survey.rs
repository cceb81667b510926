//! Finds what people have written for one agent, in the places that its adapter names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adlc_adapter_api::{Place, ServerEdit};
use adlc_agents::Agent;
use adlc_base::{Error, Owner, Result, Tree, limits, text};
use adlc_bundle::{Dialect, Kind};
use adlc_install::State;
use adlc_install::legacy::unmanaged;
use adlc_install::slots::entry::HookFile;
use adlc_install::slots::{block, file};
use serde::Serialize;
use serde_json::Value;

pub const HOOKS: &str = "hooks/hooks.json";
pub const SERVERS: &str = ".mcp.json";

/// One thing of the agent's.
#[derive(Serialize)]
pub struct Item {
    pub kind: &'static str,
    /// A hook goes by its event.
    pub name: String,
    /// Where it is in the project, and where it is to be in the source.
    pub from: String,
    pub to: String,
    pub fate: Fate,
    /// The entry of a hook or a server. The others are all that is at `from`.
    #[serde(skip)]
    pub entry: Option<Value>,
}

#[derive(PartialEq, Serialize)]
#[serde(tag = "action", content = "reason", rename_all = "snake_case")]
pub enum Fate {
    Moved,
    /// The other agents get it from the source, and this one keeps its own.
    Copied(String),
    Left(String),
}

pub fn of(state: &State, agent: &Agent) -> Result<Vec<Item>> {
    let mut survey = Survey {
        state,
        agent,
        items: Vec::new(),
    };
    survey.skills();
    survey.prompts(
        Kind::Command,
        agent.commands.as_ref().map(|commands| &commands.folder),
        "commands",
    )?;
    survey.prompts(Kind::Subagent, agent.subagents.as_ref(), "agents")?;
    survey.prompts(
        Kind::Rule,
        agent.rules.as_ref().map(|rules| &rules.folder),
        "rules",
    )?;
    survey.instructions();
    survey.hooks()?;
    survey.servers()?;
    Ok(survey.items)
}

struct Survey<'a> {
    state: &'a State,
    agent: &'a Agent,
    items: Vec<Item>,
}

impl Survey<'_> {
    fn locate(&self, place: &Place) -> Option<PathBuf> {
        let workspace = &self.state.workspace;
        workspace
            .resolve(&workspace.locate(place, self.agent)?)
            .ok()
    }

    fn add(
        &mut self,
        kind: &'static str,
        name: &str,
        from: &Path,
        to: String,
        obstacle: Option<&str>,
        entry: Option<Value>,
    ) {
        let fate = obstacle.map_or(Fate::Moved, |reason| Fate::Left(reason.into()));
        self.items.push(Item {
            kind,
            name: name.into(),
            from: self.state.workspace.show(from),
            to,
            fate,
            entry,
        });
    }

    fn skills(&mut self) {
        for (name, folder) in self
            .locate(&self.agent.skills)
            .iter()
            .flat_map(|folder| unmanaged::skills_in(folder))
        {
            if self.state.lock.source_of(&[Kind::Skill], &name).is_some() {
                continue;
            }
            let tree = Tree::installed(&folder).unwrap_or_default();
            let obstacle =
                if folder.is_symlink() || tree.paths().any(|path| tree.origin(path).is_none()) {
                    Some("it is a link, or has one")
                } else if folder.join(".git").exists() {
                    Some("it is a repository of its own, which `adlc add` takes")
                } else if tree.paths().any(|path| path.ends_with(".env")) {
                    Some("it has a .env, which would be copied for everybody")
                } else {
                    None
                };
            self.add(
                "skill",
                &name,
                &folder,
                format!("skills/{name}"),
                obstacle,
                None,
            );
        }
    }

    fn prompts(&mut self, kind: Kind, place: Option<&Place>, to: &str) -> Result<()> {
        let Some(folder) = place
            .and_then(|place| self.locate(place))
            .filter(|folder| folder.is_dir())
        else {
            return Ok(());
        };
        for inner in Tree::installed(&folder)?.paths() {
            let (path, inner) = (folder.join(inner), text::slashed(inner));
            if file::owner(&path) == Owner::User
                && !adlc_base::files::is_litter(inner.rsplit('/').next().unwrap_or(&inner))
            {
                let obstacle = path.is_symlink().then_some("it is a link");
                self.add(
                    kind.word(),
                    &inner,
                    &path,
                    format!("{to}/{inner}"),
                    obstacle,
                    None,
                );
            }
        }
        Ok(())
    }

    /// Several agents read such a file, and would get a rule that is made of it twice.
    fn instructions(&mut self) {
        let places = self
            .agent
            .rules
            .iter()
            .flat_map(|rules| rules.files.iter().flatten());
        for path in BTreeSet::from_iter(places.filter_map(|place| self.locate(place))) {
            if text::read(&path, &limits::CONFIG_FILE)
                .is_ok_and(|text| text.is_some_and(|text| !block::is_all_ours(&text)))
            {
                let name = self.state.workspace.show(&path);
                let reason =
                    "agents read it by its name; move what all are to get into the source's rules/";
                self.add(
                    "instructions",
                    &name,
                    &path,
                    String::new(),
                    Some(reason),
                    None,
                );
            }
        }
    }

    fn hooks(&mut self) -> Result<()> {
        let (workspace, agent) = (&self.state.workspace, self.agent);
        let mut files = BTreeSet::new();
        for own in agent
            .hook_files(workspace)
            .into_iter()
            .filter(|_| !agent.generates_hook_files() || agent.dialect.is_some())
        {
            // Where adlc's entries have a file to themselves, the user's are in those beside it.
            let is_ours_alone = own
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with("adlc"));
            let beside = own
                .with_file_name("")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            files.extend(beside.filter(|path| is_ours_alone || path.ends_with("hooks.json")));
            files.insert(own);
        }
        for path in files.into_iter().filter(|path| path.is_file()) {
            let text = without_our_hooks(self.state, agent, &path)?;
            let is_json = path.extension().is_some_and(|ending| ending == "json");
            let config: Value = match text.trim() {
                "" => Value::Null,
                _ if is_json => text::parse_jsonc(&text)
                    .map_err(|error| Error::syntax(workspace.show(&path), error))?,
                _ => toml_edit::de::from_str(&text).unwrap_or_default(),
            };
            let obstacle = (!is_json || Dialect::of(agent).is_none())
                .then_some("adlc cannot run hooks of this format on other agents");
            for (event, groups) in config["hooks"]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, groups)| groups.as_array().is_some_and(|groups| !groups.is_empty()))
            {
                self.add(
                    "hook",
                    event,
                    &path,
                    HOOKS.into(),
                    obstacle,
                    Some(groups.clone()),
                );
            }
        }
        Ok(())
    }

    fn servers(&mut self) -> Result<()> {
        let places = self.agent.servers.iter().flat_map(|servers| &servers.files);
        for path in BTreeSet::from_iter(places.filter_map(|place| self.locate(place))) {
            let shown = self.state.workspace.show(&path);
            let mut edit = ServerEdit::default();
            edit.text = text::read(&path, &limits::CONFIG_FILE)
                .map_err(|error| error.within(&shown))?
                .unwrap_or_default();
            let ours = self.state.lock.servers.get(&shown);
            for (name, entry) in self
                .agent
                .edit_servers(&shown, &edit)?
                .entries
                .unwrap_or_default()
            {
                if name != "adlc" && ours.is_none_or(|ours| !ours.entries.contains_key(&name)) {
                    self.add("server", &name, &path, SERVERS.into(), None, Some(entry));
                }
            }
        }
        Ok(())
    }
}

/// The text of a hook file, less adlc's own entries, which the install puts back.
pub fn without_our_hooks(state: &State, agent: &Agent, path: &Path) -> Result<String> {
    if HookFile::all(&state.workspace, agent)
        .iter()
        .any(|own| own == path)
        && let Some(teardown) = HookFile::read(&state.workspace, agent, path.into())?.teardown
    {
        return Ok(teardown.text.unwrap_or_default());
    }
    Ok(fs_err::read_to_string(path)?)
}
