//! The rules that every adapter must keep, ours and a vendor's alike.

use adlc_adapter_api::{
    CommandRequest, Event, File, HeadlessRequest, HookCall, HookEntry, Mode, Reply, RuleRequest,
    Scope, Server, ServerEdit, Skill, SubagentRequest, ToolDefinition,
};
use adlc_base::{Error, Marker, Result, err};
use serde_json::{Value, json};

use crate::Agent;
use crate::entry::{self, merge_request};

type Rule = fn(&Agent) -> Result<()>;

const COMMAND_RULES: [(&str, Rule); 2] = [
    (
        "a parser reads back each command and its description",
        commands_read_back,
    ),
    (
        "each skill and prefix gets its own command, the same every time",
        commands_are_distinct,
    ),
];
const HOOK_RULES: [(&str, Rule); 7] = [
    (
        "a parser reads back the hook config, which has every entry",
        config_reads_back,
    ),
    ("merging twice changes nothing", merge_is_idempotent),
    (
        "merging drops the entries that are no longer wanted",
        merge_drops_stale_entries,
    ),
    (
        "teardown deletes a config that held only our entries",
        teardown_deletes,
    ),
    (
        "teardown gives the user's entries back, byte for byte",
        teardown_restores,
    ),
    (
        "an envelope carries the context or the reason, and otherwise lets the agent go on",
        envelopes_carry_replies,
    ),
    (
        "a payload that lacks every field is no error",
        payloads_may_be_bare,
    ),
];

/// Text that breaks out of whatever is quoted carelessly.
const AWKWARD: [&str; 4] = [
    "Plain words",
    "Use when: \"it's\" C:\\tools # not a comment",
    "two\n---\nlines: --> '''\"\"\" {{ x }} {% y %} `${z}`",
    "审查 ✓ \u{1b}[31m\u{2028}",
];

/// Each rule that applies to `agent`, with its result.
pub fn check(agent: &Agent) -> Vec<(&'static str, Result<()>)> {
    let mut rules: Vec<(&str, Rule)> = vec![("its version is semver", version_parses)];
    if agent.commands.is_some() {
        rules.extend(COMMAND_RULES);
    }
    if agent.hooks.is_some() {
        rules.extend(HOOK_RULES);
    }
    if agent.can("skill_files") {
        rules.push((
            "a parser reads back the files added to a skill",
            skill_files_read_back,
        ));
    }
    if agent.subagents.is_some() {
        rules.push((
            "a parser reads back each subagent and its description",
            subagents_read_back,
        ));
    }
    if agent.mcp.is_some() {
        rules.push((
            "adding the MCP server twice and taking it out gives the user's text back",
            server_comes_and_goes,
        ));
    }
    if agent.servers.is_some() {
        rules.push((
            "a team's servers come and go, and no variable is resolved",
            servers_come_and_go,
        ));
    }
    if agent
        .rules
        .as_ref()
        .is_some_and(|rules| rules.folder != Default::default())
    {
        rules.push((
            "each rule's file has its text and its paths",
            rules_read_back,
        ));
    }
    if agent.can("headless") {
        rules.push((
            "a headless run is given the prompt",
            headless_carries_the_prompt,
        ));
    }
    if agent.can("diagnose") {
        rules.push(("a diagnosis with no settings is no error", |agent| {
            agent.diagnose(&Default::default()).map(drop)
        }));
    }
    rules
        .into_iter()
        .map(|(name, rule)| (name, rule(agent)))
        .collect()
}

fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::new(otherwise))
    }
}

fn version_parses(agent: &Agent) -> Result<()> {
    semver::Version::parse(&agent.version).map_err(|error| Error::new(error).within("version"))?;
    Ok(())
}

/// Parses a file by its extension. `None` if it has no format that can be parsed.
fn parse(name: &str, text: &str) -> Result<Option<Value>> {
    let yaml = |text| serde_saphyr::from_str(text).map_err(Error::new);
    let parts = text
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---\n"));
    let parsed = match (name.rsplit('.').next(), parts) {
        (Some("json"), _) => serde_json::from_str(text).map_err(Error::new),
        (Some("toml"), _) => toml_edit::de::from_str(text).map_err(Error::new),
        (_, Some((frontmatter, _))) => yaml(frontmatter),
        (Some("yaml" | "yml"), None) => yaml(text),
        _ => return Ok(None),
    };
    parsed.map(Some).map_err(|error| error.within(name))
}

fn sample_skill(name: &str, text: &str) -> Skill {
    let mut skill = Skill::default();
    skill.name = name.into();
    skill.title = name.into();
    skill.folder = format!(".agents/skills/{name}");
    skill.description = text.into();
    skill.argument_hint = Some(text.into());
    skill.body = format!("{text}\n\n$ARGUMENTS\n\n{text}");
    skill.user_invoked = true;
    skill
}

fn command(agent: &Agent, skill: Skill, mode: Mode, prefix: Option<&str>) -> Result<File> {
    let mut request = CommandRequest::default();
    request.marker = Marker::of("owner/repo", Some(&skill.name)).to_string();
    request.skill = skill;
    request.mode = mode;
    request.prefix = prefix.map(String::from);
    request.source = "owner/repo".into();
    agent.command(&request)
}

fn commands_read_back(agent: &Agent) -> Result<()> {
    for text in AWKWARD {
        for mode in [Mode::Inline, Mode::Wrapper, Mode::Execution] {
            let file = command(agent, sample_skill("sample", text), mode, None)?;
            let holds = match parse(&file.name, &file.text)?
                .as_ref()
                .and_then(|fields| fields.get("description"))
            {
                Some(description) => description == text,
                None => text != AWKWARD[0] || file.text.contains(text),
            };
            require(
                holds,
                format_args!("{} does not give back the description {text:?}", file.name),
            )?;
        }
    }
    Ok(())
}

fn commands_are_distinct(agent: &Agent) -> Result<()> {
    let render =
        |name, prefix| command(agent, sample_skill(name, AWKWARD[0]), Mode::Inline, prefix);
    let first = render("first", None)?;
    let other = render("other", None)?;
    let prefixed = render("first", Some("team"))?;
    require(
        render("first", None)? == first,
        "the same skill gave two different files",
    )?;
    require(
        first.name != other.name,
        format_args!("two skills are both written to {}", first.name),
    )?;
    require(
        prefixed.name.contains("team"),
        format_args!("the prefix `team` is not in {}", prefixed.name),
    )
}

fn skill_files_read_back(agent: &Agent) -> Result<()> {
    for text in AWKWARD {
        let files =
            agent.skill_files(sample_skill("sample", text), Marker::default().to_string())?;
        for file in files.iter() {
            parse(&file.name, &file.text).map(drop)?;
        }
    }
    Ok(())
}

fn subagents_read_back(agent: &Agent) -> Result<()> {
    for (text, tools) in
        AWKWARD
            .into_iter()
            .zip([None, Some(vec![]), Some(vec!["read".to_owned()]), None])
    {
        let mut request = SubagentRequest::default();
        request.name = "sample".into();
        request.description = text.into();
        request.prompt = text.into();
        request.tools = tools;
        request.marker = Marker::default().to_string();
        request.is_strict = true;
        let Ok(file) = agent.subagent(&request)? else {
            continue;
        };
        let holds = match parse(&file.name, &file.text)? {
            Some(fields) => fields["description"] == text,
            None => text != AWKWARD[0] || file.text.contains(text),
        };
        require(
            holds,
            format_args!("{} does not give back the description {text:?}", file.name),
        )?;
    }
    Ok(())
}

fn server_comes_and_goes(agent: &Agent) -> Result<()> {
    let file = agent
        .mcp
        .iter()
        .find_map(|mcp| mcp.file.project.as_deref())
        .unwrap_or_default();
    let edit = |text: &str, is_wanted| {
        Ok::<_, Error>(
            agent
                .register_server(file, text, is_wanted)?
                .text
                .unwrap_or_default(),
        )
    };
    let users = edit("", true)?.replace("adlc", "mine");
    let both = edit(&users, true)?;
    require(
        both.contains("adlc") && edit(&both, true)? == both,
        "the server is missing, or is added twice",
    )?;
    require(
        edit(&both, false)? == users,
        "the text that is left is not the user's",
    )
}

fn headless_carries_the_prompt(agent: &Agent) -> Result<()> {
    let mut request = HeadlessRequest::default();
    request.prompt = AWKWARD[0].into();
    let launch = agent.headless(&request)?;
    let mut texts = launch
        .arguments
        .iter()
        .chain(launch.files.iter().map(|file| &file.text))
        .chain([&launch.stdin]);
    require(
        !launch.program.is_empty() && texts.any(|text| text.contains(AWKWARD[0])),
        "it has no program, or loses the prompt",
    )
}

/// One of an agent's hook configs, with an entry for each of its events.
struct Bench<'a> {
    agent: &'a Agent,
    scope: Scope,
    file: &'a str,
    is_generated: bool,
    entries: Vec<HookEntry>,
}

impl Bench<'_> {
    fn merge(&self, text: &str, entries: &[HookEntry]) -> Result<String> {
        let tool = ToolDefinition::new("sample", AWKWARD[2], json!({"type": "object"}));
        let request = merge_request(self.scope, text, entries, Some(vec![tool]));
        Ok(self.agent.merge_hooks(self.file, &request)?.text)
    }

    fn fresh(&self) -> Result<String> {
        self.merge("", &self.entries)
    }

    fn teardown(&self, text: &str) -> Result<Option<String>> {
        Ok(self.agent.teardown(self.file, self.scope, text)?.text)
    }
}

fn in_each_scope(agent: &Agent, rule: impl Fn(&Bench) -> Result<()>) -> Result<()> {
    let Some(hooks) = &agent.hooks else {
        return Ok(());
    };
    require(
        !hooks.events.is_empty(),
        "the agent has hooks but no events",
    )?;
    for (scope, file) in [
        (Scope::Project, hooks.file.project.as_ref()),
        (Scope::User, hooks.file.user.0.last()),
    ] {
        let Some(file) = file else { continue };
        let entries = hooks
            .events
            .iter()
            .map(|support| entry::build(agent, scope, support.event, 1))
            .collect::<Result<_>>()?;
        rule(&Bench {
            agent,
            scope,
            file,
            is_generated: hooks.generated,
            entries,
        })
        .map_err(|error| error.within(file))?;
    }
    Ok(())
}

fn config_reads_back(agent: &Agent) -> Result<()> {
    in_each_scope(agent, |bench| {
        let text = bench.fresh()?;
        parse(bench.file, &text)?;
        let missing = bench
            .entries
            .iter()
            .find(|entry| !text.contains(entry.event.as_str()));
        missing.map_or(Ok(()), |entry| {
            Err(err!("it has no entry for {}", entry.event))
        })
    })
}

fn merge_is_idempotent(agent: &Agent) -> Result<()> {
    in_each_scope(agent, |bench| {
        let once = bench.fresh()?;
        require(
            bench.merge(&once, &bench.entries)? == once,
            "the second merge changed it",
        )
    })
}

fn merge_drops_stale_entries(agent: &Agent) -> Result<()> {
    in_each_scope(agent, |bench| {
        let first = &bench.entries[..1];
        require(
            bench.merge(&bench.fresh()?, first)? == bench.merge("", first)?,
            "it differs from a config that never had them",
        )
    })
}

fn teardown_deletes(agent: &Agent) -> Result<()> {
    in_each_scope(agent, |bench| {
        require(
            bench.teardown(&bench.fresh()?)?.is_none(),
            "something is left",
        )
    })
}

fn teardown_restores(agent: &Agent) -> Result<()> {
    in_each_scope(agent, |bench| {
        if bench.is_generated {
            return Ok(());
        }
        // Whatever the format, our own entries under another name are what a user's look like.
        let users = bench.fresh()?.replace("adlc", "mine");
        for users in [users.replace('\n', "\r\n"), users] {
            let merged = bench.merge(&users, &bench.entries)?;
            parse(bench.file, &merged)?;
            require(
                merged.matches("mine").count() == users.matches("mine").count(),
                "merging lost one of the user's entries",
            )?;
            require(
                bench.teardown(&merged)? == Some(users),
                "the text that is left is not the user's",
            )?;
        }
        Ok(())
    })
}

fn envelopes_carry_replies(agent: &Agent) -> Result<()> {
    const TEXT: &str = "Sample reply";
    for support in agent.hooks.iter().flat_map(|hooks| &hooks.events) {
        let event = support.event;
        let quiet = agent.envelope(event, Reply::Nothing)?;
        require(
            quiet.status == 0,
            format_args!("with nothing to say on {event}, it exits {}", quiet.status),
        )?;
        if support.context {
            let context =
                agent.envelope(event, Reply::Context(format!("{TEXT} {}", AWKWARD[2])))?;
            require(
                context.status == 0 && context.stdout.contains(TEXT),
                format_args!("the context of {event} is not printed"),
            )?;
            if context.stdout.starts_with('{') {
                parse("the envelope.json", &context.stdout)?;
            }
        }
        if support.blocks {
            let denial = agent.envelope(event, Reply::Deny(TEXT.into()))?;
            require(
                denial.stdout.contains(TEXT) || denial.stderr.contains(TEXT),
                format_args!("a denial of {event} has no reason"),
            )?;
            let as_context = agent.envelope(event, Reply::Context(TEXT.into())).ok();
            require(
                Some(denial) != as_context,
                format_args!("a denial of {event} looks like context"),
            )?;
        }
    }
    Ok(())
}

fn payloads_may_be_bare(agent: &Agent) -> Result<()> {
    let mut events = Event::ALL
        .iter()
        .filter(|event| agent.event(**event).is_some());
    events.try_for_each(|event| {
        agent
            .read_event(&HookCall::new(*event, json!({})))
            .map(drop)
    })
}

fn servers_come_and_go(agent: &Agent) -> Result<()> {
    let mut edit = ServerEdit::default();
    for (index, text) in AWKWARD.iter().chain(&["${PATH}"]).enumerate() {
        let mut server = Server::default();
        server.command = Some("serve".into());
        server.args.push((*text).into());
        if let Ok(entry) = agent.server(&server)? {
            let is_resolved = *text == "${PATH}" && !entry.to_string().contains("PATH");
            require(!is_resolved, "an entry does not name its variable")?;
            edit.changes.insert(format!("s{index}"), Some(entry));
        }
    }
    let added = agent.edit_servers("the list", &edit)?;
    let found = added
        .entries
        .unwrap_or_default()
        .into_iter()
        .map(|(name, entry)| (name, Some(entry)));
    require(
        found.eq(edit.changes.clone()),
        "the list does not have the entries as they were rendered",
    )?;
    edit.text = added.text.unwrap_or_default();
    edit.changes.values_mut().for_each(|entry| *entry = None);
    require(
        agent.edit_servers("the list", &edit)?.text.is_none(),
        "something is left of a list that held only those",
    )
}

fn rules_read_back(agent: &Agent) -> Result<()> {
    let scopes = agent.rules.as_ref().is_some_and(|rules| rules.scopes);
    let mut request = RuleRequest::default();
    request.name = "sample".into();
    request.marker = Marker::of("owner/repo", Some("sample")).to_string();
    request.paths.extend(scopes.then(|| "src/**/*.rs".into()));
    for text in AWKWARD {
        request.text = text.into();
        let file = agent.rule(&request)?;
        let has_all = request
            .paths
            .iter()
            .chain([&request.text])
            .all(|part| file.text.contains(part));
        require(
            has_all,
            format_args!("{} lacks some of the rule {text:?}", file.name),
        )?;
    }
    Ok(())
}
