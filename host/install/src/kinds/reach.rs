//! Which files a command line can come to run or read.
//!
//! No parser knows every language, so this goes by mention: a file is reached if the line, or a script that is
//! reached, names it, its module, its folder or a pattern for it. That errs towards asking.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Files that are read and never run, and so lead no further.
const PROSE: [&str; 5] = ["md", "mdc", "mdx", "txt", "rst"];
/// Words by which a line loads a module.
const IMPORTS: &str = "import from require require_relative import_module use mod load -m";
const INTERPRETERS: [&str; 6] = ["python", "uv run", "node", "bun", "deno", "ruby"];
/// Words by which a line makes a path of a bare name.
const JOINS: &str = "cd pushd -C --directory --prefix join joinpath resolve Path parent";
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
        // A shell script imports nothing, unless it has another language's code in it.
        let can_import = reader.and_then(language).is_some()
            || INTERPRETERS.iter().any(|name| text.contains(name));
        for mention in mentions(&text, can_import) {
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
    /// It has a `/`, or is joined to a path. A bare word counts only as a file's whole name.
    is_path: bool,
    /// Its line loads code, and so may leave a file's ending out.
    is_import: bool,
}

fn mentions(text: &str, can_import: bool) -> BTreeSet<Mention> {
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
        let words = || line.split(|c: char| !c.is_alphanumeric() && !"_-./*".contains(c));
        let has = |signs: &str| {
            let mut parts = words().flat_map(|word| word.split('.'));
            parts.any(|part| signs.split(' ').any(|sign| sign == part))
        };
        let (is_import, is_joined) = (can_import && has(IMPORTS), has(JOINS));
        for word in words() {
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
                    is_path: word.contains('/') || is_joined && !word.contains('*'),
                    is_import,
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
                    is_import: false,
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
        let named = || all.clone().filter(|file| name_of(file) == self.name);
        let is_beside = |file: &Path| reader.is_some_and(|reader| file.parent() == reader.parent());
        let is_above = |file: &Path| reader.unwrap_or(file).starts_with(file.with_file_name(""));
        // Where the text does not say which file of that name it means, the nearest is taken.
        let found: Vec<&Path> = match self.folder {
            Some(_) if named().any(is_in_folder) => {
                named().filter(|file| is_in_folder(file)).collect()
            }
            Some(_) => named().filter(|file| is_above(file)).collect(),
            None if named().any(is_beside) => named().filter(|file| is_beside(file)).collect(),
            None if named().any(is_above) => named().filter(|file| is_above(file)).collect(),
            None => named().collect(),
        };
        if !found.is_empty() {
            return found;
        }
        all.filter(|file| {
            !is_prose(file) && (self.is_module(file, reader) || self.is_folder_of(file))
        })
        .collect()
    }

    /// `import kit.util` and `require("./util")` leave the ending out, and `./util.js` may mean `util.ts`.
    fn is_module(&self, file: &Path, reader: Option<&Path>) -> bool {
        let own = reader.and_then(language);
        let is_loadable = match language(file) {
            Some(language) => own.is_none_or(|own| own == language),
            None => self.is_path && own.is_some(),
        };
        let stem = file.file_stem().unwrap_or_default();
        let is_entry = ["__init__", "__main__", "index", "mod"]
            .iter()
            .any(|entry| stem == *entry);
        let is_it =
            |name: &str| stem == name || is_entry && file.with_file_name("").ends_with(name);
        is_loadable
            && (self.is_import || self.is_path)
            && self
                .name
                .split('.')
                .any(|name| !name.is_empty() && is_it(name))
    }

    fn is_folder_of(&self, file: &Path) -> bool {
        let end = Path::new(self.folder.as_deref().unwrap_or_default()).join(&self.name);
        self.is_path
            && file
                .ancestors()
                .skip(1)
                .any(|folder| folder.ends_with(&end))
    }
}

/// The language of a file that can be loaded as a module.
fn language(file: &Path) -> Option<&str> {
    match file.extension()?.to_str()? {
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Some("js"),
        ending @ ("py" | "rb" | "rs" | "lua" | "pm" | "php") => Some(ending),
        _ => None,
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
            (
                "echo 'Use your hooks from the web kit, and a util in lib'",
                "",
            ),
            ("cat .cursor/config.json", ""),
            ("python3 -m kit.util", "kit/__init__.py kit/util.py"),
            ("cd lib && ./go", "lib/a.sh"),
            (r#". "$(dirname "$0")/lib.sh""#, "hooks/lib.sh"),
            (r#"for f in "$ROOT"/lib/*.sh; do . "$f"; done"#, "lib/a.sh"),
            (r#". "$HERE/$name.sh""#, "hooks/lib.sh hooks/other.sh"),
            (r#"PATH="${ROOT}/lib:$PATH""#, "lib/a.sh"),
            (
                "python3 -c 'from kit.util import go'",
                "kit/__init__.py kit/util.py",
            ),
            ("node ../web", "web/config.json web/index.js"),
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
