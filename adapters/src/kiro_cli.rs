//! Kiro CLI, from the docs of its version 3.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hooks, protocol};
use adlc_adapter_api::{Event, Place, Topic};
use serde_json::json;

crate::builtin!("kiro-cli", |id| {
    let config = Config::json().single_list("trigger").named().version("v1").unmarked().handler(
        |entry| json!({"action": {"type": "command", "command": entry.shell}, "timeout": entry.timeout_seconds}),
    );
    Agent::new(id, "Kiro CLI")
        .alias("kiro")
        .launcher("kiro-cli", None)
        .home(["$KIRO_HOME", "~/.kiro"])
        .skills(".kiro/skills", "skills")
        .skill_call("/{name}")
        .commands(Commands::plain(Place::new(".kiro/prompts", "prompts")).call("@{name}"))
        .hooks(
            Hooks::new(Place::new(".kiro/hooks/adlc-agents.json", "hooks/adlc-agents.json"), config)
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse"))
                .on(Event::Stop.named("Stop"))
                .tools(&[("execute_bash", "bash"), ("execute_pwsh", "bash"), ("control_bash_process", "bash")])
                .tools(&[("fs_write", "write"), ("delete_file", "write"), ("smart_relocate", "write")])
                .tools(&[("str_replace", "edit"), ("fs_append", "edit"), ("semantic_rename", "edit")])
                .tools(&[("read_file", "read"), ("grep_search", "grep"), ("file_search", "glob")])
                .tools(&[("list_directory", "list"), ("invoke_sub_agent", "task")])
                .tools(&[("control_pwsh_process", "bash"), ("read_files", "read"), ("web_fetch", "webfetch")])
                .tools(&[("orchestrate_sub_agent", "task"), ("disclose_context", "skill")])
                // The CLI and the editor name a server's tools differently.
                .tools(&[("@adlc/gate", "adlc_gate"), ("@adlc/prosecute", "adlc_prosecute")])
                .tools(&[("mcp_adlc_gate", "adlc_gate"), ("mcp_adlc_prosecute", "adlc_prosecute")])
                .reading_tools(&["get_diagnostics", "get_process_output", "list_processes", "tool_search"])
                .reading_tools(&["introspect", "task_list", "task_get"])
                .steering_tools(&["todo_list", "update_session_information", "report_progress", "task_update"])
                .steering_tools(&["subagent_response", "user_input", "switch_to_execution"])
                .opaque_tools(&["code", "kiro_powers", "createHook"])
                .arguments(&[("targetFile", "filePath"), ("sourcePath", "filePath"), ("text", "content")])
                .arguments(&[("oldStr", "oldString"), ("newStr", "newString")])
                .replier(protocol::plain_text),
        )
        .note(Topic::Hooks.note("These hooks need version 3 of Kiro CLI: version 2 does not read their file."))
});
