//! Where the fields of an agent's hook payload are, as JSON pointers.

use serde::Deserialize;
use serde_json::Value;

use crate::{Event, HookCall, HookEvent, ToolCall};

/// A JSON pointer, such as `/call/name`. An empty one says that the agent sends no such field.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(super) struct Pointer(String);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(pointer: String) -> Result<Self, String> {
        if pointer.is_empty() || pointer.starts_with('/') {
            return Ok(Self(pointer));
        }
        Err(format!(
            "a JSON pointer starts with a slash, as in `/{pointer}`"
        ))
    }
}

impl Pointer {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `json` has a value here, and if `wanted` is given, that one.
    pub fn finds(&self, json: &Value, wanted: Option<&Value>) -> bool {
        json.pointer(&self.0)
            .is_some_and(|found| wanted.is_none_or(|wanted| wanted == found))
    }

    /// Sets the value here, making the objects and one-item lists on the way.
    fn put(&self, mut json: &mut Value, value: Value) {
        for key in self.0.split('/').skip(1) {
            if key == "0" && json.get(0).is_none() {
                *json = Value::from([Value::Null]);
            } else if key != "0" && !json.is_object() {
                *json = Value::Null;
            }
            json = if key == "0" {
                &mut json[0]
            } else {
                &mut json[key]
            };
        }
        *json = value;
    }
}

/// How to read a payload. A field that is not named here, or not found, has Claude Code's name.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct Payload {
    session: Option<Pointer>,
    /// The project's folder.
    project: Option<Pointer>,
    /// Where a tool's relative paths start.
    cwd: Option<Pointer>,
    /// What the user typed: text, or a list of parts that have `text`.
    prompt: Option<Pointer>,
    /// The tool's name.
    tool: Option<Pointer>,
    args: Option<Pointer>,
    result: Option<Pointer>,
    /// The result is JSON inside a string.
    result_is_json: bool,
    /// True or above zero where the turn has gone on because a hook refused its end.
    continued: Option<Pointer>,
    /// The one tool through which the agent calls those of MCP servers.
    mcp_call: Option<McpCall>,
    /// The calls to ignore, such as a repeat, or another agent's that has loaded these hooks.
    skip: Vec<Condition>,
}

/// The tool's name, and where its arguments have the call that is inside.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct McpCall {
    name: String,
    server: Pointer,
    tool: Pointer,
    args: Pointer,
}

/// A test of a call. It holds if all that is given does.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Condition {
    /// The call is for one of these.
    events: Vec<Event>,
    /// The payload has a value here.
    at: Option<Pointer>,
    /// That value is this.
    is: Option<Value>,
    /// This environment variable is set.
    variable: Option<String>,
}

impl Condition {
    fn holds(&self, call: &HookCall) -> bool {
        (self.events.is_empty() || self.events.contains(&call.event))
            && self
                .at
                .iter()
                .all(|at| at.finds(&call.payload, self.is.as_ref()))
            && self.variable.iter().all(|name| call.env.contains_key(name))
    }
}

impl Payload {
    /// Corrects `event`, which was read by the common names. `None` skips the call.
    pub fn read(&self, call: &HookCall, mut event: HookEvent) -> Option<HookEvent> {
        if self.skip.iter().any(|condition| condition.holds(call)) {
            return None;
        }
        let find = |pointer: &Option<Pointer>| call.payload.pointer(&pointer.as_ref()?.0);
        for (pointer, field) in [
            (&self.session, &mut event.session),
            (&self.project, &mut event.project_folder),
            (&self.cwd, &mut event.cwd),
            (&self.prompt, &mut event.prompt),
        ] {
            if let Some(value) = find(pointer) {
                *field = text(value);
            }
        }
        if let Some(flag) = find(&self.continued) {
            event.is_continued = *flag == true || flag.as_u64() > Some(0);
        }
        if let Some(Value::String(name)) = find(&self.tool) {
            let args = event.tool.take().map(|common| common.args);
            let args = args.or(call.payload.get("tool_input").cloned());
            event.tool = Some(ToolCall::new(name, args.unwrap_or_default()));
        }
        if let Some(tool) = &mut event.tool {
            if let Some(args) = find(&self.args) {
                tool.args = args.clone();
            }
            tool.result = find(&self.result).cloned().or(tool.result.take());
            if let (true, Some(Value::String(json))) = (self.result_is_json, &tool.result) {
                tool.result = serde_json::from_str(json).ok().or(tool.result.take());
            }
            if let Some(inner) = self
                .mcp_call
                .as_ref()
                .and_then(|wrapper| wrapper.inner(tool))
            {
                *tool = inner;
            }
        }
        Some(event)
    }

    /// Moves the fields of a sample from their common names to where the agent has them.
    pub fn write(&self, payload: &mut Value, project: &str) {
        for (pointer, key) in [
            (&self.session, "session_id"),
            (&self.cwd, "cwd"),
            (&self.prompt, "prompt"),
            (&self.tool, "tool_name"),
            (&self.args, "tool_input"),
            (&self.result, "tool_response"),
        ] {
            if let Some(pointer) = pointer.as_ref().filter(|pointer| !pointer.0.is_empty())
                && let Some(value) = payload
                    .as_object_mut()
                    .and_then(|fields| fields.shift_remove(key))
            {
                pointer.put(payload, value);
            }
        }
        if let Some(pointer) = self
            .project
            .as_ref()
            .filter(|pointer| !pointer.0.is_empty())
        {
            pointer.put(payload, project.into());
        }
    }
}

impl McpCall {
    fn inner(&self, call: &ToolCall) -> Option<ToolCall> {
        if call.native != self.name {
            return None;
        }
        let find = |pointer: &Pointer| call.args.pointer(&pointer.0);
        let (server, tool) = (find(&self.server)?.as_str()?, find(&self.tool)?.as_str()?);
        let args = find(&self.args).cloned().unwrap_or_default();
        let mut inner = ToolCall::new(&format!("mcp__{server}__{tool}"), args);
        inner.result.clone_from(&call.result);
        Some(inner)
    }
}

fn text(value: &Value) -> Option<String> {
    let Value::Array(parts) = value else {
        return value.as_str().map(String::from);
    };
    let texts: Vec<&str> = parts
        .iter()
        .filter_map(|part| part["text"].as_str())
        .collect();
    Some(texts.join("\n"))
}
