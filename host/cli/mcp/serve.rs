//! `adlc mcp`: serves the lifecycle's two tools over MCP, as lines of JSON-RPC on standard input and output.

use std::collections::HashMap;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::process::variable;
use adlc_base::{Result, platform};
use adlc_gates::model;
use adlc_lifecycle::prompts::tools;
use serde_json::{Value, json};

use crate::cli::verdict::Verdict;
use crate::ui;

/// The versions of the protocol in which tools work as they do here, oldest first.
const VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_METHOD: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// The process of each call that still wants its answer, by the request's id.
#[derive(Default)]
struct Calls(Mutex<HashMap<Value, u32>>);

impl Calls {
    fn lock(&self) -> MutexGuard<'_, HashMap<Value, u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn run(libraries: &AdapterArgs) -> Result<Verdict> {
    let registry = Registry::load(libraries)?;
    let calls = &Calls::default();
    let mut caller = None;
    std::thread::scope(|scope| {
        for line in std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .filter(|line| !line.trim().is_empty())
        {
            let Ok(message) = serde_json::from_str::<Value>(&line) else {
                fail(&Value::Null, PARSE_ERROR, "the line is not JSON");
                continue;
            };
            let Some(method) = message["method"].as_str() else {
                continue;
            };
            let (id, params) = (message["id"].clone(), &message["params"]);
            let tool = params["name"].as_str().unwrap_or_default();
            match method {
                "notifications/cancelled" => {
                    if let Some(process) = calls.lock().remove(&params["requestId"]) {
                        platform::ask_to_stop(process);
                    }
                }
                _ if id.is_null() => {}
                "initialize" => {
                    caller = find_caller(
                        &registry,
                        params["clientInfo"]["name"].as_str().unwrap_or_default(),
                    );
                    answer(&id, greeting(&params["protocolVersion"]));
                }
                "ping" => answer(&id, json!({})),
                "tools/list" => answer(&id, listing()),
                "tools/call" if ![tools::GATE, tools::PROSECUTE].contains(&tool) => {
                    fail(&id, INVALID_PARAMS, &format!("there is no tool `{tool}`"));
                }
                "tools/call" => match start(tool, &params["arguments"], caller) {
                    Ok(child) => {
                        calls.lock().insert(id.clone(), child.id());
                        scope.spawn(move || finish(&id, child, calls));
                    }
                    Err(error) => answer(&id, tool_result(&error.in_full(), false)),
                },
                _ => fail(
                    &id,
                    NO_SUCH_METHOD,
                    &format!("there is no method `{method}`"),
                ),
            }
        }
        // The client has gone, and nobody will read what is still being worked out.
        for (_, process) in calls.lock().drain() {
            platform::ask_to_stop(process);
        }
    });
    Ok(Verdict::Done)
}

fn answer(id: &Value, result: Value) {
    ui::answer(
        &format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "result": result})
        ),
        "",
    );
}

fn fail(id: &Value, code: i32, message: &str) {
    ui::answer(
        &format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        ),
        "",
    );
}

fn greeting(asked: &Value) -> Value {
    json!({
        "protocolVersion": VERSIONS.iter().find(|version| asked == *version).or(VERSIONS.last()),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "adlc", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn listing() -> Value {
    let tools = tools::definitions().into_iter();
    let tools = tools.map(|tool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.schema}));
    json!({"tools": tools.collect::<Value>()})
}

fn tool_result(text: &str, could_run: bool) -> Value {
    json!({"content": [{"type": "text", "text": text}], "isError": !could_run})
}

/// Starts a call in a process of its own, which keeps a gate's output out of the protocol and can be stopped.
fn start(tool: &str, arguments: &Value, caller: Option<&str>) -> Result<Child> {
    let arguments = if arguments.is_null() {
        "{}".into()
    } else {
        arguments.to_string()
    };
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["tool", tool, &arguments])
        .env_remove(model::BRIDGE_VARIABLE);
    if let Some(id) = caller
        && variable(model::AGENT_VARIABLE).is_none()
    {
        command.env(model::AGENT_VARIABLE, id);
    }
    Ok(command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?)
}

fn finish(id: &Value, child: Child, calls: &Calls) {
    let result = match child.wait_with_output() {
        Ok(output) => {
            let [stdout, stderr] =
                [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            let code = output.status.code().unwrap_or(1);
            tool_result(
                &format!("exit code {code}\n{stdout}{stderr}"),
                matches!(code, 0 | 2),
            )
        }
        Err(error) => tool_result(&error.to_string(), false),
    };
    if calls.lock().remove(id).is_some() {
        answer(id, result);
    }
}

/// The agent that a client's name stands for. Agents share the file that registers this server.
fn find_caller<'a>(registry: &'a Registry, client: &str) -> Option<&'a str> {
    let client = format!("-{}-", client.to_lowercase().replace([' ', '_'], "-"));
    let is_it = |name: &String| client.contains(&format!("-{name}-"));
    let agent = registry
        .agents
        .iter()
        .find(|agent| agent.aliases.iter().chain([&agent.id]).any(is_it))?;
    Some(&agent.id)
}
