//! What to tell the user about a source's handlers: scripts that are about to run, and handlers
//! that cannot.

use std::path::Path;
use std::sync::Arc;

use adlc_base::{SKILLS, Tree, limits, text};
use adlc_bundle::dialect::ROOT_VARIABLE;
use adlc_bundle::{Handler, SkillFile};
use adlc_hooks::plugin::folders;
use adlc_hooks::{Run, Table, run};

use crate::catalog::Catalog;
use crate::goal::Context;
use crate::plan::{Plan, Script};

pub(super) fn review(context: Context, catalog: &Catalog, table: &Table, plan: &mut Plan) {
    let old = || context.state.table.iter();
    for row in &table.own {
        let line = row.hook.command.as_ref().unwrap_or(&row.hook.fields);
        let what = if row.hook.command.is_some() {
            "a command line"
        } else {
            "this"
        };
        let script = Script::new("hook", &row.hook.event, &row.source, what, line.clone());
        let is_new = !old()
            .flat_map(|table| &table.own)
            .any(|other| other.source == row.source && other.hook == row.hook);
        review_line(context, catalog, script, is_new, plan);
    }
    for handler in table.handlers.iter().map(|row| &row.handler) {
        if let Some(command) = &handler.command {
            let script = Script::new(
                "hook",
                handler.event,
                &handler.skill,
                "a command line",
                command.clone(),
            );
            let is_new = !old()
                .flat_map(|table| &table.handlers)
                .any(|row| row.handler == *handler);
            review_line(context, catalog, script, is_new, plan);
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

/// Shows a plugin's `line` if it is new, and the changed files that it names.
fn review_line(context: Context, catalog: &Catalog, line: Script, is_new: bool, plan: &mut Plan) {
    let words = shlex::split(&line.text).unwrap_or_default();
    let named = words.iter().filter_map(|word| path_in_plugin(word));
    let is_shown = |other: &Script| other.skill == line.skill && other.text == line.text;
    if is_new
        && !plan
            .scripts
            .iter()
            .any(|other| is_shown(other) && other.event == line.event)
    {
        plan.scripts.push(line.clone());
    }
    review_files(context, catalog, &line, named.collect(), plan);
}

/// The path that follows the plugin's variable in a word of shell, as in `${ROOT:-.}/path`.
fn path_in_plugin(word: &str) -> Option<&str> {
    let (before, after) = word.split_once(ROOT_VARIABLE)?;
    let rest = if before.ends_with("${") {
        after.split_once('}')?.1
    } else {
        after
    };
    rest.strip_prefix('/')
}

/// Shows the changed files among the `named` ones of a plugin, and those beside them, which they often call.
pub(super) fn review_files(
    context: Context,
    catalog: &Catalog,
    by: &Script,
    named: Vec<&str>,
    plan: &mut Plan,
) {
    let Script {
        kind,
        event,
        skill: source,
        ..
    } = by;
    let Some(tree) = catalog.incoming_plugins.get(source) else {
        return;
    };
    let named: Vec<&Path> = named
        .iter()
        .map(|path| Path::new(path.trim_end_matches([';', ')'])))
        .collect();
    for missing in named
        .iter()
        .filter(|named| !tree.paths().any(|path| path.starts_with(named)))
    {
        plan.warnings.push(format!(
            "the {event} {kind} of `{source}` names {}, which is missing",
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
    let kept = context.workspace.root.join(folders::kept(source));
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
                .all(|script| script.skill != *source || script.command != shown)
        {
            let script = Script::new(
                kind,
                event,
                source,
                &shown,
                text.unwrap_or_else(|| "(not text)".into()),
            );
            plan.scripts.push(Script {
                file: tree.origin(path),
                ..script
            });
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
        let file = incoming.map_or(Some(folder.join(&file)), |tree| tree.origin(&file));
        (is_new || !is_same).then(|| Script {
            file,
            ..Script::new("hook", handler.event, &handler.skill, command, text)
        })
    };
    skill.scripts.iter().filter_map(script).collect()
}
