//! What a source offers, as `add --list` prints it and as the picker shows it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Verdict, list};
use crate::bundle::Bundle;
use crate::bundle::plugin::Prompt;
use crate::error::{Error, Result};
use crate::install::manifest::Source;
use crate::ui;

/// As much of a description as leaves a line readable.
const SUMMARY_CHARACTERS: usize = 70;

fn summary(description: &str) -> String {
    let words = description.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(SUMMARY_CHARACTERS) {
        Some((end, _)) => format!("{}…", words[..end].trim_end()),
        None => words,
    }
}

pub fn print(bundle: &Bundle, as_json: bool) -> Verdict {
    let Bundle { skills, plugin, handlers, .. } = bundle;
    let tokens = |name: &str| list::tokens(name, &skills[name].file, &skills[name].folder, handlers);
    let hooks = handlers.iter().chain(&plugin.hooks);
    bundle.warnings.iter().for_each(ui::warn);
    bundle.invalid.iter().for_each(|(name, error)| ui::warn(format_args!("`{name}` cannot be installed: {error}")));
    if as_json {
        let prompts = |prompts: &BTreeMap<String, Prompt>| -> Vec<Value> {
            prompts.iter().map(|(name, prompt)| json!({"name": name, "description": prompt.description})).collect()
        };
        let skills = skills.iter().map(|(name, offer)| {
            json!({"name": name, "description": offer.file.description, "path": offer.shown, "internal": offer.file.internal, "tokens": tokens(name)})
        });
        ui::json(&json!({
            "commit": bundle.checkout.commit,
            "skills": skills.collect::<Vec<_>>(),
            "commands": prompts(&plugin.commands),
            "subagents": prompts(&plugin.subagents),
            "hooks": hooks.collect::<Vec<_>>(),
            "not_carried_over": plugin.dropped,
        }));
        return Verdict::Done;
    }

    let mut rows = vec![["NAME", "KIND", "TOKENS", "DESCRIPTION"].map(String::from)];
    for (name, offer) in skills.iter().filter(|(_, offer)| !offer.is_hidden()) {
        rows.push([name.clone(), "skill".into(), format!("~{}", tokens(name)), summary(&offer.file.description)]);
    }
    for (kind, prompts) in [("command", &plugin.commands), ("subagent", &plugin.subagents)] {
        rows.extend(
            prompts
                .iter()
                .map(|(name, prompt)| [name.clone(), kind.into(), String::new(), summary(&prompt.description)]),
        );
    }
    for handler in hooks {
        let runs = handler.command.clone().unwrap_or_else(|| format!("the skill `{}`", handler.skill));
        rows.push([handler.event.to_string(), "hook".into(), String::new(), format!("Runs {runs}")]);
    }
    if rows.len() == 1 {
        ui::error(&Error::new("the source offers no skills").hint("`--full-depth` looks further"));
        return Verdict::Incomplete;
    }
    ui::table(&rows);
    super::report::dropped(&plugin.dropped);
    Verdict::Done
}

/// Lets the user untick skills, and narrows `source` to the rest.
pub fn pick_skills(bundle: &Bundle, source: &mut Source) -> Result<()> {
    let offered: Vec<_> =
        bundle.skills.iter().filter(|(name, offer)| !offer.is_hidden() && !source.exclude.contains(name)).collect();
    if offered.len() < 2 {
        return Ok(());
    }
    let items: Vec<_> =
        offered.iter().map(|(name, offer)| (format!("{name}  {}", summary(&offer.file.description)), true)).collect();
    let ticked = ui::pick("Install which skills?", &items)?;
    let (picked, unticked): (Vec<_>, Vec<_>) = (0..offered.len()).partition(|index| ticked.contains(index));
    let names = |indexes: Vec<usize>| indexes.into_iter().map(|index| offered[index].0.clone());
    if picked.is_empty() {
        return Err(Error::new("no skill was picked, so nothing was written"));
    }
    // Naming skills would leave out the rest of a plugin too.
    if !bundle.plugin.is_empty() {
        source.exclude.extend(names(unticked));
    } else if !unticked.is_empty() {
        source.skills = Some(names(picked).collect());
    }
    Ok(())
}
