//! Subagents' files, and when an agent cannot keep one to its tools.

use indexmap::IndexMap;
use serde::Deserialize;

use super::tools::Kind;
use crate::{Error, File, Place, Result, SubagentRequest, quote};

/// An agent's subagents.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Subagents {
    pub folder: Place,
    #[serde(default)]
    format: SubagentFormat,
    /// What follows the first dot after a subagent's name, if not the format's own.
    extension: Option<String>,
    /// The agent's name for each kind of tool.
    tools: Option<IndexMap<Kind, String>>,
    /// A line of frontmatter for a subagent that has no tool to write with.
    read_only: Option<String>,
    /// adlc 1.0 gave this agent no subagents, so what that release locked still gives it none.
    #[serde(default)]
    after_1_0: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum SubagentFormat {
    /// Markdown, whose frontmatter may have a list of `tools`.
    #[default]
    Markdown,
    /// Markdown with `mode: subagent`, and a `permission` for each tool.
    Permissions,
    /// TOML, with the prompt in `developer_instructions`.
    Toml,
}

impl Subagents {
    pub fn render(&self, request: &SubagentRequest) -> Result<File> {
        let kinds = self.tools.iter().flatten();
        let pairs: Vec<(&str, &str)> = kinds
            .flat_map(|(kind, native)| kind.names().iter().map(|name| (native.as_str(), *name)))
            .collect();
        self.check(request, &pairs)?;
        let extension = self.extension.as_deref().unwrap_or("md");
        Ok(match (self.format, &self.read_only) {
            (SubagentFormat::Toml, _) => toml(request),
            (SubagentFormat::Permissions, _) => {
                request.markdown(extension, &permissions(request.native_tools(&pairs)))
            }
            _ if self.tools.is_some() => request.markdown_with_tools(extension, &pairs),
            (_, Some(line)) if !may_write(request) => {
                request.markdown(extension, &format!("{line}\n"))
            }
            _ => request.markdown(extension, ""),
        })
    }

    /// Declines a subagent that would get more than its list. One that has the shell can do anything already.
    fn check(&self, request: &SubagentRequest, pairs: &[(&str, &str)]) -> Result<()> {
        let is_kept_to_list = match (self.format, &self.tools) {
            _ if request.may_use("bash") => true,
            (SubagentFormat::Permissions, _) => true,
            // Agents take an empty list for no list.
            (_, Some(_)) => request.native_tools(pairs) != Some(Vec::new()),
            (_, None) => self.read_only.is_some() && !may_write(request),
        };
        if request.is_strict && !is_kept_to_list {
            return Err(Error::declined(
                "the agent cannot keep it to its list of tools",
            ));
        }
        if !request.is_strict && self.after_1_0 {
            return Err(Error::declined(
                "its source was locked before the agent had subagents",
            ));
        }
        Ok(())
    }
}

fn may_write(request: &SubagentRequest) -> bool {
    request.may_use("write") || request.may_use("edit")
}

fn permissions(tools: Option<Vec<&str>>) -> String {
    let mut yaml = String::from("mode: subagent\n");
    if let Some(tools) = tools {
        yaml += "permission:\n  \"*\": deny\n";
        yaml.extend(tools.iter().map(|tool| format!("  {tool}: allow\n")));
    }
    yaml
}

fn toml(request: &SubagentRequest) -> File {
    let SubagentRequest { name, marker, .. } = request;
    let (title, description) = (quote::string(name), quote::string(&request.description));
    let prompt = quote::toml_block(&request.prompt);
    File::new(
        format!("{name}.toml"),
        format!(
            "# {marker}\nname = {title}\ndescription = {description}\ndeveloper_instructions = {prompt}\n"
        ),
    )
}
