//! Cline's two protocols: that of its editor extension, and that of its CLI and SDK.

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{
    Envelope, Event, EventSupport, HookCall, HookEvent, Reply, Sample, ToolCall, quote,
};
use serde_json::{Value, json};

const SDK: &str = "sdk";

pub fn extend(agent: Agent) -> Agent {
    agent.map_hooks(|hooks| {
        hooks
            .reader(read)
            .sampler(sample)
            .variant(SDK, reply_to_sdk)
    })
}

/// There `cancel` ends the whole run, and nobody sees why. A call with no input fails by itself.
fn reply_to_sdk(_: &EventSupport, reply: &Reply) -> Envelope {
    Envelope::print(match reply {
        Reply::Context(text) => json!({"cancel": false, "contextModification": text}),
        Reply::Deny(text) => {
            json!({"cancel": false, "overrideInput": null, "contextModification": text})
        }
        _ => json!({"cancel": false}),
    })
}

fn read(call: &HookCall) -> Option<HookEvent> {
    let payload = &call.payload;
    // A subagent's task is not the user's prompt, and its end is not the turn's.
    if !call.event.has_tool() && payload["parent_agent_id"].is_string() {
        return None;
    }
    // A call that was refused is reported as having run.
    if payload.pointer("/tool_result/input") == Some(&Value::Null) {
        return None;
    }
    let mut event = HookEvent::default();
    event.is_unheard = matches!(call.text("hookName"), Some("agent_start" | "prompt_submit"));

    // The older fields turn every argument into text.
    let typed = payload.get("tool_call").or(payload.get("tool_result"));
    event.variant = typed.map(|_| SDK.into());
    let used = &payload[if call.event == Event::PreToolUse {
        "preToolUse"
    } else {
        "postToolUse"
    }];
    event.tool = used["toolName"].as_str().map(|name| {
        let args = typed.map_or(&used["parameters"], |typed| &typed["input"]);
        let mut tool = ToolCall::new(
            name,
            if name == "run_commands" {
                shell_args(args)
            } else {
                args.clone()
            },
        );
        tool.result = used.get("result").cloned();
        tool
    });
    Some(event)
}

/// `run_commands` takes one command or a list, with or without `commands` around it, and runs each in
/// a shell of its own. A command is a line, or a program and its arguments.
fn shell_args(input: &Value) -> Value {
    let commands = input.get("commands").unwrap_or(input);
    let commands = commands
        .as_array()
        .map_or(std::slice::from_ref(commands), Vec::as_slice);
    let line = |command: &Value| {
        let mut line = command
            .as_str()
            .or(command["command"].as_str())
            .or(command["cmd"].as_str())?
            .to_owned();
        for word in command["args"].as_array().into_iter().flatten() {
            line = format!("{line} {}", quote::shell(word.as_str()?));
        }
        Some(line)
    };
    match commands.iter().map(line).collect::<Option<Vec<String>>>() {
        Some(lines) => json!({"command": lines.join("\n"), "commands": lines}),
        None => input.clone(),
    }
}

fn sample(sample: Sample) -> Value {
    let Sample { event, tool, .. } =
        sample.spelled(&[("path", "filePath"), ("new_text", "content")]);
    let mut payload = json!({"taskId": Sample::SESSION});
    if let Some(tool) = tool {
        let (typed, older) = match event {
            Event::PreToolUse => ("tool_call", "preToolUse"),
            _ => ("tool_result", "postToolUse"),
        };
        payload[typed] = json!({"name": tool.native, "input": tool.args});
        payload[older] = json!({"toolName": tool.native});
    }
    payload
}
