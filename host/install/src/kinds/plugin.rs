//! Keeps a copy of each source's plugin in the project, where its hooks find their files and from
//! which its commands and subagents are made.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use adlc_base::name::folder_name;
use adlc_base::transaction::Change;
use adlc_base::{Error, Result, Tree};
use adlc_bundle::{Kind, Prompt, SkillFile};

use crate::catalog::{Catalog, Installed};
use crate::goal::Context;
use crate::plan::Plan;
use crate::records::lock::Lock;
use crate::slots::tree::TreeSlot;

/// The copies' folder. It is not `.agents/plugins`, whose hooks some agents would run a second time.
const FOLDER: &str = ".agents/adlc-plugins";

/// Where a source's copy is, from the workspace's root.
pub fn folder(source: &str) -> String {
    match folder_name(source).as_str() {
        "" => format!("{FOLDER}/source"),
        name => format!("{FOLDER}/{name}"),
    }
}

pub(crate) fn plan<'a>(
    context: Context<'a>,
    mut incoming: BTreeMap<&str, Tree>,
    catalog: &mut Catalog<'a>,
    plan: &mut Plan,
) -> Result<()> {
    let Context {
        state,
        workspace,
        goal,
    } = context;
    let hash = |lock: &Lock, name| Some(lock.source(name)?.plugin.as_ref()?.hash.clone());
    for name in &goal.sources {
        let ours: Vec<String> = state.claims().filter_map(|lock| hash(lock, name)).collect();
        let wanted = hash(&plan.lock, name);
        if wanted.is_none() && ours.is_empty() {
            continue;
        }
        let kept = TreeSlot::inspect(
            workspace.resolve(&workspace.root.join(folder(name)))?,
            None,
            ours,
        )?;
        let mut files = kept.path.clone();
        match (wanted, incoming.remove(name.as_str()).map(Arc::new)) {
            (Some(hash), _) if kept.holds(&hash) => {}
            (_, Some(tree)) => {
                if plan.settle(
                    workspace,
                    kept.slot(),
                    Change::Tree(tree.clone(), Vec::new()),
                    goal.force,
                ) {
                    catalog.incoming_plugins.insert(name.clone(), tree);
                    files.clone_from(&goal.fetched[name].package.folder);
                }
            }
            (Some(_), None) => plan
                .missing_or_modified
                .entry(name.clone())
                .or_default()
                .push(kept.path),
            (None, None) => _ = plan.settle(workspace, kept.slot(), Change::Remove, goal.force),
        }
        read_prompts(context, name, &files, catalog, plan);
    }
    Ok(())
}

/// Adds the source's commands and subagents to the catalog, from the plugin at `files`.
fn read_prompts<'a>(
    Context {
        workspace, goal, ..
    }: Context<'a>,
    name: &str,
    files: &Path,
    catalog: &mut Catalog<'a>,
    plan: &mut Plan,
) {
    let (Some(locked), Some(source)) = (plan.lock.source(name), goal.manifest.sources.get(name))
    else {
        return;
    };
    let root = workspace.show(&workspace.root.join(folder(name)));
    let read = |name: &str, path| {
        let prompt = Prompt::read(files, path)?;
        let as_skill = prompt.skill_frontmatter(name) + &prompt.body_in(&root);
        Ok::<_, Error>(Installed {
            source,
            address: locked.source.clone(),
            agents: source.agents_for(name),
            folder: root.clone(),
            file: Cow::Owned(SkillFile::parse(as_skill.as_bytes())?),
            prompt: Some(prompt),
        })
    };
    for kind in [Kind::Command, Kind::Subagent] {
        for (name, path) in locked.of(kind).into_iter().flatten() {
            match read(name, path) {
                Ok(installed) => _ = catalog.installed.insert((kind, name.clone()), installed),
                Err(_) if goal.removes_only => {}
                Err(error) => plan.warnings.push(format!(
                    "{root}/{error}; `adlc sync{}` restores it",
                    workspace.flag()
                )),
            }
        }
    }
}
