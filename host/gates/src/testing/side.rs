//! The part of a change that tests it: test files, tests within sources, and what configures their runner.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use adlc_base::{Result, files, paths, text};
use adlc_lifecycle::proof::{Content, Edit, Pin, Work, digest};
use serde_json::Value;

use super::scratch::Scratch;
use crate::syntax::tests::{self, Test};
use crate::syntax::{self, Language};

/// Files that a runner reads, or that Python would load in its place or before it.
const CONFIGS: [&str; 10] = [
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pytest.py",
    "sitecustomize.py",
    "usercustomize.py",
    "nextest.toml",
    "node.config.json",
];
const CONFIG_STARTS: [&str; 7] = [
    "vitest.",
    "jest.",
    ".mocharc",
    "setupTests.",
    "setup-tests.",
    "test-setup.",
    "test.setup.",
];
/// Files of which only these parts are the runner's, so that a change may add a dependency.
const SECTIONS: [(&str, &[&str]); 3] = [
    (
        "pyproject.toml",
        &["/tool/pytest", "/project/entry-points/pytest11"],
    ),
    (
        "Cargo.toml",
        &[
            "/test",
            "/lib/test",
            "/lib/harness",
            "/package/autotests",
            "/profile/test",
        ],
    ),
    (
        "package.json",
        &[
            "/jest",
            "/mocha",
            "/scripts/pretest",
            "/scripts/test",
            "/scripts/posttest",
        ],
    ),
];
const RUNNER: &str = "runner";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Test,
    /// Tests within a Rust source.
    Inline,
    Config,
}

#[derive(Debug)]
pub struct Part {
    pub path: String,
    pub role: Role,
    pub edit: Edit,
}

impl Part {
    pub fn pin(&self) -> Pin {
        let [base, hash] = self.edit.hashes();
        Pin {
            hash,
            base,
            patch: self.edit.patch(0),
        }
    }

    /// Whether it is as it was pinned, or differs only by what the base has brought since.
    pub fn holds(&self, pin: &Pin) -> bool {
        let now = self.pin();
        let was_untouched = pin.hash == pin.base && !self.edit.is_change();
        now.hash == pin.hash || was_untouched || now.base != pin.base && now.patch == pin.patch
    }
}

pub struct TestSide {
    /// By a file's path, or `path#part`.
    pub parts: BTreeMap<String, Part>,
    /// Whether anything else has changed.
    pub has_code: bool,
}

impl TestSide {
    /// `named` are files or parts that count whatever their names, changed or not. `command` runs the tests.
    pub fn of<'k>(
        work: &Work,
        named: impl IntoIterator<Item = &'k str>,
        command: &str,
    ) -> Result<Self> {
        let named: BTreeSet<&str> = named.into_iter().collect();
        let scripts = scripts_of(command);
        let beside = configs_beside(
            work,
            named.iter().copied().chain(
                work.edits
                    .keys()
                    .map(String::as_str)
                    .filter(|path| is_test(path)),
            ),
        );
        let file_of = |key: &'k str| {
            key.rsplit_once('#')
                .filter(|(path, _)| has_parts(path))
                .map_or(key, |(path, _)| path)
        };
        let paths = named.iter().copied().map(file_of).chain(
            work.edits
                .keys()
                .chain(&scripts)
                .chain(&beside)
                .map(String::as_str),
        );
        let mut side = Self {
            parts: BTreeMap::new(),
            has_code: false,
        };
        for (path, edit) in work.edits_of(&paths.collect())? {
            let mut add = |key: String, role, edit: Edit| {
                let is_wanted = edit.is_change()
                    || edit.after.is_some() && (role == Role::Config || named.contains(&*path))
                    || named.contains(&*key);
                if is_wanted {
                    side.parts.insert(
                        key,
                        Part {
                            path: path.clone(),
                            role,
                            edit,
                        },
                    );
                }
            };
            let [before, after] = edit.texts();
            let has_inline = || {
                path.ends_with(".rs")
                    && [before, after]
                        .iter()
                        .any(|source| source.contains("test") && !tests::inline(source).is_empty())
            };
            if is_config(&path, after) || scripts.contains(&path) {
                add(path.clone(), Role::Config, edit);
            } else if is_test(&path) {
                add(path.clone(), Role::Test, edit);
            } else if has_inline() {
                let ([before, after], [old_code, new_code]) = (
                    [before, after].map(inline_items),
                    [before, after].map(without_tests),
                );
                for name in before.keys().chain(after.keys()) {
                    add(
                        format!("{path}#{name}"),
                        Role::Inline,
                        Edit {
                            before: content(before.get(name)),
                            after: content(after.get(name)),
                        },
                    );
                }
                side.has_code |= old_code.trim() != new_code.trim();
            } else if has_parts(&path) && !path.ends_with(".rs") {
                let [before, after] =
                    [before, after].map(|text| content(section(&path, text).as_ref()));
                add(
                    format!("{path}#{RUNNER}"),
                    Role::Config,
                    Edit { before, after },
                );
                side.has_code |= edit.is_change();
            } else if named.contains(&*path) {
                add(path.clone(), Role::Test, edit);
            } else {
                side.has_code |=
                    edit.is_change() && !path.starts_with(".adlc/") && path != ".gitignore";
            }
        }
        Ok(side)
    }

    pub fn changed(&self) -> impl Iterator<Item = (&String, &Part)> {
        self.parts.iter().filter(|(_, part)| part.edit.is_change())
    }

    pub fn digest(&self) -> String {
        digest(
            &self
                .changed()
                .map(|(key, part)| format!("{key}\0{:?}\0", part.edit.hashes()))
                .collect::<String>(),
        )
    }

    /// The tests that are not as the base has them, each with its part.
    pub fn new_tests(&self) -> Vec<(&Part, Test)> {
        let mut found = Vec::new();
        for (_, part) in self.changed().filter(|(_, part)| part.role != Role::Config) {
            if let Some(language) = Language::of(&part.path) {
                let [before, after] = part.edit.texts();
                let new = tests::of(language, after)
                    .into_iter()
                    .filter(|test| !has_whole(before, &test.text));
                found.extend(new.map(|test| (part, test)));
            }
        }
        found
    }

    /// Puts all of this on the base's code in `scratch`.
    pub fn carry(&self, work: &Work, scratch: &Scratch) -> Result<()> {
        for (_, part) in self.changed() {
            let Some(edit) = work
                .edits
                .get(&part.path)
                .filter(|_| part.role == Role::Inline)
            else {
                scratch.copy(work.project, &part.path)?;
                continue;
            };
            if edit.before.is_some() {
                let [before, after] = edit.texts();
                let items: Vec<String> = inline_items(after).into_values().collect();
                scratch.put(
                    &part.path,
                    Some(format!("{}\n{}", without_tests(before), items.concat()).as_bytes()),
                )?;
            }
        }
        Ok(())
    }
}

/// Whether `source` has `test`, and not a longer one that starts as it does.
fn has_whole(source: &str, test: &str) -> bool {
    source.match_indices(test).any(|(start, _)| {
        let indentation = source[..start].rsplit('\n').next().unwrap_or_default();
        let next = source[start + test.len()..]
            .lines()
            .skip(1)
            .find(|line| !line.trim().is_empty());
        !next.is_some_and(|line| {
            line.strip_prefix(indentation)
                .is_some_and(|rest| rest.starts_with([' ', '\t']))
        })
    })
}

fn content(text: Option<&String>) -> Option<Content> {
    text.map(|text| Content::of(text.as_bytes()))
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What is in a hidden folder is some tool's, and a page in `specs` is for people.
fn is_test(path: &str) -> bool {
    let is_document = path.ends_with(".md") && !path.contains("test");
    syntax::is_test(path) && !path.starts_with('.') && !is_document
}

fn is_config(path: &str, text: &str) -> bool {
    let name = name_of(path);
    CONFIGS.contains(&name)
        || CONFIG_STARTS.iter().any(|start| name.starts_with(start))
        || name.starts_with("vite.config.") && super::results::mentions(text, "test")
        || path.ends_with(".cargo/config.toml") && text.contains("runner")
}

fn has_parts(path: &str) -> bool {
    path.ends_with(".rs")
        || ["setup.cfg", "tox.ini"]
            .into_iter()
            .chain(SECTIONS.map(|(name, _)| name))
            .any(|name| name == name_of(path))
}

/// The runner's part of a file that it shares, in a spelling that comments and layout do not change.
fn section(path: &str, text: &str) -> Option<String> {
    let Some((name, pointers)) = SECTIONS.iter().find(|(name, _)| *name == name_of(path)) else {
        let lines = text
            .lines()
            .skip_while(|line| !["[pytest]", "[tool:pytest]"].contains(&line.trim()))
            .skip(1);
        let lines: String = lines
            .take_while(|line| !line.starts_with('['))
            .flat_map(|line| [line.trim(), "\n"])
            .collect();
        return Some(lines.trim().to_owned()).filter(|lines| !lines.is_empty());
    };
    let text = text.trim_start_matches('\u{feff}');
    let value: Value = if name.ends_with(".json") {
        text::parse_json(text).ok()?
    } else {
        toml_edit::de::from_str(text).ok()?
    };
    let found = pointers.iter().filter_map(|pointer| {
        Some(format!(
            "{pointer} {}",
            files::pretty(value.pointer(pointer)?)
        ))
    });
    Some(found.collect::<String>()).filter(|found| !found.is_empty())
}

fn inline_items(source: &str) -> BTreeMap<String, String> {
    let mut items: BTreeMap<String, String> = BTreeMap::new();
    for (name, range) in tests::inline(source) {
        items
            .entry(name)
            .or_default()
            .extend([&source[range], "\n"]);
    }
    items
}

fn without_tests(source: &str) -> String {
    let mut rest = source.to_owned();
    tests::inline(source)
        .into_iter()
        .rev()
        .for_each(|(_, range)| rest.replace_range(range, ""));
    rest
}

/// The files that may configure the runner of `tests`, in their folders and those above. Git may ignore one.
fn configs_beside<'p>(work: &Work, tests: impl Iterator<Item = &'p str>) -> Vec<String> {
    let mut folders: BTreeSet<&Path> = tests
        .flat_map(|path| Path::new(path).ancestors().skip(1))
        .collect();
    folders.extend(["", ".config", ".cargo"].map(Path::new));
    let mut found = Vec::new();
    for folder in folders.into_iter().filter(|_| work.head.is_none()) {
        let names = files::names(&work.project.root.join(folder)).unwrap_or_default();
        let paths = names
            .into_iter()
            .map(|(name, _)| text::slashed(&folder.join(name)));
        found.extend(paths.filter(|path| {
            is_config(path, "test runner") || has_parts(path) && !path.ends_with(".rs")
        }));
    }
    found
}

/// The project's own files that a command line runs.
fn scripts_of(command: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for simple in command.split([';', '&', '|']) {
        let words = shlex::split(simple).unwrap_or_default();
        let words: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| word.contains('='))
            .collect();
        scripts.extend(
            match words[..] {
                ["make", ..] => Some("Makefile"),
                ["just", ..] => Some("justfile"),
                ["sh" | "bash" | "python" | "python3" | "node", script, ..] => Some(script),
                [program, ..] => Some(program)
                    .filter(|program| program.starts_with("./") && program.contains("test")),
                _ => None,
            }
            .map(|script| script.trim_start_matches("./").to_owned()),
        );
    }
    scripts.retain(|script| {
        paths::stays_below(script)
            && !script.starts_with(['-', '.'])
            && !script.starts_with("node_modules/")
            && !is_test(script)
    });
    scripts
}
