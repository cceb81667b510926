//! One SKILL.md, as people save it.

use std::collections::BTreeMap;
use std::path::Path;

use adlc_adapter_api::quote;
use adlc_base::name::is_kept;
use adlc_base::{Error, Result, SKILL_FILE, err, limits, text};

use crate::frontmatter::{self, is_true};
use crate::spelling::Spellings;

#[derive(Debug, Clone)]
pub struct SkillFile {
    pub name: Option<String>,
    pub description: String,
    pub argument_hint: Option<String>,
    pub user_invoked: bool,
    pub internal: bool,
    /// Command lines by variant: `sh`, `ps` or `py`.
    pub scripts: BTreeMap<String, String>,
    pub body: String,
    /// The frontmatter, as valid YAML.
    yaml: String,
    /// Some agent would skip the file as it was saved.
    is_repaired: bool,
    pub warnings: Vec<String>,
}

impl SkillFile {
    /// The caller names the file in errors and warnings.
    pub fn read(folder: &Path) -> Result<Self> {
        let bytes = text::read_bytes(&folder.join(SKILL_FILE), &limits::SKILL_FILE)?;
        Self::parse(&bytes.ok_or_else(|| Error::new("no such file"))?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut saved = text::decode(bytes)?;
        let has_bare_returns = saved.matches('\r').count() > saved.matches("\r\n").count();
        if saved.contains('\r') {
            saved = saved.replace("\r\n", "\n").replace('\r', "\n");
        }
        let text = saved.trim_start();
        let opening_line = saved[..saved.len() - text.len()].matches('\n').count() + 1;
        let (yaml, body) = split(text).map_err(|cause| err!("line {opening_line}: {cause}"))?;
        limits::FRONTMATTER.check(yaml.len())?;

        let mut warnings = Vec::new();
        let mut valid_yaml = yaml.to_owned();
        let fields = frontmatter::parse(&mut valid_yaml, opening_line + 1, &mut warnings)?;
        let filled = |field: Option<String>| {
            field
                .map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty())
        };
        Ok(Self {
            name: filled(fields.name),
            description: filled(fields.description)
                .ok_or_else(|| Error::new("the frontmatter has no `description`"))?,
            argument_hint: filled(fields.argument_hint),
            user_invoked: is_true(fields.disable_model_invocation.as_deref()),
            internal: is_true(
                fields
                    .metadata
                    .and_then(|metadata| metadata.internal)
                    .as_deref(),
            ),
            scripts: fields.scripts.unwrap_or_default(),
            body: body.to_owned(),
            is_repaired: !bytes.starts_with(b"---") || has_bare_returns || valid_yaml != yaml,
            yaml: valid_yaml,
            warnings,
        })
    }

    /// Gives a skill that has no name one.
    pub fn set_name(&mut self, name: &str) {
        if !self.yaml.lines().any(|line| line.starts_with("name:")) {
            self.yaml
                .insert_str(0, &format!("name: {}\n", quote::string(name)));
            self.is_repaired = true;
        }
    }

    pub fn rename(&mut self, name: &str) {
        self.yaml = frontmatter::without(&self.yaml, &["name"]);
        self.set_name(name);
        self.name = Some(name.into());
    }

    /// The frontmatter and the body, in which a plugin's variables may stand.
    pub fn text(&self) -> String {
        format!("---\n{}---\n{}", self.yaml, self.body)
    }

    pub fn respell(&mut self, spellings: &Spellings) -> Result<()> {
        let text = spellings.apply(&self.text());
        if text != self.text() {
            let warnings = std::mem::take(&mut self.warnings);
            *self = Self {
                is_repaired: true,
                warnings,
                ..Self::parse(text.as_bytes())?
            };
        }
        Ok(())
    }

    /// The text to install instead of the file, where agents would not read that: some skip a skill
    /// with a byte-order mark, with nearly-YAML or with no name, and say nothing. Locked hashes
    /// cover this text, so it must stay as it is for any file that is accepted today.
    pub fn repaired_text(&self) -> Option<String> {
        self.is_repaired.then(|| self.text())
    }

    /// The skill as an adapter sees it, installed as `name` in `folder`.
    pub fn for_adapter(&self, name: &str, folder: String) -> adlc_adapter_api::Skill {
        let is_plain = |title: &&String| {
            title
                .chars()
                .all(|c| is_kept(c) || matches!(c, ' ' | '-' | ':'))
        };
        let mut skill = adlc_adapter_api::Skill::default();
        skill.name = name.to_owned();
        skill.title = self
            .name
            .as_ref()
            .filter(is_plain)
            .map_or(name, String::as_str)
            .to_owned();
        skill.description.clone_from(&self.description);
        skill.argument_hint.clone_from(&self.argument_hint);
        skill.user_invoked = self.user_invoked;
        skill.body.clone_from(&self.body);
        skill.folder = folder;
        skill
    }
}

/// The frontmatter and the body.
pub fn split(text: &str) -> Result<(&str, &str), &'static str> {
    let mut lines = text.split_inclusive('\n');
    let start = lines
        .next()
        .filter(|line| line.trim_end() == "---")
        .ok_or("the file does not open with `---` and frontmatter")?
        .len();
    let mut end = start;
    for line in lines {
        if line.trim_end() == "---" {
            return Ok((&text[start..end], &text[end + line.len()..]));
        }
        end += line.len();
    }
    Err("the frontmatter has no closing `---`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_are_read_in_every_style() {
        for (yaml, expected, warns) in [
            ("description: plain", "plain", false),
            ("description: 'it''s'", "it's", false),
            ("description: \"a\\tb \\u00e9\"", "a\tb é", false),
            ("description: |\n  a\n  b", "a\nb", false),
            ("description: >-\n  a\n  b", "a b", false),
            ("description:\n  a\n  b", "a b", false),
            ("description: 1.10", "1.10", false),
            ("description: true", "true", false),
            ("x: &d anchored\ndescription: *d", "anchored", false),
            ("description: a # remark", "a", false),
            ("description: first\ndescription: last", "last", false),
            ("description: [draft]", "[draft]", false),
            ("description: Use when: red", "Use when: red", true),
            ("description: `code` first", "`code` first", true),
            ("description: \"Quoted\" start", "\"Quoted\" start", true),
            (
                "description: wraps: onto\nthe next line",
                "wraps: onto the next line",
                true,
            ),
            ("name: n\ndescription:no space", "no space", true),
            (
                "argument-hint: [a] [b]\ndescription: >\n  folded",
                "folded",
                true,
            ),
        ] {
            let skill = SkillFile::parse(format!("---\n{yaml}\n---\nbody").as_bytes()).unwrap();
            assert_eq!(
                (skill.description.as_str(), !skill.warnings.is_empty()),
                (expected, warns),
                "{yaml}"
            );
        }
    }
}
