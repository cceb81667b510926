//! `adlc mcp`: serves the lifecycle's two tools over MCP, on standard input and output.

use std::process::{Command, Stdio};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use super::Verdict;
use crate::error::{Error, Result};
use crate::lifecycle::{model, variable};
use crate::platform;
use crate::prompts::tools;
use crate::registry::Registry;
use crate::registry::search::Named;

struct Server {
    registry: Registry,
}

pub fn run(libraries: &Named) -> Result<Verdict> {
    let server = Server { registry: Registry::load(libraries)? };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        server.serve(rmcp::transport::stdio()).await.map_err(Error::new)?.waiting().await.map_err(Error::new)
    });
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    served.map(|_| Verdict::Done)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("adlc", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |tool: adlc_adapter_api::ToolDefinition| {
            Tool::new(tool.name, tool.description, tool.schema.as_object().cloned().unwrap_or_default())
        };
        Ok(ListToolsResult::with_all_items(tools::definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if ![tools::GATE, tools::PROSECUTE].contains(&&*request.name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None));
        }
        let answer = self.call(&request.name, request.arguments.unwrap_or_default().into(), &context).await;
        let (text, could_run) = answer.unwrap_or_else(|error| (error.in_full(), false));
        let content = vec![ContentBlock::text(text)];
        Ok(if could_run { CallToolResult::success(content) } else { CallToolResult::error(content) }.into())
    }
}

impl Server {
    /// A process of its own keeps a gate's output out of the protocol, and can be told to stop.
    async fn call(&self, tool: &str, arguments: Value, context: &RequestContext<RoleServer>) -> Result<(String, bool)> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["tool", tool, &arguments.to_string()]).env_remove(model::BRIDGE_VARIABLE);
        if variable(model::AGENT_VARIABLE).is_none() {
            command.envs(
                context
                    .client_info()
                    .and_then(|client| self.caller(&client.name))
                    .map(|id| (model::AGENT_VARIABLE, id)),
            );
        }
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let process = child.id();
        let Some(output) =
            context.ct.run_until_cancelled(tokio::task::spawn_blocking(|| child.wait_with_output())).await
        else {
            platform::ask_to_stop(process);
            return Err(Error::new("the call was cancelled"));
        };
        let output = output.map_err(Error::new)??;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let code = output.status.code().unwrap_or(1);
        Ok((format!("exit code {code}\n{stdout}{stderr}"), matches!(code, 0 | 2)))
    }

    /// Agents share the file that registers this server, so only a client's name says which one it is.
    fn caller(&self, client: &str) -> Option<&str> {
        let client = client.to_lowercase();
        let is_it = |name: &String| format!("-{client}-").replace([' ', '_'], "-").contains(&format!("-{name}-"));
        self.registry
            .agents
            .iter()
            .find(|agent| agent.aliases.iter().chain([&agent.id]).any(is_it))
            .map(|agent| agent.id.as_str())
    }
}
