//! What to tell the user about a source's handlers: scripts that are about to run, and handlers
//! that cannot.

use std::path::Path;
use std::sync::Arc;

use adlc_base::{SKILLS, Tree, limits, text};
use adlc_bundle::dialects::claude_names::ROOT_VARIABLE;
use adlc_bundle::{Handler, SkillFile};
use adlc_hooks::{Run, Table, run};

use super::plugin;
use crate::catalog::Catalog;
use crate::goal::Context;
use crate::plan::{Plan, Script};

pub(super) fn review(context: Context, catalog: &Catalog, table: &Table, plan: &mut Plan) {
    for handler in table.handlers.iter().map(|row| &row.handler) {
        if let Some(command) = &handler.command {
            review_plugin(context, catalog, handler, command, plan);
            continue;
        }
        let Some(installed) = catalog.skill(&handler.skill) else {
            continue;
        };
        let incoming = plan.incoming.get(&handler.skill).map(Arc::as_ref);
        let folder = context.workspace.root.join(SKILLS).join(&handler.skill);
        let (action, obstacle) = Run::of(handler, &installed.file, &folder, incoming);
        let cause = obstacle.map_or("it has no script".to_owned(), |obstacle| obstacle.message);
        let consequence = match action {
            Some(Run::Body { .. }) if !installed.file.scripts.is_empty() => {
                Some("its text is given instead")
            }
            None => Some("the hook does nothing"),
            _ => None,
        };
        let (skill, event) = (&handler.skill, handler.event);
        if let Some(consequence) = consequence {
            plan.warnings.push(format!(
                "the {event} hook `{skill}`: {cause}, so {consequence}"
            ));
        }

        let mut old_rows = context.state.table.iter().flat_map(|table| &table.handlers);
        let is_new = !old_rows.any(|row| row.handler.event == event && row.handler.skill == *skill);
        if is_new || incoming.is_some() {
            plan.scripts.extend(changed_scripts(
                handler,
                &installed.file,
                incoming,
                &folder,
                is_new,
            ));
        }
    }
}

/// Shows the files that the command line names, and those beside them, which they often call.
fn review_plugin(
    context: Context,
    catalog: &Catalog,
    handler: &Handler,
    command: &str,
    plan: &mut Plan,
) {
    let is_new = !context
        .state
        .table
        .iter()
        .flat_map(|table| &table.handlers)
        .any(|row| row.handler == *handler);
    let script = |command: String, text| Script {
        event: handler.event,
        skill: handler.skill.clone(),
        command,
        text,
    };
    if is_new {
        plan.scripts
            .push(script("a command line".into(), command.to_owned()));
    }
    let Some(tree) = catalog.incoming_plugins.get(&handler.skill) else {
        return;
    };

    let words = shlex::split(command).unwrap_or_default();
    let named = words.iter().filter_map(|word| {
        Some(
            word.split_once(ROOT_VARIABLE)?
                .1
                .trim_start_matches(['}', '/']),
        )
    });
    let named: Vec<&Path> = named
        .map(|path| Path::new(path.trim_end_matches([';', ')'])))
        .collect();
    for missing in named
        .iter()
        .filter(|named| !tree.paths().any(|path| path.starts_with(named)))
    {
        let (event, source) = (handler.event, &handler.skill);
        plan.warnings.push(format!(
            "the {event} hook of `{source}` names {}, which is missing",
            missing.display()
        ));
    }
    let is_near = |path: &&Path| {
        let is_data = path
            .extension()
            .is_some_and(|end| end == "json" || end == "md");
        named.contains(path)
            || !is_data
                && path.parent() != Some(Path::new(""))
                && named.iter().any(|named| named.parent() == path.parent())
    };
    let kept = context.workspace.root.join(plugin::folder(&handler.skill));
    for path in tree.paths().filter(is_near) {
        let (shown, text) = (text::slashed(path), tree.text(path));
        let is_same = text.is_some()
            && text
                == text::read(&kept.join(path), &limits::SKILL_FILE)
                    .ok()
                    .flatten();
        if !is_same
            && plan
                .scripts
                .iter()
                .all(|script| script.skill != handler.skill || script.command != shown)
        {
            plan.scripts
                .push(script(shown, text.unwrap_or_else(|| "(not text)".into())));
        }
    }
}

/// Every variant counts: a teammate's platform runs another one.
fn changed_scripts(
    handler: &Handler,
    skill: &SkillFile,
    incoming: Option<&Tree>,
    folder: &Path,
    is_new: bool,
) -> Vec<Script> {
    let old = SkillFile::read(folder).ok();
    let script = |(variant, command): (&String, &String)| {
        let (file, _) = run::locate(command, folder, incoming).ok()?;
        let on_disk = text::read(&folder.join(&file), &limits::SKILL_FILE)
            .ok()
            .flatten();
        let text = incoming.map_or(on_disk.clone(), |tree| tree.text(&file));
        let is_same = text.is_some()
            && text == on_disk
            && old
                .as_ref()
                .is_some_and(|old| old.scripts.get(variant) == Some(command));
        let text = text.unwrap_or_else(|| "(not text)".into());
        (is_new || !is_same).then(|| Script {
            event: handler.event,
            skill: handler.skill.clone(),
            command: command.clone(),
            text,
        })
    };
    skill.scripts.iter().filter_map(script).collect()
}
