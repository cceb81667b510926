//! The lifecycle's prompts. They are built into adlc, and installed like any plugin repository.

pub mod tools;

/// Its name in the manifest.
pub const NAME: &str = "lifecycle";
pub const ADDRESS: &str = "builtin:lifecycle";

/// How every lens answers. It ends each of their prompts.
pub const LENS_RULES: &str = include_str!("lens-rules.md");

macro_rules! embedded {
    ($($path:literal $(+ $ending:literal)?,)*) => {
        &[
            (".claude-plugin/plugin.json", r#"{"name": "lifecycle"}"#),
            $(($path, concat!(include_str!($path) $(, include_str!($ending))?)),)*
        ]
    };
}

pub const FILES: &[(&str, &str)] = embedded! {
    "skills/adlc/SKILL.md",
    "commands/adlc-init.md",
    "commands/adlc-ticket.md",
    "commands/adlc-spec.md",
    "commands/adlc-approve-spec.md",
    "commands/adlc-decompose.md",
    "commands/adlc-verify-build.md",
    "commands/adlc-prosecute.md",
    "commands/adlc-distill.md",
    "commands/adlc-maintain.md",
    "agents/prosecutor-correctness.md" + "lens-rules.md",
    "agents/prosecutor-security.md" + "lens-rules.md",
    "agents/prosecutor-contract.md" + "lens-rules.md",
    "agents/prosecutor-diff.md" + "lens-rules.md",
    "agents/prosecutor-tests.md" + "lens-rules.md",
    "agents/prosecutor-verifier.md",
    "agents/prosecutor.md",
};

fn file(path: &str) -> Option<&'static str> {
    FILES
        .iter()
        .find(|(own, _)| *own == path)
        .map(|(_, text)| *text)
}

/// The prompt of one of the subagents above, without its frontmatter.
pub fn subagent(name: &str) -> &'static str {
    let text = file(&format!("agents/{name}.md")).and_then(|text| text.split_once("\n---\n"));
    text.expect("it is built in, with frontmatter").1
}

/// The name and the text of the lifecycle's command that a prompt calls, if it calls one.
pub fn called(prompt: &str) -> Option<(&str, &'static str)> {
    let name = prompt.split_whitespace().next()?.strip_prefix(['/', '$'])?;
    Some((name, file(&format!("commands/{name}.md"))?))
}
