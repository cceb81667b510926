//! The data behind a subagent's file.

use serde::{Deserialize, Serialize};

use crate::{File, quote};

/// The input of [`Adapter::render_subagent`](crate::Adapter::render_subagent). All of its text is
/// a stranger's: escape it wherever it goes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SubagentRequest {
    /// Safe in a file name.
    pub name: String,
    /// When to hand work to it.
    pub description: String,
    /// Its instructions.
    pub prompt: String,
    /// The only tools that it may use, by their canonical names. `None` is all of them.
    pub tools: Option<Vec<String>>,
    /// The same as [`CommandRequest::marker`](crate::CommandRequest::marker).
    pub marker: String,
    /// If the agent cannot keep it to its tools, it is to be [declined](crate::Error::declined).
    pub is_strict: bool,
}

impl SubagentRequest {
    /// Whether it may use the tool with this canonical name.
    pub fn may_use(&self, tool: &str) -> bool {
        self.tools
            .as_ref()
            .is_none_or(|tools| tools.iter().any(|own| own == tool))
    }

    /// The agent's names for [`tools`](Self::tools), given pairs of a native and a canonical name.
    /// A tool that the agent lacks is left out.
    pub fn native_tools<'n>(&self, pairs: &[(&'n str, &str)]) -> Option<Vec<&'n str>> {
        let tools = self.tools.as_ref()?;
        let mut natives = Vec::new();
        for (native, canonical) in pairs {
            if tools.iter().any(|tool| tool == canonical) && !natives.contains(native) {
                natives.push(*native);
            }
        }
        Some(natives)
    }

    /// `NAME.EXTENSION`, with `name`, `description` and the lines of `yaml` as its frontmatter.
    pub fn markdown(&self, extension: &str, yaml: &str) -> File {
        let Self {
            name,
            marker,
            prompt,
            ..
        } = self;
        let (title, description) = (quote::string(name), quote::string(&self.description));
        File::new(
            format!("{name}.{extension}"),
            format!(
                "---\nname: {title}\ndescription: {description}\n{yaml}---\n\n<!-- {marker} -->\n\n{prompt}\n"
            ),
        )
    }

    /// Does as [`markdown`](Self::markdown), with a `tools` list of the [native names](Self::native_tools).
    pub fn markdown_with_tools(&self, extension: &str, pairs: &[(&str, &str)]) -> File {
        let tools = self
            .native_tools(pairs)
            .map(|tools| format!("tools: [{}]\n", tools.join(", ")));
        self.markdown(extension, &tools.unwrap_or_default())
    }
}
