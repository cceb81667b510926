//! Rule files, as Markdown with frontmatter.

use serde::Deserialize;

use crate::{File, Place, RuleRequest, RuleSupport, quote};

/// Past this many, a glob's alternatives are left in their braces.
const MOST_ALTERNATIVES: usize = 256;

/// Where an agent reads rules.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rules {
    /// The folder in which each rule has a file.
    folder: Place,
    /// A project's file and its text, without which the agent does not read that folder. The folder
    /// is then used only where no file of instructions will do.
    loader: Option<File>,
    /// What follows the first dot after a rule's name, if not `md`.
    extension: Option<String>,
    /// The frontmatter of a rule that always applies.
    always: Option<String>,
    /// The frontmatter of one for some paths. Its globs are `{list}` as a list, `{commas}` as one
    /// string, or `{bare}` as that string without quotes.
    scoped: Option<String>,
    /// Other agents' rule folders that it reads too.
    other_folders: Vec<Place>,
    /// The files of instructions that it reads. Of each list it reads only the first that exists.
    files: Vec<Vec<Place>>,
    /// Those of them that adlc may create, best first. The default is the very first.
    creates: Option<Vec<Place>>,
    /// Those of them that only some of its releases or set-ups read.
    unsure: Vec<Place>,
    /// It takes in the file that `@path` names in one of them.
    imports: bool,
    /// It may be given a rule by such a line, where an agent that follows none would get the text twice.
    by_import: bool,
    /// A JSON pointer to the names, in its `settings`, that take the place of `files`.
    names_setting: Option<String>,
    /// The most bytes of such a file that reach the model.
    limit: Option<usize>,
}

impl Rules {
    pub fn support(&self) -> RuleSupport {
        let first = self.files.iter().flatten().take(1).cloned().collect();
        RuleSupport {
            folder: self.folder.clone(),
            scopes: self.scoped.is_some(),
            other_folders: self.other_folders.clone(),
            files: self.files.clone(),
            creates: self.creates.clone().unwrap_or(first),
            unsure: self.unsure.clone(),
            loader: self.loader.clone(),
            imports: self.imports,
            by_import: self.by_import,
            names_setting: self.names_setting.clone(),
            limit: self.limit,
        }
    }

    pub fn render(&self, request: &RuleRequest) -> File {
        let RuleRequest {
            name, marker, text, ..
        } = request;
        let yaml = match &self.scoped {
            Some(template) if !request.paths.is_empty() => Some(fill(template, &request.paths)),
            _ => self.always.clone(),
        };
        let frontmatter = yaml.map_or(String::new(), |yaml| format!("---\n{yaml}\n---\n\n"));
        File::new(
            format!("{name}.{}", self.extension.as_deref().unwrap_or("md")),
            format!("{frontmatter}<!-- {marker} -->\n\n{text}\n"),
        )
    }
}

fn fill(template: &str, globs: &[String]) -> String {
    let commas = without_braces(globs).join(",");
    if template.contains("{bare}") {
        let line = commas.replace(char::is_control, " ").replace("---", "?--");
        return template.replace("{bare}", &line);
    }
    if template.contains("{commas}") {
        return template.replace("{commas}", &quote::string(&commas));
    }
    let quoted: Vec<String> = globs.iter().map(|glob| quote::string(glob)).collect();
    template.replace("{list}", &format!("[{}]", quoted.join(", ")))
}

/// Spells `*.{ts,tsx}` out, since an agent that splits a string at its commas would cut that in two.
fn without_braces(globs: &[String]) -> Vec<String> {
    let mut plain = Vec::new();
    let mut pending: Vec<String> = globs.iter().rev().cloned().collect();
    while let Some(glob) = pending.pop() {
        let innermost = glob
            .split_once('}')
            .and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
        match innermost {
            Some(((before, inside), after)) if plain.len() + pending.len() < MOST_ALTERNATIVES => {
                pending.extend(inside.rsplit(',').map(|one| [before, one, after].concat()));
            }
            _ => plain.push(glob),
        }
    }
    plain
}
