//! Brings a file of instructions to hold our rules' blocks, and keeps the user's text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use adlc_base::Result;

use super::rule_readers::Reader;
use crate::goal::Context;
use crate::plan::Plan;
use crate::slots::{Found, block};

/// Makes the file hold the `wanted` blocks, and no other of the `decided` names.
pub fn settle(
    context: Context,
    path: &Path,
    wanted: &BTreeMap<String, String>,
    decided: &BTreeSet<&str>,
    plan: &mut Plan,
) -> Result<()> {
    let Context {
        workspace, goal, ..
    } = context;
    let text = match plan.text_of(workspace, path) {
        // A file that cannot be read has no block of ours.
        Err(_) if wanted.is_empty() => return Ok(()),
        text => text?,
    };
    let blocks = block::find(&text);
    let mut names: BTreeSet<&str> = blocks.iter().map(|block| block.name.as_str()).collect();
    let mut staying = names.clone();
    names.retain(|name| decided.contains(name) || context.clears());
    names.extend(wanted.keys().map(String::as_str));
    let mut changes = Vec::new();
    for name in names {
        let body = wanted.get(name).map(String::as_str);
        let found = block::state(blocks.iter().find(|block| block.name == name), body);
        let force = goal.force && !(goal.removes_only && found != Found::Absent && body.is_some());
        if plan.may_change(
            format!("{} (rule {name})", workspace.show(path)),
            found,
            body.is_some(),
            force,
        ) {
            changes.push((name, body));
            _ = if body.is_some() {
                staying.insert(name)
            } else {
                staying.remove(name)
            };
        }
    }
    if changes.is_empty() {
        return Ok(());
    }
    plan.settle_entries(workspace, path, !staying.is_empty(), |old, is_wanted| {
        let mut text = old.to_owned();
        for (name, body) in &changes {
            block::set(&mut text, name, body.filter(|_| is_wanted));
        }
        Ok((!text.is_empty() || old.is_empty()).then_some(text))
    })
}

pub fn warn_of_limits(
    context: Context,
    path: &Path,
    readers: &[Reader],
    plan: &mut Plan,
) -> Result<()> {
    let size = plan.text_of(context.workspace, path)?.len();
    for reader in readers.iter().filter(|reader| reader.reads.contains(path)) {
        if let Some(limit) = reader.support.limit.filter(|limit| size > *limit) {
            let (file, agent) = (context.workspace.show(path), &reader.agent.name);
            plan.warnings.push(format!(
                "{file} has {size} bytes, and {agent} drops all past {limit}, where the rules are"
            ));
        }
    }
    Ok(())
}
