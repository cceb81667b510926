//! What a source offers, as `add --list` prints it and as the picker shows it.

use adlc_base::{Error, Result};
use adlc_bundle::{Bundle, Kind, LeftOut};
use adlc_install::Source;
use serde_json::{Value, json};

use super::verdict::Verdict;
use super::{list, tally};
use crate::ui;

/// The length of a description that leaves a line readable.
const SUMMARY_CHARACTERS: usize = 70;

pub fn summary(description: &str) -> String {
    let words = description.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(SUMMARY_CHARACTERS) {
        Some((end, _)) => format!("{}…", words[..end].trim_end()),
        None => words,
    }
}

pub fn print(bundle: &Bundle, as_json: bool) -> Verdict {
    let package = &bundle.package;
    let skills = package.skills();
    let tokens = |name: &String| {
        list::tokens(
            name,
            &skills[name].file,
            &skills[name].folder,
            &package.handlers,
        )
    };
    let hooks = package.handlers.iter().chain(&package.command_hooks);
    let plugins = &bundle.marketplace.entries;
    package.warnings.iter().for_each(ui::warn);
    for (name, error) in package.invalid.iter() {
        ui::warn(format_args!("`{name}` cannot be installed: {error}"));
    }
    if as_json {
        let prompts = |kind| -> Vec<Value> {
            package
                .prompts(kind)
                .iter()
                .map(|(name, prompt)| json!({"name": name, "description": prompt.description}))
                .collect()
        };
        let skills = skills.iter().map(|(name, offer)| {
            json!({"name": name, "description": offer.file.description, "path": offer.shown, "internal": offer.file.internal, "tokens": tokens(name)})
        });
        let servers = package
            .servers()
            .into_iter()
            .map(|(name, server)| json!({"name": name, "runs": server.summary()}));
        let plugins = plugins.iter().map(|entry| json!({"name": entry.name, "description": entry.description, "place": entry.kind()}));
        ui::json(&json!({
            "commit": bundle.checkout.pin.commit,
            "skills": skills.collect::<Vec<_>>(),
            "commands": prompts(Kind::Command),
            "subagents": prompts(Kind::Subagent),
            "hooks": hooks.collect::<Vec<_>>(),
            "own_hooks": package.own_hooks,
            "rules": prompts(Kind::Rule),
            "servers": servers.collect::<Vec<_>>(),
            "plugins": plugins.collect::<Vec<_>>(),
            "left_out": package.left_out,
            "not_carried_over": tally::sentences(&package.left_out, &package.losses),
        }));
        return Verdict::Done;
    }

    let mut rows = vec![["NAME", "KIND", "TOKENS", "DESCRIPTION"].map(String::from)];
    for (name, offer) in skills.iter().filter(|(_, offer)| !offer.is_hidden()) {
        rows.push([
            name.to_string(),
            "skill".into(),
            format!("~{}", tokens(name)),
            summary(&offer.file.description),
        ]);
    }
    for kind in Kind::PROMPTS {
        for (name, prompt) in package.prompts(kind) {
            rows.push([
                name.clone(),
                kind.word().into(),
                String::new(),
                summary(&prompt.description),
            ]);
        }
    }
    for handler in hooks {
        let runs = handler
            .command
            .clone()
            .unwrap_or_else(|| format!("the skill `{}`", handler.skill));
        rows.push([
            handler.event.to_string(),
            "hook".into(),
            String::new(),
            format!("Runs {runs}"),
        ]);
    }
    let mut add = |name: &str, kind: &str, about: String| {
        rows.push([name.into(), kind.into(), String::new(), about])
    };
    for hook in package.own_hooks.iter().filter(|hook| !hook.background) {
        add(&hook.event, "hook", format!("Only on {}", hook.dialect));
    }
    for (name, server) in package.servers() {
        add(name, "server", summary(&server.summary()));
    }
    for entry in plugins {
        let kind = if entry.folder().is_some() {
            "plugin".into()
        } else {
            format!("plugin ({})", entry.kind())
        };
        add(&entry.name, &kind, summary(&entry.description));
    }
    let left_out: Vec<LeftOut> = package
        .left_out
        .iter()
        .filter(|part| part.kind != "plugin")
        .cloned()
        .collect();
    if rows.len() > 1 {
        ui::table(&rows);
    }
    tally::print_left_out(&left_out, &package.losses);
    if rows.len() == 1 {
        ui::error(
            &Error::new("the source offers no skills, and nothing else to install")
                .hint("`--full-depth` looks further"),
        );
        return Verdict::Incomplete;
    }
    if plugins.len() > 1 {
        ui::note("\nhint: `--plugin NAME` adds all of one plugin, and with `--list` shows it");
    }
    Verdict::Done
}

/// Lets the user untick skills, and narrows `source` to the rest.
pub fn pick_skills(bundle: &Bundle, source: &mut Source) -> Result<()> {
    let offered: Vec<_> = bundle
        .package
        .skills()
        .into_iter()
        .filter(|(name, offer)| !offer.is_hidden() && !source.exclude.contains(name))
        .collect();
    if offered.len() < 2 {
        return Ok(());
    }
    let items: Vec<_> = offered
        .iter()
        .map(|(name, offer)| {
            (
                format!("{name}  {}", summary(&offer.file.description)),
                true,
            )
        })
        .collect();
    let ticked = ui::pick("Install which skills?", &items)?;
    let (picked, unticked): (Vec<_>, Vec<_>) =
        (0..offered.len()).partition(|index| ticked.contains(index));
    let names = |indexes: Vec<usize>| indexes.into_iter().map(|index| offered[index].0.clone());
    if picked.is_empty() {
        return Err(Error::new("no skill was picked, so nothing was written"));
    }
    // Naming skills would leave out the rest of a plugin too.
    if !bundle.package.has_only_skills() {
        source.exclude.extend(names(unticked));
    } else if !unticked.is_empty() {
        source.skills = Some(names(picked).collect());
    }
    Ok(())
}
