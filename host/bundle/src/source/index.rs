//! Downloads the skills that a site lists in its well-known index.

use std::path::{Path, PathBuf};

use adlc_base::name::folder_name;
use adlc_base::{Result, SKILL_FILE, bail, err, limits, paths, text};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use super::archive::{self, Unpacker};
use super::download::{self, NamedBy};

const PATHS: [&str; 2] = [
    ".well-known/agent-skills/index.json",
    ".well-known/skills/index.json",
];
/// The schema of version 0.2.0. Version 0.1.0 names none.
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const ENCODED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?').add(b'%');

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "$schema")]
    schema: Option<String>,
    skills: Vec<Value>,
}

/// The folder of the site's skills, and a digest of them all. A `locked` one is taken from the cache if it is there.
pub fn fetch(site: &str, locked: Option<&str>) -> Result<(PathBuf, String)> {
    if let Some(digest) = locked
        && archive::folder_of(digest)?.is_dir()
    {
        return Ok((archive::folder_of(digest)?, digest.into()));
    }
    let (url, bytes) = find(site)?;
    let about = |error: adlc_base::Error| error.within(download::shown(&url));
    let index: Index = text::decode(&bytes)
        .and_then(|json| text::parse_json(&json))
        .map_err(about)?;
    if let Some(schema) = index.schema.as_ref().filter(|schema| *schema != SCHEMA) {
        return Err(about(err!(
            "its schema {schema} is not one that this adlc knows"
        )));
    }
    limits::SOURCE_SKILLS
        .check(index.skills.len())
        .map_err(about)?;

    let scratch = archive::scratch()?;
    let mut site = Site {
        url: &url,
        unpacker: Unpacker::default(),
        digests: text::sha256(&bytes),
    };
    for skill in &index.skills {
        let name = skill["name"].as_str().unwrap_or_default();
        let folder = scratch.path().join("skills").join(name);
        let has_name = !name.is_empty() && folder_name(name) == name && !folder.exists();
        let flaw = if has_name {
            flaw(skill, index.schema.is_some())
        } else {
            Some("its name is not a plain one of its own")
        };
        match flaw {
            None => site
                .download(skill, name, &folder)
                .map_err(|error| error.within(format_args!("the skill `{name}`")))?,
            Some(flaw) => log::warn!(
                "{}: the skill `{name}` is left out: {flaw}",
                download::shown(&url)
            ),
        }
    }
    let digest = format!("sha256:{}", text::sha256(site.digests));
    Ok((archive::keep(scratch, &digest)?, digest))
}

/// A URL with a path has its own index. That of the whole host is not what the user asked for.
fn find(site: &str) -> Result<(String, Vec<u8>)> {
    let mut urls = PATHS
        .map(|path| format!("{}/{path}", site.trim_end_matches('/')))
        .to_vec();
    if site.ends_with("/index.json") {
        urls = vec![site.into()];
    }
    let shown = download::shown(site);
    let hint = format!(
        "if it is a git repository, write `{}.git`",
        shown.trim_end_matches('/')
    );
    for url in urls {
        if let Some(bytes) = download::get_if_there(&url, NamedBy::User, &limits::CONFIG_FILE)
            .map_err(|error| error.hint(&hint))?
        {
            return Ok((url, bytes));
        }
    }
    Err(err!("{shown} has no {}", PATHS[0]).hint(hint))
}

/// Why an entry cannot be used.
fn flaw(skill: &Value, has_digests: bool) -> Option<&'static str> {
    if !has_digests {
        let is_path = |file: &Value| file.as_str().is_some_and(paths::stays_below);
        let files = skill["files"]
            .as_array()
            .filter(|files| files.contains(&SKILL_FILE.into()) && files.iter().all(is_path));
        return files
            .is_none()
            .then_some("its `files` should be plain paths, SKILL.md among them");
    }
    if !matches!(skill["type"].as_str(), Some("skill-md" | "archive")) {
        Some("its `type` is not one that adlc knows")
    } else if !skill["url"].is_string()
        || archive::digest(skill["digest"].as_str().unwrap_or_default()).is_err()
    {
        Some("it needs a `url` and a `digest`")
    } else {
        None
    }
}

struct Site<'a> {
    /// The index's.
    url: &'a str,
    unpacker: Unpacker,
    /// Those of the index, and of each file so far.
    digests: String,
}

impl Site<'_> {
    fn download(&mut self, skill: &Value, name: &str, folder: &Path) -> Result<()> {
        let (Some(url), Some(digest)) = (skill["url"].as_str(), skill["digest"].as_str()) else {
            for file in skill["files"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
            {
                let bytes = self.get(
                    &utf8_percent_encode(&format!("{name}/{file}"), ENCODED).to_string(),
                    None,
                )?;
                self.unpacker.file(folder, file, 0, &bytes[..])?;
            }
            return Ok(());
        };
        let bytes = self.get(url, Some(digest))?;
        if skill["type"] == "skill-md" {
            return self.unpacker.file(folder, SKILL_FILE, 0, &bytes[..]);
        }
        self.unpacker.unpack(&bytes, folder)?;
        if !folder.join(SKILL_FILE).exists() {
            bail!("its archive has no {SKILL_FILE} at the top");
        }
        Ok(())
    }

    fn get(&mut self, reference: &str, digest: Option<&str>) -> Result<Vec<u8>> {
        let bytes = download::get(
            &download::join(self.url, reference),
            NamedBy::Source(self.url),
            &limits::DOWNLOAD,
        )?;
        self.digests += &archive::verify(&bytes, digest)?;
        Ok(bytes)
    }
}
