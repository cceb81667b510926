//! Which files a command line can come to run or read.
//!
//! No parser knows every language, so this goes by mention: a file is reached if the line, or a script that is
//! reached, names it, its module, its folder or a pattern for it. That errs towards asking.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Files that are read and never run, and so lead no further.
const PROSE: [&str; 5] = ["md", "mdc", "mdx", "txt", "rst"];
/// Programs that run what a file says without being given its name.
const BUILD_FILES: [(&str, &str); 6] = [
    (
        "npm npx pnpm yarn bun",
        "package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock .npmrc",
    ),
    (
        "uv uvx pip poetry",
        "pyproject.toml uv.lock poetry.lock requirements.txt setup.py",
    ),
    ("deno", "deno.json"),
    ("cargo", "Cargo.toml Cargo.lock build.rs main.rs"),
    ("make", "Makefile"),
    ("just", "justfile"),
];

/// Those of `files` that `line` reaches. `read` gives a file's text.
pub fn reached<'f>(
    line: &str,
    files: &'f BTreeSet<PathBuf>,
    read: impl Fn(&Path) -> Option<String>,
) -> BTreeSet<&'f Path> {
    let mut found = BTreeSet::new();
    let mut pending = vec![(None, line.to_owned())];
    while let Some((reader, text)) = pending.pop() {
        for mention in mentions(&text) {
            for file in mention.among(files, reader) {
                if found.insert(file) && !is_prose(file) {
                    pending.extend(read(file).map(|text| (Some(file), text)));
                }
            }
        }
    }
    found
}

fn is_prose(file: &Path) -> bool {
    file.extension()
        .is_some_and(|ending| PROSE.iter().any(|prose| ending == *prose))
}

/// The end of a path in some text. A part that is worked out at run time has a `*`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    folder: Option<String>,
    name: String,
    /// It has a `/`, where a bare word may be no path at all.
    is_path: bool,
}

fn mentions(text: &str) -> BTreeSet<Mention> {
    let variable =
        regex_lite::Regex::new(r"\$\{[^}]*\}|\$\w+|\{\w*\}").expect("the pattern is sound");
    let is_comment = |line: &&str| {
        line.starts_with("//")
            || line.starts_with('#') && !line.starts_with("#!") && !line.starts_with("#include")
    };
    let mut all = BTreeSet::new();
    for line in text
        .lines()
        .map(str::trim_start)
        .filter(|line| !is_comment(line))
    {
        let line = variable
            .replace_all(line, "*")
            .replace("\"/", "/")
            .replace("/\"", "/")
            .replace('\\', "/");
        for word in line.split(|c: char| !c.is_alphanumeric() && !"_-./*".contains(c)) {
            let mut parts = word
                .rsplit('/')
                .filter(|part| !["", ".", ".."].contains(part));
            if let Some(name) = parts.next() {
                let folder = parts
                    .next()
                    .filter(|folder| !folder.contains('*'))
                    .map(String::from);
                all.insert(Mention {
                    folder,
                    name: name.into(),
                    is_path: word.contains('/'),
                });
            }
            let implied = BUILD_FILES
                .iter()
                .filter(|(programs, _)| programs.split(' ').any(|program| program == word));
            for name in implied.flat_map(|(_, files)| files.split(' ')) {
                all.insert(Mention {
                    folder: None,
                    name: name.into(),
                    is_path: true,
                });
            }
        }
    }
    all
}

impl Mention {
    /// The files that it may stand for in the text of `reader`.
    fn among<'f>(&self, files: &'f BTreeSet<PathBuf>, reader: Option<&Path>) -> Vec<&'f Path> {
        let all = files.iter().map(PathBuf::as_path);
        let is_in_folder = |file: &Path| {
            self.folder
                .as_ref()
                .is_some_and(|folder| file.with_file_name("").ends_with(folder))
        };
        if self.name.contains('*') {
            let Ok(pattern) = glob::Pattern::new(&self.name) else {
                return Vec::new();
            };
            // A variable alone is seldom a path, and no variable stands for prose unless that is spelled out.
            let is_any = self.name.trim_matches('*').is_empty();
            let is_near = |file: &Path| match (&self.folder, reader) {
                (Some(_), _) => is_in_folder(file),
                (None, Some(reader)) => {
                    file.parent() == reader.parent() && (self.is_path || !is_any)
                }
                (None, None) => !is_any,
            };
            let fits = |file: &&Path| {
                is_near(file)
                    && pattern.matches(name_of(file))
                    && !(is_any && self.folder.is_none() && is_prose(file))
            };
            return all.filter(fits).collect();
        }
        let named: Vec<&Path> = all
            .clone()
            .filter(|file| name_of(file) == self.name)
            .collect();
        if named.iter().any(|file| is_in_folder(file)) {
            return named
                .into_iter()
                .filter(|file| is_in_folder(file))
                .collect();
        }
        let beside = |file: &&Path| reader.is_some_and(|reader| file.parent() == reader.parent());
        if self.folder.is_none() && named.iter().any(beside) {
            return named.into_iter().filter(beside).collect();
        }
        if !named.is_empty() {
            return named;
        }
        // `import kit.util` and `require("./util")` leave the ending out, and `./util.js` may mean `util.ts`.
        let is_shell = reader.is_some_and(|reader| {
            reader
                .extension()
                .is_some_and(|ending| ending == "sh" || ending == "bash")
        });
        let is_module = |file: &Path| {
            let is_data = file
                .extension()
                .is_some_and(|ending| ending == "json" || ending == "sh");
            let mut names = self.name.split('.');
            (self.is_path || !is_data)
                && names.any(|name| file.file_stem().is_some_and(|stem| stem == name))
        };
        let is_below = |file: &Path| {
            let is_entry = ["__init__", "__main__", "index", "mod"]
                .iter()
                .any(|stem| file.file_stem().is_some_and(|own| own == *stem));
            let folder = file.with_file_name("");
            if is_entry {
                self.name.split('.').any(|name| folder.ends_with(name))
            } else {
                (self.is_path || is_shell || reader.is_none())
                    && folder.iter().any(|part| part == self.name.as_str())
            }
        };
        all.filter(|file| !is_prose(file) && (is_module(file) || is_below(file)))
            .collect()
    }
}

fn name_of(file: &Path) -> &str {
    file.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_reaches_what_it_mentions_and_no_more() {
        let names = "hooks/run hooks/lib.sh hooks/other.sh lib/a.sh kit/__init__.py kit/util.py web/index.js \
                     web/config.json package.json README.md skills/a/SKILL.md skills/b/SKILL.md";
        let files = names.split_whitespace().map(PathBuf::from).collect();
        for (script, expected) in [
            ("echo $MESSAGE", ""),
            ("# see lib.sh", ""),
            (r#". "$(dirname "$0")/lib.sh""#, "hooks/lib.sh"),
            (r#"for f in "$ROOT"/lib/*.sh; do . "$f"; done"#, "lib/a.sh"),
            (r#". "$HERE/$name.sh""#, "hooks/lib.sh hooks/other.sh"),
            (r#"PATH="${ROOT}/lib:$PATH""#, "lib/a.sh"),
            ("from kit.util import go", "kit/__init__.py kit/util.py"),
            (
                "require('../web'); require('../web/config')",
                "web/config.json web/index.js",
            ),
            ("npm run check", "package.json"),
            (r#"cat "${ROOT}/skills/a/SKILL.md""#, "skills/a/SKILL.md"),
        ] {
            let read = |file: &Path| (file == Path::new("hooks/run")).then(|| script.to_owned());
            let mut found = reached("bash ${ROOT}/hooks/run", &files, read);
            assert!(found.remove(Path::new("hooks/run")));
            assert_eq!(
                found,
                expected.split_whitespace().map(Path::new).collect(),
                "{script}"
            );
        }
    }
}
