//! `adlc new`: a skill that passes `adlc lint` as it stands.

use std::io::{ErrorKind, Write};
use std::path::Path;

use adlc_adapter_api::quote;
use adlc_base::{Error, Result, SKILL_FILE, err, text};
use adlc_lifecycle::{Access, Line};
use adlc_lint::{self, spec};

use super::verdict::Verdict;
use crate::ui::sayln;

const BODY: &str = "\
Say what the agent should achieve, and what it needs to know that it would not guess.

## Steps

1. Give each step as an instruction.
2. End with how to check the result.
";

#[derive(clap::Args)]
pub struct Args {
    /// The skill's name: lower-case letters, digits and hyphens
    name: String,
    /// What the skill does and when to use it; agents choose a skill by this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "Say what this skill does, and when an agent should use it."
    )]
    description: String,
}

pub fn access(_: &Line) -> Access {
    Access::Writes(&[])
}

pub fn run(Args { name, description }: &Args) -> Result<Verdict> {
    if let Some(fault) = spec::name_fault(name) {
        let valid = spec::valid_name(name).unwrap_or_else(|| "my-skill".into());
        return Err(err!("the name {name:?} {fault}").hint(format!("try `adlc new {valid}`")));
    }
    let folder = if Path::new("skills").is_dir() {
        Path::new("skills").join(name)
    } else {
        name.into()
    };
    let skill = draft(name, description.trim());
    if let Some(finding) = adlc_lint::check_draft(&skill, &folder).first() {
        return Err(
            err!("the skill would not pass `adlc lint`: {}", finding.message)
                .hint("give another `--description`"),
        );
    }

    let file = folder.join(SKILL_FILE);
    let (shown_file, shown_folder) = (text::slashed(&file), text::slashed(&folder));
    fs_err::create_dir_all(&folder)
        .map_err(|cause| Error::new(cause).hint("choose another name"))?;
    match fs_err::File::create_new(&file) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            return Err(err!("{shown_file} exists already").hint("edit it, or choose another name"));
        }
        created => created?.write_all(skill.as_bytes())?,
    }
    sayln!(
        "Created {shown_file}. Write the skill there, then:\n\n  adlc lint {shown_folder}\n  adlc add ./{shown_folder} -a AGENT"
    );
    Ok(Verdict::Done)
}

fn draft(name: &str, description: &str) -> String {
    // Bare, YAML would read `404` as a number, and some parsers `no` as a flag.
    let is_word = name.starts_with(char::is_alphabetic)
        && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"].contains(&name);
    let scalar = if is_word {
        name.into()
    } else {
        quote::string(name)
    };
    format!(
        "---\nname: {scalar}\ndescription: {}\n---\n\n# {name}\n\n{BODY}",
        quote::string(description)
    )
}
