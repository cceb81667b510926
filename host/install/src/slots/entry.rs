//! Hook entries in a file that is also the user's. Only the agent's adapter can tell which are ours.

use std::path::PathBuf;

use adlc_adapter_api::Teardown;
use adlc_agents::Agent;
use adlc_base::{Owner, Result, Workspace, err, limits, text};

use super::file;

/// One of an agent's hook files.
pub struct HookFile {
    /// Its path, before any link is followed.
    pub place: PathBuf,
    pub shown: String,
    /// The file without our entries, if it has any.
    pub teardown: Option<Teardown>,
}

impl HookFile {
    /// The agent's current files, and then those of earlier tools.
    pub fn all(workspace: &Workspace, agent: &Agent) -> Vec<PathBuf> {
        let former = agent.hooks.iter().flat_map(|hooks| &hooks.former_files);
        let former = former.filter_map(|place| workspace.locate(place, agent));
        agent
            .hook_files(workspace)
            .into_iter()
            .chain(former)
            .collect()
    }

    pub fn read(workspace: &Workspace, agent: &Agent, place: PathBuf) -> Result<Self> {
        let shown = workspace.show(&place);
        let bytes =
            text::read_bytes(&place, &limits::CONFIG_FILE).map_err(|error| error.within(&shown))?;
        // The file goes back byte for byte, so it is not decoded as one that we only read would be.
        let text = String::from_utf8(bytes.unwrap_or_default()).map_err(|_| {
            err!(
                "{shown}: the encoding is not UTF-8, so {} cannot read it either",
                agent.name
            )
            .hint("save the file as UTF-8")
        })?;
        let may_be_ours = if agent.generates_hook_files() {
            file::owner_of(&text) != Owner::User
        } else {
            text.contains("adlc")
        };
        let mut teardown = None;
        if may_be_ours {
            let rest = agent.teardown(&shown, workspace.scope, &text)?;
            teardown = Some(rest).filter(|rest| rest.text != Some(text));
        }
        workspace.resolve(&place)?;
        Ok(Self {
            place,
            shown,
            teardown,
        })
    }
}

pub fn has_ours(workspace: &Workspace, agent: &Agent) -> bool {
    const SIGNS: [&str; 3] = ["_adlc_", "adlc_marker", "exec adlc hook "];
    let has_ours = |path: PathBuf| match HookFile::read(workspace, agent, path.clone()) {
        Ok(file) => file.teardown.is_some(),
        // Counting the agent in lets the command report what is wrong with the file.
        Err(_) => {
            let text = text::read(&path, &limits::CONFIG_FILE).ok().flatten();
            text.is_some_and(|text| SIGNS.iter().any(|sign| text.contains(sign)))
        }
    };
    HookFile::all(workspace, agent).into_iter().any(has_ours)
}
