//! `adlc show`: what a source would put before the model and run, for a person who is yet to trust it.

use adlc_agents::AdapterArgs;
use adlc_base::name::folder_name;
use adlc_base::tree::Bounds;
use adlc_base::{Result, SKILL_FILE, Tree, Workspace, err, error, limits, platform, text};
use adlc_bundle::prompt::Reach;
use adlc_bundle::{Artefact, Bundle, Kind};
use adlc_lifecycle::{Access, Line};
use serde::Serialize;
use serde_json::json;

use super::list::{self, BYTES_PER_TOKEN};
use super::looking::{self, Part};
use super::verdict::Verdict;
use super::{offer, tally};
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// Anything that `add` takes, or the name of an installed source
    source: String,
    /// A skill or another component, to see whole; or a plugin
    name: Option<String>,
    #[command(flatten)]
    part: Part,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Component<'a> {
    name: &'a str,
    kind: &'static str,
    description: String,
    /// What it adds to every session, and what it adds once it is used.
    tokens: usize,
    tokens_when_used: usize,
    text: String,
    files: Vec<File>,
    /// The events on which it runs.
    hooks: Vec<&'static str>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct File {
    path: String,
    bytes: u64,
    /// Its text, if it is a script.
    script: Option<String>,
}

const SCRIPT_ENDINGS: [&str; 12] = [
    "sh", "bash", "zsh", "ps1", "bat", "cmd", "py", "js", "mjs", "cjs", "ts", "rb",
];

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = looking::open(libraries)?;
    let (spec, mut bundle) = args.part.fetch(&state, &args.source)?;
    let mut name = args.name.clone().or(spec.skill);
    let is_plugin = |name: &mut String| {
        !bundle.package.offers(&folder_name(name)) && bundle.marketplace.find(name).is_ok()
    };
    if let Some(plugin) = name.take_if(is_plugin) {
        bundle = Part {
            plugin: Some(plugin),
            ..args.part.clone()
        }
        .fetch(&state, &args.source)?
        .1;
    }
    let package = &bundle.package;
    let mut components = Vec::new();
    for ((kind, own), artefact) in &package.artefacts {
        if name.as_ref().is_none_or(|name| folder_name(name) == *own) {
            components.push(Component::of(
                *kind,
                own,
                artefact,
                &bundle,
                &state.workspace,
            )?);
        }
    }
    if let (Some(name), true) = (&name, components.is_empty()) {
        let known = package.artefacts.keys().map(|(_, own)| own.as_str());
        let plugins = bundle
            .marketplace
            .entries
            .iter()
            .map(|entry| entry.name.as_str());
        let hint = error::nearest(name, known.chain(plugins))
            .unwrap_or_else(|| "without a name, `adlc show` lists what it has".into());
        return Err(err!("{} has nothing named `{name}`", spec.origin.address).hint(hint));
    }
    let handlers = package
        .command_hooks
        .iter()
        .filter(|hook| !hook.manner.background);
    let handlers = handlers.map(|hook| {
        (
            hook.event.as_str(),
            hook.command.as_deref().unwrap_or_default(),
        )
    });
    let own = package.own_hooks.iter().map(|hook| {
        (
            hook.event.as_str(),
            hook.command.as_deref().unwrap_or(&hook.fields),
        )
    });
    let hooks: Vec<(&str, &str)> = handlers.chain(own).filter(|_| name.is_none()).collect();
    let scripts = plugin_scripts(&bundle, &state.workspace, &hooks)?;
    let tokens: usize = components.iter().map(|component| component.tokens).sum();

    if args.json {
        let hooks = Vec::from_iter(
            hooks
                .iter()
                .map(|(event, command)| json!({"event": event, "command": command})),
        );
        let plugins = Vec::from_iter(
            bundle
                .marketplace
                .entries
                .iter()
                .map(|entry| json!({"name": entry.name, "description": entry.description})),
        );
        ui::json(&json!({
            "source": spec.origin.address, "commit": bundle.checkout.pin.commit, "tokens": tokens,
            "components": components, "hooks": hooks, "scripts": scripts, "plugins": plugins, "left_out": package.left_out,
        }));
        return Ok(Verdict::Done);
    }
    if name.is_some()
        || components.len() == 1 && hooks.is_empty() && bundle.marketplace.entries.len() < 2
    {
        components.iter().for_each(Component::print);
        return Ok(Verdict::Done);
    }
    let row = |component: &Component| {
        let scripts = component
            .files
            .iter()
            .filter(|file| file.script.is_some())
            .count();
        [
            component.name.into(),
            component.kind.into(),
            format!("~{}", component.tokens),
            format!("~{}", component.tokens_when_used),
            component.files.len().to_string(),
            scripts.to_string(),
            offer::summary(&component.description),
        ]
    };
    let plugins = bundle
        .marketplace
        .entries
        .iter()
        .filter(|_| bundle.marketplace.entries.len() > 1);
    let plugins = plugins.map(|entry| {
        [
            &entry.name,
            "plugin",
            "",
            "",
            "",
            "",
            &offer::summary(&entry.description),
        ]
        .map(String::from)
    });
    ui::listing(
        [
            "NAME",
            "KIND",
            "TOKENS",
            "IN USE",
            "FILES",
            "SCRIPTS",
            "DESCRIPTION",
        ],
        components.iter().map(row).chain(plugins),
    );
    for handler in &package.handlers {
        sayln!(
            "\nOn {}, it runs the skill `{}`",
            handler.event,
            handler.skill
        );
    }
    for (event, command) in hooks {
        sayln!("\nOn {event}, it runs {command}");
    }
    scripts.iter().for_each(File::print_script);
    let left_out: Vec<_> = package
        .left_out
        .iter()
        .filter(|part| part.kind != "plugin")
        .cloned()
        .collect();
    tally::print_left_out(&left_out, &package.losses);
    sayln!("\nAbout {tokens} tokens in every session. Add a name to see one whole.");
    components
        .iter()
        .flat_map(|component| &component.warnings)
        .for_each(ui::warn);
    Ok(Verdict::Done)
}

/// The files that a plugin's hooks reach.
fn plugin_scripts(
    bundle: &Bundle,
    workspace: &Workspace,
    hooks: &[(&str, &str)],
) -> Result<Vec<File>> {
    if hooks.is_empty() {
        return Ok(Vec::new());
    }
    let bounds = Bounds {
        source: &bundle.checkout.root,
        project: &workspace.root,
    };
    let tree = Tree::offered(&bundle.package.folder, bounds, None)?;
    let lines: String = hooks.iter().map(|(_, line)| format!("{line}\n")).collect();
    let paths = tree.paths().map(Into::into).collect();
    let reached = adlc_install::kinds::reach::reached(&lines, &paths, |path| tree.text(path));
    Ok(reached
        .into_iter()
        .map(|path| File::of(&tree, path))
        .collect())
}

impl<'a> Component<'a> {
    fn of(
        kind: Kind,
        name: &'a str,
        artefact: &Artefact,
        bundle: &Bundle,
        workspace: &Workspace,
    ) -> Result<Self> {
        let package = &bundle.package;
        let count = |text: &str| text.len().div_ceil(BYTES_PER_TOKEN);
        let mut component = Self {
            name,
            kind: kind.word(),
            description: String::new(),
            tokens: 0,
            tokens_when_used: 0,
            text: String::new(),
            files: Vec::new(),
            hooks: Vec::new(),
            warnings: Vec::new(),
        };
        match artefact {
            Artefact::Skill(offer) => {
                let bounds = Bounds {
                    source: &bundle.checkout.root,
                    project: &workspace.root,
                };
                let tree = Tree::offered(&offer.folder, bounds, None)?;
                component.description.clone_from(&offer.file.description);
                component.text = tree
                    .text(SKILL_FILE.as_ref())
                    .unwrap_or_else(|| offer.file.text());
                component.tokens =
                    list::tokens(name, &offer.file, &offer.folder, &package.handlers);
                component.tokens_when_used = count(&offer.file.body);
                component.files = tree.paths().map(|path| File::of(&tree, path)).collect();
                let handlers = package
                    .handlers
                    .iter()
                    .filter(|handler| handler.skill == name);
                component.hooks = handlers.map(|handler| handler.event.as_str()).collect();
                component.warnings = adlc_lint::install_warnings(name, &tree);
            }
            Artefact::Prompt(prompt) => {
                let text = text::read(&package.folder.join(&prompt.path), &limits::SKILL_FILE)?
                    .unwrap_or_default();
                let is_always =
                    kind == Kind::Rule && prompt.reach().is_ok_and(|reach| reach == Reach::Always);
                component.description.clone_from(&prompt.description);
                component.tokens_when_used = count(&prompt.body);
                component.tokens = if is_always {
                    component.tokens_when_used
                } else {
                    count(name) + count(&prompt.description)
                };
                component.files.push(File {
                    path: prompt.path.clone(),
                    bytes: text.len() as u64,
                    script: None,
                });
                component.text = text;
            }
            Artefact::Server(server) => {
                component.description = server.summary();
                component.text = adlc_install::kinds::server::describe(server);
            }
        }
        Ok(component)
    }

    fn print(&self) {
        sayln!(
            "The {} {}: about {} tokens in every session, and {} when it is used",
            self.kind,
            self.name,
            self.tokens,
            self.tokens_when_used
        );
        if !self.hooks.is_empty() {
            sayln!("It runs on {}", text::list(&self.hooks));
        }
        for File {
            path,
            bytes,
            script,
        } in &self.files
        {
            sayln!(
                "  {path} ({bytes} bytes{})",
                if script.is_some() { ", a script" } else { "" }
            );
        }
        sayln!("\n{}", self.text.trim_end());
        self.files.iter().for_each(File::print_script);
        self.warnings.iter().for_each(ui::warn);
    }
}

impl File {
    fn of(tree: &Tree, path: &std::path::Path) -> Self {
        let file = tree.origin(path).unwrap_or_default();
        let has_ending = path
            .extension()
            .is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|script| ending == *script));
        let is_script = |text: &String| {
            has_ending
                || text.starts_with("#!")
                || platform::is_executable(&file) && !path.ends_with(SKILL_FILE)
        };
        Self {
            path: text::slashed(path),
            bytes: file.metadata().map_or(0, |metadata| metadata.len()),
            script: tree.text(path).filter(is_script),
        }
    }

    fn print_script(&self) {
        if let Some(script) = &self.script {
            sayln!("\n{}:", self.path);
            script.lines().for_each(|line| sayln!("  | {line}"));
        }
    }
}
