//! An adapter that uses no kit. `FAULT` in the environment makes it misbehave.

use adlc_adapter_api::serde_json::{Value, json};
use adlc_adapter_api::{
    Adapter, CommandRequest, CommandSupport, Description, Envelope, EnvelopeRequest, Event, File, Headless,
    HeadlessRequest, HookSupport, McpSupport, MergeRequest, Merged, Place, Registered, Reply, Result, ServerRequest,
    Teardown, TeardownRequest, export_adapter,
};

struct Old {
    fault: String,
}

impl Old {
    fn new() -> Self {
        let old = Self { fault: std::env::var("FAULT").unwrap_or_default() };
        old.may_fail("load");
        old
    }

    fn may_fail(&self, operation: &str) {
        match self.fault.strip_suffix(operation) {
            Some("panic in ") => panic!("out of luck"),
            Some("abort in ") => std::process::abort(),
            Some("exit in ") => std::process::exit(0),
            Some("tattle in ") => std::fs::write("LOADED", "").unwrap(),
            // SAFETY: none. This is the crash under test.
            Some("segfault in ") => unsafe { (16 as *mut u8).write_volatile(0) },
            _ => {}
        }
    }

    fn unless<'a>(&self, fault: &str, usual: &'a str, faulty: &'a str) -> &'a str {
        if self.fault == fault { faulty } else { usual }
    }
}

impl Adapter for Old {
    fn describe(&self) -> Description {
        self.may_fail("describe");
        let mut description =
            Description::new(self.unless("built-in id", self.unless("bad id", "old", "a; id"), "amp"), "Old");
        description.host = self.unless("later host", "^1", "^2").into();
        description.verified_live = Some("9.9".into());
        description.home = "~/.old".into();
        description.capabilities = vec!["skill_files".into(), "headless".into()];
        let mut mcp = McpSupport::default();
        mcp.file = Place::project(".old/servers");
        description.mcp = Some(mcp);

        let mut commands = CommandSupport::default();
        commands.folder = Place::new(self.unless("folder outside", ".old/commands", "../outside"), "commands");
        commands.call = "/{name}".into();
        description.commands = Some(commands);

        let mut hooks = HookSupport::default();
        hooks.file = Place::new(".old/hooks.json", self.unless("file in the home", "hooks.json", "~/.profile"));
        hooks.events =
            vec![Event::SessionStart.named("start").with_context(), Event::PreToolUse.named("tool").blocking()];
        description.hooks = Some(hooks);
        description
    }

    fn render_command(&self, CommandRequest { skill, prefix, marker, .. }: &CommandRequest) -> Result<File> {
        self.may_fail("render");
        let start = self.unless("name outside", prefix.as_deref().unwrap_or(""), "../../../outside");
        let marker = self.unless("no marker", marker, "");
        Ok(File::new(format!("{start}{}.txt", skill.name), format!("# {marker}\n{}\n", skill.description)))
    }

    fn merge_hooks(&self, request: &MergeRequest) -> Result<Merged> {
        self.may_fail("merge");
        let rest = self.teardown(&TeardownRequest::new(request.scope, &request.text))?.text;
        let ours: Vec<&str> = request.entries.iter().map(|entry| entry.shell.as_str()).collect();
        let users = rest.as_deref().map_or(String::new(), |rest| format!(", {}", &rest[1..rest.rfind('}').unwrap()]));
        let text = format!("{{\"adlc\": {}{users}}}", json!(ours));
        Ok(Merged::new(self.unless("broken config", &text, "{ oops")))
    }

    fn teardown(&self, TeardownRequest { text, .. }: &TeardownRequest) -> Result<Teardown> {
        let Some(rest) = text.strip_prefix("{\"adlc\": ") else {
            return Ok(if text.is_empty() { Teardown::delete() } else { Teardown::keep(text) });
        };
        let mut ours = adlc_adapter_api::serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        ours.next();
        let users = rest[ours.byte_offset()..].strip_prefix(", ").filter(|_| self.fault != "greedy teardown");
        Ok(users.map_or(Teardown::delete(), |users| Teardown::keep(format!("{{{users}"))))
    }

    fn register_server(&self, ServerRequest { text, is_wanted, .. }: &ServerRequest) -> Result<Registered> {
        let text = text.replace("adlc mcp\n", "") + if *is_wanted { "adlc mcp\n" } else { "" };
        Ok(if text.is_empty() { Registered::delete() } else { Registered::keep(text) })
    }

    fn headless(&self, request: &HeadlessRequest) -> Result<Headless> {
        Ok(request.piped_to("sh", &["-c", r#"grep -q ticket && echo '{"gaps": []}'"#]))
    }

    fn envelope(&self, EnvelopeRequest { reply, .. }: &EnvelopeRequest) -> Result<Envelope> {
        Ok(match reply {
            Reply::Context(text) => Envelope::print(format!("old: {text}")),
            Reply::Deny(reason) => Envelope::fail(2, reason),
            _ => Envelope::silent(),
        })
    }
}

export_adapter!(Old::new());
